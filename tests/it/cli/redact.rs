use serde_json::{Value, json};

use super::cli;
use crate::support::*;

/// The log of one call with `arguments`, which is also its result.
fn logged(patterns: &[&str], arguments: &str) -> String {
    let call = json!({ "id": "c", "type": "function", "function": { "name": "pay", "arguments": arguments } });
    let conversation = json!({ "messages": [
        { "role": "user", "content": "Hi" },
        { "role": "assistant", "tool_calls": [call] },
        { "role": "tool", "tool_call_id": "c", "content": arguments },
    ] });
    let flags = patterns.iter().flat_map(|pattern| ["--redact", pattern]);
    let args: Vec<_> = ["log", "import", "-"].into_iter().chain(flags).collect();
    cli(&args, conversation.to_string()).output()
}

#[test]
fn a_match_is_covered_and_the_rest_stays_as_it_was() {
    let (card, name) = (r"\b\d{16}\b", "José");
    let cases: &[(&[&str], &str, &str)] = &[
        (&[card], r#"{"a":"Card:\n4111111111111111 and"#, r#"{"a":"Card:\n[redacted] and"#),
        (&[name], r#"HTTP 200: {"a":"Jos\u00e9"}"#, r#"HTTP 200: {"a":"[redacted]"}"#),
        (&[name], "```\n[\"Jos\\u00e9\"]\n```", "```\n[\"[redacted]\"]\n```"),
        (&[name], "[\"Jos\\u00e9\"]\n[\"Ren\\u00e9\"]", "[\"[redacted]\"]\n[\"Ren\\u00e9\"]"),
        (&[name], r#"["[\"Jos\\u00e9\"]"]"#, r#"["[\"[redacted]\"]"]"#),
        (&[r"\d{10}", r"sk-[\w-]{20,}"], "sk-ab1234567890cdefghijklmn!", "[redacted]!"),
        (&[r"\d{4}", r#""pin":"\w+""#], r#"{"pin":"a1234b"}"#, r#"{"[redacted]":"[redacted]"}"#),
        (&[r"C:\\new"], r"See C:\new.", "See [redacted]."),
        (&["[a-z]{3,}"], r"one\u0020two", r"[redacted]\u0020[redacted]"),
        (&[r"\w@x"], r#"{"a@x":1,"b@x":2}"#, r#"{"[redacted]":1,"[redacted] (2)":2}"#),
        (
            &[name],
            r#"{"a": "Jos\u00e9", "n": 123456789012345678901234567890}"#,
            r#"{"a": "[redacted]", "n": 123456789012345678901234567890}"#,
        ),
        (&[card], r#"{"n":[7,4111111111111111]}"#, r#"{"n":[7,"[redacted]"]}"#),
    ];
    for (patterns, text, expected) in cases {
        let call = &json_lines(&logged(patterns, text))[1];
        assert_eq!([&call["arguments"], &call["result"]], [expected, expected]);
    }
}

#[test]
fn a_call_with_a_redacted_number_still_makes_an_example() {
    let log = logged(&[r"\d{16}"], r#"{"card":4111111111111111}"#);
    let example = cli(&["log", "example", "-", "--run", "1"], log).output();
    let example: Value = serde_json::from_str(&example).unwrap();
    assert_eq!(example["steps"][0]["arguments"], json!({ "card": "[redacted]" }));
}
