//! Scripted responses in each provider's form.

use futures::executor::block_on;
use reasoning_toolkit::{Format::*, *};
use serde_json::{Value, json};

pub const FORMATS: [Format; 5] = [OpenAiChat, OpenAiResponses, Anthropic, Gemini, Bedrock];

/// A scripted response with `text`, and calls given as id, name and arguments.
pub fn response(format: Format, text: &str, calls: &[(Value, &str, Value)]) -> Value {
    let raw = |arguments: &Value| arguments.as_str().map_or(arguments.to_string(), str::to_owned);
    let calls = calls.iter().map(|(id, name, arguments)| match format {
        OpenAiChat => json!({ "id": id, "type": "function", "function": { "name": name, "arguments": raw(arguments) } }),
        OpenAiResponses => json!({ "type": "function_call", "call_id": id, "name": name, "arguments": raw(arguments) }),
        Anthropic => json!({ "type": "tool_use", "id": id, "name": name, "input": arguments }),
        Gemini => json!({ "functionCall": { "id": id, "name": name, "args": arguments } }),
        _ => json!({ "toolUse": { "toolUseId": id, "name": name, "input": arguments } }),
    });
    let after = |first: Value| [first].into_iter().chain(calls.clone()).collect::<Value>();
    match format {
        OpenAiChat => {
            json!({ "choices": [{ "finish_reason": "stop", "message": { "role": "assistant", "content": text, "tool_calls": calls.clone().collect::<Value>(), "odd": 1 } }] })
        }
        OpenAiResponses => {
            json!({ "status": "completed", "output": after(json!({ "type": "message", "id": "m", "status": "completed", "role": "assistant", "content": [{ "type": "output_text", "text": text, "annotations": [] }] })) })
        }
        Anthropic => {
            json!({ "stop_reason": "end_turn", "content": after(json!({ "type": "text", "text": text })) })
        }
        Gemini => {
            json!({ "candidates": [{ "finishReason": "STOP", "content": { "role": "model", "parts": after(json!({ "text": text })) } }] })
        }
        _ => {
            json!({ "stopReason": "end_turn", "output": { "message": { "role": "assistant", "content": after(json!({ "text": text })) } } })
        }
    }
}

/// What a scripted model gives in one turn: text, and calls by name and arguments.
#[derive(Clone, Debug)]
pub struct Line(pub &'static str, pub Vec<(&'static str, Value)>);

pub fn text(text: &'static str) -> Line {
    Line(text, Vec::new())
}

pub fn orders(calls: &[(&'static str, u32)]) -> Line {
    Line("", calls.iter().map(|&(name, id)| (name, json!({ "id": id }))).collect())
}

pub fn thought(thought: &str) -> Line {
    Line("", vec![("think", json!({ "title": "Plan", "thought": thought }))])
}

impl Line {
    pub fn body(&self, format: Format) -> Value {
        let call = |(index, (name, arguments)): (usize, &(&'static str, Value))| {
            (json!(format!("call_{index}")), *name, arguments.clone())
        };
        response(format, self.0, &self.1.iter().enumerate().map(call).collect::<Vec<_>>())
    }
}

pub fn talk(tools: &Toolset, format: Format) -> Conversation {
    let mut chat = tools.start_run_with_id("ticket-7").conversation(format).with_system("Base.");
    chat.say("Hi");
    chat
}

/// A new conversation of `run` takes the `body`.
pub fn respond(run: &Run, format: Format, body: &Value) -> Result<Turn> {
    let mut chat = run.conversation(format);
    chat.say("Hi");
    block_on(chat.respond(body))
}

pub fn take(chat: &mut Conversation, format: Format, line: &Line) -> Result<Turn> {
    block_on(chat.respond(&line.body(format)))
}

/// The request before each of the `lines`, which must all be taken.
pub fn play(chat: &mut Conversation, format: Format, lines: &[Line]) -> Vec<Value> {
    let turn = |line| {
        let request = chat.request().unwrap();
        take(chat, format, line).unwrap();
        request
    };
    lines.iter().map(turn).collect()
}

pub fn messages_in(request: &Value) -> &[Value] {
    ["messages", "input", "contents"].iter().find_map(|key| request[key].as_array()).unwrap()
}

pub fn forbids_calls(request: &Value) -> bool {
    request["tool_choice"] == "none"
        || request["tool_choice"]["type"] == "none"
        || request["toolConfig"]["functionCallingConfig"]["mode"] == "NONE"
}

/// Mistral's rules for a request to Chat Completions.
#[track_caller]
pub fn assert_roles_take_turns(request: &Value) {
    let messages = messages_in(request);
    for pair in messages.windows(2) {
        let roles = [0, 1].map(|index| pair[index]["role"].as_str().unwrap());
        assert!(
            !matches!(roles, ["tool", "user"] | ["assistant", "assistant"] | ["user", "tool"]),
            "{request}"
        );
        assert!(
            roles[0] != "assistant" || pair[0]["tool_calls"].is_array() || pair[0]["content"] != "",
            "{request}"
        );
    }
    assert_ne!(messages.last().unwrap()["role"], "assistant");
}

/// The model repeats a call until its tokens run out, in Chat Completions.
pub fn repeating(name: &'static str, id: u32) -> Value {
    let mut line = orders(&[(name, id); 3]);
    line.1.push((name, json!("{")));
    let mut body = line.body(OpenAiChat);
    body["choices"][0]["finish_reason"] = "length".into();
    body
}

/// What the host has said after the model's reply, in place of taking that.
#[track_caller]
pub fn nudge_in(request: &Value) -> String {
    let [.., reply, nudge] = messages_in(request) else { panic!("{request}") };
    assert!(reply["role"] != "user" && nudge["role"] == "user", "{request}");
    nudge.to_string()
}
