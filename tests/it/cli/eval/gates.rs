use super::*;
use crate::cli::cli;

#[test]
fn flags_make_the_exit_status_fail() {
    let project = Project::new(&refunds(6));
    let distracted = Model::new(|request, _| next_move(request, !has_tool(request, "think")));
    assert_has(project.eval(&distracted, &[]).output(), &["toolkit against none: worse", "lost 6"]);
    assert_has(
        project.eval(&distracted, &["--fail-on-worse"]).failure(),
        &["`toolkit` is worse than `none`"],
    );
    assert_has(project.eval(&distracted, &["--fail-under", "0.5"]).failure(), &["under 0.5"]);
    project.eval(&needs_to_think(), &["--fail-under", "1"]).output();
}

#[test]
fn a_gate_does_not_pass_on_old_runs() {
    let (project, broken) = (Project::new(&refunds(2)), Model::playing([says("No.")]));
    let flags = ["--log", "log", "--only", "toolkit", "--fail-under", "1"];
    assert_has(project.eval(&needs_to_think(), &flags).output(), &["New runs: 2."]);

    let cases: [(&[&str], _); 3] = [
        (&flags, "New runs: 0."),
        // Only the baseline's are new.
        (&["--log", "log", "--fail-under", "1"], "New runs: 2."),
        (&["--log", "log", "--fail-on-worse"], "New runs: 0."),
    ];
    for (flags, count) in cases {
        let finished = project.eval(&broken, flags);
        assert_has(&finished.stdout, &[count]);
        assert_has(finished.failure(), &["no run that the gate judges is new", "`log compare`"]);
    }
    let report = project.report(&broken, &["--log", "log"]);
    assert_eq!([&report["new_runs"], &report["outdated_runs"]], [0, 0]);
}

/// Solves the first `solved` tasks, and gets no reply to the others.
fn breaking_after(solved: u64) -> Model {
    Model::new(move |request, _| {
        let is_broken = has_tool(request, "think") && progress(request).0 > solved;
        if is_broken { bad_request() } else { next_move(request, true) }
    })
}

#[test]
fn runs_without_a_score_count_against_a_gate_and_are_named_first() {
    let (project, model) = (Project::new(&refunds(10)), breaking_after(1));
    let finished = project.eval(&model, &["--fail-under", "0.99", "--log", "log"]);
    assert!(
        finished.stdout.starts_with("warning: toolkit: runs with no score are left out: 9 of 10")
    );
    assert_has(finished.failure(), &["pass rate of 0.100", "9 runs that have no score"]);

    let log = project.0.path("log");
    let cases: [(&[&str], bool); 5] = [
        (&["--fail-under", "0.99"], false),
        (&["--fail-on-worse"], false),
        (&["--fail-under", "0.99", "--allow-unscored", "8"], false),
        (&["--fail-under", "0.99", "--fail-on-worse", "--allow-unscored", "9"], true),
        (&["--fail-under", "0.1"], true),
    ];
    for (flags, passes) in cases {
        assert_eq!(project.eval(&model, flags).succeeded, passes, "{flags:?}");
        let compare = [&["log", "compare", log.to_str().unwrap()], flags].concat();
        assert_eq!(cli(&compare, "").succeeded, passes, "{flags:?}");
    }
}

#[test]
fn a_baseline_without_scores_is_not_easier_to_match() {
    let model = Model::new(|request, _| match (has_tool(request, "think"), progress(request).0) {
        (false, 2..) => bad_request(),
        (_, id) => next_move(request, id == 1),
    });
    assert_has(
        Project::new(&refunds(8)).eval(&model, &["--fail-on-worse"]).failure(),
        &["is worse"],
    );
}

#[test]
fn a_gate_with_nothing_to_judge_is_an_error() {
    let (project, model) = (Project::new(&refunds(10)), needs_to_think());
    assert_has(
        project.eval(&model, &["--only", "none", "--fail-under", "0.9"]).failure(),
        &["nothing to judge"],
    );
    let flags = ["--control", "--only", "none,control", "--fail-on-worse"];
    assert_has(project.eval(&model, &flags).failure(), &["needs two setups"]);
    assert!(model.requests().is_empty());
}

#[test]
fn a_reader_that_leaves_does_not_open_the_gate() {
    let (project, model) = (Project::new(&refunds(2)), Model::playing([says("No.")]));
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = project.command("eval", &model, &["suite.json", "--fail-under", "0.9"]);
    assert_has(finish(command.stdout(writer), "").failure(), &["under 0.9"]);
}

#[test]
fn a_harness_that_lost_runs_or_tasks_does_not_pass() {
    let line = |id: &str, rest: &str| format!(r#"{{"v":1,"run_id":"{id}","id":1,{rest}}}"#) + "\n";
    let solved = |setup: &str, task: &str| {
        let outcome = format!(r#""kind":"outcome","setup":"{setup}","task":"{task}","score":1"#);
        line(&format!("{setup}{task}"), &outcome)
    };
    let gate = |log: &str, flags: &[&str]| cli(&[&["log", "compare", "-"], flags].concat(), log);
    let hung = solved("new", "a") + &line("b", r#""kind":"user_message""#);
    assert_has(gate(&hung, &["--fail-under", "0.9"]).failure(), &["no outcome"]);
    gate(&hung, &["--fail-under", "0.9", "--allow-unscored", "1"]).output();

    let partial = [solved("new", "a"), solved("none", "a"), solved("none", "b")].concat();
    assert_has(gate(&partial, &["--fail-on-worse"]).failure(), &["1 of the 2 tasks of `none`"]);
}
