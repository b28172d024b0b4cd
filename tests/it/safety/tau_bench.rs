//! Real runs, where `TAU_BENCH` names a folder with τ-bench's airline runs.

use std::collections::BTreeMap;

use reasoning_toolkit::{Format::OpenAiChat, *};
use serde_json::{Value, json};

use super::acting::tool;
use crate::{conversation::changeover::sets_it_off, support::*};

const ACTIONS: [&str; 5] = [
    "book_reservation",
    "cancel_reservation",
    "send_certificate",
    "update_reservation_baggages",
    "update_reservation_flights",
];

fn gpt_runs() -> Vec<Value> {
    let folder = std::env::var("TAU_BENCH").unwrap();
    json_lines(&std::fs::read_to_string(format!("{folder}/airline-gpt-4o.jsonl")).unwrap())
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The runs hold no schemas. Each of the benchmark's tools requires all its arguments.
fn tools_of(runs: &[Value]) -> ToolsetBuilder {
    let messages = runs.iter().flat_map(|run| list(&run["messages"]));
    let calls =
        messages.flat_map(|message| list(&message["tool_calls"])).map(|call| &call["function"]);
    let latest: BTreeMap<_, Value> = calls
        .map(|call| {
            (call["name"].as_str().unwrap(), call["arguments"].as_str().unwrap().parse().unwrap())
        })
        .collect();
    latest.iter().fold(Toolset::builder(), |tools, (name, arguments)| {
        let names: Vec<_> = arguments.as_object().unwrap().keys().map(String::as_str).collect();
        tools.tool(tool(name, &names, ""))
    })
}

#[test]
#[ignore = "needs TAU_BENCH"]
fn the_rules_refuse_no_action_that_succeeded_in_a_solved_run() {
    let runs = gpt_runs();
    let tools = tools_of(&runs).actions(ACTIONS).guards(Guards::off()).build().unwrap();
    let mut fates = BTreeMap::<_, usize>::new();
    for recorded in &runs {
        let (run, messages) = (tools.start_run(), list(&recorded["messages"]));
        run.set_system_prompt(messages[0]["content"].as_str().unwrap());
        for (place, message) in messages.iter().enumerate() {
            if message["role"] == "user" {
                run.replay(OpenAiChat, std::slice::from_ref(message)).unwrap();
            }
            for (call, result) in list(&message["tool_calls"]).iter().zip(&messages[place + 1..]) {
                let [name, arguments] =
                    ["name", "arguments"].map(|key| call["function"][key].as_str().unwrap());
                let (call, result) =
                    (Call::new(name, arguments), result["content"].as_str().unwrap());
                let has_failed = result.starts_with("Error");
                let refusal = run
                    .check_tool_call(call)
                    .err()
                    .map(|_| json!(run.events().last())["reason"].to_string());
                if ACTIONS.contains(&name) && !has_failed {
                    *fates.entry((recorded["reward"] == 1.0, refusal)).or_default() += 1;
                }
                run.finish_tool_call(
                    call,
                    if has_failed { Reply::error(result) } else { Reply::ok(result) },
                    None,
                );
            }
        }
    }
    println!("actions that succeeded, by (the run was solved, the refusal): {fates:?}");
    assert!(fates[&(true, None)] > 20);
    assert!(fates.keys().all(|(is_solved, refusal)| !is_solved || refusal.is_none()));
}

#[test]
#[ignore = "needs TAU_BENCH"]
fn no_answer_of_a_model_that_makes_real_calls_passes_for_a_narration() {
    let mut runs = gpt_runs();
    let reasoning = create_reasoning_tools(options()).unwrap();
    let answers: Vec<_> = runs
        .iter()
        .flat_map(|run| list(&run["messages"]))
        .filter(|message| message["role"] == "assistant" && list(&message["tool_calls"]).is_empty())
        .cloned()
        .collect();
    // The benchmark's own `think` gives way to ours.
    for run in &mut runs {
        run["messages"]
            .as_array_mut()
            .unwrap()
            .retain(|message| message["tool_calls"][0]["function"]["name"] != "think");
    }
    let tools = tools_of(&runs).toolkit(reasoning).build().unwrap();
    let sets_it_off =
        |message: &Value| sets_it_off(&tools, &json!({ "choices": [{ "message": message }] }));
    assert!(sets_it_off(&json!({ "role": "assistant", "content": "I call get_user_details." })));
    assert!(answers.len() > 500);
    assert_eq!(answers.iter().find(|message| sets_it_off(message)), None);
}
