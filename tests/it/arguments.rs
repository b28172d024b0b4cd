use reasoning_toolkit::*;
use serde_json::{Value, json};

use crate::support::*;

fn cases() -> Vec<Value> {
    json_lines(concat!(
        include_str!("../fixtures/arguments.jsonl"),
        include_str!("../fixtures/names_and_syntax.jsonl"),
        include_str!("../fixtures/more_arguments.jsonl")
    ))
}

fn send(options: ReasoningOptions, case: &Value) -> (Reply, Event) {
    let run = toolset(options).start_run();
    let reply = call(&run, case["name"].as_str().unwrap(), case["arguments"].as_str().unwrap());
    (reply, run.events().remove(0))
}

#[test]
fn every_case_gives_its_result() {
    for case in cases() {
        let (id, (reply, event)) = (&case["id"], send(options(), &case));
        if let Some(words) = case["error"].as_array() {
            let content = reply.content().to_lowercase();
            assert!(reply.is_error() && content.chars().count() < 300, "{id}: {reply:?}");
            assert!(
                words.iter().all(|word| content.contains(&word.as_str().unwrap().to_lowercase())),
                "{id}: {content}"
            );
            assert!(matches!(event.kind(), EventKind::Refusal(_)), "{id}");
            continue;
        }
        let step = json!(reply.step().unwrap_or_else(|| panic!("{id}: {reply:?}")));
        for (field, value) in case["step"].as_object().unwrap() {
            assert_eq!(&step[field], value, "{id}: {field}");
        }
        for field in case["absent"].as_array().unwrap() {
            assert!(step.get(field.as_str().unwrap()).is_none(), "{id}: {field}");
        }
        assert_eq!(case["noted"], !reply.notes().is_empty(), "{id}: {reply:?}");
        assert_eq!(event.notes(), reply.notes());
    }
}

#[test]
fn strict_arguments_refuse_all_that_would_need_a_note() {
    for case in cases() {
        let (reply, _) = send(options().strict_arguments(true), &case);
        let is_about_the_name = reply.notes().iter().any(|note| note.kind() == "tool_name");
        assert_eq!(
            reply.is_error(),
            case["noted"] != false && !is_about_the_name,
            "{}",
            case["id"]
        );
    }
}

#[test]
fn a_refusal_never_echoes_the_input() {
    let run = start(agent().guards(Guards::default().max_in_a_row(0)));
    let calls = [
        ("think", r#"{"title": "SECRET"}"#),
        ("think", r#"{"thought": "SECRET"#),
        ("think", "SECRET"),
        ("analyze", r#"{"analysis": "SECRET", "next_action": "SECRET"}"#),
        ("SECRET", "{}"),
    ];
    for (name, arguments) in calls {
        let reply = call(&run, name, arguments);
        assert!(
            reply.is_error() && !reply.content().contains("SECRET") && reply.content().len() < 300,
            "{reply:?}"
        );
        assert_has(reply.content(), &["Call "]);
    }
}

#[test]
fn arguments_past_a_limit_are_refused_and_not_kept() {
    let refusal = |run: Run, name: &str, arguments: String| {
        call(&run, name, arguments);
        let EventKind::Refusal(refusal) = run.events()[0].kind().clone() else {
            panic!("{name} was not refused")
        };
        refusal
    };
    for name in ["think", "lookup"] {
        let large =
            refusal(start(agent()), name, json!({ "thought": "x".repeat(1 << 20) }).to_string());
        assert_eq!((large.reason(), large.arguments()), ("too_large", ""));
        assert_eq!(
            refusal(start(agent().max_argument_bytes(8)), name, r#"{"id": 7}"#.into()).reason(),
            "too_large"
        );
        assert_eq!(
            refusal(start(agent()), name, format!("{{\"a\":{}", "[".repeat(100_000))).reason(),
            "too_deep"
        );
    }
    assert!(think(&start(agent()), "[".repeat(100_000)).step().is_some());
}

#[test]
fn a_name_is_read_as_a_reasoning_tool_only_if_nothing_else_can_be_meant() {
    let tools =
        agent().tool(order_tool("Analyze")).host_tools(["reasoning.think"]).build().unwrap();
    for name in ["Analyze", "ANALYZE", "functions.analyze", "reasoning.think", "Think", "Lookup"] {
        assert!(!tools.is_reasoning(name), "{name}");
    }
    assert!(call(&tools.start_run(), "Lookup", r#"{"id":7}"#).is_error());

    let tools = agent().build().unwrap();
    assert!(["mcp__reasoning__think", "Think"].iter().all(|name| tools.is_reasoning(name)));
    assert!(
        !["github.analyze", "mcp__sentry__analyze", "thinker", "", "."]
            .iter()
            .any(|name| tools.is_reasoning(name))
    );
    let run = tools.start_run();
    let call =
        json!({ "type": "tool_use", "id": "a", "name": "Think", "input": { "thought": "Hm." } });
    respond(&run, Format::Anthropic, &json!({ "content": [call] })).unwrap();
    assert_eq!((run.events()[1].tool_name(), run.steps().len()), (Some("think"), 1));
}

#[test]
fn a_calls_number_after_its_name_and_a_bare_key_after_a_quoted_one_are_read() {
    let run = start(agent());
    for name in ["think:0", "functions.think:12"] {
        assert!(call(&run, name, json!({ "thought": name })).step().is_some());
    }
    let reply = call(
        &run,
        "analyze",
        r#"{"result": "3 left", analysis: "Enough.", "next_action": "continue"}"#,
    );
    assert_eq!(
        (reply.step().unwrap().text(), reply.notes()[0].kind()),
        ("Enough.", "json_repaired")
    );
    assert!(call(&run, "think", r#"{"thought": "He said "no", then: "yes""}"#).is_error());
}
