use std::sync::{Arc, Mutex, mpsc};

use super::*;
use crate::cli::cli;

#[test]
fn after_kill_9_no_finished_run_is_repeated() {
    let (project, (reached, wait)) = (Project::new(&refunds(4)), mpsc::channel());
    let (release, held) = mpsc::channel::<()>();
    let held = Arc::new(Mutex::new(held));
    // The four runs of `none`, two of `toolkit`, and the first request of a third.
    let stalling = Model::new(move |request, count| {
        if count == 4 + 6 + 1 {
            reached.send(()).unwrap();
            let _ = held.lock().unwrap().recv();
        }
        next_move(request, has_tool(request, "think"))
    });
    let mut child =
        project.command("eval", &stalling, &["suite.json", "--log", "log"]).spawn().unwrap();
    wait.recv().unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    drop(release);

    let model = needs_to_think();
    let count = project.report(&model, &["--log", "log", "--dry-run"]);
    assert_eq!(
        count,
        json!({ "setups": 2, "tasks": 4, "trials": 1, "runs": 8, "runs_left": 2, "outdated_runs": 0 })
    );
    let report = project.report(&model, &["--log", "log"]);
    assert_eq!(model.requests().len(), 2 * 3);
    assert_eq!(
        (&report["setups"][1]["solved"], &report["setups"][1]["tokens_per_run"]),
        (&json!(4), &json!(36.0))
    );

    let log = project.0.path("log");
    assert!(read_log(&log).iter().any(|event| event.run_id() == "toolkit/3/1.2"));
    let from_log: Value = serde_json::from_str(
        &cli(&["log", "compare", "--json", log.to_str().unwrap()], "").output(),
    )
    .unwrap();
    assert_eq!(
        (&from_log["setups"], &from_log["comparisons"]),
        (&report["setups"], &report["comparisons"])
    );
}

#[test]
fn more_can_be_added_to_a_log_but_a_change_is_noticed() {
    let (project, model) = (Project::new(&refunds(1)), needs_to_think());
    project.eval(&model, &["--log", "log"]).output();
    project.0.write("suite.json", refunds(2).to_string());
    project.0.write("short.toml", "analyze = false");
    let more = ["--log", "log", "--trials", "2", "--setup", "short=short.toml", "--dry-run"];
    assert_eq!(project.report(&model, &more)["runs_left"], 3 * 2 * 2 - 2);

    project.0.write("echo.toml", "reply_mode = 'echo'");
    project.0.write("guards.toml", "guards.max_steps = 1");
    let changes: [&[&str]; 4] = [
        &["--no-analyze"],
        &["--temperature", "1"],
        &["--config", "echo.toml"],
        &["--config", "guards.toml"],
    ];
    for change in changes {
        assert_has(
            project.eval(&model, &[&["--log", "log"], change].concat()).failure(),
            &["has changed"],
        );
    }
    for pointer in ["/system", "/tools/1/result", "/tasks/0/user", "/tasks/0/results/0/result"] {
        let mut suite = refunds(1);
        *suite.pointer_mut(pointer).unwrap() = "Other".into();
        project.0.write("suite.json", suite.to_string());
        assert_has(
            project.eval(&model, &["--log", "log"]).failure(),
            &["has changed", "task \"1\""],
        );
    }
    assert_eq!(model.requests().len(), 1 + 3);
}

#[test]
fn a_log_of_0_1_1_carries_on() {
    let (project, model) = (Project(Folder::new()), needs_to_think());
    let fixture =
        std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/eval_0_1_1");
    for name in ["suite.json", "every-option.json", "log.jsonl"] {
        project.0.write(name, std::fs::read(fixture.join(name)).unwrap());
    }
    let every =
        ["--log", "log.jsonl", "--setup", "every=every-option.json", "--only", "none,every"];
    let control =
        ["--log", "log.jsonl", "--config", "every-option.json", "--control", "--only", "control"];
    let defaults = ["--log", "log.jsonl", "--only", "toolkit"];
    for flags in [&every[..], &control, &defaults] {
        let report = project.report(&model, flags);
        assert_eq!([&report["setups"][0]["solved"], &report["new_runs"]], [2, 0]);
        assert_ne!(report["outdated_runs"], 0);
    }
    assert!(model.requests().is_empty());
}

/// A project with this config, whose log has one run with this `fingerprint`.
fn stored(config: &str, fingerprint: &str) -> Project {
    let project = Project::new(&refunds(1));
    let outcome = json!({ "v": 1, "run_id": "toolkit/1/1", "id": 1, "kind": "outcome", "setup": "toolkit",
        "task": "1", "trial": 1, "score": 1, "fingerprint": fingerprint });
    project.0.write("log", format!("{outcome}\n"));
    project.0.write("c.toml", config);
    project
}

#[test]
fn a_log_of_another_release_carries_on_and_the_report_says_so() {
    let logs = [
        // As 0.1.2 wrote it, and as it would have with another wording.
        ("analyze = false", "b34a868f3d83232f"),
        ("analyze = false", "0123456789abcdef"),
        // The first part must be the same in every release, whatever its requests are.
        ("analyze = false", "e823a22c483db767-00000000"),
    ];
    let flags = ["--config", "c.toml", "--only", "toolkit", "--log", "log", "--trials", "2"];
    let model = Model::playing([says("No.")]);
    for (config, fingerprint) in logs {
        let project = stored(config, fingerprint);
        let warning = "another release made 1 of the log's runs";
        assert_has(
            project.eval(&model, &[&flags[..], &["--dry-run"]].concat()).output(),
            &[warning],
        );
        assert_has(project.eval(&model, &flags).output(), &["New runs: 1.", warning]);
        let report = project.report(&model, &flags);
        let counts = [&report["setups"][0]["runs"], &report["new_runs"], &report["outdated_runs"]];
        assert_eq!(counts, [2, 0, 1]);
    }
    for fingerprint in ["e823a22c483db767-00000000", ""] {
        let project = stored("analyze = true", fingerprint);
        assert_has(project.eval(&model, &flags).failure(), &["has changed"]);
    }
}

#[test]
fn a_log_carries_on_once_its_config_has_the_same_that_it_now_needs() {
    // Made by 0.2.0 with `guards.require.decline = ['lookup']`. The two share no argument.
    const MADE: &str = "144769a92115f5da-22f70f5f";
    // And with `refund` in place of `decline`. There `same = []` loosens the rule.
    const MADE_WITH_SHARED_ID: &str = "3176787cb324a5cf-22f70f5f";
    let config = |tool| format!("guards.require.{tool} = [{{ tool = 'lookup', same = [] }}]");
    let flags = ["--config", "c.toml", "--only", "toolkit", "--log", "log"];
    let model = Model::playing([says("No.")]);
    assert_eq!(stored(&config("decline"), MADE).report(&model, &flags)["outdated_runs"], 1);
    let loosened = stored(&config("refund"), MADE_WITH_SHARED_ID);
    assert_has(loosened.eval(&model, &flags).failure(), &["has changed"]);
}

#[test]
fn tasks_that_always_get_an_error_hold_no_other_run_up() {
    let project = Project::new(&refunds(100));
    let model = Model::new(|request, _| {
        if progress(request).0.is_multiple_of(10) { bad_request() } else { says("No.") }
    });
    project.eval(&model, &["--log", "log", "--only", "none"]).output();
    let report = project.report(&model, &["--log", "log"]);
    for setup in report["setups"].as_array().unwrap() {
        assert_eq!([&setup["runs"], &setup["unscored"]], [90, 10]);
    }
}

#[test]
fn a_second_evaluation_on_the_same_log_is_refused() {
    let (project, model) = (Project::new(&refunds(1)), needs_to_think());
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let mut first = project.command("eval", &model, &["suite.json", "--log", "log"]);
    let mut first = first
        .env("LLAMACPP_API_BASE_URL", format!("http://{}", silent.local_addr().unwrap()))
        .spawn()
        .unwrap();
    let _under_way = silent.accept().unwrap();
    assert_has(project.eval(&model, &["--log", "./log"]).failure(), &["another evaluation"]);
    first.kill().unwrap();
    first.wait().unwrap();

    project.eval(&model, &["--log", "log"]).output();
    assert!(!project.0.path("log.lock").exists());
    // The run that was cut off has been made again, and so keeps no gate shut.
    cli(&["log", "compare", project.0.path("log").to_str().unwrap(), "--fail-under", "1"], "")
        .output();
}

#[test]
fn runs_are_counted_without_being_listed() {
    let report =
        Project::new(&refunds(3000)).report(&needs_to_think(), &["--dry-run", "--trials", "65535"]);
    assert_eq!(report["runs_left"], 2 * 3000 * 65535);
}
