use super::*;

const ORDER: &str = "think = false\nanalyze = false\nthink_after = ['lookup']\n[guards]\nrequire = { refund = ['lookup'] }\n";

/// Takes the action whenever it is offered, and thinks when it may call nothing.
fn hasty() -> Model {
    Model::new(|request, _| match (forbids_calls(request), has_tool(request, "refund")) {
        (true, _) => says("It is in time."),
        (_, true) => calls("refund", json!({ "id": progress(request).0 })),
        _ => calls("lookup", json!({ "id": progress(request).0 })),
    })
}

#[test]
fn tune_finds_the_order_with_no_config_and_makes_examples_of_its_runs() {
    let (project, model) = (Project::new(&refunds(30)), hasty());
    let tune = |flags: &[&str]| -> Value {
        serde_json::from_str(
            &finish(project.command("tune", &model, &["suite.json", "--json"]).args(flags), "")
                .output(),
        )
        .unwrap()
    };
    let report = tune(&["--out", "tuned.json", "--log", "log"]);
    assert_eq!(report["held_out"]["comparisons"][0]["verdict"], "better");
    assert!(report["runs"].as_u64().unwrap() <= 96, "{report}");
    let written: Value =
        std::fs::read_to_string(project.0.path("tuned.json")).unwrap().parse().unwrap();
    let guards = json!({ "require": { "decline": [{ "tool": "lookup", "same": {} }], "refund": ["lookup"] }, "offer_when_ready": true });
    assert_eq!(written, json!({ "think": false, "analyze": false, "guards": guards }));
    assert_has(&report["tried"][1], &["order-thought"]);

    let report = tune(&["--out", "again.json", "--from", "log"]);
    assert_has(&report["picked_runs"], &["order-thought/"]);
    assert!(
        model
            .requests()
            .iter()
            .any(|request| request["messages"][0].to_string().contains("It is in time."))
    );
}

/// The rules that `tune` writes for a `suite` which only an order solves.
fn rules_for(suite: &Value, model: &Model) -> Value {
    let project = Project::new(suite);
    finish(&mut project.command("tune", model, &["suite.json", "--out", "tuned.json"]), "")
        .output();
    let written = std::fs::read_to_string(project.0.path("tuned.json")).unwrap();
    written.parse::<Value>().unwrap()["guards"]["require"].take()
}

#[test]
fn tune_makes_no_action_a_prerequisite() {
    let mut suite = refunds(30);
    suite["tools"][1]["ends_run"] = false.into();
    suite["tools"][2] = json!({ "name": "send_sms", "result": "sent", "ends_run": true });
    for task in suite["tasks"].as_array_mut().unwrap() {
        task["expect"] = json!({ "calls": ["lookup", "refund", "send_sms"] });
    }
    let model = Model::new(|request, _| match (has_tool(request, "refund"), progress(request)) {
        (false, (id, _)) => calls("lookup", json!({ "id": id })),
        (true, (id, 1)) => calls("refund", json!({ "id": id })),
        _ => calls("send_sms", "{}"),
    });
    let rules = json!({ "refund": ["lookup"], "send_sms": [{ "tool": "lookup", "same": {} }] });
    assert_eq!(rules_for(&suite, &model), rules);
}

#[test]
fn tune_pairs_the_arguments_that_agree_under_other_names() {
    let mut suite = refunds(30);
    suite["tools"][1]["parameters"]["properties"] = json!({ "order": {}, "amount": {} });
    for task in suite["tasks"].as_array_mut().unwrap() {
        task["expect"]["calls"][1]["arguments"] = json!({ "order": task["id"], "amount": 7 });
    }
    let model = Model::new(|request, _| match (has_tool(request, "refund"), progress(request).0) {
        (true, id) => calls("refund", json!({ "order": id, "amount": 7 })),
        (false, id) => calls("lookup", json!({ "id": id })),
    });
    let rule = json!([{ "tool": "lookup", "same": { "order": "id" } }]);
    assert_eq!(rules_for(&suite, &model)["refund"], rule);
}

#[test]
fn tune_carries_on_from_a_log_that_has_another_order() {
    let project = Project::new(&refunds(30));
    let outcome = |task: u8| {
        let outcome = json!({ "v": 1, "run_id": format!("order/{task}/1"), "id": 1, "kind": "outcome", "setup": "order",
            "task": task.to_string(), "trial": 1, "score": 0, "fingerprint": "0123456789abcdef-01234567" });
        format!("{outcome}\n")
    };
    project.0.write("log", (1..=30).map(outcome).collect::<String>());
    let flags = ["suite.json", "--out", "tuned.json", "--log", "log", "--json"];
    let report = finish(&mut project.command("tune", &hasty(), &flags), "").output();
    assert_eq!(report.parse::<Value>().unwrap()["tried"][0]["name"], "order-2");
}

#[test]
fn in_a_chain_tune_asks_for_a_thought_after_the_last_look_up_alone() {
    let suite: Value = include_str!("../../../../suites/helpdesk.json").parse().unwrap();
    let project = Project::new(&suite);
    let model = Model::new(move |request, _| {
        let task = suite["tasks"]
            .as_array()
            .unwrap()
            .iter()
            .find(|task| task["user"] == request["messages"][1]["content"]);
        let name = task.map(|task| &task["results"][0]["arguments"]["name"]);
        let last = request["messages"].as_array().unwrap().last().unwrap();
        match last["content"].as_str().and_then(|text| text.lines().next()?.parse::<Value>().ok()) {
            _ if last["role"] == "user" && !has_tool(request, "get_laptop") => {
                calls("find_employee", json!({ "name": name }))
            }
            Some(found) if !has_tool(request, "repair_laptop") => calls("get_laptop", found),
            _ => says("No."),
        }
    });
    finish(&mut project.command("tune", &model, &["suite.json", "--out", "tuned.json"]), "")
        .output();
    let asked: Vec<_> = model.requests().into_iter().filter(forbids_calls).collect();
    assert!(
        !asked.is_empty()
            && asked.iter().all(|request| messages_in(request)
                .last()
                .unwrap()
                .to_string()
                .contains("years_old"))
    );
}

#[test]
fn on_home_think_after_alone_changes_no_request() {
    let project = Project::new(&include_str!("../../../../suites/home.json").parse().unwrap());
    project.0.write(
        "c.toml",
        "think = false\nanalyze = false\nthink_after = ['set_light', 'set_heating']",
    );
    let model = Model::playing([calls("set_light", json!({ "room": "hall", "percent": 25 }))]);
    project.report(&model, &["--config", "c.toml"]);
    let requests = model.requests();
    assert_eq!((requests.len(), &requests[..20]), (40, &requests[20..]));
}

#[test]
fn a_repeated_look_up_or_a_thought_that_is_cut_off_does_not_end_the_run() {
    let project = Project::new(&refunds(1));
    project.0.write("c.toml", format!("{ORDER}offer_when_ready = true"));
    for thought in ["It is in ti", ""] {
        let mut cut_off = text(thought).body(reasoning_toolkit::Format::OpenAiChat);
        cut_off["choices"][0]["finish_reason"] = "length".into();
        let model = Model::playing([
            Move::Raw(200, vec![], repeating("lookup", 1)),
            Move::Raw(200, vec![], cut_off),
            calls("refund", json!({ "id": 1 })),
        ]);
        let report = project.report(&model, &["--config", "c.toml", "--only", "toolkit"]);
        assert_eq!(report["setups"][0]["solved"], 1, "{report}");
    }
}

#[test]
fn a_host_that_cannot_shape_requests_says_so() {
    let folder = Folder::new();
    let config = folder.write("c.toml", format!("host_tools = ['lookup', 'refund']\n{ORDER}"));
    for words in [&["call"][..], &["mcp"], &["serve", "--upstream", "http://127.0.0.1:9"]] {
        let finished = finish(command(words).arg("--config").arg(&config), "");
        assert_has(finished.stderr, &["`think_after` changes the requests"]);
    }
}

#[test]
fn tune_tries_guided_steps_and_a_host_that_cannot_guide_says_so() {
    let project = Project::new(&refunds(30));
    let model = Model::new(|request, _| {
        let opening = json!({ "messages": [request["messages"][1]] });
        let step = |name| says(crate::guided::step(name, json!({ "id": progress(&opening).0 })));
        match request["response_format"].to_string() {
            form if form.contains("refund") => step("refund"),
            form if form.contains("lookup") => step("lookup"),
            _ => says("No."),
        }
    });
    finish(&mut project.command("tune", &model, &["suite.json", "--out", "tuned.json"]), "")
        .output();
    let config = project.0.path("tuned.json");
    let written: Value = std::fs::read_to_string(&config).unwrap().parse().unwrap();
    assert_eq!([&written["guided"], &written["think_after"]], [&json!(true), &json!(["lookup"])]);

    let config = project.0.write("c.toml", "guided = true");
    for words in [&["call"][..], &["mcp"], &["serve", "--upstream", "http://127.0.0.1:9"]] {
        assert_has(
            finish(command(words).arg("--config").arg(&config), "").failure(),
            &["`guided`"],
        );
    }
}
