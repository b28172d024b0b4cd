use std::{sync::Arc, time::Duration};

use reasoning_toolkit::*;
use serde_json::json;
use tokio::sync::Barrier;

use crate::support::*;

#[test]
fn reasoning_tools_come_first() {
    let reasoning = create_reasoning_tools(options()).unwrap();
    let tools = Toolset::builder()
        .tool(order_tool("b"))
        .toolkit(reasoning)
        .tool(order_tool("a"))
        .build()
        .unwrap();
    assert_eq!(
        tools.tools().iter().map(|tool| tool.name()).collect::<Vec<_>>(),
        ["think", "analyze", "b", "a"]
    );
}

#[test]
fn a_duplicate_name_names_both_owners() {
    let mine = Toolkit::builder("mine").tool(order_tool("think")).build().unwrap();
    assert_has(
        agent().toolkit(mine).build().unwrap_err(),
        &["`think`", "`reasoning_tools`", "`mine`"],
    );
    assert_has(agent().tool(order_tool("lookup")).build().unwrap_err(), &["tool 3", "tool 5"]);
    assert_has(agent().host_tools(["think"]).build().unwrap_err(), &["`reasoning_tools`", "host"]);
    assert_has(
        create_reasoning_tools(options().analyze_name("think")).unwrap_err(),
        &["tool 1", "tool 2"],
    );
}

#[test]
fn unusable_tools_are_refused_at_build_time() {
    let undescribed = create_tool("a", " ", |_: Order| async { Ok(()) });
    assert_has(Toolset::builder().tool(undescribed).build().unwrap_err(), &["`a`", "description"]);
    let bare = create_tool("b", "Bare.", |_: String| async { Ok(()) });
    assert_has(Toolkit::builder("kit").tool(bare).build().unwrap_err(), &["`b`", "object"]);
}

#[test]
fn instructions_are_added_once_and_only_where_asked_for() {
    let kit = |text: &str, add| {
        Toolkit::builder("kit").instructions(text).add_instructions(add).build().unwrap()
    };
    let kits =
        [kit("Refund.", true), kit("Hidden.", false), kit("Refund.", true), kit("Last.", true)];
    let tools = kits.into_iter().fold(Toolset::builder(), ToolsetBuilder::toolkit).build().unwrap();

    let prompt = tools.system_prompt("Never Refund.");
    assert_eq!(prompt, "Never Refund.\n\nRefund.\n\nLast.");
    assert_eq!(tools.system_prompt(&prompt), prompt);
    assert_eq!(tools.system_prompt(""), "Refund.\n\nLast.");
}

#[test]
fn a_run_records_everything_in_order() {
    let run = start(agent().agent_name("support"));
    run.record_user_message("Hi");
    think(&run, "Look first.");
    call(&run, "lookup", r#"{"id": 7}"#);
    run.record_answer("Ho");

    let events = run.events();
    assert_eq!(kinds(&events), ["user_message", "step", "tool_call", "answer"]);
    for (id, event) in (1..).zip(&events) {
        assert_eq!(
            (event.id(), event.run_id(), event.agent_name()),
            (id, run.id(), Some("support"))
        );
        assert!(event.time().is_some());
    }
    let EventKind::ToolCall(lookup) = events[2].kind() else { unreachable!() };
    assert_eq!((lookup.arguments(), lookup.result()), (r#"{"id": 7}"#, "order 7"));
    assert!(lookup.duration().is_some());
    assert_ne!(run.id(), start(agent()).id());
}

#[test]
fn failures_become_replies() {
    let crash = create_tool("crash", "Crashes.", |order: Order| async move { Ok(1 / order.id) });
    let run = start(agent().tool(crash).guards(Guards::off()));
    let cases = [
        ("lookup", r#"{"id": 0}"#, "no such order"),
        ("lookup", "", "`arguments.id` is missing"),
        ("lookup", r#"{"id": 7"#, "cut off"),
        ("lookup", r#"{"id": -7}"#, "`arguments.id` is outside its bounds. At least 0."),
        ("crash", r#"{"id": 0}"#, "crashed"),
        ("ponder", "{}", "think, analyze, lookup, refund, crash"),
    ];
    for (name, arguments, words) in cases {
        let reply = call(&run, name, arguments);
        assert!(reply.is_error());
        assert_has(reply.content(), &[words]);
    }
    assert_eq!(
        kinds(&run.events()),
        ["tool_call", "refusal", "refusal", "refusal", "tool_call", "refusal"]
    );
}

#[test]
fn nothing_is_guessed_for_own_tools() {
    let run = start(agent().guards(Guards::off()));
    for arguments in [
        r#"{"id": "SECRET"}"#,
        r#"{"ID": 7}"#,
        "[7]",
        "```json\n{\"id\": 7}\n```",
        r#"{"id": 7} ok"#,
    ] {
        let reply = call(&run, "refund", arguments);
        assert!(reply.is_error() && !reply.content().contains("SECRET"), "{reply:?}");
    }
    assert_eq!(kinds(&run.events()), ["refusal"; 5]);
}

#[test]
fn results_that_are_not_strings_go_as_json() {
    let tool =
        create_tool(
            "a",
            "Gives JSON.",
            |order: Order| async move { Ok(json!({ "id": order.id })) },
        );
    assert_eq!(call(&start(agent().tool(tool)), "a", r#"{"id": 7}"#).content(), r#"{"id":7}"#);
}

#[tokio::test]
async fn parallel_calls_run_concurrently_and_come_back_in_order() {
    // Neither call can end before the other has begun.
    let both = Arc::new(Barrier::new(2));
    let meet = create_tool("meet", "Waits.", move |order: Order| {
        let both = both.clone();
        async move {
            both.wait().await;
            Ok(order.id)
        }
    });
    let run = start(agent().tool(meet));
    let turn = tokio::spawn(async move {
        let calls = [
            ("meet", r#"{"id": 1}"#),
            ("think", r#"{"thought": "Hm."}"#),
            ("meet", r#"{"id": 2}"#),
        ];
        let replies = run
            .call_all(calls.iter().map(|(name, arguments)| Call::new(name, arguments).id("same")))
            .await;
        (replies, run.events())
    });
    let (replies, events) =
        tokio::time::timeout(Duration::from_secs(30), turn).await.unwrap().unwrap();
    assert_eq!(replies.iter().map(Reply::content).collect::<Vec<_>>(), ["1", "Noted.", "2"]);
    assert_eq!(kinds(&events), ["step", "tool_call", "tool_call"]);
    assert!(events.iter().all(|event| event.call_id() == Some("same")));
}

#[test]
fn a_cancelled_call_is_recorded_because_its_tool_may_have_acted() {
    let stuck =
        create_tool("stuck", "Never ends.", |_: Order| std::future::pending::<Result<(), _>>());
    let run = start(agent().tool(stuck));
    assert!(futures::FutureExt::now_or_never(run.call("stuck", r#"{"id": 7}"#)).is_none());
    assert_has(json!(run.events()), &["may have taken effect", r#""is_error":true"#]);
}
