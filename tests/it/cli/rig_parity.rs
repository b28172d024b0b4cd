//! What `eval` measures under rig is what a `Conversation` ships.

use reasoning_toolkit::{rig044::*, *};
use serde_json::{Value, json};

use super::{
    rig::{answer, builder},
    scripted::*,
};
use crate::support::*;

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
    let reasoning = create_reasoning_tools(options().few_shot_as_turns(true)).unwrap();
    let tools =
        Toolset::builder().toolkit(reasoning).tool(order_tool("lookup")).tool(order_tool("refund"));
    let tools = tools.guards(Guards::default().checkpoint(["refund"])).build().unwrap();
    for (script, answer) in table {
        assert_eq!(through_both(&tools, &script).await.0.as_deref(), answer);
    }
}
