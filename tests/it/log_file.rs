use std::{fs, io::Write, path::Path};

use reasoning_toolkit::*;

use crate::support::*;

fn logging_to(path: &Path) -> Run {
    start(agent().guards(Guards::off()).sink(LogFile::open(path).unwrap().sync(true)))
}

#[test]
fn a_step_is_in_the_file_when_its_reply_returns() {
    let folder = Folder::new();
    let run = logging_to(&folder.path("log"));
    think(&run, "two\nlines\u{2028}");
    call(&run, "lookup", r#"{"id": 7}"#);
    call(&run, "think", "{");
    assert_eq!(read_log(folder.path("log")), run.events());
}

#[cfg(unix)]
#[test]
fn a_new_file_is_for_its_owner_alone() {
    use std::os::unix::fs::PermissionsExt;
    let folder = Folder::new();
    LogFile::open(folder.path("log")).unwrap();
    assert_eq!(fs::metadata(folder.path("log")).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_line_torn_at_any_byte_costs_only_itself() {
    let folder = Folder::new();
    let whole = r#"{"v":1,"run_id":"r","id":1,"kind":"answer","text":"漢\n"}"#.as_bytes();
    for cut in 1..whole.len() {
        let path = folder.write("log", &whole[..cut]);
        let run = start(agent().sink(LogFile::open(&path).unwrap()));
        think(&run, "a");
        // Another process dies in mid-line while this one has the file open.
        fs::OpenOptions::new().append(true).open(&path).unwrap().write_all(&whole[..cut]).unwrap();
        think(&run, "b");

        let read = LogReader::open(&path)
            .unwrap()
            .map(|read| read.map(|event| event.id()).map_err(|error| error.line()));
        assert_eq!(
            read.collect::<Vec<_>>(),
            [Err(Some(1)), Ok(1), Err(Some(3)), Ok(2)],
            "cut at {cut}"
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_does_not_stop_the_agent_and_the_host_is_told() {
    let (report, reports) = std::sync::mpsc::channel();
    let full = agent().sink(LogFile::open("/dev/full").unwrap());
    let run = start(full.on_sink_error(move |error| report.send(error.kind()).unwrap()));
    assert_eq!(think(&run, "a").content(), "Noted.");
    assert_eq!((run.steps().len(), run.sink_errors()), (1, 1));
    assert_eq!(reports.try_recv().unwrap(), std::io::ErrorKind::StorageFull);
}

#[test]
fn a_file_that_an_append_would_spoil_is_refused() {
    let folder = Folder::new();
    assert_has(LogFile::open(folder.write("a", "[]")).unwrap_err(), &["JSON array"]);
    assert_has(LogFile::open(folder.write("b", b"\xff\xfe{\0")).unwrap_err(), &["UTF-16"]);
    assert_eq!(LogFile::open(folder.path("no/folder")).unwrap_err().kind(), ErrorKind::Io);
}

#[test]
fn the_log_follows_its_path_through_a_rotation() {
    let folder = Folder::new();
    let (log, old) = (folder.path("log"), folder.path("log.1"));
    let run = logging_to(&log);
    let ids = |path| read_log(path).iter().map(Event::id).collect::<Vec<_>>();
    think(&run, "a");
    fs::rename(&log, &old).unwrap();
    think(&run, "b");
    assert_eq!((ids(&old), ids(&log)), (vec![1], vec![2]));

    fs::remove_file(&log).unwrap();
    think(&run, "c");
    assert_eq!(ids(&log), [3]);

    fs::rename(&log, &old).unwrap();
    fs::write(&log, "").unwrap();
    think(&run, "d");
    assert_eq!((ids(&old), ids(&log), run.sink_errors()), (vec![3], vec![4], 0));

    drop(folder);
    think(&run, "e");
    assert_eq!(run.sink_errors(), 1);
}
