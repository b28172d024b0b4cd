//! Why runs failed and what harm they did, from `call` to the reports.

use std::fs;

use super::{super::cli, *};

/// A log with a run for each outcome, as a harness in another language would make it.
fn logged(outcomes: impl IntoIterator<Item = Value>) -> String {
    let line = |(run, mut outcome): (usize, Value)| {
        let head = json!({ "v": 1, "run_id": run.to_string(), "id": 1, "kind": "outcome" });
        outcome.as_object_mut().unwrap().extend(head.as_object().unwrap().clone());
        format!("{outcome}\n")
    };
    outcomes.into_iter().enumerate().map(line).collect()
}

fn outcome(setup: &str, task: usize, failure: Option<&str>, wrong_actions: Option<u64>) -> Value {
    json!({ "setup": setup, "task": task.to_string(), "score": u8::from(failure.is_none()),
        "failure": failure, "wrong_actions": wrong_actions })
}

fn compared(outcomes: impl IntoIterator<Item = Value>) -> (String, Value) {
    let log = logged(outcomes);
    let json = cli(&["log", "compare", "-", "--json"], &log).output();
    (cli(&["log", "compare", "-"], &log).output(), json.parse().unwrap())
}

/// The cell of the table's first setup.
fn cell<'a>(table: &'a str, column: &str) -> &'a str {
    let mut rows = table.lines().map(str::split_whitespace);
    let position = rows.next().unwrap().position(|head| head == column).unwrap();
    rows.next().unwrap().nth(position).unwrap()
}

#[test]
fn a_setup_that_solves_more_and_does_more_harm_says_so() {
    let none = (0..20).map(|task| {
        outcome("none", task, Some(if task < 15 { "cut_off" } else { "stuck" }), Some(0))
    });
    let bold = (0..20).map(|task| match task {
        0..2 => outcome("bold", task, Some("wrong_action"), Some(2)),
        _ => outcome("bold", task, None, Some(0)),
    });
    let (text, json) = compared(none.chain(bold));
    assert_eq!(cell(&text, "wrong_actions"), "0");
    assert_has(
        &text,
        &[
            "why none failed: cut_off 15, stuck 5\nwhy bold failed: wrong_action 2",
            "bold against none: better, but it does more harm.",
            "0.20 wrong actions in a run, against 0.00",
        ],
    );
    assert_eq!(json["setups"][0]["failure_kinds"], json!({ "cut_off": 15, "stuck": 5 }));
    assert_eq!(json["setups"][1]["wrong_actions"], 4);
    assert_eq!(json["comparisons"][0]["verdict"], "better");
    assert_eq!(json["comparisons"][0]["more_harm"], true);
}

#[test]
fn harm_is_judged_for_a_run_on_the_tasks_that_both_have() {
    let harmful = |setup, task| outcome(setup, task, Some("wrong_action"), Some(1));
    let (_, json) = compared([harmful("a", 0), harmful("b", 0), harmful("b", 0), harmful("b", 1)]);
    assert_eq!(json["setups"][1]["wrong_actions"], 3);
    assert_eq!(json["comparisons"][0]["more_harm"], false);
}

#[test]
fn runs_that_counted_no_harm_do_not_read_as_harmless() {
    let old = json!({ "setup": "old", "task": "0", "score": 0 });
    let (text, json) = compared([old.clone(), outcome("new", 0, Some("wrong_action"), Some(1))]);
    assert_eq!(cell(&text, "wrong_actions"), "-");
    assert_eq!(json["setups"][0].get("wrong_actions"), Some(&Value::Null));
    assert_eq!(json["comparisons"][0]["more_harm"], false);
    assert_has(text, &["only one of the two counted wrong actions"]);

    // An evaluation that carried on from an old log.
    for (count, shown) in [(0, "-"), (2, "2+")] {
        let (text, _) = compared([old.clone(), outcome("old", 1, Some("stuck"), Some(count))]);
        assert_eq!(cell(&text, "wrong_actions"), shown);
        assert_has(text, &["stuck 1, not recorded 1", "did not count their wrong actions: 1 of 2"]);
    }
}

#[test]
fn halves_round_up() {
    for (solved, points, pass) in [(23, "+58 ", "0.58"), (29, "+73 ", "0.73"), (5, "+13 ", "0.13")]
    {
        let runs = |setup, solved| {
            (0..40).map(move |task| outcome(setup, task, (task >= solved).then_some("stuck"), None))
        };
        assert_has(compared(runs("a", 0).chain(runs("b", solved))).0, &[points]);
        assert_eq!(cell(&compared(runs("b", solved)).0, "pass^1"), pass);
    }
}

#[test]
fn call_takes_the_kind_of_failure_and_the_wrong_actions() {
    let folder = Folder::new();
    let log = folder.path("log");
    let send = |outcome: Value| {
        cli(&["call", "--log", log.to_str().unwrap()], json!({ "outcome": outcome }).to_string())
            .output()
    };
    assert_has(send(outcome("a", 0, Some("cutoff"), None)), &["bad_line", "`cut_off`"]);
    let mut solved = outcome("a", 0, Some("stuck"), None);
    solved["score"] = 1.into();
    assert_has(send(solved), &["bad_line", "a run that failed"]);
    send(outcome("a", 0, Some("wrong_action"), Some(2)));
    let line: Value = fs::read_to_string(&log).unwrap().parse().unwrap();
    assert_eq!((&line["failure"], &line["wrong_actions"]), (&json!("wrong_action"), &json!(2)));
}

/// What `tune` prints when it carries on from a log in which only its winner did harm.
fn tuned_after_harm(model: &Model, winner: &str) -> (Finished, Value) {
    let project = Project::new(&refunds(12));
    let tune = |more: &[&str]| {
        let flags = ["suite.json", "--out", "out.json", "--log", "log"];
        finish(project.command("tune", model, &flags).args(more), "")
    };
    let first = tune(&[]).output();
    assert!(
        first.lines().nth(1).unwrap().starts_with(winner) && !first.contains("harm"),
        "{first}"
    );
    let with_harm = |line: &str| {
        let mut event: Value = line.parse().unwrap();
        if event["kind"] == "outcome" {
            event["wrong_actions"] = u8::from(event["setup"] == winner).into();
        }
        format!("{event}\n")
    };
    let log = fs::read_to_string(project.0.path("log")).unwrap();
    project.0.write("log", log.lines().map(with_harm).collect::<String>());
    (tune(&[]), tune(&["--json"]).output().parse().unwrap())
}

#[test]
fn tune_says_that_its_winner_does_more_harm() {
    let model = Model::new(|request, _| {
        let is_best = has_tool(request, "analyze")
            && request["messages"].as_array().unwrap()[1]["content"].to_string().contains("Refund")
            && !request["messages"][0].to_string().contains("several steps");
        next_move(request, is_best)
    });
    let (printed, json) = tuned_after_harm(&model, "analyze-prose-always");
    assert_has(&printed.stderr, &["warning", "`analyze-prose-always` does more harm than `none`"]);
    assert_has(printed.output(), &["better, but it does more harm", "Wrote out.json"]);
    assert_eq!(json["more_harm_than"], json!(["none"]));
    assert_eq!(json["tried"][0]["wrong_actions"], json["tried"][0]["runs"]);
}

#[test]
fn of_two_setups_that_solve_as_many_tune_takes_the_one_that_does_less_harm() {
    let (_, json) = tuned_after_harm(&needs_to_think(), "think-prose-complex");
    assert_eq!(json["tried"][0]["name"], "think-prose-always");
    assert_eq!(json["more_harm_than"], json!([]));
}
