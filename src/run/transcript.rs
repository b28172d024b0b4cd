//! Recorded conversations, in Chat Completions or Anthropic form.

use std::collections::{HashMap, VecDeque};

use serde::{Deserialize, de::IgnoredAny};
use serde_json::Value;

use crate::input::is_blank;

#[derive(Deserialize)]
#[serde(expecting = "a conversation: an object with `messages`")]
pub(super) struct Transcript {
    #[serde(alias = "Messages")]
    messages: Vec<Message>,
}

#[derive(Deserialize)]
struct Message {
    role: String,
    #[serde(default)]
    content: Value,
    refusal: Option<String>,
    /// Where Gemini and others keep what this reader looks for in `content`.
    parts: Option<IgnoredAny>,
    tool_calls: Option<Vec<Value>>,
    #[serde(default)]
    tool_call_id: Value,
    function_call: Option<Value>,
}

impl Message {
    fn is_in_another_form(&self) -> bool {
        let is_untyped = |block: &Value| block.is_object() && block["type"].is_null();
        self.content.as_array().is_some_and(|blocks| blocks.iter().any(is_untyped))
            || (self.content.is_null() && self.parts.is_some())
    }
}

/// What happened, in order, with each result joined to its call.
pub(super) enum Entry {
    UserMessage(String),
    Answer(String),
    Call(RecordedCall),
}

pub(super) struct RecordedCall {
    pub id: String,
    pub name: String,
    pub arguments: String,
    pub result: String,
    pub is_error: bool,
}

impl Transcript {
    pub fn into_entries(self) -> Result<Vec<Entry>, String> {
        let mut timeline = Timeline::default();
        for (number, message) in (1..).zip(&self.messages) {
            timeline.add(message).map_err(|problem| format!("message {number} {problem}"))?;
        }
        Ok(timeline.entries)
    }
}

#[derive(Default)]
struct Timeline {
    entries: Vec<Entry>,
    /// The positions of the calls that wait for a result. One id can stand for several.
    waiting: HashMap<String, VecDeque<usize>>,
    turn_start: usize,
}

impl Timeline {
    fn add(&mut self, message: &Message) -> Result<(), String> {
        let blocks = |kind| {
            message
                .content
                .as_array()
                .into_iter()
                .flatten()
                .filter(move |block| block["type"] == kind)
        };
        let said = Some(text_of(&message.content))
            .filter(|text| !is_blank(text))
            .or_else(|| message.refusal.clone());
        match message.role.trim().to_ascii_lowercase().as_str() {
            "system" | "developer" => {}
            "user" | "assistant" if message.is_in_another_form() => {
                return Err("is in neither Chat Completions nor Anthropic form".into());
            }
            "user" if message.content.is_null() => return Err("has no `content`".into()),
            "user" => {
                for block in blocks("tool_result") {
                    self.finish_call(
                        &block["tool_use_id"],
                        &block["content"],
                        block["is_error"] == true,
                    )?;
                }
                self.entries.extend(said.map(Entry::UserMessage));
            }
            "tool" | "function" => {
                self.finish_call(&message.tool_call_id, &message.content, false)?
            }
            "assistant" => {
                self.entries.extend(said.map(Entry::Answer));
                self.turn_start = self.entries.len();
                let chat = message
                    .tool_calls
                    .iter()
                    .flatten()
                    .map(|call| (&call["id"], &call["function"], "arguments"));
                let legacy =
                    message.function_call.iter().map(|call| (&Value::Null, call, "arguments"));
                let anthropic = blocks("tool_use").map(|block| (&block["id"], block, "input"));
                for (id, call, arguments) in chat.chain(legacy).chain(anthropic) {
                    self.start_call(id, &call["name"], &call[arguments])?;
                }
            }
            _ => {
                return Err(
                    "has a role other than system, developer, user, assistant or tool".into()
                );
            }
        }
        Ok(())
    }

    fn start_call(&mut self, id: &Value, name: &Value, arguments: &Value) -> Result<(), String> {
        let name = name.as_str().ok_or("has a tool call without a name")?.to_owned();
        let id = plain(id);
        let waiting = self.waiting.entry(id.clone()).or_default();
        // A call of an earlier turn that went unanswered must not take this one's result.
        if waiting.back().is_some_and(|&position| position < self.turn_start) {
            waiting.clear();
        }
        waiting.push_back(self.entries.len());
        let arguments = plain(arguments);
        self.entries.push(Entry::Call(RecordedCall {
            id,
            name,
            arguments,
            result: String::new(),
            is_error: false,
        }));
        Ok(())
    }

    fn finish_call(&mut self, id: &Value, content: &Value, is_error: bool) -> Result<(), String> {
        let position = self.waiting.get_mut(&plain(id)).and_then(VecDeque::pop_front);
        let Some(Entry::Call(call)) = position.and_then(|position| self.entries.get_mut(position))
        else {
            return Err("is the result of a call that was never made".into());
        };
        let are_blocks = content.as_array().is_some_and(|items| items.iter().all(is_content_block));
        call.result = if are_blocks { text_of(content) } else { plain(content) };
        call.is_error = is_error;
        Ok(())
    }
}

fn is_content_block(item: &Value) -> bool {
    item["type"]
        .as_str()
        .is_some_and(|kind| ["text", "image", "image_url", "document"].contains(&kind))
}

/// The words in a message's content, with a mark where there was a picture or a file.
fn text_of(content: &Value) -> String {
    let Value::Array(blocks) = content else { return plain(content) };
    let texts = blocks.iter().filter_map(|block| match block["text"].as_str().or(block.as_str()) {
        Some(text) => Some(text.to_owned()),
        None => is_content_block(block).then(|| format!("[{}]", plain(&block["type"]))),
    });
    texts.collect::<Vec<_>>().join("\n")
}

/// A string as it is, nothing for null, and anything else as JSON.
fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}
