use std::{
    fs,
    hash::{DefaultHasher, Hash, Hasher},
};

use reasoning_toolkit::{Config, Example};

use super::*;

const EXAMPLE: &str = r#"{"user": "Refund order 900", "steps": [
    {"kind": "think", "thought": "It needs a look."},
    {"kind": "analyze", "result": "New", "next_action": "continue"},
    {"kind": "tool_call", "tool_name": "refund", "arguments": {"id": 900}, "result": "done"}
], "answer": "Refunded."}"#;

impl Project {
    fn tune(&self, model: &Model, flags: &[&str]) -> Finished {
        finish(self.command("tune", model, &["suite.json"]).args(flags), "")
    }

    fn tuned(&self, model: &Model, flags: &[&str]) -> Value {
        serde_json::from_str(&self.tune(model, &[flags, &["--json"]].concat()).output()).unwrap()
    }
}

/// Whether analyze is on, the examples are turns, and thinking is kept for complex tasks.
fn switches(request: &Value) -> Option<[bool; 3]> {
    let messages = request["messages"].as_array().unwrap();
    has_tool(request, "think").then(|| {
        [
            has_tool(request, "analyze"),
            messages.iter().filter(|message| message["role"] == "user").count() > 1,
            messages[0].to_string().contains("several steps"),
        ]
    })
}

#[test]
fn it_finds_the_one_setup_that_works_and_writes_what_it_measured() {
    let project = Project::new(&refunds(12));
    project.0.write("mine.json", EXAMPLE);
    for (bits, out) in (0..8).zip(["a.json", "a.toml", "a.yaml"].into_iter().cycle()) {
        let wanted = Some([4, 2, 1].map(|bit| bits & bit != 0));
        let model = Model::new(move |request, _| next_move(request, switches(request) == wanted));
        let printed = project.tune(&model, &["--examples", "mine.json", "--out", out]).output();
        assert_has(printed, &["against none: better", &format!("Wrote {out}.")]);

        let measured =
            model.requests().into_iter().find(|request| switches(request) == wanted).unwrap();
        let tools = Config::from_file(project.0.path(out))
            .unwrap()
            .into_builder()
            .unwrap()
            .build()
            .unwrap();
        let prompt = json!(tools.system_prompt("Settle returns.")).to_string();
        assert_has(&measured["messages"][0], &[&prompt]);
        let report = project.report(&model, &["--config", out, "--only", "toolkit"]);
        assert_eq!(report["setups"][0]["pass"], json!([1.0]));
    }
}

#[test]
fn a_model_that_flips_coins_gets_a_config_in_at_most_a_tenth_of_seeds() {
    let task =
        |id| json!({ "id": id, "user": format!("Flip {id}"), "expect": { "answer": "heads" } });
    let project = Project::new(&json!({ "tasks": (0..40).map(task).collect::<Value>() }));
    let model = Model::new(|_, number| {
        let mut coin = DefaultHasher::new();
        number.hash(&mut coin);
        says(if coin.finish().is_multiple_of(2) { "heads" } else { "tails" })
    });
    let writes = (0..20).filter(|seed| {
        let out = format!("{seed}.json");
        let printed = project.tune(&model, &["--seed", &seed.to_string(), "--out", &out]).output();
        let is_written = project.0.path(&out).exists();
        assert_eq!(printed.contains("No gain over no toolkit was shown"), !is_written);
        is_written
    });
    assert!(writes.count() <= 2);
}

#[test]
fn with_no_gain_it_takes_the_cheapest_and_leaves_the_file_alone() {
    let project = Project::new(&refunds(12));
    project.0.write("out.json", "mine");
    let model = Model::new(|request, _| next_move(request, true));
    let printed = project.tune(&model, &["--out", "out.json"]).output();
    assert_has(printed, &["think-prose-", "against none: unclear", "a suite of about"]);
    assert_eq!(fs::read_to_string(project.0.path("out.json")).unwrap(), "mine");
}

#[test]
fn of_two_setups_that_solve_as_many_the_one_that_spends_less_wins() {
    // The setup with the longest prompt needs a request less, so only the tokens spent can pick it.
    let model = Model::new(|request, _| {
        let (id, done) = progress(request);
        match done + usize::from(switches(request) == Some([true, false, false])) {
            0 if has_tool(request, "think") => thinks("Hm."),
            0 => says("No."),
            1 => calls("lookup", json!({ "id": id })),
            _ => calls("refund", json!({ "id": id })),
        }
    });
    let report = Project::new(&refunds(12)).tuned(&model, &["--out", "out.json"]);
    assert_eq!(report["tried"][0]["name"], "analyze-prose-always");
    assert_eq!(report["tried"][1]["pass_rate"], 1.0);
}

#[test]
fn where_the_examples_alone_do_as_well_it_recommends_no_tool() {
    let project = Project::new(&refunds(12));
    project.0.write("mine.json", EXAMPLE);
    let model =
        Model::new(|request, _| next_move(request, request.to_string().contains("order 900")));
    let report = project.tuned(&model, &["--examples", "mine.json", "--out", "out.toml"]);
    assert_has(&report["tried"][0]["name"], &["control-"]);
    let tools = Config::from_file(project.0.path("out.toml")).unwrap().into_builder().unwrap();
    assert!(tools.build().unwrap().tools().is_empty());
    assert_eq!(project.report(&model, &["--config", "out.toml"])["setups"][1]["solved"], 12);
}

#[test]
fn the_defaults_can_be_written_as_toml() {
    let project = Project::new(&refunds(12));
    let model = Model::new(|request, _| {
        next_move(request, switches(request) == Some([true, false, false]))
    });
    project.tune(&model, &["--out", "t.toml"]).output();
    assert_eq!(json!(Config::from_file(project.0.path("t.toml")).unwrap()), json!({}));
}

#[test]
fn no_input_is_ever_overwritten() {
    let (project, model) = (Project::new(&refunds(12)), needs_to_think());
    fs::create_dir(project.0.path("shots")).unwrap();
    project.0.write("shots/a.json", EXAMPLE);
    project.0.write("one.json", EXAMPLE);
    project.0.write("mine.toml", "examples_file = 'one.json'");
    let cases: [&[&str]; 6] = [
        &["--config", "mine.toml", "--out", "./mine.toml"],
        &["--config", "mine.toml", "--out", "one.json"],
        &["--examples", "shots", "--out", "shots/a.json"],
        &["--examples", "shots", "--out", "shots/new.json"],
        &["--log", "new.json", "--out", "shots/../new.json"],
        &["--from", "one.json", "--out", "one.json"],
    ];
    for flags in cases {
        assert_has(project.tune(&model, flags).failure(), &["--out would"]);
    }
    assert!(model.requests().is_empty());
}

#[test]
fn it_keeps_to_its_budget_and_carries_on_from_its_log() {
    let (project, model) = (Project::new(&refunds(20)), needs_to_think());
    let flags = ["--out", "out.json", "--log", "log", "--budget", "38"];
    assert_eq!(project.tuned(&model, &[&flags[..], &["--dry-run"]].concat())["runs"], 38);
    assert!(model.requests().is_empty());

    let report = project.tuned(&model, &flags);
    let requests = model.requests();
    assert_eq!((&report["runs"], &report["tokens"]), (&json!(38), &json!(12 * requests.len())));
    let is_held_out = |request: &Value| {
        report["held_out_tasks"]
            .as_array()
            .unwrap()
            .contains(&json!(progress(request).0.to_string()))
    };
    assert!(requests.iter().map(is_held_out).is_sorted(), "it chose on a held-out task");

    let mut again = project.tuned(&model, &flags);
    assert_eq!([&report["new_runs"], &again["new_runs"]], [38, 0]);
    again["new_runs"] = 38.into();
    assert_eq!(again, report);
    assert_eq!(model.requests().len(), requests.len());
}

#[test]
fn examples_come_from_solved_runs_but_never_from_a_held_out_task() {
    let project = Project::new(&refunds(20));
    project.eval(&needs_to_think(), &["--log", "stronger"]).output();
    // The same tasks under other ids must not slip through either.
    let log = fs::read_to_string(project.0.path("stronger")).unwrap();
    project.0.write("stronger", log.clone() + &log.replace(r#""task":""#, r#""task":"other "#));
    let model = Model::new(|request, _| {
        next_move(request, request["messages"][0].to_string().contains("Look first."))
    });
    let flags = [
        "--from",
        "stronger",
        "--example-tokens",
        "600",
        "--redact",
        "more than",
        "--out",
        "out.json",
    ];
    let report = project.tuned(&model, &flags);
    assert_has(&report["tried"][0]["name"], &["picked-"]);

    let examples = Config::from_file(project.0.path("out.json")).unwrap().options().examples();
    let orders: Vec<_> = examples.iter().map(Example::user_message).collect();
    assert_eq!(orders.len(), 2, "a third would not fit in 600 tokens");
    for task in report["held_out_tasks"].as_array().unwrap() {
        assert!(!orders.contains(&format!("Refund order {}", task.as_str().unwrap()).as_str()));
    }
    assert_has(json!(examples.iter().next()), &["[redacted] was asked for"]);
}

#[test]
fn the_written_config_keeps_the_users_settings_and_needs_no_other_file() {
    let project = Project::new(&refunds(12));
    project.0.write("notes.md", "Ask when in doubt.");
    project.0.write("mine.hbs", "{{default_instructions}} Be kind.");
    let config = "thinkWhen: complex\nrules: [Pay once.]\nexamplesFile: notes.md\n\
                  instructionsTemplateFile: mine.hbs\nguards: { max_steps: 9 }\n";
    project.0.write("mine.yaml", config);
    let report = project
        .tuned(&needs_to_think(), &["--config", "mine.yaml", "--no-analyze", "--out", "out.toml"]);
    assert_eq!(report["tried"].as_array().unwrap().len(), 4);

    let written = fs::read_to_string(project.0.path("out.toml")).unwrap();
    assert_has(&written, &["max_steps = 9"]);
    let moved = Folder::new();
    let tools =
        Config::from_file(moved.write("moved.toml", written)).unwrap().into_builder().unwrap();
    assert_has(
        tools.build().unwrap().system_prompt(""),
        &["Pay once.", "Be kind.", "Ask when in doubt."],
    );
}

#[test]
fn what_cannot_work_is_refused_before_any_request() {
    let model = needs_to_think();
    let cases: [(usize, &[&str], &str); 5] = [
        (7, &["--out", "a.json"], "at least 8 tasks"),
        (12, &["--out", "a.json", "--budget", "19"], "it takes 21"),
        (12, &["--out", "suite.json"], "would overwrite suite.json"),
        (12, &["--out", "no/such/a.json"], "cannot write"),
        (12, &["--out", "a.txt"], "must end in"),
    ];
    for (tasks, flags, words) in cases {
        assert_has(Project::new(&refunds(tasks)).tune(&model, flags).failure(), &[words]);
    }
    assert_has(
        Project::new(&refunds(12))
            .tune(&model, &["--out", "a.json", "--no-think", "--no-analyze"])
            .failure(),
        &["nothing to try"],
    );
    assert!(model.requests().is_empty());
}

#[test]
fn a_setup_gains_nothing_by_hanging() {
    let model = Model::new(|request, _| match (switches(request), progress(request).0) {
        (Some([false, false, false]), id) if id % 3 == 0 => bad_request(),
        (Some([false, false, false]), _) => next_move(request, true),
        (setup, id) => next_move(request, setup == Some([true, true, true]) && id % 15 != 0),
    });
    let report = Project::new(&refunds(60)).tuned(&model, &["--out", "out.json"]);
    assert_eq!(report["tried"][0]["name"], "analyze-turns-complex");
}

#[test]
fn no_setup_that_could_be_written_lacks_the_users_checkpoint() {
    let project = Project::new(&refunds(12));
    project
        .0
        .write("base.json", r#"{"rules": ["Be fair."], "host_tools": ["refund"], "guards": {"checkpoint": ["refund"]}}"#);
    let model = Model::new(|request, _| next_move(request, true));
    let report = project.tuned(&model, &["--config", "base.json", "--out", "a.json"]).to_string();
    assert!(report.contains("think-prose") && !report.contains("control"), "{report}");
}
