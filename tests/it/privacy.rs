use reasoning_toolkit::*;
use serde_json::json;

use crate::support::*;

const SECRET: &str = "sk-José-0123456789";

fn hide(text: &str) -> String {
    text.replace(SECRET, "***").replace("sk_key", "***")
}

/// Puts the secret into every text that an event can hold.
fn leak_everywhere(builder: ToolsetBuilder) {
    let run = start(builder);
    run.record_user_message(SECRET);
    call(
        &run,
        "think",
        json!({ "title": SECRET, "thought": SECRET, "action": SECRET, "sk_key": 1 }),
    );
    // The derived title ends in the middle of the secret.
    call(&run, "think", json!({ "thought": format!("{}{SECRET}", "x".repeat(50)) }));
    call(
        &run,
        "analyze",
        json!({ "result": SECRET, "analysis": SECRET, "next_action": "continue" }),
    );
    call(&run, "think", json!({ "title": SECRET }));
    call(&run, "sk_key", "{}");
    let escaped = r#"{"key": "sk-Jos\u00e9-0123456789"}"#;
    run.record_tool_call(
        Call::new("hosted", escaped),
        Reply::ok(json!([escaped]).to_string()),
        None,
    );
    run.record_answer(SECRET);
}

#[track_caller]
fn assert_no_secret(text: &str) {
    assert!(!text.contains("sk-") && !text.contains("sk_key"), "{text}");
}

#[test]
fn a_secret_reaches_no_sink_at_any_level_of_detail() {
    for detail in [Detail::NoText, Detail::Titles, Detail::Full] {
        let (seen, folder) = (Collector::default(), Folder::new());
        let file = LogFile::open(folder.path("log")).unwrap();
        leak_everywhere(
            agent()
                .sink(seen.sink().detail(detail).redact(hide))
                .sink(file.redact(hide).detail(detail)),
        );

        let logged = std::fs::read_to_string(folder.path("log")).unwrap();
        assert_eq!((logged.lines().count(), logged.contains("***")), (8, detail != Detail::NoText));
        assert_no_secret(&logged);
        assert_no_secret(&format!("{:?}", seen.events()));
    }
}

#[test]
fn each_level_keeps_what_it_says_and_the_run_keeps_all() {
    let logged = |detail| {
        let seen = Collector::default();
        let run = start(agent().sink(seen.sink().detail(detail)));
        call(&run, "think", json!({ "title": "T", "thought": "H", "confidence": 0.5 }));
        assert_eq!(run.steps()[0].text(), "H");
        json!(seen.events()[0])["step"].take()
    };
    assert_eq!(logged(Detail::NoText), json!({ "kind": "think", "confidence": 0.5 }));
    assert_eq!(logged(Detail::Titles), json!({ "kind": "think", "title": "T", "confidence": 0.5 }));
    assert_eq!(logged(Detail::Full)["thought"], "H");

    let seen = Collector::default();
    leak_everywhere(agent().sink(seen.sink().detail(Detail::NoText)));
    assert_no_secret(&format!("{:?}", seen.events()));
}

#[cfg(feature = "tracing")]
#[test]
fn spans_hold_no_content_by_default_and_follow_the_conventions() {
    use tracing_subscriber::fmt::format::FmtSpan;

    let spans = |sink: FilteredSink| {
        let folder = Folder::new();
        let file = std::fs::File::create(folder.path("spans")).unwrap();
        let subscriber =
            tracing_subscriber::fmt().with_span_events(FmtSpan::CLOSE).with_writer(file).finish();
        tracing::subscriber::with_default(subscriber, || {
            leak_everywhere(agent().agent_name("support").sink(sink))
        });
        std::fs::read_to_string(folder.path("spans")).unwrap()
    };
    let bare = spans(tracing_sink());
    assert_no_secret(&bare);
    assert_has(
        &bare,
        &["\"execute_tool think\"", "gen_ai.agent.name=\"support\"", "error.type=\"missing_text\""],
    );
    assert!(
        !bare.contains("gen_ai.tool.call.arguments") && !bare.contains("gen_ai.conversation.id")
    );

    let full = spans(tracing_sink().detail(Detail::Full).redact(hide));
    assert_no_secret(&full);
    assert_has(full, &["gen_ai.tool.call.arguments", "gen_ai.tool.call.result"]);
}
