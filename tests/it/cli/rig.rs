use std::sync::Arc;

use futures::StreamExt;
use reasoning_toolkit::{rig044::*, *};
use rig_agent::{
    AgentBuilder,
    agent::MultiTurnStreamItem,
    completion::PromptError,
    tool::{DynamicTool, ToolOutput},
};
use rig_core::{
    message::ToolName,
    providers::registry::{ProviderConfig, ProviderId},
};
use serde_json::{Value, json};
use tokio::sync::Notify;

use super::scripted::*;
use crate::support::*;

/// Chat Completions and Anthropic, each without and with streaming.
pub const WIRES: [(&str, bool); 4] =
    [("llamacpp", false), ("llamacpp", true), ("anthropic", false), ("anthropic", true)];

pub fn builder(provider: &str, model: &Model) -> AgentBuilder {
    let config = ProviderId::resolve(provider).unwrap().config("key").unwrap();
    let builder = match config.with_base_url(&model.url) {
        ProviderConfig::OpenAi(config) => AgentBuilder::new(config.client().chat("m")),
        ProviderConfig::Anthropic(config) => AgentBuilder::new(config.client().completion("m")),
        other => unreachable!("{other:?}"),
    };
    builder.max_tokens(100)
}

fn native(name: &str) -> DynamicTool {
    let parameters = json!({ "type": "object", "properties": {} });
    DynamicTool::new(ToolName::new(name).unwrap(), "Native.", parameters, |_| {
        Box::pin(async { Ok(ToolOutput::text("wired")) })
    })
}

pub async fn answer(prompt: rig_agent::AgentRunner, stream: bool) -> Result<String, PromptError> {
    if !stream {
        return Ok(prompt.await?.output());
    }
    match prompt.stream().collect::<Vec<_>>().await.pop().unwrap()? {
        MultiTurnStreamItem::FinalResponse(response) => Ok(response.output()),
        other => panic!("the stream ended with {other:?}"),
    }
}

fn text_of_last_message(request: &Value) -> String {
    request["messages"].as_array().unwrap().last().unwrap().to_string()
}

#[tokio::test]
async fn think_then_two_tools_then_analyze_then_answer_with_repeated_call_ids() {
    for (provider, stream) in WIRES {
        let model = Model::playing([
            thinks("Look first."),
            Move::Calls(vec![("lookup", r#"{"id":7}"#.into()), ("wire", "{}".into())]),
            calls(
                "analyze",
                json!({ "result": "r", "analysis": "a", "next_action": "final_answer" }),
            ),
            says("Done."),
        ]);
        let tools = agent().build().unwrap();
        let agent = builder(provider, &model)
            .dynamic_tool(native("wire"))
            .toolset(&tools)
            .preamble("Base.")
            .build();
        let run = tools.start_run();
        assert_eq!(
            answer(agent.prompt("Hi").in_run(&run).tool_concurrency(2), stream).await.unwrap(),
            "Done."
        );

        assert_eq!(
            kinds(&run.events()),
            ["user_message", "step", "tool_call", "tool_call", "step", "answer"]
        );
        assert_has(
            json!(run.events()),
            &[r#""result":"order 7""#, r#""result":"wired""#, "duration_ms"],
        );
        assert_eq!(tokens(&run.events()), [(10, 2); 4]);
        let requests = model.requests();
        assert_has(text_of_last_message(&requests[3]), &["Noted. Now answer the user."]);
        for request in &requests {
            assert_has(request, &[&json!(tools.system_prompt("Base.")).to_string()]);
            assert_eq!(request["tools"].to_string(), requests[0]["tools"].to_string());
        }
        assert_has(&requests[0]["tools"][0], &[r#""name":"think""#]);
    }
}

#[tokio::test]
async fn malformed_calls_are_read_or_refused_and_the_model_recovers() {
    for (provider, stream) in WIRES {
        let model = Model::playing([
            calls("think", r#"{"title":"T","thought":"cut"#),
            calls("think", "```json\n{\"thought\":\"fenced\"}\n```"),
            calls("ponder", "{}"),
            calls("lookup", r#"{"id":"seven"}"#),
            calls("lookup", "{id"),
            says("Done."),
        ]);
        let tools = agent().build().unwrap();
        let (agent, run) = (builder(provider, &model).toolset(&tools).build(), tools.start_run());
        assert_eq!(
            answer(agent.prompt("Hi").in_run(&run), stream).await.unwrap(),
            "Done.",
            "{provider} {stream}"
        );

        assert_eq!(
            kinds(&run.events())[1..6],
            ["refusal", "step", "refusal", "refusal", "refusal"],
            "{provider} {stream}"
        );
        assert_eq!(run.steps()[0].text(), "fenced");
        assert_eq!(
            tokens(&run.events()),
            vec![(10, 2); model.requests().len()],
            "{provider} {stream}"
        );
        for (request, words) in
            model.requests()[1..].iter().zip(["cut off", "Noted.", "no such tool", "Bad arguments"])
        {
            assert_has(text_of_last_message(request), &[words]);
        }
    }
}

#[tokio::test]
async fn an_endless_thinker_ends_in_an_answer_or_a_typed_error() {
    for (provider, stream) in WIRES {
        for when_forced in [says("Done."), says(""), thinks("still")] {
            let is_answer = matches!(&when_forced, Move::Say(text) if !text.is_empty());
            let model = Model::new(move |request, turn| {
                if request["tool_choice"].to_string().contains("none") {
                    when_forced.clone()
                } else {
                    thinks(turn)
                }
            });
            let agent = builder(provider, &model)
                .toolset(create_reasoning_tools(options()).unwrap())
                .build();
            let outcome = answer(agent.prompt("Hi"), stream)
                .await
                .map_err(|error| stopped_by(&error).ok_or(error.to_string()));
            assert_eq!(
                outcome,
                if is_answer { Ok("Done.".into()) } else { Err(Ok(Signal::TooManyInARow)) },
                "{provider} {stream}"
            );

            let requests = model.requests();
            assert_eq!((requests.len(), &requests[11]["tools"]), (12, &requests[0]["tools"]));
        }
    }
}

#[tokio::test]
async fn a_rate_limit_reaches_the_caller_and_the_steps_so_far_remain() {
    for (provider, stream) in WIRES {
        let model = Model::playing([
            thinks("a"),
            Move::Raw(429, vec![], json!({ "error": { "message": "Slow down." } })),
        ]);
        let tools = agent().build().unwrap();
        let (agent, run) = (builder(provider, &model).toolset(&tools).build(), tools.start_run());
        let error = answer(agent.prompt("Hi").in_run(&run), stream).await.unwrap_err();
        assert_eq!(
            (error.provider_response_status().map(u16::from), run.steps().len()),
            (Some(429), 1)
        );
    }
}

#[tokio::test]
async fn native_tools_obey_the_checkpoint() {
    let model = Model::playing([
        calls("wire", "{}"),
        thinks("It is right."),
        calls("wire", "{}"),
        says("Done."),
    ]);
    let tools = agent()
        .host_tools(["wire"])
        .guards(Guards::default().checkpoint(["wire"]))
        .build()
        .unwrap();
    let (agent, run) = (
        builder("llamacpp", &model).toolset(&tools).dynamic_tool(native("wire")).build(),
        tools.start_run(),
    );
    agent.prompt("Hi").in_run(&run).await.unwrap();
    assert_eq!(kinds(&run.events()), ["user_message", "refusal", "step", "tool_call", "answer"]);
    assert_has(text_of_last_message(&model.requests()[1]), &["Not run."]);
}

#[tokio::test]
async fn concurrent_prompts_never_mix_their_steps() {
    let model = Model::new(|request, _| {
        let messages = request["messages"].as_array().unwrap();
        if messages.len() < 8 {
            thinks(format!("{} {}", messages[1]["content"].as_str().unwrap(), messages.len()))
        } else {
            says("Done.")
        }
    });
    let seen = Collector::default();
    let agent =
        builder("llamacpp", &model).toolset(agent().sink(seen.sink()).build().unwrap()).build();
    futures::future::try_join_all((0..8).map(|number| agent.prompt(format!("user{number}")).run()))
        .await
        .unwrap();

    let events = seen.events();
    assert_eq!(kinds(&events).len(), 8 * 5);
    for first in events.iter().filter(|event| event.id() == 1) {
        let EventKind::UserMessage(user) = first.kind() else { unreachable!() };
        let steps =
            events.iter().filter(|event| event.run_id() == first.run_id()).filter_map(Event::step);
        assert_eq!(
            steps.map(Step::text).collect::<Vec<_>>(),
            [2, 4, 6].map(|turn| format!("{user} {turn}"))
        );
    }
}

#[tokio::test]
async fn a_stream_can_leave_the_reasoning_out() {
    for provider in ["llamacpp", "anthropic"] {
        let mixed = Move::Calls(vec![
            ("think", r#"{"thought":"PRIVATE"}"#.into()),
            ("lookup", r#"{"id":7}"#.into()),
        ]);
        let model = Model::playing([mixed, calls("lookup", r#"{"id":8}"#), says("Done.")]);
        let tools = agent().build().unwrap();
        let agent = builder(provider, &model).toolset(&tools).build();
        let items = without_reasoning(agent.prompt("Hi").stream(), &tools)
            .map(Result::unwrap)
            .collect::<Vec<_>>()
            .await;

        let for_the_host = |item: &&_| {
            matches!(
                item,
                MultiTurnStreamItem::FinalResponse(_) | MultiTurnStreamItem::CompletionCall(_)
            )
        };
        let shown =
            json!(items.iter().filter(|item| !for_the_host(item)).collect::<Vec<_>>()).to_string();
        assert!(!["PRIVATE", "think", "Noted"].iter().any(|word| shown.contains(word)), "{shown}");
        assert_has(shown, &["order 7", r#""json":"{\"id\":8}""#, "Done."]);
    }
}

#[tokio::test]
async fn examples_as_turns_precede_the_question_and_stay_out_of_the_history() {
    let model = Model::playing([says("Done.")]);
    let example = Example::new("Earlier").think("T", "Hm.").answer("Ho");
    let agent = builder("llamacpp", &model)
        .toolset(toolset(options().few_shot_as_turns(true).few_shot_examples(example)))
        .build();
    assert_eq!(agent.prompt("Hi").await.unwrap().messages().len(), 2);
    let roles: Value = model.requests()[0]["messages"]
        .as_array()
        .unwrap()
        .iter()
        .map(|message| message["role"].clone())
        .collect();
    assert_eq!(roles, json!(["system", "user", "assistant", "tool", "assistant", "user"]));
}

#[tokio::test]
async fn mistakes_in_the_set_up_are_errors() {
    let (model, tools) = (Model::playing([says("Done.")]), toolset(options()));
    let rig = || builder("llamacpp", &model);
    assert_has(
        rig().toolset(&tools).toolset(&tools).build().prompt("Hi").await.unwrap_err(),
        &["one toolset"],
    );
    assert_has(
        rig().toolset(&tools).dynamic_tool(native("think")).build().prompt("Hi").await.unwrap_err(),
        &["two tools"],
    );
    assert_has(
        rig().build().prompt("Hi").in_run(&tools.start_run()).await.unwrap_err(),
        &["in_run"],
    );
    let foreign = toolset(options()).start_run();
    let agent = rig().toolset(&tools).build();
    assert_has(agent.prompt("Hi").in_run(&foreign).await.unwrap_err(), &["another toolset"]);
    assert!(foreign.events().is_empty());
}

#[tokio::test]
async fn the_users_own_hook_can_decline_a_call_before_or_after_the_toolsets() {
    use rig_agent::agent::{AgentHook, DispatchAction, DispatchEvent, HookContext};

    struct NoRefunds;
    impl AgentHook for NoRefunds {
        async fn on_dispatch(&self, _: &HookContext, event: DispatchEvent<'_>) -> DispatchAction {
            match event.tool_name() {
                Some("refund") => DispatchAction::skip("Not approved."),
                _ => DispatchAction::Proceed,
            }
        }
    }
    let tools = agent().build().unwrap();
    for is_first in [true, false] {
        let model = Model::playing([calls("refund", r#"{"id":7}"#), says("Done.")]);
        let rig = builder("llamacpp", &model);
        let rig = if is_first {
            rig.add_hook(NoRefunds).toolset(&tools)
        } else {
            rig.toolset(&tools).add_hook(NoRefunds)
        };
        let run = tools.start_run();
        rig.build().prompt("Hi").in_run(&run).await.unwrap();
        assert_eq!(kinds(&run.events()), ["user_message", "refusal", "answer"]);
        assert_has(json!(without_usage(&run.events())[1]), &["declined", "Not approved."]);
    }
}

#[tokio::test]
async fn a_call_in_flight_is_recorded_when_its_prompt_is_dropped() {
    for stream in [false, true] {
        let started = Arc::new(Notify::new());
        let signal = started.clone();
        let name = ToolName::new("wire").unwrap();
        let endless = DynamicTool::new(name, "Native.", json!({ "type": "object" }), move |_| {
            signal.notify_one();
            Box::pin(std::future::pending())
        });
        let model = Model::playing([calls("wire", r#"{"sum":5}"#)]);
        let tools = agent().build().unwrap();
        let agent = builder("llamacpp", &model).dynamic_tool(endless).toolset(&tools).build();
        let run = tools.start_run();
        tokio::select! {
            outcome = answer(agent.prompt("Hi").in_run(&run), stream) => panic!("{outcome:?}"),
            () = started.notified() => {}
        }
        assert_eq!(kinds(&run.events()), ["user_message", "tool_call"]);
        assert_has(
            json!(without_usage(&run.events())[1]),
            &["wire", "call_0", "sum", "cancelled", r#""is_error":true"#],
        );
    }
}

#[tokio::test]
async fn text_beside_a_call_is_recorded_once_and_before_it() {
    for (provider, stream) in WIRES {
        for (name, arguments) in [("lookup", r#"{"id":7}"#), ("lookup", "{id"), ("ponder", "{}")] {
            let model = Model::playing([
                Move::Both("Wait.".into(), vec![(name, arguments.into())]),
                says("Done."),
            ]);
            let tools = agent().build().unwrap();
            let (agent, run) =
                (builder(provider, &model).toolset(&tools).build(), tools.start_run());
            answer(agent.prompt("Hi").in_run(&run), stream).await.unwrap();
            let texts: Value = without_usage(&run.events())
                .iter()
                .map(|event| json!(event)["text"].take())
                .collect();
            assert_eq!(texts, json!(["Hi", "Wait.", null, "Done."]), "{provider} {stream} {name}");
        }
    }
}

#[tokio::test]
async fn a_name_that_is_off_is_read_with_a_note() {
    for (provider, stream) in WIRES {
        let thought = json!({ "title": "T", "thought": "Hm." });
        let model = Model::playing([calls("functions.Think", thought), says("Done.")]);
        let tools = agent().build().unwrap();
        let (agent, run) = (builder(provider, &model).toolset(&tools).build(), tools.start_run());
        answer(agent.prompt("Hi").in_run(&run), stream).await.unwrap();
        assert_eq!(kinds(&run.events()), ["user_message", "step", "answer"], "{provider} {stream}");
        assert_eq!(without_usage(&run.events())[1].notes()[0].kind(), "tool_name");
    }
}

#[tokio::test]
async fn a_call_that_keeps_failing_or_being_refused_ends_in_a_typed_error() {
    for (name, signal) in [("lookup", Signal::FailingCall), ("missing", Signal::RefusedCalls)] {
        let model = Model::playing([calls(name, r#"{"id":0}"#)]);
        let agent = builder("llamacpp", &model).toolset(agent().build().unwrap()).build();
        assert_eq!(stopped_by(&agent.prompt("Hi").await.unwrap_err()), Some(signal));
        assert_eq!(model.requests().len(), 6);
        assert_has(text_of_last_message(&model.requests()[3]), &["no such", "answer now"]);
    }
}

#[tokio::test]
async fn a_strict_checkpoint_admits_what_it_does_in_a_loop_of_ones_own() {
    let turns = [
        (&["think", "refund", "refund", "refund"][..], 1),
        (&["lookup", "think", "refund"], 0),
        (&["think", "refund", "think", "refund"], 1),
    ];
    for ((names, refunds), concurrency) in turns.into_iter().flat_map(|turn| [(turn, 1), (turn, 4)])
    {
        let arguments = |name| if name == "think" { r#"{"thought":"Hm."}"# } else { r#"{"id":7}"# };
        let turn = Move::Calls(names.iter().map(|&name| (name, arguments(name).into())).collect());
        let model = Model::playing([turn, says("Done.")]);
        let tools =
            agent().guards(Guards::default().checkpoint(["refund"]).strict_checkpoint(true));
        let tools = tools.build().unwrap();
        let (agent, run) = (builder("llamacpp", &model).toolset(&tools).build(), tools.start_run());
        agent.prompt("Hi").in_run(&run).tool_concurrency(concurrency).await.unwrap();
        let ran = |event: &&Event| {
            event.tool_name() == Some("refund") && matches!(event.kind(), EventKind::ToolCall(_))
        };
        let ran = run.events().iter().filter(ran).count();
        // With concurrency, a call can reach the checkpoint before the thought has ended.
        assert!(ran == refunds || concurrency > 1 && ran == 0, "{names:?} {concurrency}: {ran}");
    }
}

#[tokio::test]
async fn events_carry_no_call_id_that_rig_made_up() {
    let call = |id, name| json!({ "id": id, "type": "function", "function": { "name": name, "arguments": r#"{"id":7}"# } });
    let message =
        json!({ "role": "assistant", "tool_calls": [call("", "lookup"), call("real", "refund")] });
    let choice = json!({ "index": 0, "message": message, "finish_reason": "tool_calls" });
    let reply = Move::Raw(200, vec![], json!({ "id": "c", "model": "m", "choices": [choice] }));
    let (model, tools) = (Model::playing([reply, says("Done.")]), agent().build().unwrap());
    let (agent, run) = (builder("llamacpp", &model).toolset(&tools).build(), tools.start_run());
    agent.prompt("Hi").in_run(&run).await.unwrap();
    let events = run.events();
    assert_eq!([events[1].call_id(), events[2].call_id()], [None, Some("real")]);
}
