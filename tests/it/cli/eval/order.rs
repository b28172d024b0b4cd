use super::*;

const ORDER: &str = "think = false\nanalyze = false\nthink_after = ['lookup']\n[guards]\nrequire = { refund = ['lookup'] }\n";

fn marked(tasks: usize) -> Value {
    let mut suite = refunds(tasks);
    suite["tools"][0]["parameters"]["required"] = json!(["id"]);
    suite["tools"][1]["parameters"]["required"] = json!(["id"]);
    suite["tools"][1]["acts"] = true.into();
    suite["tools"][2]["acts"] = true.into();
    suite
}

#[test]
fn a_suites_marks_are_the_actions_of_every_setup_but_none() {
    let model = Model::new(|request, _| match progress(request) {
        (id, 1) => calls("lookup", json!({ "id": id })),
        (id, _) => calls("refund", json!({ "id": id })),
    });
    let project = Project::new(&marked(2));
    finish(&mut project.command("eval", &model, &["suite.json", "--log", "log"]), "").output();
    let events = read_log(project.0.path("log"));
    let outcomes = events.iter().filter_map(|event| event.outcome());
    let solved: Vec<_> = outcomes.filter(|one| one.is_solved()).map(|one| one.setup()).collect();
    assert_eq!(solved, ["toolkit"; 2]);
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
fn tune_tries_guided_steps_with_the_suites_actions_and_a_host_that_cannot_guide_says_so() {
    let project = Project::new(&marked(30));
    let model = Model::new(|request, _| {
        let opening = json!({ "messages": [request["messages"][1]] });
        let step = |name| says(crate::guided::step(name, json!({ "id": progress(&opening).0 })));
        match request["response_format"].to_string() {
            form if form.contains("refund") => step("refund"),
            form if form.contains("lookup") => step("lookup"),
            _ => says("No."),
        }
    });
    // An earlier release tried setups that this one does not.
    let earlier = json!({ "v": 1, "run_id": "order/1/1", "id": 1, "kind": "outcome", "setup": "order",
        "task": "1", "trial": 1, "score": 0, "fingerprint": "0123456789abcdef-01234567" });
    project.0.write("log", format!("{earlier}\n"));
    let flags = ["suite.json", "--out", "tuned.json", "--log", "log"];
    finish(&mut project.command("tune", &model, &flags), "").output();
    let config = project.0.path("tuned.json");
    let written: Value = std::fs::read_to_string(&config).unwrap().parse().unwrap();
    assert_eq!(written, json!({ "guided": true, "actions": ["decline", "refund"] }));

    let config = project.0.write("c.toml", "guided = true");
    for words in [&["call"][..], &["mcp"], &["serve", "--upstream", "http://127.0.0.1:9"]] {
        assert_has(
            finish(command(words).arg("--config").arg(&config), "").failure(),
            &["`guided`"],
        );
    }
}
