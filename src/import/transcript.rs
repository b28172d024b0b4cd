//! Recorded conversations, in Chat Completions or Anthropic form.

use std::{
    borrow::Cow,
    collections::{HashMap, VecDeque},
};

use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Value, json};

use crate::input::is_blank;

/// Blocks of a message that leave a mark in its text.
const ATTACHMENTS: &[&str] =
    &["image", "image_url", "document", "file", "input_audio", "container_upload", "search_result"];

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
    fn blocks(&self) -> Cow<'_, [Value]> {
        match &self.content {
            Value::Array(blocks) => blocks.into(),
            other => vec![plain(other).into()].into(),
        }
    }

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
        match message.role.trim().to_ascii_lowercase().as_str() {
            "system" | "developer" => {}
            "user" | "assistant" if message.is_in_another_form() => {
                return Err("is in neither Chat Completions nor Anthropic form".into());
            }
            "user" if message.content.is_null() => return Err("has no `content`".into()),
            "user" => {
                for block in message.blocks().iter().filter(|block| is_result(block)) {
                    self.finish_block(block)?;
                }
                self.say(Entry::UserMessage, text_of(&message.blocks()));
            }
            "tool" | "function" => {
                self.finish_call(&message.tool_call_id, &message.content, false)?
            }
            "assistant" => self.add_assistant(message)?,
            _ => {
                return Err(
                    "has a role other than system, developer, user, assistant or tool".into()
                );
            }
        }
        Ok(())
    }

    fn add_assistant(&mut self, message: &Message) -> Result<(), String> {
        self.turn_start = self.entries.len();
        // A tool that Anthropic runs has its call and its result amid the text of one message.
        for blocks in message.blocks().split_inclusive(|block| is_call(block) || is_result(block)) {
            self.say(Entry::Answer, text_of(blocks));
            match blocks {
                [.., call] if is_call(call) => {
                    self.start_call(&call["id"], &call["name"], &call["input"])?
                }
                [.., result] if is_result(result) => self.finish_block(result)?,
                _ => {}
            }
        }
        self.say(Entry::Answer, message.refusal.clone().unwrap_or_default());
        for call in message.tool_calls.iter().flatten() {
            let (id, function, custom) = (&call["id"], &call["function"], &call["custom"]);
            if custom.is_object() {
                self.start_call(id, &custom["name"], &json!({ "input": custom["input"] }))?;
            } else {
                self.start_call(id, &function["name"], &function["arguments"])?;
            }
        }
        if let Some(legacy) = &message.function_call {
            self.start_call(&Value::Null, &legacy["name"], &legacy["arguments"])?;
        }
        Ok(())
    }

    fn say(&mut self, entry: fn(String) -> Entry, text: String) {
        self.entries.extend((!is_blank(&text)).then(|| entry(text)));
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

    fn finish_block(&mut self, block: &Value) -> Result<(), String> {
        let content = &block["content"];
        let is_error = block["is_error"] == true || kind(content).ends_with("tool_result_error");
        self.finish_call(&block["tool_use_id"], content, is_error)
    }

    fn finish_call(&mut self, id: &Value, content: &Value, is_error: bool) -> Result<(), String> {
        let position = self.waiting.get_mut(&plain(id)).and_then(VecDeque::pop_front);
        let Some(Entry::Call(call)) = position.and_then(|position| self.entries.get_mut(position))
        else {
            return Err("is the result of a call that was never made".into());
        };
        call.result = match content {
            Value::Array(blocks) if blocks.iter().all(is_result_content) => text_of(blocks),
            other => plain(other),
        };
        call.is_error = is_error;
        Ok(())
    }
}

fn kind(block: &Value) -> &str {
    block["type"].as_str().unwrap_or_default()
}

/// Also `server_tool_use` and `mcp_tool_use`.
fn is_call(block: &Value) -> bool {
    kind(block).ends_with("tool_use")
}

fn is_result(block: &Value) -> bool {
    kind(block).ends_with("tool_result")
}

/// Any other list in a result is the tool's data, such as entries of the type `file`.
fn is_result_content(item: &Value) -> bool {
    ["text", "image", "image_url", "document"].contains(&kind(item))
}

/// The words in the blocks, with a mark where there was a picture or a file.
fn text_of(blocks: &[Value]) -> String {
    let texts = blocks.iter().filter_map(|block| {
        match block["text"].as_str().or(block["refusal"].as_str()) {
            Some(text) => Some(text.to_owned()),
            None if kind(block).is_empty() => Some(plain(block)),
            None => ATTACHMENTS.contains(&kind(block)).then(|| format!("[{}]", kind(block))),
        }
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
