use serde_json::{Value, json};

use super::cli;
use crate::support::*;

const THOUGHT: &str = "The cabin is basic economy, so the flight cannot change. I must hand over.";

fn long_run() -> String {
    let seats: Value = (0..200).map(|seat| json!({ "seat": seat, "holder": "Ann Berg" })).collect();
    let result = json!({ "seats": seats, "cabin": "basic_economy" }).to_string();
    let events = [
        json!({ "kind": "user_message", "text": "Move my flight." }),
        json!({ "kind": "answer", "text": "Gladly. ".repeat(50) }),
        json!({ "kind": "user_message", "text": "It is booking X7, for Ann Berg." }),
        json!({ "kind": "tool_call", "tool_name": "air.booking", "arguments": r#"{"id":"X7"}"#, "result": result }),
        json!({ "kind": "step", "step": { "kind": "think", "title": "Rule", "thought": THOUGHT } }),
        json!({ "kind": "tool_call", "tool_name": "hand_over", "result": "done" }),
    ];
    let line = |(id, mut event): (u64, Value)| {
        (event["v"], event["run_id"], event["id"]) = (1.into(), "a".into(), id.into());
        format!("{event}\n")
    };
    (1..).zip(events).map(line).collect()
}

/// The example, and the size that is reported for it.
fn example(flags: &[&str]) -> (Value, usize) {
    let finished = cli(&[&["log", "example", "-", "--run", "a"], flags].concat(), long_run());
    let size = finished.stderr.trim_start_matches("size: ").trim_end_matches(" tokens\n").parse();
    (serde_json::from_str(&finished.output()).unwrap(), size.unwrap())
}

#[test]
fn a_budget_cuts_results_first_and_keeps_the_request_thoughts_and_calls() {
    for (budget, keeps_talk) in [(300, true), (130, false)] {
        let (example, size) = example(&["--max-tokens", &budget.to_string()]);
        assert!(size <= budget);
        assert_has(
            &example,
            &["Move my flight.", THOUGHT, r#"{"id":"X7"}"#, "cabin basic_economy […]", "hand_over"],
        );
        assert_eq!(example["steps"][0]["text"] == "Gladly. ".repeat(50), keeps_talk);
    }
    let too_small = cli(&["log", "example", "-", "--run", "a", "--max-tokens", "20"], long_run());
    assert_has(too_small.failure(), &["alone take", "--events"]);
}

#[test]
fn a_range_of_events_can_be_taken_and_redacted() {
    assert_has(cli(&["log", "show", "-", "--numbers"], long_run()).output(), &["#3 user"]);
    let (example, _) = example(&["--events", "3-4", "--redact", "Ann Berg"]);
    assert_eq!(example["user"], "It is booking X7, for [redacted].");
    assert!(example["steps"][1].is_null() && !example.to_string().contains("Ann"));
}

#[test]
fn examples_can_be_repeated_and_are_checked_and_measured() {
    let folder = Folder::new();
    let call = json!({ "kind": "tool_call", "tool_name": "refnud", "result": "done" });
    let first = folder.write("a.json", json!({ "user": "First", "steps": [call] }).to_string());
    let second =
        folder.write("b.yaml", "user: Second\nsteps: [{ kind: think, thought: Hm }]\nanswer: Ho");
    let config = folder.write("config.yaml", "host_tools: [refund]");
    let [first, second, config] = [&first, &second, &config].map(|path| path.to_str().unwrap());

    let unchecked = cli(&["prompt", "--examples", first, "--examples", second], "");
    assert_eq!(unchecked.stderr, "");
    assert_has(
        unchecked.output(),
        &["Example 1\nThe user says: First", "Example 2\nThe user says: Second"],
    );

    let measured = cli(&["prompt", "--size", "--config", config, "--examples", first], "");
    assert_has(&measured.stderr, &["warning: ", "a.json:1: example 1, step 1 calls `refnud`"]);
    let table = measured.output();
    assert_has(&table, &["instructions", "example 1: First", "definitions", "total"]);
    let sizes: Vec<usize> = table.lines().map(|row| row[..7].trim().parse().unwrap()).collect();
    assert_eq!(sizes[..3].iter().sum::<usize>(), sizes[3]);
    let instructions = prompt(options().add_few_shot(false));
    assert_eq!(sizes[0], tiktoken_rs::o200k_base_singleton().encode_ordinary(&instructions).len());
}
