use super::*;

/// Our own binary as the server. It has one tool, which works once for each `run_id`.
fn with_server(command: &str) -> Project {
    let project = Project::new(&json!({
        "mcpServers": { "planner": { "command": command, "args": ["mcp", "--config", "server.toml", "--log", "served"] } },
        "tasks": [{ "id": "a", "user": "Plan it.", "expect": { "calls": ["plan"] } }],
    }));
    let config = "think = false\nanalyze = false\nguards.max_steps = 1\nthink_tools = [{ preset = 'planning' }]";
    project.0.write("server.toml", config);
    project
}

#[test]
fn each_run_gets_a_fresh_mcp_server() {
    let project = with_server(env!("CARGO_BIN_EXE_reasoning-toolkit"));
    let plan = calls("plan", json!({ "thought": "First this.", "run_id": "same" }));
    let model =
        Model::new(move |_, count| if count % 3 < 2 { plan.clone() } else { says("Done.") });
    let report = project.report(&model, &["--only", "none", "--trials", "3", "--log", "log"]);
    assert_eq!(report["setups"][0]["solved"], 3);

    let events = read_log(project.0.path("log"));
    let errors: Vec<_> =
        events.iter().filter_map(|event| json!(event)["is_error"].as_bool()).collect();
    assert_eq!(errors, [false, true].repeat(3));
    assert_eq!(
        read_log(project.0.path("served")).iter().filter_map(|event| event.step()).count(),
        3
    );
}

#[test]
fn a_server_that_does_not_start_is_named_with_its_last_words() {
    let model = Model::playing([says("Done.")]);
    assert_has(with_server("./missing").eval(&model, &[]).failure(), &["`planner`", "./missing"]);
    let broken = with_server(env!("CARGO_BIN_EXE_reasoning-toolkit"));
    broken.0.write("server.toml", "thnik = false");
    assert_has(broken.eval(&model, &[]).failure(), &["`planner`", "unknown key `thnik`"]);
    assert!(model.requests().is_empty());
}

#[test]
fn a_check_gets_the_run_as_json_and_answers_with_its_exit_status() {
    let project = Project::new(&json!({
        "check": "cat > seen.json",
        "tasks": [
            { "id": "passes", "user": "$(touch ran)", "data": { "wanted": 4 } },
            { "id": "fails", "user": "Hi", "check": ["sh", "-c", "echo too rude; exit 1"] },
            { "id": "breaks", "user": "Hi", "check": "no-such-program" },
        ],
    }));
    let report = project.report(&Model::playing([says("`touch ran`")]), &["--only", "none"]);
    let setup = &report["setups"][0];
    assert_eq!((&setup["solved"], &setup["unscored"]), (&json!(1), &json!(1)));
    assert_eq!(setup["failures"][0]["reason"], "the check failed: too rude");

    let seen: Value =
        serde_json::from_slice(&std::fs::read(project.0.path("seen.json")).unwrap()).unwrap();
    assert_eq!((&seen["answer"], &seen["data"]["wanted"]), (&json!("`touch ran`"), &json!(4)));
    assert_eq!(seen["events"][0]["text"], "$(touch ran)");
    assert!(!project.0.path("ran").exists());
}

fn checked(check: Value) -> Project {
    Project::new(
        &json!({ "check": check, "tasks": [{ "id": "a", "user": "Hi" }, { "id": "b", "user": "Hi" }] }),
    )
}

#[test]
fn a_check_that_crashes_shows_why_and_scores_nothing() {
    let (model, flags) = (Model::playing([says("Hi")]), ["--only", "none", "--log", "log"]);
    let crash = "echo Traceback >&2; echo KeyError >&2; exit 1";
    let project = checked(json!({ "run": "sh check.sh", "fails_with": 10 }));
    project.0.write("check.sh", crash);
    assert_has(project.eval(&model, &flags).failure(), &["│ Traceback", "not scored: none/a/1"]);
    project.0.write("check.sh", r#"grep -q '"task":"a"' || exit 10"#);
    let setup = &project.report(&model, &flags)["setups"][0];
    assert_eq!([&setup["runs"], &setup["solved"], &setup["unscored"]], [2, 1, 0]);
}

#[test]
fn a_check_that_may_have_crashed_stops_the_evaluation_which_carries_on_once_it_is_mended() {
    let (model, flags) = (Model::playing([says("Hi")]), ["--only", "none", "--log", "log"]);
    for check in [json!("sh check.sh"), json!({ "run": "sh check.sh", "fails_with": 1 })] {
        let project = checked(check);
        project.0.write("check.sh", r#"grep -q '"task":"a"' || { echo KeyError >&2; exit 1; }"#);
        assert_has(
            project.eval(&model, &flags).failure(),
            &["│ KeyError", "not scored: none/b/1", "`sh check.sh`", "`fails_with`"],
        );
        project.0.write("check.sh", "exit 1");
        let report = project.report(&model, &flags);
        let setup = &report["setups"][0];
        assert_eq!([&report["new_runs"], &setup["runs"], &setup["solved"]], [1, 2, 1]);
    }
}

#[test]
fn a_checks_output_is_bounded_and_its_children_end_with_it() {
    let model = Model::playing([says("Hi")]);
    assert_has(
        checked(json!("yes")).eval(&model, &["--only", "none"]).failure(),
        &["more than 16 MiB"],
    );

    // The child holds the lock for as long as it lives.
    for (script, passes) in [
        ("exec 9>held; flock 9; sleep 600 &", true),
        ("exec 9>held; flock 9; sleep 600 & wait", false),
    ] {
        let project = checked(json!(script));
        assert_eq!(project.eval(&model, &["--only", "none", "--timeout", "2"]).succeeded, passes);
        std::fs::File::open(project.0.path("held")).unwrap().lock().unwrap();
    }
}
