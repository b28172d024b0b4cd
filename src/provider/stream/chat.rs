//! The chunks of Chat Completions.

use serde_json::{Value, json};

use super::assembler::{Assembler, Object, append, fields, update};
use crate::provider::fields::{THINKING_KEYS, blocks, kind, list, plain};

const REASON: &str = "finish_reason";

#[derive(Clone, Default)]
pub(in crate::provider) struct Chat {
    body: Object,
    choice: Object,
    message: Object,
    text: String,
    /// What Mistral sends beside text in `content`.
    thinking: Vec<Value>,
    calls: Vec<StreamedCall>,
    /// OpenRouter's entries of native thinking.
    details: Vec<Object>,
    is_whole: bool,
}

#[derive(Clone, Default)]
struct StreamedCall {
    index: Option<u64>,
    id: String,
    name: String,
    arguments: String,
    others: Object,
}

impl Assembler for Chat {
    fn push(&mut self, event: &Value) -> Result<String, String> {
        // Ollama also sends this after a failure, so it counts only where no reason was promised.
        self.is_whole |=
            event == "[DONE]" && !self.message.is_empty() && !self.choice.contains_key(REASON);
        update(&mut self.body, event, &["choices", "object"]);
        let is_first = |choice: &&Value| choice["index"].as_u64().unwrap_or(0) == 0;
        let Some(choice) = list(&event["choices"]).iter().find(is_first) else {
            return Ok(String::new());
        };
        update(&mut self.choice, choice, &["delta", "logprobs"]);
        self.is_whole |= !plain(&choice[REASON]).is_empty();
        if choice.get(REASON).is_some() {
            self.choice.entry(REASON).or_insert(Value::Null);
        }
        self.message.insert("role".into(), "assistant".into());

        let start = self.text.len();
        for (key, value) in fields(&choice["delta"]).filter(|(_, value)| !value.is_null()) {
            match key {
                "content" => blocks(value).iter().for_each(|block| self.add_content(block)),
                "tool_calls" => list(value).iter().for_each(|piece| self.add_to_call(piece)),
                "reasoning_details" => list(value).iter().for_each(|piece| self.add_detail(piece)),
                "function_call" => {
                    if let Some(call) = self.message.entry(key).or_insert(json!({})).as_object_mut()
                    {
                        fields(value).for_each(|(key, piece)| append(call, key, piece));
                    }
                }
                _ if key == "refusal" || THINKING_KEYS.contains(&key) || value.is_array() => {
                    append(&mut self.message, key, value)
                }
                // Groq marks each piece of gpt-oss with it, and refuses it in a history.
                "channel" => {}
                _ => drop(self.message.insert(key.into(), value.clone())),
            }
        }
        Ok(self.text[start..].into())
    }

    fn is_whole(&self) -> bool {
        self.is_whole
    }

    fn has_separate_thinking(&self) -> bool {
        let is_filled = |key: &&str| self.message.get(*key).is_some_and(|text| text != "");
        THINKING_KEYS.iter().any(is_filled) || !self.thinking.is_empty() || !self.details.is_empty()
    }

    fn body(&self) -> Value {
        let Self { mut body, mut choice, mut message, text, thinking, calls, details, .. } =
            self.clone();
        let content = match (thinking.is_empty(), text.is_empty()) {
            (true, true) => Value::Null,
            (true, false) => text.into(),
            (false, true) => json!([{ "type": "thinking", "thinking": thinking }]),
            (false, false) => {
                json!([{ "type": "thinking", "thinking": thinking }, { "type": "text", "text": text }])
            }
        };
        message.insert("content".into(), content);
        if !calls.is_empty() {
            message
                .insert("tool_calls".into(), calls.into_iter().map(StreamedCall::finish).collect());
        }
        if !details.is_empty() {
            message.insert("reasoning_details".into(), details.into());
        }
        choice.insert("message".into(), message.into());
        body.insert("choices".into(), json!([choice]));
        body.into()
    }
}

impl Chat {
    fn add_content(&mut self, block: &Value) {
        match block.as_str().or(block["text"].as_str()) {
            _ if kind(block) == "thinking" => {
                self.thinking.extend_from_slice(blocks(&block["thinking"]))
            }
            text => self.text.push_str(text.unwrap_or_default()),
        }
    }

    /// Some servers give every call one index, or none, so a name under a new id also starts a new call.
    fn add_to_call(&mut self, piece: &Value) {
        let (index, id, name) =
            (piece["index"].as_u64(), plain(&piece["id"]), plain(&piece["function"]["name"]));
        let latest = self.calls.iter().rposition(|call| call.index == index);
        let goes_on = |position: &usize| {
            let call = &self.calls[*position];
            let has_other_id = !id.is_empty() && !call.id.is_empty() && id != call.id;
            let follows_whole_call = id.is_empty() && index.is_none();
            name.is_empty() || !has_other_id && !follows_whole_call
        };
        let by_id = self.calls.iter().rposition(|call| {
            name.is_empty() && !id.is_empty() && call.index == index && call.id == id
        });
        let position = by_id.or(latest.filter(goes_on)).unwrap_or_else(|| {
            self.calls.push(StreamedCall { index, ..StreamedCall::default() });
            self.calls.len() - 1
        });
        let call = &mut self.calls[position];
        if call.id.is_empty() {
            call.id = id;
        }
        if call.name != name {
            call.name += &name;
        }
        call.arguments += &plain(&piece["function"]["arguments"]);
        update(&mut call.others, piece, &["index", "id", "type", "function"]);
    }

    fn add_detail(&mut self, piece: &Value) {
        let is_same = |last: &&mut Object| {
            kind(piece) != "reasoning.encrypted"
                && ["index", "type"].iter().all(|key| last.get(*key) == piece.get(key))
        };
        let Some(last) = self.details.last_mut().filter(is_same) else {
            return self.details.extend(piece.as_object().cloned());
        };
        let texts = ["text", "summary", "signature"];
        update(last, piece, &texts);
        texts.into_iter().for_each(|key| append(last, key, &piece[key]));
    }
}

impl StreamedCall {
    fn finish(mut self) -> Value {
        // Groq's word for no arguments.
        let arguments = if self.arguments == "null" { "{}" } else { &self.arguments };
        let function = json!({ "name": self.name, "arguments": arguments });
        update(
            &mut self.others,
            &json!({ "id": self.id, "type": "function", "function": function }),
            &[],
        );
        self.others.into()
    }
}
