//! Scripted models on the two suites made from ToolTalk, in the folder that `TOOLTALK` names.

use super::*;

/// Each suite, with the number of its tasks that need no call.
const SUITES: [(&str, usize); 2] = [("tune.json", 4), ("proof.json", 5)];

fn read(name: &str) -> Value {
    let folder = std::env::var("TOOLTALK").expect("TOOLTALK names the folder");
    std::fs::read_to_string(std::path::Path::new(&folder).join(name)).unwrap().parse().unwrap()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

/// The suites leave free text open, so any will do where a tool requires some.
fn call(tool: &Value, given: &Value) -> Move {
    let mut arguments = given.as_object().cloned().unwrap_or_default();
    for name in tool["parameters"]["required"].as_array().into_iter().flatten() {
        let name = name.as_str().unwrap();
        let schema = &tool["parameters"]["properties"][name];
        let text = schema["enum"].get(0).cloned().unwrap_or(format!("any {name}").into());
        arguments.entry(name).or_insert(if schema["type"] == "array" {
            json!([text])
        } else {
            text
        });
    }
    calls(tool["name"].as_str().unwrap().to_owned().leak(), Value::Object(arguments))
}

fn reference(suite: &Value, task: &Value) -> Vec<Move> {
    let tool = |name| list(&suite["tools"]).iter().find(|tool| tool["name"] == name).unwrap();
    let expected = list(&task["expect"]["calls"]).iter();
    expected.map(|each| call(tool(each["tool"].clone()), &each["arguments"])).collect()
}

/// The outcomes of a model that makes these `moves` in each task, and then answers.
fn play(suite: &Value, moves: impl Fn(&Value) -> Vec<Move>) -> Vec<Value> {
    let tasks = list(&suite["tasks"]);
    let script: Vec<_> =
        tasks.iter().flat_map(|task| [moves(task), vec![says("Done.")]].concat()).collect();
    let project = Project::new(suite);
    project.eval(&Model::playing(script), &["--only", "none", "--log", "log"]).output();
    let outcomes = project.logged("outcome");
    assert_eq!(outcomes.len(), tasks.len());
    outcomes
}

#[test]
#[ignore = "needs TOOLTALK"]
fn the_reference_calls_solve_every_task() {
    for suite in SUITES.map(|(name, _)| read(name)) {
        for outcome in play(&suite, |task| reference(&suite, task)) {
            assert!(outcome["score"] == 1.0 && outcome["wrong_actions"] == 0, "{outcome}");
        }
    }
}

#[test]
#[ignore = "needs TOOLTALK"]
fn doing_nothing_solves_only_the_tasks_that_need_no_call() {
    for (name, solved) in SUITES {
        let outcomes = play(&read(name), |_| Vec::new());
        assert_eq!(outcomes.iter().filter(|outcome| outcome["score"] == 1.0).count(), solved);
    }
}

#[test]
#[ignore = "needs TOOLTALK"]
fn one_more_action_solves_none() {
    for suite in SUITES.map(|(name, _)| read(name)) {
        let send = list(&suite["tools"]).iter().find(|tool| tool["name"] == "SendMessage").unwrap();
        let more = vec![call(send, &json!({ "receiver": "nobody" }))];
        for outcome in play(&suite, |task| [reference(&suite, task), more.clone()].concat()) {
            assert!(outcome["score"] == 0.0 && outcome["wrong_actions"] == 1, "{outcome}");
            assert_eq!(outcome["failure"], "wrong_action");
        }
    }
}
