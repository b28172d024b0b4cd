use std::collections::HashMap;

use proptest::{
    prelude::*,
    sample::{Index, select},
};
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
    run.finish_tool_call(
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

#[test]
fn an_invented_name_is_withheld_whatever_the_size_of_its_arguments() {
    let seen = Collector::default();
    let run = start(agent().max_argument_bytes(8).sink(seen.sink().detail(Detail::NoText)));
    call(&run, "sk_key", json!({ "text": "too large" }));
    assert_eq!(kinds(&seen.events()), ["refusal"]);
    assert_no_secret(&format!("{:?}", seen.events()));
}

/// None of its characters occurs in an event otherwise, so any piece of it shows.
const RARE: &str = "Ж§/😀 ¶Ю";

/// `text` as a JSON string, with `\u` for the characters that `choices` picks.
fn quote(text: &str, choices: u64) -> String {
    let escaped = text.chars().enumerate().map(|(at, next)| {
        if choices >> (at % 64) & 1 == 1 {
            next.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04X}")).collect()
        } else {
            let quoted = json!(next).to_string();
            quoted[1..quoted.len() - 1].to_owned()
        }
    });
    format!("\"{}\"", escaped.collect::<String>())
}

/// The secret under up to three layers of JSON, each of which may be cut off after it.
fn wrapped_secret() -> impl Strategy<Value = String> {
    let before = select(&["", "HTTP 200: ", "```json\n", "{}\n", "5\" C:\\dir ", "\n"][..]);
    let after = select(&["", "\n```", "\n{}", " \\", "\\u00"][..]);
    let layer = (before, any::<u64>(), any::<bool>(), proptest::option::of(any::<Index>()), after);
    (0..70_usize, prop::collection::vec(layer, 0..=3)).prop_map(|(padding, layers)| {
        let secret = format!("{}{RARE}", "x".repeat(padding));
        layers.into_iter().fold(secret, |inner, (before, choices, as_key, cut, after)| {
            let start = if as_key { "{" } else { "{\"thought\":" };
            let quoted = quote(&inner, choices);
            let end = if as_key { "\":\"a\"}" } else { "\",\"n\":1}" };
            let end = &end[..cut.map_or(end.len(), |cut| cut.index(end.len()))];
            format!("{before}{start}{}{end}{after}", &quoted[..quoted.len() - 1])
        })
    })
}

/// Takes off one layer of `\\` and `\u` escapes.
fn decode_once(text: String) -> String {
    let decode_units = |part: &str| {
        let mut pieces = part.split("\\u");
        let first = pieces.next().unwrap().to_owned();
        pieces.fold(first, |done, piece| {
            let unit = piece.get(..4).and_then(|hex| u32::from_str_radix(hex, 16).ok());
            match unit.and_then(char::from_u32) {
                Some(next) => format!("{done}{next}{}", &piece[4..]),
                None => format!("{done}\\u{piece}"),
            }
        })
    };
    text.split(r"\\").map(decode_units).collect::<Vec<_>>().join(r"\")
}

fn has_a_piece(event: &Event) -> bool {
    let decoded = (0..6).fold(json!(event).to_string(), |text, _| decode_once(text));
    decoded.contains(['Ж', '§', '¶', 'Ю'])
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn no_piece_of_a_secret_reaches_a_sink_however_it_is_escaped(text in wrapped_secret()) {
        let hide = |text: &str| text.replace(RARE, "***");
        let (full, titles) = (Collector::default(), Collector::default());
        let count = create_tool("count", "Counts.", |_: HashMap<String, u8>| async { Ok(0) });
        let builder = agent().tool(count).sink(full.sink().redact(hide));
        let run = start(builder.sink(titles.sink().redact(hide).detail(Detail::Titles)));

        run.record_user_message(&text);
        for name in ["think", "analyze", "lookup", "count", &text] {
            call(&run, name, &text);
            call(&run, name, json!({ &text: "a", "id": text, "thought": text }));
            call(&run, name, json!({ "title": text, "thought": text, "action": text }));
            call(&run, name, json!({ "result": text, "analysis": text, "next_action": "continue" }));
        }
        let failure = Reply::error(&text).caused_by(&std::io::Error::other(text.clone()));
        run.finish_tool_call(Call::new("hosted", &text), failure, None);
        run.record_answer(&text);

        prop_assert!(has_a_piece(&run.events()[0]));
        prop_assert_eq!(full.events().len(), run.events().len());
        prop_assert_eq!([full.events(), titles.events()].concat().into_iter().find(has_a_piece), None);
    }

    #[test]
    fn redacted_json_is_still_json(
        values in prop::collection::vec(("[a1\"é\n ]{0,4}", 0..2000_u32), 0..5),
        secret in "[a1\"\\\\n:,\\[ ]{1,3}",
        cover in "[*\"\\\\,]{0,2}",
    ) {
        let seen = Collector::default();
        let run = start(agent().sink(seen.sink().redact(move |text| text.replace(&secret, &cover))));
        run.record_answer(json!({ "a": values }).to_string());
        let logged = json!(seen.events()[0]);
        prop_assert!(serde_json::from_str::<serde_json::Value>(logged["text"].as_str().unwrap()).is_ok(), "{logged}");
    }
}
