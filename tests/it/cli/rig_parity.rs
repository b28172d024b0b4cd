//! A table of cases in which rig and a `Conversation` agree.

use futures::StreamExt;
use reasoning_toolkit::{rig044::*, *};
use rig_agent::agent::MultiTurnStreamItem;
use rig_core::message::Message;
use serde_json::{Value, json};

use super::{
    rig::{answer, builder},
    scripted::*,
};
use crate::{safety::*, support::*};

/// What the model reads in a request, without the provider's optional fields and the calls' ids.
fn reading(request: &Value) -> Value {
    let message = |message: &Value| {
        let text = message["content"].as_str().or(message["content"][0]["text"].as_str());
        let calls: Value = message["tool_calls"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|call| call["function"].clone())
            .collect();
        json!([message["role"], text.unwrap_or_default(), calls])
    };
    let tools: Value = request["tools"]
        .as_array()
        .unwrap()
        .iter()
        .map(|tool| tool["function"]["name"].clone())
        .collect();
    json!([
        messages_in(request).iter().map(message).collect::<Value>(),
        tools,
        forbids_calls(request)
    ])
}

/// Plays the `script` through both, and returns the answer, if there is one, and the run's events.
pub async fn through_both(tools: &Toolset, script: &[Line]) -> (Option<String>, Vec<Event>) {
    let (mut chat, mut requests, mut ended) = (talk(tools, Format::OpenAiChat), Vec::new(), None);
    for line in script {
        let request = chat.request().unwrap();
        assert_roles_take_turns(&request);
        requests.push(reading(&request));
        ended = chat
            .respond(&line.body(Format::OpenAiChat))
            .await
            .ok()
            .and_then(|turn| turn.answer().map(str::to_owned));
    }
    for stream in [false, true] {
        let to_move = |line: &Line| {
            Move::Both(
                line.0.into(),
                line.1.iter().map(|(name, arguments)| (*name, arguments.to_string())).collect(),
            )
        };
        let model = Model::playing(script.iter().map(to_move).collect::<Vec<_>>());
        let (agent, run) = (
            builder("llamacpp", &model).preamble("Base.").toolset(tools).build(),
            tools.start_run(),
        );
        let output = answer(agent.prompt("Hi").in_run(&run), stream).await;
        assert_eq!(
            model.requests().iter().map(reading).collect::<Vec<_>>(),
            requests,
            "{script:?}, {stream}"
        );
        assert_eq!(output.ok().filter(|text| !text.is_empty()), ended, "{script:?}, {stream}");
        if ended.is_some() {
            let [mut ours, mut rigs] = [chat.run(), &run].map(|run| kinds(&run.events()));
            ours.sort();
            rigs.sort();
            assert_eq!(ours, rigs, "{script:?}, {stream}");
        }
    }
    (ended, chat.run().events())
}

#[tokio::test]
async fn the_model_reads_the_same_under_both() {
    let markup = || text(r#"<tool_call>{"name":"refund","arguments":{"id":7}}</tool_call>"#);
    let concluded = Line(
        "It is 42.",
        vec![("analyze", json!({ "result": "r", "analysis": "a", "next_action": "final_answer" }))],
    );
    let stuck = || vec![thought("Hm."); 3];
    let table = [
        (vec![text("Hello.")], Some("Hello.")),
        (
            vec![
                thought("Look."),
                Line("Wait.", orders(&[("lookup", 7), ("lookup", 0)]).1),
                text("Done."),
            ],
            Some("Done."),
        ),
        (
            vec![
                orders(&[("refund", 7)]),
                thought("Yes."),
                orders(&[("refund", 7)]),
                text("Paid."),
            ],
            Some("Paid."),
        ),
        (
            vec![
                Line("", vec![("functions.think", json!({ "thought": "Hm." }))]),
                orders(&[("other", 1)]),
                text("No."),
            ],
            Some("No."),
        ),
        (vec![orders(&[("lookup", 7)]), text(""), text("Here.")], Some("Here.")),
        (vec![text(""), text("")], None),
        (vec![concluded, text("")], Some("It is 42.")),
        (vec![markup(), orders(&[("lookup", 7)]), text("Done.")], Some("Done.")),
        (vec![markup(), markup()], None),
        ([stuck(), vec![text("I give up.")]].concat(), Some("I give up.")),
        ([stuck(), vec![orders(&[("lookup", 7)])]].concat(), None),
        ([stuck(), vec![text("")]].concat(), None),
    ];
    let reasoning =
        create_reasoning_tools(options().few_shot_as_turns(true).guided(false)).unwrap();
    let tools =
        Toolset::builder().toolkit(reasoning).tool(order_tool("lookup")).tool(order_tool("refund"));
    let tools = tools.guards(Guards::default().checkpoint(["refund"])).build().unwrap();
    for (script, answer) in table {
        assert_eq!(through_both(&tools, &script).await.0.as_deref(), answer);
    }
}

#[tokio::test]
async fn the_host_keeps_the_order_under_both() {
    let (lookup, refund) = (|| orders(&[("lookup", 7)]), || orders(&[("refund", 7)]));
    let markup = r#"It is new. <tool_call>{"name":"refund","arguments":{"id":7}}</tool_call>"#;
    // Each script, and what then happened before the answer.
    let table = [
        (vec![lookup(), text("It is new."), refund()], "tool_call step tool_call"),
        // A guess beside the look-up, and an action before it with a made-up result after the refusal.
        (
            vec![orders(&[("lookup", 7), ("refund", 7)]), text("It is new."), refund()],
            "refusal tool_call step tool_call",
        ),
        (vec![refund()], "refusal"),
        // Neither a failure nor a repeat is a new result.
        (
            vec![orders(&[("lookup", 0)]), lookup(), text("Hm."), lookup()],
            "tool_call tool_call step tool_call",
        ),
        // The server ignores `tool_choice`, or the model has nothing to say.
        (vec![lookup(), Line("It is new.", refund().1)], "tool_call step tool_call"),
        (
            vec![lookup(), refund(), text("It is new."), refund()],
            "tool_call refusal step tool_call",
        ),
        (vec![lookup(), text(markup), refund()], "tool_call step tool_call"),
        (
            vec![lookup(), text(""), refund(), text("It is new."), refund()],
            "tool_call refusal step tool_call",
        ),
        // It announces its step.
        (
            vec![lookup(), text("Next: refund."), text("It is done."), refund()],
            "tool_call step refusal tool_call",
        ),
        (vec![lookup(), text("It is new."), text("I will refund it.")], "tool_call step refusal"),
        (vec![lookup(), text("It is new.")], "tool_call step"),
    ];
    let tools = thinks_after_lookup(
        Guards::default()
            .require("refund", ["lookup"])
            .offer_when_ready(true)
            .checkpoint(["refund"]),
    );
    for (script, happened) in table {
        let (answer, events) =
            through_both(&tools, &[script, vec![text("The end.")]].concat()).await;
        assert_eq!(
            (answer.as_deref(), kinds(&events).join(" ")),
            (Some("The end."), format!("user_message {happened} answer"))
        );
    }
}

#[tokio::test]
async fn arguments_that_are_too_long_leave_the_history_under_both() {
    let long = Line("", vec![("lookup", json!({ "id": 7, "note": "x".repeat(2000) }))]);
    let tools = agent().max_argument_bytes(1000).build().unwrap();
    assert_eq!(through_both(&tools, &[long, text("No.")]).await.0.as_deref(), Some("No."));

    let model = Model::playing([calls("lookup", json!({ "note": "x".repeat(2000) })), says("No.")]);
    builder("llamacpp", &model).toolset(&tools).build().prompt("Hi").await.unwrap();
    assert!(!model.requests()[1].to_string().contains("xxxx"));
}

#[tokio::test]
async fn under_rig_a_result_points_to_the_next_look_up() {
    let model = Model::playing([calls("find", json!({ "id": 7 })), says("Done.")]);
    let guards = Guards::off().require("lookup", ["find"]).require("refund", ["lookup"]);
    let tools =
        agent().tool(order_tool("find")).guards(guards.offer_when_ready(true)).build().unwrap();
    builder("llamacpp", &model).toolset(&tools).build().prompt("Hi").await.unwrap();
    assert_has(messages_in(&model.requests()[1]).last().unwrap(), &["order 7", "lookup"]);
}

#[tokio::test]
async fn rigs_stream_for_the_user_holds_only_the_answer() {
    let lookup = || calls("lookup", json!({ "id": 7 }));
    let native = json!({ "choices": [{ "finish_reason": "stop", "message": { "reasoning_content": "Secret.", "content": "It is new." } }] });
    for script in [
        vec![lookup(), says("Secret."), says("It is new.")],
        vec![lookup(), says("Secret."), says("Secret: I will refund it."), says("It is new.")],
        vec![says("<think>Secret.</think>It is new.")],
        vec![says("Secret.\n</think>\nIt is new.")],
        vec![Move::Chunk(native)],
        vec![
            says(r#"<tool_call>{"name":"refund","arguments":{"id":"Secret"}}"#),
            says("It is new."),
        ],
    ] {
        let (model, tools) = (Model::playing(script), thinks_after_lookup(Guards::default()));
        let stream = builder("llamacpp", &model).toolset(&tools).build().prompt("Hi").stream();
        let items: Vec<_> = without_reasoning(stream, &tools).map(Result::unwrap).collect().await;
        let shown = items.iter().filter(|item| {
            !matches!(
                item,
                MultiTurnStreamItem::CompletionCall(_) | MultiTurnStreamItem::FinalResponse(_)
            )
        });
        let shown = format!("{:?}", shown.collect::<Vec<_>>());
        assert!(shown.contains("It is new.") && !shown.contains("Secret"), "{shown}");
    }
}

#[tokio::test]
async fn under_rig_a_look_up_that_is_repeated_until_the_cut_does_not_end_the_prompt() {
    let model = Model::playing([Move::Raw(200, vec![], repeating("lookup", 7)), says("Done.")]);
    let tools = agent()
        .guards(Guards::off().require("refund", ["lookup"]).offer_when_ready(true))
        .build()
        .unwrap();
    let run = tools.start_run();
    let agent = builder("llamacpp", &model).toolset(&tools).build();
    assert_eq!(agent.prompt("Hi").in_run(&run).await.unwrap().output(), "Done.");
    assert_eq!(kinds(&run.events()).iter().filter(|kind| *kind == "tool_call").count(), 1);
}

/// A whole response of Chat Completions, or the same as a stream of one chunk.
fn ending(line: &Line, reason: &str, stream: bool) -> Move {
    let mut body = line.body(Format::OpenAiChat);
    body["choices"][0]["finish_reason"] = reason.into();
    if stream { Move::Chunk(body) } else { Move::Raw(200, vec![], body) }
}

#[tokio::test]
async fn under_rig_text_that_may_be_thinking_does_not_show_when_it_is_cut_off() {
    let (model, tools) =
        (Model::playing([ending(&text("Secret, so"), "length", true)]), agent().build().unwrap());
    let stream = builder("llamacpp", &model).toolset(&tools).build().prompt("Hi").stream();
    let items: Vec<_> = without_reasoning(stream, &tools).collect().await;
    let shown: Vec<_> = items
        .iter()
        .flatten()
        .filter(|item| matches!(item, MultiTurnStreamItem::StreamAssistantItem(_)))
        .collect();
    assert!(
        items.last().unwrap().is_err() && !format!("{shown:?}").contains("Secret"),
        "{shown:?}"
    );
}

#[tokio::test]
async fn under_rig_a_response_that_was_cut_off_runs_nothing_and_is_no_answer() {
    let half = Line("", vec![("refund", json!({ "id": 7 })), ("refund", json!("{"))]);
    for stream in [false, true] {
        for (line, reason) in [
            (&orders(&[("refund", 7)]), "length"),
            (&half, "length"),
            (&text("Your refund of"), "length"),
            (&text("Your refund of"), "content_filter"),
            (&text("Your refund of"), "model_context_window_exceeded"),
            (&text("Your refund of"), "sensitive"),
        ] {
            let (model, tools) = (
                Model::playing([ending(line, reason, stream), says("Done.")]),
                agent().build().unwrap(),
            );
            let (agent, run) =
                (builder("llamacpp", &model).toolset(&tools).build(), tools.start_run());
            let output = answer(agent.prompt("Hi").in_run(&run), stream).await;
            assert!(output.is_err(), "{line:?}, {reason}, {stream}: {output:?}");
            let kept = ["user_message", "refusal"];
            assert_eq!(kinds(&run.events()), kept[..=usize::from(reason == "length")], "{reason}");
        }
    }
}

#[tokio::test]
async fn under_rig_a_missing_or_dropped_call_is_asked_for_once_more() {
    let tools = agent().guards(guards().offer_when_ready(true)).build().unwrap();
    for (first, names_the_look_up) in
        [(ending(&text("I will refund it now."), "tool_calls", false), false), (says(""), true)]
    {
        let model = Model::playing([first, says("No.")]);
        let agent = builder("llamacpp", &model).toolset(&tools).build();
        assert_eq!(agent.prompt("Hi").await.unwrap().output(), "No.");
        assert_eq!(nudge_in(&model.requests()[1]).contains("lookup"), names_the_look_up);
    }
}

#[tokio::test]
async fn under_rig_a_host_tool_or_a_guided_step_is_an_error() {
    let model = Model::playing([says("No.")]);
    for (tools, words) in [
        (agent().host_tool::<Order>("wire", "Pays.").build().unwrap(), "`wire` is a `host_tool`"),
        (toolset(options().guided(true)), "`guided`"),
    ] {
        let agent = builder("llamacpp", &model).toolset(tools).build();
        assert_has(agent.prompt("Hi").await.unwrap_err(), &[words]);
    }
}

proptest::proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn under_rig_an_action_runs_once_and_only_for_what_was_looked_up(script in scripts(), rules in rules()) {
        let lines: Vec<_> = script.iter().map(|calls| orders(calls)).chain([text("Done.")]).collect();
        let tools = rules.on(agent()).build().unwrap();
        let events = tokio::runtime::Runtime::new().unwrap().block_on(through_both(&tools, &lines)).1;
        let mut paid = rules.rightly_paid(&script).concat();
        paid.sort();
        assert_eq!(refunds_in(&events), paid);
    }
}

#[tokio::test]
async fn the_last_turn_must_answer_under_both() {
    let lookups = (1..32).map(|id| orders(&[("lookup", id)]));
    let script: Vec<_> = lookups.chain([text("So far, so good.")]).collect();
    assert!(through_both(&agent().build().unwrap(), &script).await.0.is_some());
}

#[tokio::test]
async fn under_rig_the_host_can_say_which_turn_is_the_last() {
    let model = Model::playing([calls("lookup", json!({ "id": 7 })), says("Here.")]);
    let agent = builder("llamacpp", &model).toolset_with_max_turns(agent().build().unwrap(), 2);
    assert_eq!(agent.build().prompt("Hi").await.unwrap().output(), "Here.");
    assert_eq!(model.requests().iter().map(forbids_calls).collect::<Vec<_>>(), [false, true]);
}

#[tokio::test]
async fn under_rig_an_id_can_come_from_the_preamble_or_an_earlier_message() {
    let tools = Toolset::builder().tool(order_tool("refund")).actions(["refund"]).build().unwrap();
    let refunds = [11, 12, 13, 14].map(|id| calls("refund", json!({ "id": id })));
    let model = Model::playing(refunds.into_iter().chain([says("Done.")]).collect::<Vec<_>>());
    let agent = builder("llamacpp", &model).preamble("Order 11 is open.").toolset(&tools).build();
    let (run, earlier) =
        (tools.start_run(), [Message::user("I have order 12."), Message::assistant("And 14?")]);
    agent.prompt("Refund those, and 13.").history(earlier).in_run(&run).await.unwrap();
    assert_eq!(refunds_in(&run.events()), [11, 12, 13]);
}
