use std::{
    collections::HashSet,
    io::{BufRead, BufReader, Write},
    thread,
};

use reasoning_toolkit::{Event, LogReader};
use serde_json::json;

use super::{cli, command};
use crate::support::*;

/// A tool result and a thought, so that no guard fires.
fn exchange(thought: String) -> String {
    let think = json!({ "name": "think", "arguments": { "title": "T", "thought": thought } });
    format!("{}\n{think}\n", json!({ "name": "lookup", "result": "ok" }))
}

#[test]
fn kill_9_while_writing_loses_nothing_that_was_acknowledged() {
    let folder = Folder::new();
    let log = folder.path("log");
    let mut acknowledged = HashSet::new();
    for round in 0..5 {
        let mut child = command(&["call", "--log", log.to_str().unwrap()]).spawn().unwrap();
        let mut input = child.stdin.take().unwrap();
        let thought = move |number| format!("{round} {number} {}", "x".repeat(20_000));
        thread::spawn(move || {
            (0..).try_for_each(|number| input.write_all(exchange(thought(number)).as_bytes()))
        });

        let mut replies = BufReader::new(child.stdout.take().unwrap()).lines();
        assert_eq!(replies.by_ref().take(6 + 2 * round).count(), 6 + 2 * round);
        child.kill().unwrap();
        child.wait().unwrap();
        acknowledged.extend((0..3 + round).map(thought));
    }
    let (events, torn): (Vec<_>, Vec<_>) = LogReader::open(log).unwrap().partition(Result::is_ok);
    let logged: HashSet<_> = events
        .iter()
        .flatten()
        .filter_map(Event::step)
        .map(|step| step.text().to_owned())
        .collect();
    assert!(acknowledged.is_subset(&logged) && torn.len() <= 5);
}

/// The kernel ends a process in the very middle of a write once the file reaches its size limit.
#[cfg(unix)]
#[test]
fn a_process_that_dies_in_mid_line_costs_only_that_line() {
    let folder = Folder::new();
    let log = folder.path("log");
    let log = log.to_str().unwrap();
    let mut limited = std::process::Command::new("sh");
    limited.args([
        "-c",
        r#"ulimit -c 0; ulimit -f 8; exec "$0" call --log "$1""#,
        env!("CARGO_BIN_EXE_reasoning-toolkit"),
        log,
    ]);
    limited.stdin(std::process::Stdio::piped()).stdout(std::process::Stdio::piped());
    super::finish(&mut limited, exchange("before".into()) + &exchange("x".repeat(50_000)));
    cli(&["call", "--log", log], exchange("after".into())).output();

    let shown = cli(&["log", "show", log], "");
    assert_has(&shown.stderr, &["warning: ", "log:4: the JSON is cut off"]);
    assert_has(shown.output(), &["before", "after"]);
}

#[test]
fn four_processes_share_one_file() {
    let folder = Folder::new();
    let log = folder.path("log");
    let input: String =
        (0..100).map(|number| exchange(format!("{number} {}", "é".repeat(10_000)))).collect();
    thread::scope(|scope| {
        for run in ["a", "b", "c", "d"] {
            let flags = ["call", "--run", run, "--log", log.to_str().unwrap()];
            let input = &input;
            scope.spawn(move || cli(&flags, input).output());
        }
    });
    let events = read_log(&log);
    for run in ["a", "b", "c", "d"] {
        assert!(events.iter().filter(|event| event.run_id() == run).map(Event::id).eq(1..=200));
    }
    assert_eq!(std::fs::read_to_string(log).unwrap().lines().count(), 800);
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_gives_one_warning_and_every_reply() {
    let finished = cli(&["call", "--log", "/dev/full"], exchange("a".into()));
    assert_eq!(finished.stderr.matches("No space left").count(), 1);
    assert_eq!(json_lines(&finished.output())[1]["content"], "Noted.");
}
