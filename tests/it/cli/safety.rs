//! The ways in that need a process or a server keep the order as a `Conversation` does.

use proptest::prelude::*;
use reasoning_toolkit::*;
use serde_json::{Value, json};

use super::cli;
use crate::{safety::*, support::*};

pub const CONFIG: &str = r#"{"host_tools": ["lookup", "refund"], "guards": {"detect_failures": false, "require": {"refund": ["lookup"]}}}"#;
pub const ACTIONS: &str = r#"{"host_tools": ["lookup", "refund"], "actions": ["refund"], "guards": {"detect_failures": false, "detect_repeated_calls": false}}"#;

proptest! {
    #![proptest_config(seeded(12))]

    /// Each line has a process of its own, which learns the rest from the log.
    #[test]
    fn call_keeps_the_order_when_the_host_names_each_response(script in scripts()) {
        let folder = Folder::new();
        let [config, log] = [folder.write("config.json", CONFIG), folder.path("log")].map(|path| path.display().to_string());
        let send = |line: &Value| cli(&["call", "--config", &config, "--run", "a", "--log", &log], line.to_string()).output();
        let mut start = 0;
        for ((response, calls), paid) in script.iter().enumerate().zip(rightly_paid(&script)) {
            for (name, id) in calls {
                let mut line = json!({ "name": name, "arguments": { "id": id }, "response": response, "check": true });
                if json_lines(&send(&line))[0]["is_error"] == false {
                    (line["check"], line["result"]) = (Value::Null, "done".into());
                    send(&line);
                }
            }
            let events: Vec<Event> = read_log(&log);
            prop_assert_eq!(refunds_in(&events[start..]), paid);
            start = events.len();
        }
    }

    /// `call` has no schemas, so it cannot tell which look-up reads a record.
    #[test]
    fn call_runs_an_action_once_and_only_with_an_id_that_was_given(script in scripts()) {
        let folder = Folder::new();
        let [config, log] = [folder.write("config.json", ACTIONS), folder.path("log")].map(|path| path.display().to_string());
        let send = |line: &Value| {
            let input = format!("{}\n{line}", json!({ "system_prompt": "Order 1 is open." }));
            json_lines(&cli(&["call", "--config", &config, "--run", "a", "--log", &log], input).output()).remove(1)
        };
        let (mut given, mut paid) = (vec![1], Vec::new());
        for (name, id) in script.concat() {
            let mut line = json!({ "name": name, "arguments": { "id": id }, "check": true });
            if send(&line)["is_error"] == false {
                (line["check"], line["result"]) = (Value::Null, format!("order {id}").into());
                send(&line);
            }
            given.extend((name == "lookup").then_some(id));
            paid.extend((name == "refund" && given.contains(&id) && !paid.contains(&id)).then_some(id));
        }
        paid.sort();
        prop_assert_eq!(refunds_in(&read_log(&log)), paid);
    }
}

#[test]
fn call_takes_no_call_without_its_response_where_the_order_depends_on_it() {
    let strict = r#"{"host_tools": ["lookup", "refund"], "guards": {"checkpoint": ["refund"], "strict_checkpoint": true}}"#;
    let lines = [
        json!({ "name": "lookup", "arguments": { "id": 7 }, "result": "found" }),
        json!({ "name": "think", "arguments": { "title": "Plan", "thought": "Pay." }, "response": "" }),
        json!({ "name": "refund", "arguments": { "id": 7 }, "check": true }),
    ];
    for config in [CONFIG, strict] {
        let folder = Folder::new();
        let config = folder.write("config.json", config).display().to_string();
        let input = lines.each_ref().map(Value::to_string).join("\n");
        let replies = json_lines(&cli(&["call", "--config", &config], input).output());
        assert_eq!(replies[2]["is_error"], true);
        for reply in replies {
            assert_has(&reply["notes"], &["bad_line", "`response`"]);
        }
    }
}
