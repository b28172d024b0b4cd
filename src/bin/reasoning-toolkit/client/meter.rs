//! Tells from a server's count of tokens that it has not read all of a request.

use serde_json::{Map, Value};

/// No context is smaller, so a lower count is a stand-in and says nothing.
const SMALLEST_CONTEXT: u64 = 200;
const HISTORY_KEYS: [&str; 3] = ["messages", "input", "contents"];
const TEXT_KEYS: [&str; 5] = ["content", "text", "output", "system", "instructions"];
const THINKING_KEYS: [&str; 5] =
    ["reasoning_content", "reasoning", "thinking", "summary", "thoughtSignature"];

#[derive(Default)]
pub struct Meter {
    /// The last request, and the tokens that the server counted in it.
    last: Option<(Prompt, u64)>,
}

#[derive(Default)]
struct Prompt {
    /// No tokenizer makes fewer tokens of them.
    words: u64,
    /// All but the history. Requests that differ in this may be rendered differently.
    frame: Map<String, Value>,
    /// Templates drop native thinking as they see fit.
    has_thinking: bool,
}

impl Meter {
    /// Whether the `read` tokens are too few for the request, or for what it has gained.
    pub fn has_lost_text(&mut self, request: Value, read: u64) -> bool {
        let (Value::Object(frame), mut prompt) = (request, Prompt::default()) else { return false };
        for (key, value) in frame {
            if HISTORY_KEYS.contains(&key.as_str()) {
                prompt.add(&key, &value);
                continue;
            } else if TEXT_KEYS.contains(&key.as_str()) {
                prompt.add(&key, &value);
            }
            prompt.frame.insert(key, value);
        }
        let last = self.last.take();
        let last = last.filter(|(last, _)| !prompt.has_thinking && last.frame == prompt.frame);
        let least = last.map_or(prompt.words, |(last, last_read)| {
            last_read.saturating_add(prompt.words.saturating_sub(last.words))
        });
        self.last = Some((prompt, read));
        (SMALLEST_CONTEXT..least).contains(&read)
    }
}

impl Prompt {
    fn add(&mut self, key: &str, value: &Value) {
        match value {
            Value::Null => {}
            _ if THINKING_KEYS.contains(&key) => self.has_thinking = true,
            _ if value["type"] == "reasoning" => self.has_thinking = true,
            Value::String(text) if text.contains("think>") => self.has_thinking = true,
            Value::String(text) if TEXT_KEYS.contains(&key) => {
                self.words += text.split_whitespace().count() as u64;
            }
            Value::Array(items) => items.iter().for_each(|item| self.add(key, item)),
            Value::Object(fields) => fields.iter().for_each(|(key, field)| self.add(key, field)),
            _ => {}
        }
    }
}
