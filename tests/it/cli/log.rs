use std::{
    fs::OpenOptions,
    io::{BufRead, BufReader, Write},
};

use serde_json::{Value, json};

use super::{Finished, cli, command, finish};
use crate::{log_format::VERSION_1, support::*};

const CONVERSATIONS: &str = include_str!("../../../examples/data/conversations.jsonl");

fn answer_line(text: &str) -> String {
    format!("{}\n", json!({ "v": 1, "run_id": text, "id": 1, "kind": "answer", "text": text }))
}

#[test]
fn show_gives_each_run_its_own_timeline() {
    insta::assert_snapshot!(cli(&["log", "show", "-"], VERSION_1).output());
    assert!(!cli(&["log", "show", "-", "--run", "2"], VERSION_1).output().contains("ticket-7"));
    assert_has(cli(&["log", "show", "-", "--run", "9"], VERSION_1).failure(), &["no run \"9\""]);
}

#[test]
fn control_characters_are_shown_and_not_sent() {
    let shown =
        cli(&["log", "show", "-"], answer_line("\u{1b}]0;x\u{7}\r\u{9b}\u{202e}!")).output();
    assert_eq!(shown.matches(r"\u001b]0;x\u0007\u000d\u009b\u202e!").count(), 2);
    assert!(shown.chars().all(|next| next == '\n' || !next.is_control()));
}

#[test]
fn follow_waits_for_the_rest_of_a_line() {
    let folder = Folder::new();
    let second = answer_line("second");
    let log = folder.write("log", answer_line("first") + &second[..20]);
    let mut child = command(&["log", "show", "--follow", log.to_str().unwrap()]).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line.ends_with("│ first")));
    OpenOptions::new()
        .append(true)
        .open(&log)
        .unwrap()
        .write_all(&second.as_bytes()[20..])
        .unwrap();
    assert!(lines.any(|line| line.ends_with("│ second")));
    child.kill().unwrap();
    assert!(child.wait_with_output().unwrap().stderr.is_empty());
}

#[test]
fn follow_goes_on_after_a_rename_and_after_a_truncation() {
    let folder = Folder::new();
    let log = folder.write("log", answer_line("first"));
    let mut child = command(&["log", "show", "--follow", log.to_str().unwrap()]).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line.ends_with("│ first")));
    std::fs::rename(&log, folder.path("log.1")).unwrap();
    for text in ["renamed", "emptied, and at once longer than before", "short"] {
        folder.write("log", answer_line(text));
        assert!(lines.any(|line| line.ends_with(&format!("│ {text}"))));
    }
    child.kill().unwrap();
    assert!(child.wait_with_output().unwrap().stderr.is_empty());
}

#[test]
fn stats_count_everything() {
    let stats = cli(&["log", "stats", "-", "--json"], format!("{VERSION_1}{{torn"));
    assert_has(&stats.stderr, &["standard input:12: "]);
    let expected = json!({
        "events": 11, "runs": 2, "steps": 3, "tool_calls": 2, "tool_errors": 1,
        "refusals": 1, "refusals_by_reason": { "cut_off": 1 },
        "notes": 1, "notes_by_kind": { "confidence_converted": 1 },
        "reminders": 1, "signals": 2, "signals_by_kind": { "budget_spent": 1, "too_many_in_a_row": 1 },
        "confidence": { "count": 2, "min": 0.6, "mean": 0.75, "max": 0.9, "histogram": [0, 0, 0, 0, 0, 0, 1, 0, 0, 1] },
        "unreadable_lines": 1,
        "tools": {
            "analyze": { "calls": 2, "errors": 0, "refusals": 1, "mean_ms": null },
            "lookup": { "calls": 1, "errors": 0, "refusals": 0, "mean_ms": 41.5 },
            "refund": { "calls": 1, "errors": 1, "refusals": 0, "mean_ms": null },
            "think": { "calls": 2, "errors": 0, "refusals": 0, "mean_ms": null },
        },
    });
    assert_eq!(serde_json::from_str::<Value>(&stats.output()).unwrap(), expected);
    insta::assert_snapshot!(cli(&["log", "stats", "-"], VERSION_1).output());
    assert_has(cli(&["log", "stats", "-"], CONVERSATIONS).failure(), &["import it first"]);
}

#[test]
fn text_from_the_log_cannot_leave_the_pages_data() {
    let empty = cli(&["log", "html", "-"], "").output();
    let page = cli(&["log", "html", "-"], answer_line("</script><!-- /* script */ <img>")).output();
    assert_eq!(page.matches('<').count(), empty.matches('<').count());
    assert_has(page, &[r"\u003c/script>\u003c!-- /* script */ \u003cimg>"]);
}

#[test]
fn import_goes_on_after_a_bad_conversation_and_then_fails() {
    let imported = cli(
        &["log", "import", "-", "--redact", "B42", "--run-prefix", "may-"],
        format!("{{}}\n{CONVERSATIONS}"),
    );
    assert_eq!(imported.stdout.lines().count(), 13);
    assert!(!imported.stdout.contains("B42"));
    assert_eq!(json_lines(&imported.stdout)[0]["run_id"], "may-2");
    assert_has(imported.failure(), &["standard input:1: ", "1 of 4 conversations"]);
    assert_has(cli(&["log", "import", "-"], "\n").failure(), &["no conversation"]);
}

#[test]
fn a_run_becomes_an_example_that_loads_as_it_is() {
    let log = cli(&["log", "import", "-"], CONVERSATIONS).output();
    let folder = Folder::new();
    let example =
        folder.write("example.json", cli(&["log", "example", "-", "--run", "1"], log).output());
    let prompt = cli(&["prompt", "--examples", example.to_str().unwrap()], "").output();
    assert_has(
        prompt,
        &[
            "The user says: The kettle",
            "get_price with order_id B42, item kettle",
            "You answer: Yes.",
        ],
    );
}

#[test]
fn a_run_without_its_ends_can_be_given_them() {
    let log = VERSION_1.lines().nth(1).unwrap();
    let example =
        |flags: &[&str]| cli(&[&["log", "example", "-", "--run", "ticket-7"], flags].concat(), log);
    assert_has(example(&[]).failure(), &["--user"]);
    assert_has(example(&["--user", "Hi"]).failure(), &["--answer"]);
    assert_has(example(&["--user", "Hi", "--answer", "Ho"]).output(), &["Hi", "Returns end", "Ho"]);
}

#[test]
fn outcome_lines_of_call_can_be_compared_across_files() {
    let folder = Folder::new();
    let logs = [("a", "0"), ("b", "true")].map(|(setup, score)| {
        let log = folder.path(setup).to_str().unwrap().to_owned();
        let input = format!(
            r#"{{"usage": {{"prompt_tokens": 9, "completion_tokens": 1}}}}
               {{"outcome": {{"setup": "{setup}", "task": 1, "scor": 1}}}}
               {{"outcome": {{"setup": "{setup}", "task": 1, "score": {score}}}}}"#
        );
        let replies = json_lines(&cli(&["call", "--run", "same", "--log", &log], input).output());
        assert_eq!(
            replies.iter().map(|reply| &reply["is_error"]).collect::<Vec<_>>(),
            [false, true, false]
        );
        log
    });
    let output = cli(&["log", "compare", "--json", &logs[0], &logs[1]], "").output();
    assert_has(
        output,
        &[r#""difference": 1.0"#, r#""verdict": "unclear""#, r#""tokens_per_run": 10.0"#],
    );
    assert_has(
        cli(&["log", "show", &logs[1]], "").output(),
        &["9 in, 1 out", "solved · setup b · task 1"],
    );
    let without = include_str!("../../fixtures/log_v1.jsonl");
    assert_has(cli(&["log", "compare", "-"], without).failure(), &["no outcome"]);
}

#[test]
fn an_unknown_form_gets_one_error() {
    let failure =
        cli(&["log", "import", "-"], "{\"dialog\": [], \"ok\": 1}\n".repeat(200)).failure();
    assert_eq!(failure.lines().count(), 1, "{failure}");
    assert_has(failure, &["200 of 200", r#"["dialog", "ok"]"#, "Gemini", "`traj`"]);
}

/// Eight tasks' outcomes under `setup`, each with the `fields`.
fn outcomes(setup: &str, fields: Value) -> String {
    let line = |task: u8| {
        let mut line = json!({ "v": 1, "run_id": format!("{setup}/{task}"), "id": 1,
            "kind": "outcome", "setup": setup, "task": task.to_string() });
        line.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        format!("{line}\n")
    };
    (1..=8).map(line).collect()
}

fn compare(before: &str, after: &str, flags: &[&str]) -> Finished {
    let folder = Folder::new();
    folder.write("before", before);
    folder.write("after", after);
    let mut command = command(&["log", "compare", "before", "after"]);
    finish(command.args(flags).current_dir(folder.path("")), "")
}

#[test]
fn logs_that_hold_the_same_runs_are_judged_against_each_other() {
    let none = outcomes("none", json!({ "score": 0 }));
    let log = |fields| none.clone() + &outcomes("toolkit", fields);
    let (good, bad) = (log(json!({ "score": 1 })), log(json!({ "score": 0 })));
    let finished = compare(&good, &bad, &["--fail-on-worse"]);
    assert_eq!(finished.stdout.matches(" against ").count(), 2);
    assert_has(&finished.stdout, &["none (after) against none (before): unclear"]);
    assert_has(finished.failure(), &["`toolkit (after)` is worse than `toolkit (before)`"]);
    assert_has(compare(&good, &bad, &["--fail-under", "0.5"]).failure(), &["rate of 0.000"]);
    compare(&bad, &good, &["--fail-on-worse", "--fail-under", "1"]).output();
    assert_has(compare(&good, &bad, &["--baseline", "none"]).failure(), &["the same runs"]);
    assert_has(cli(&["log", "compare", "-", "-"], good).failure(), &["given twice"]);
}

#[test]
fn no_old_run_carries_a_new_one_through_a_gate() {
    let none = outcomes("none", json!({ "score": 0, "trial": 1 }));
    let toolkit = |fields| outcomes("toolkit", fields);
    let before = none.clone() + &toolkit(json!({ "score": 1, "trial": 1 }));
    let changed = toolkit(json!({ "score": 0, "trial": 2, "fingerprint": "new" }));
    let hung = r#"{"v":1,"run_id":"toolkit/8","id":1,"kind":"user_message"}"#;
    let cases = [
        (toolkit(json!({ "trial": 1 })), "8 runs that have no score"),
        (changed.clone(), "is worse"),
        (none, "only before has `toolkit`"),
        (before[..before.trim_end().rfind('\n').unwrap() + 1].to_owned() + hung, "no outcome"),
    ];
    for (after, words) in cases {
        assert_has(compare(&before, &after, &["--fail-on-worse"]).failure(), &[words]);
    }
    for after in [changed, toolkit(json!({ "score": 0, "trial": 1 }))] {
        let joined = cli(&["log", "compare", "-", "--fail-on-worse"], before.clone() + &after);
        assert_has(joined.failure(), &["two versions", "`toolkit`"]);
    }
}

#[test]
fn further_trials_in_another_log_are_pooled() {
    let [first, second] = [1, 2].map(|trial| outcomes("a", json!({ "score": 1, "trial": trial })));
    let report: Value =
        serde_json::from_str(&compare(&first, &second, &["--json"]).output()).unwrap();
    assert_eq!((&report["setups"][0]["runs"], &report["comparisons"]), (&json!(16), &json!([])));
}

#[test]
fn a_run_that_was_cut_off_becomes_no_task() {
    let runs = [
        ("whole", "user_message user_message tool_call answer usage"),
        ("solved", "user_message tool_call outcome"),
        ("after a look-up", "user_message tool_call"),
        ("after a remark", "user_message answer tool_call usage"),
        ("waiting", "user_message tool_call answer waiting"),
        ("refused", "user_message answer refusal"),
        ("unanswered", "user_message tool_call answer user_message"),
        ("halfway", "user_message tool_call user_message answer"),
    ];
    let mut log = String::new();
    for (run, kinds) in runs {
        for (id, kind) in (1..).zip(kinds.split(' ')) {
            let line = json!({ "v": 1, "run_id": run, "id": id, "kind": kind, "text": "Hi",
                "tool_name": "lookup", "arguments": "{}", "reason": "cut_off",
                "input_tokens": 1, "output_tokens": 1, "setup": "a", "task": run, "score": 1 });
            log += &format!("{line}\n");
        }
    }
    let made = cli(&["log", "suite", "-"], log);
    assert_has(&made.stderr, &["cut off before an answer: 6"]);
    let suite: Value = serde_json::from_str(&made.output()).unwrap();
    let ids: Vec<_> = suite["tasks"].as_array().unwrap().iter().map(|task| &task["id"]).collect();
    assert_eq!(ids, ["solved", "whole"]);
}

#[test]
fn the_help_of_a_command_that_only_reads_a_log_has_no_toolkit_flags() {
    for (words, has_them) in [
        (&["log"][..], false),
        (&["log", "show"], false),
        (&["log", "import"], true),
        (&["run"], true),
    ] {
        assert_eq!(
            cli(&[words, &["--help"]].concat(), "").output().contains("--no-analyze"),
            has_them
        );
    }
}
