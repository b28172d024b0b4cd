use super::*;

#[test]
fn a_model_that_needs_to_think_is_better_with_the_toolkit_than_with_the_control() {
    let (project, model) = (Project::new(&refunds(6)), needs_to_think());
    project.0.write("mine.json", json!({ "rules": ["Be fair."], "host_tools": ["refund"], "guards": { "checkpoint": ["decline"] } }).to_string());
    let flags = [
        "--control",
        "--config",
        "mine.json",
        "--trials",
        "2",
        "--jobs",
        "3",
        "--log",
        "log",
        "--fail-on-worse",
    ];
    let finished = project.eval(&model, &flags);
    assert_has(&finished.stderr, &["failed: none/1/2: expected a call to `lookup`\n"]);
    let table = finished.output();
    assert_has(
        &table,
        &[
            "toolkit against none: better",
            "control against none: unclear",
            "toolkit against control: better",
        ],
    );
    let row = table.lines().find(|line| line.starts_with("toolkit ")).unwrap();
    assert_eq!(
        row.split_whitespace().collect::<Vec<_>>().join(" "),
        "toolkit 6 12 12 - 1.00 1.00 100% 0 3.0 36 36"
    );

    // A setup's runs stay together, and the closing call is followed by no request.
    let mut prompts: Vec<_> =
        model.requests().iter().map(|request| request["messages"][0].to_string()).collect();
    assert_eq!(prompts.len(), 12 + 36 + 12);
    prompts.dedup();
    let [none, toolkit, control] = &prompts[..] else { panic!("{prompts:?}") };
    assert!(!none.contains("Be fair.") && toolkit.contains("Use think"));
    assert_has(control, &["Settle returns.", "Be fair.", "Example 1"]);
    assert!(!control.contains("think") && !control.contains("analy"), "{control}");
}

#[test]
fn a_failed_run_says_which_expectation_it_missed() {
    let [lookup, refund] =
        ["lookup", "refund"].map(|tool| move |id: u32| calls(tool, json!({ "id": id })));
    let cases = [
        (vec![lookup(1), thinks("Hm."), lookup(1), refund(1)], Value::Null),
        (vec![refund(1)], json!("expected a call to `lookup`")),
        (vec![lookup(2), refund(1)], json!("expected a call to `lookup` that succeeds")),
        (
            vec![lookup(1), refund(2)],
            json!(r#"expected a call to `refund` with {"id":1} after `lookup`"#),
        ),
        (
            vec![lookup(1), calls("decline", "{}"), refund(1)],
            json!("expected no call to `decline`"),
        ),
    ];
    for (moves, expected) in cases {
        assert_eq!(reason(json!({}), moves), expected);
    }
}

#[test]
fn a_model_that_loops_or_runs_out_of_turns_has_failed() {
    let only_never = json!({ "expect": { "never": ["decline"] } });
    assert_has(reason(only_never.clone(), [thinks("Again.")]), &["repeating a thought"]);
    assert_has(reason(only_never, [calls("lookup", r#"{"id":1}"#)]), &["after 7 turns"]);
}

#[test]
fn later_messages_follow_the_answers_and_the_last_answer_is_judged() {
    let task = json!({
        "user": ["Hi", "And order 1?"],
        "results": [{ "tool": "lookup", "error": "The store is down." }],
        "expect": { "calls": ["lookup"], "answer": ["is down", "sorry"] },
    });
    let moves = |last| [says("Sorry?"), calls("lookup", "{}"), says(last)];
    assert_eq!(reason(task.clone(), moves("Sorry, it is down.")), Value::Null);
    assert_eq!(reason(task, moves("It is down.")), r#"expected "sorry" in the answer"#);
}

#[test]
fn a_providers_error_is_retried_and_then_set_apart_until_the_next_time() {
    let project = Project::new(&refunds(2));
    let flags = ["--only", "toolkit", "--log", "log"];
    let limited = Model::new(|request, count| {
        if count == 1 || progress(request).0 == 2 { rate_limit() } else { next_move(request, true) }
    });
    let report = project.report(&limited, &flags);
    let counts =
        |report: &Value| ["runs", "solved", "unscored"].map(|key| report["setups"][0][key].clone());
    assert_eq!(
        (counts(&report), &report["setups"][0]["pass"]),
        ([1, 1, 1].map(Value::from), &json!([1.0]))
    );
    assert_has(&report["notes"], &["HTTP 429"]);

    let healthy = needs_to_think();
    assert_eq!(counts(&project.report(&healthy, &flags)), [2, 2, 0].map(Value::from));
    assert_eq!(healthy.requests().len(), 3);
}

#[test]
fn a_server_that_always_fails_ends_the_evaluation_early() {
    let model = Model::playing([rate_limit()]);
    assert_has(
        Project::new(&refunds(50)).eval(&model, &["--max-retries", "0"]).failure(),
        &["10 runs in a row"],
    );
    assert_eq!(model.requests().len(), 10);
    assert_has(
        Project::new(&refunds(1)).eval(&model, &[]).failure(),
        &["no run of `none` could be scored"],
    );
}
