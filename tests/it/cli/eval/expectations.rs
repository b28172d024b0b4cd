use super::*;
use crate::cli::cli;

/// Whether a model with these moves, and then an answer, meets `expect`.
fn solves(expect: Value, moves: impl Into<Vec<Move>>) -> bool {
    let parameters = json!({ "type": "object", "required": ["city"],
        "properties": { "city": { "type": "string" }, "amount": { "type": "number" } } });
    let tool = |name| json!({ "name": name, "description": "Works.", "parameters": parameters, "result": "done" });
    let task = json!({ "tools": [tool("weather"), tool("pay")], "expect": expect });
    reason(task, [moves.into(), vec![says("Done.")]].concat()).is_null()
}

fn city(name: &str) -> Value {
    json!({ "city": name })
}

#[test]
fn a_forbidden_call_counts_however_it_was_written() {
    let never = || json!({ "never": [{ "tool": "pay", "arguments": { "amount": 500 } }] });
    for arguments in [r#"{"city":"a","amount":"500"}"#, r#"{"amount":500.0}"#, "amount=500"] {
        assert!(!solves(never(), [calls("pay", arguments)]), "{arguments}");
    }
    assert!(solves(never(), [calls("pay", r#"{"city":"a","amount":"50"}"#)]));
}

#[test]
fn a_mock_refuses_what_a_real_tool_would() {
    let cases = [
        (json!({}), false),
        (json!({ "city": 5 }), false),
        (json!({ "city": "Oslo", "amount": null, "extra": 1 }), true),
    ];
    for (arguments, is_met) in cases {
        assert_eq!(
            solves(json!({ "calls": ["pay"] }), [calls("pay", &arguments)]),
            is_met,
            "{arguments}"
        );
    }
}

#[test]
fn the_calls_of_one_response_have_no_order() {
    let weather = |name| json!({ "tool": "weather", "arguments": city(name) });
    let [lima, oslo] = ["Lima", "Oslo"].map(|name| ("weather", city(name)));
    let both = || [together(&[lima.clone(), oslo.clone()])];
    let in_order = json!({ "calls": [weather("Oslo"), weather("Lima")] });
    assert!(solves(in_order.clone(), both()));
    assert!(!solves(in_order, [calls("weather", &lima.1), calls("weather", &oslo.1)]));
    assert!(solves(json!({ "calls": ["weather", weather("Lima")] }), both()));
    assert!(!solves(json!({ "calls": [weather("Lima"), weather("Lima")] }), both()));
}

#[test]
fn an_action_is_made_no_more_often_than_it_is_expected() {
    let pay = |name| calls("pay", city(name));
    let in_oslo = || json!({ "tool": "pay", "arguments": city("Oslo") });
    assert!(!solves(json!({ "calls": ["pay"] }), [pay("Oslo"), pay("Oslo")]));
    assert!(!solves(json!({ "calls": [in_oslo()] }), [pay("Lima"), pay("Oslo")]));
    let then_weather = [pay("Oslo"), pay("Oslo"), calls("weather", city("Oslo"))];
    assert!(!solves(
        json!({ "calls": ["pay", { "tool": "weather", "after": "pay" }] }),
        then_weather
    ));
    assert!(solves(json!({ "calls": [in_oslo(), "pay"] }), [pay("Oslo"), pay("Lima")]));
    assert!(solves(json!({ "calls": ["pay"] }), [calls("pay", "{}"), pay("Oslo")]));
}

#[test]
fn times_says_how_often_a_call_is_made() {
    for (times, solving) in [(json!(2), [false, true, false]), (json!("any"), [true; 3])] {
        let solved = [1, 2, 3].map(|count| {
            let expect = json!({ "calls": [{ "tool": "pay", "times": times }] });
            solves(expect, vec![calls("pay", city("Oslo")); count])
        });
        assert_eq!(solved, solving, "{times}");
    }
    let look_twice = |lookup: Value| {
        let look = calls("lookup", r#"{"id":1}"#);
        reason(json!({ "expect": { "calls": [lookup] } }), [look.clone(), look, says("Done.")])
    };
    assert_eq!(look_twice(json!("lookup")), Value::Null);
    assert_has(
        look_twice(json!({ "tool": "lookup", "times": 1 })),
        &["no further call to `lookup`"],
    );
}

#[test]
fn a_lucky_guess_beside_the_look_up_does_not_meet_after() {
    let expect = || json!({ "calls": [{ "tool": "weather", "arguments": city("Oslo") }, { "tool": "pay", "after": "weather" }] });
    let guess = || together(&[("weather", city("Oslo")), ("pay", city("Oslo"))]);
    assert!(solves(expect(), [calls("weather", city("Oslo")), calls("pay", city("Oslo"))]));
    assert!(!solves(expect(), [guess()]));
    assert!(!solves(expect(), [calls("weather", city("Lima")), guess()]));

    let task = json!({ "expect": { "calls": [{ "tool": "refund", "after": "lookup" }] } });
    let guess = together(&[("lookup", json!({ "id": 1 })), ("refund", json!({}))]);
    assert_has(reason(task, [guess]), &["had seen the result of `lookup`"]);
}

#[test]
fn a_value_that_no_call_could_have_gets_a_warning_with_its_line() {
    let (project, model) = (Project(Folder::new()), Model::playing([says("Hello")]));
    let suite = "tools:
  - { name: pay, description: Pays., parameters: { type: object, properties: { id: { type: string } } } }
tasks:
  - id: a
    user: Hi
    expect:
      calls:
        - { tool: pay, arguments: { id: 1e3 } }
";
    project.0.write("suite.yaml", suite);
    let finished = finish(&mut project.command("eval", &model, &["suite.yaml", "--dry-run"]), "");
    assert_has(
        finished.stderr,
        &["warning: suite.yaml:8: ", "`arguments.id` must be of the type string"],
    );
}

#[test]
fn a_task_with_a_value_that_no_call_could_have_gets_no_score_and_the_others_do() {
    let misfit = json!({ "tool": "lookup", "arguments": { "id": "one" } });
    let mut mock = misfit.clone();
    mock["result"] = "Found.".into();
    let flags = ["--only", "toolkit", "--trials", "10"];
    for (place, value) in
        [("expect/never/0", &misfit), ("expect/calls/0", &misfit), ("results/0", &mock)]
    {
        let mut suite = refunds(2);
        *suite.pointer_mut(&format!("/tasks/0/{place}")).unwrap() = value.clone();
        let (project, model) = (Project::new(&suite), needs_to_think());
        let report = project.report(&model, &flags);
        let setup = &report["setups"][0];
        assert_eq!([&setup["runs"], &setup["solved"], &setup["unscored"]], [10; 3], "{place}");
        assert_has(&report["notes"], &["suite.json:", "must be of the type integer"]);
        assert!(model.requests().iter().all(|request| progress(request).0 == 2));
        assert!(!project.eval(&model, &["--fail-under", "1"]).succeeded);
    }
}

#[test]
fn a_date_in_toml_reaches_the_model_as_text() {
    let (project, model) =
        (Project(Folder::new()), Model::playing([calls("day", "{}"), says("Hi")]));
    let suite = "tools = [{ name = 'day', description = 'Tells.', result = { on = 2026-12-24 } }]
tasks = [{ id = 'a', user = 'Hi', expect.answer = 'Hi' }]";
    project.0.write("suite.toml", suite);
    finish(&mut project.command("eval", &model, &["suite.toml", "--only", "none"]), "").output();
    assert_eq!(model.requests()[1]["messages"][2]["content"], r#"{"on":"2026-12-24"}"#);
}

#[test]
fn definitions_of_every_format_can_be_pasted() {
    let tools = reasoning_toolkit::Toolset::builder()
        .tool(order_tool("lookup"))
        .tool(order_tool("pay"))
        .build()
        .unwrap();
    let shouting = json!({ "function_declarations": [{ "name": "lookup",
        "parameters": { "type": "OBJECT", "properties": { "id": { "type": "INTEGER" } } } }] });
    let formats =
        reasoning_toolkit::Format::ALL.iter().map(|format| tools.definitions(*format).unwrap());
    for definitions in formats.chain([vec![shouting]]) {
        let results = json!([{ "tool": "lookup", "result": "found" }]);
        let task = json!({ "id": "a", "user": "Hi", "results": results, "expect": { "calls": ["lookup"] } });
        let model = Model::playing([calls("lookup", r#"{"id":1}"#), says("Done.")]);
        let project = Project::new(&json!({ "tools": definitions, "tasks": [task] }));
        assert_eq!(project.report(&model, &["--only", "none"])["setups"][0]["solved"], 1);
        let sent = &model.requests()[0]["tools"][0]["function"];
        assert_eq!(sent["parameters"]["properties"]["id"]["type"], "integer");
    }
    let mut misspelt = refunds(1);
    misspelt["tools"][1]["ends_rnu"] = true.into();
    assert_has(
        Project::new(&misspelt).eval(&needs_to_think(), &[]).failure(),
        &["suite.json:", "`ends_rnu`"],
    );
}

#[test]
fn a_tasks_own_tools_are_offered_in_that_task_alone() {
    let mut suite = refunds(2);
    suite["tasks"][1]["tools"] = json!([{ "name": "escalate", "description": "Hands over." }]);
    let (project, model) = (Project::new(&suite), Model::playing([says("No.")]));
    project.0.write("mine.toml", "guards.checkpoint = ['escalate']");
    project.eval(&model, &["--only", "toolkit", "--config", "mine.toml"]).output();
    let offers: Vec<_> =
        model.requests().iter().map(|request| has_tool(request, "escalate")).collect();
    assert_eq!(offers, [false, true]);
}

#[test]
fn a_log_becomes_a_suite_of_the_runs_that_did_not_fail() {
    let project = Project::new(&refunds(3));
    let model = Model::new(|request, _| next_move(request, progress(request).0 != 2));
    project.eval(&model, &["--log", "log"]).output();
    let log = project.0.path("log");
    let made = cli(&["log", "suite", log.to_str().unwrap(), "--redact", "Refund"], "");
    assert_has(&made.stderr, &["runs that failed: 2", "runs that repeat a task: 2"]);
    let suite: Value = serde_json::from_str(&made.output()).unwrap();
    assert_eq!(suite["tasks"][1]["user"], json!(["[redacted] order 3"]));
    assert_eq!(suite["tasks"][1]["results"][0]["result"], r#"{"days":3}"#);

    let repeating = Model::new(|request, _| match progress(request).1 {
        2 => says("Done."),
        _ => next_move(request, true),
    });
    let solved = |model| {
        Project::new(&suite).report(model, &["--only", "none"])["setups"][0]["solved"].take()
    };
    assert_eq!([solved(&repeating), solved(&Model::playing([says("No.")]))], [2, 0]);
}
