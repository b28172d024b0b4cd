use std::io::{BufRead, BufReader, Write};

use reasoning_toolkit::Format;
use serde_json::{Value, json};

use super::{cli, command};
use crate::support::*;

const THINK: &str = r#"{"name": "think", "arguments": {"title": "Plan", "thought": "Hm."}}"#;

#[test]
fn prompt_and_tools_print_what_the_library_gives() {
    let expected = toolset(options().analyze(false).add_few_shot(false));
    let flags = ["--no-analyze", "--no-few-shot"];
    assert_eq!(
        cli(&[&["prompt", "--base", "B"], &flags[..]].concat(), "").output(),
        expected.system_prompt("B") + "\n"
    );
    for &format in Format::ALL {
        let printed =
            cli(&[&flags[..], &["tools", "--format", format.name()]].concat(), "").output();
        assert_eq!(printed, format!("{:#}\n", json!(expected.definitions(format).unwrap())));
    }
    assert_eq!(cli(&["prompt", "--no-instructions"], "").output(), "");
    assert_has(cli(&["prompt", "--turns", "gemini"], "").output(), &["functionCall"]);
    assert_has(cli(&["tools", "--format", "cohere"], "").failure(), &["openai-chat-strict"]);
}

#[test]
fn flags_win_over_the_config_file() {
    let folder = Folder::new();
    let config =
        folder.write("a.toml", "think = true\nanalyze_name = 'review'\nfew_shot_examples = 'Old.'");
    let examples = folder.write("a.md", "New.");
    let flags = [
        "prompt",
        "--no-think",
        "--config",
        config.to_str().unwrap(),
        "--examples",
        examples.to_str().unwrap(),
    ];
    assert_eq!(
        cli(&flags, "").output().trim(),
        prompt(options().think(false).analyze_name("review").few_shot_examples("New."))
    );
    assert_has(cli(&["prompt", "--examples", "gone.md"], "").failure(), &["gone.md"]);
}

#[test]
fn call_answers_each_line_before_it_reads_the_next() {
    let mut child = command(&["call"]).spawn().unwrap();
    let (mut input, mut output) =
        (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    let mut send = |line: &str| -> Value {
        writeln!(input, "{line}").unwrap();
        serde_json::from_str(&output.next().unwrap().unwrap()).unwrap()
    };
    let step = json!({ "kind": "think", "title": "Plan", "thought": "Hm." });
    assert_eq!(
        send(THINK),
        json!({ "content": "Noted.", "is_error": false, "step": step, "notes": [], "signal": null })
    );
    assert_eq!(
        send(r#"{"name": "think", "arguments": "{\"thought\": \"Hm.\"}"}"#)["notes"][0]["kind"],
        "missing_field"
    );
    assert_eq!(send(THINK)["signal"], "repeated_thought");
    send(r#"{"user_message": "Go on."}"#);
    assert_eq!(send(THINK)["content"], "Noted. Nothing is done yet.");
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_bad_line_gets_an_error_line_and_the_run_goes_on() {
    let deep =
        format!(r#"{{"name": "think", "arguments": {}{}}}"#, "[".repeat(9999), "]".repeat(9999));
    let huge = "x".repeat(65 << 20);
    let bad: [(&[u8], &str); 9] = [
        (b"{oops", "line 1: not valid JSON"),
        (b"[]", "one JSON object"),
        (br#"{"name": "a", "check": true, "result": "ok"}"#, "two lines"),
        (br#"{"name": "a", "result": "boom", "isError": true}"#, "only the keys"),
        (b"{}", "`name`"),
        (br#"{"name": 7}"#, "wrong type"),
        (b"\xff", "UTF-8"),
        (deep.as_bytes(), "nest deeper"),
        (huge.as_bytes(), "64 MiB"),
    ];
    let good = format!("\n\u{feff}{THINK}");
    let input =
        [bad.map(|(line, _)| line).as_slice(), &[good.as_bytes()]].concat().join(&b"\r\n"[..]);
    let replies = json_lines(&cli(&["call"], input).output());
    assert_eq!((replies.len(), &replies[9]["content"]), (10, &json!("Noted.")));
    for (reply, (_, words)) in replies.iter().zip(bad) {
        assert_eq!(reply["is_error"], true);
        assert_eq!(reply["notes"][0]["kind"] == "bad_line", words != "nest deeper");
        assert_has(&reply["content"], &[words]);
    }
}

#[test]
fn a_run_with_the_hosts_own_tools_carries_on_in_the_next_process() {
    let folder = Folder::new();
    let config = folder
        .write("a.json", r#"{"host_tools": ["refund"], "guards": {"checkpoint": ["refund"]}}"#);
    let log = folder.path("log");
    let flags = [
        "call",
        "--run",
        "r",
        "--log",
        log.to_str().unwrap(),
        "--config",
        config.to_str().unwrap(),
    ];
    let (check, ran) = (
        r#"{"name": "refund", "check": true, "result": null, "answer": null}"#,
        r#"{"name": "refund", "result": {"ok": true}, "duration_ms": 250}"#,
    );
    let refused = [check, THINK, check, ran, check]
        .map(|line| json_lines(&cli(&flags, line).output())[0]["is_error"] == true);
    assert_eq!(refused, [true, false, false, false, true]);
    let events = read_log(log);
    assert_eq!(kinds(&events), ["refusal", "step", "tool_call", "refusal"]);
    assert_eq!(json!(events[2])["duration_ms"], 250.0);
}

#[test]
fn the_log_is_redacted_and_the_reply_is_not() {
    let folder = Folder::new();
    let log = folder.path("log");
    let output = cli(
        &["call", "--log", log.to_str().unwrap(), "--redact", "H.", "--redact", "(?i)(plan)?"],
        THINK,
    )
    .output();
    assert_has(output, &["Hm."]);
    assert_eq!(
        json!(read_log(log)[0].step()),
        json!({ "kind": "think", "title": "[redacted]", "thought": "[redacted]." })
    );
}

#[test]
fn a_closed_pipe_is_no_error() {
    for subcommand in
        [&["call"][..], &["log", "show", "-"], &["log", "html", "-"], &["log", "stats", "-"]]
    {
        let mut child = command(subcommand).spawn().unwrap();
        drop(child.stdout.take());
        child.stdin.take().unwrap().write_all(crate::log_format::VERSION_1.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{subcommand:?}: {output:?}");
    }
}

#[test]
fn call_passes_on_what_the_guards_say_of_the_hosts_own_failing_tool() {
    let line = r#"{"name": "pay", "arguments": {}, "result": "Declined.", "is_error": true}"#;
    let replies = json_lines(&cli(&["call"], format!("{line}\n").repeat(5)).output());
    assert_eq!((&replies[1]["content"], &replies[3]["signal"]), (&json!(""), &Value::Null));
    assert_has(&replies[2]["content"], &["Declined.", "answer now"]);
    assert_eq!(replies[4]["signal"], "failing_call");
}
