use std::{io::Read, time::Duration};

use reasoning_toolkit::*;
use serde_json::json;

use crate::support::*;

/// Every later release must read this file whole, so it never changes.
pub const VERSION_1: &str = include_str!("../fixtures/log_v1.jsonl");

fn read(log: impl AsRef<[u8]>) -> Result<Vec<Event>> {
    LogReader::new("log", log.as_ref())?.collect()
}

#[test]
fn version_1_opens_whole() {
    let events = read(VERSION_1).unwrap();
    assert_eq!(events.iter().map(|event| json!(event)).collect::<Vec<_>>(), json_lines(VERSION_1));

    assert_eq!(events[1].step().unwrap().action(), Some("Look it up"));
    let EventKind::ToolCall(lookup) = events[2].kind() else { unreachable!() };
    assert_eq!(lookup.duration(), Some(Duration::from_micros(41_500)));
    assert_eq!(events[3].time(), None);
}

#[test]
fn a_log_reads_alike_however_it_was_saved() {
    for saved in as_people_save_records(VERSION_1) {
        assert_eq!(read(saved).unwrap(), read(VERSION_1).unwrap());
    }
    assert_eq!(read(format!("\u{feff}{VERSION_1}").repeat(2)).unwrap().len(), 22);
}

#[test]
fn fields_and_kinds_from_later_releases_are_passed_over() {
    let later = r#"
        {"v":1,"run_id":"r","id":1,"kind":"handoff","text":{"to":"billing"},"notes":3}
        {"v":1,"run_id":"r","id":2,"kind":"step","step":{"kind":"dream","title":[]}}
        {"v":1,"run_id":"r","id":3,"kind":"signal","signal":"too_costly"}
        {"v":1,"run_id":"r","id":4,"kind":"step","cost":3,"step":{"kind":"think","thought":"a","mood":{}}}"#;
    assert_eq!(read(later).unwrap().iter().map(Event::id).collect::<Vec<_>>(), [4]);
}

#[test]
fn an_unreadable_line_names_its_cause_and_place() {
    let cases: [(&[u8], &str); 6] = [
        (br#"{"v":2,"run_id":"r","id":1,"kind":"answer"}"#, "version 2"),
        (br#"{"V":1}"#, "`v` is missing"),
        (br#"{"messages":[]}"#, "import it"),
        (br#"{"v":1,"run_id":"r","id":1,"kind":"answer","time":"noon"}"#, "`time`"),
        (b"{\"v\":1,\"text\":\"caf\xe9\"}", "UTF-8"),
        (b"hello", "not valid JSON"),
    ];
    for (line, words) in cases {
        assert_has(
            read([VERSION_1.as_bytes(), b"\r\n", line].concat()).unwrap_err(),
            &["log:13: ", words],
        );
    }
}

#[test]
fn an_oversized_line_is_skipped() {
    let log = std::io::repeat(b'x').take(65 << 20).chain(&b"\n"[..]).chain(VERSION_1.as_bytes());
    let mut reader = LogReader::new("log", log).unwrap();
    assert_has(reader.next().unwrap().unwrap_err(), &["log:1: ", "64 MiB"]);
    assert_eq!(reader.map(Result::unwrap).count(), 11);
}
