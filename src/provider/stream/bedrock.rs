//! The events of Bedrock's `ConverseStream`, each as an object with the event's type for its key.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::assembler::{Assembler, Object, append, fields, parse_arguments, update};
use crate::provider::fields::plain;

#[derive(Clone, Default)]
pub(in crate::provider) struct Bedrock {
    body: Object,
    blocks: BTreeMap<u64, Block>,
}

#[derive(Clone, Default)]
struct Block {
    text: String,
    citations: Vec<Value>,
    reasoning: Object,
    call: Object,
    input: String,
    result: Object,
}

impl Assembler for Bedrock {
    fn push(&mut self, event: &Value) -> Result<String, String> {
        let Some((kind, payload)) = fields(event).next() else { return Ok(String::new()) };
        match kind {
            "contentBlockStart" | "contentBlockDelta" => {
                let index = payload["contentBlockIndex"].as_u64().unwrap_or(0);
                return Ok(self
                    .blocks
                    .entry(index)
                    .or_default()
                    .add(&payload["start"], &payload["delta"]));
            }
            "messageStop" | "metadata" => update(&mut self.body, payload, &[]),
            _ if kind.ends_with("Exception") => {
                return Err(format!("{kind}: {}", plain(&payload["message"])));
            }
            _ => {}
        }
        Ok(String::new())
    }

    fn is_whole(&self) -> bool {
        self.body.contains_key("stopReason")
    }

    fn body(&self) -> Value {
        let mut whole = self.clone();
        let content: Value = whole.blocks.into_values().map(Block::finish).collect();
        whole.body.insert(
            "output".into(),
            json!({ "message": { "role": "assistant", "content": content } }),
        );
        whole.body.into()
    }
}

impl Block {
    fn add(&mut self, start: &Value, delta: &Value) -> String {
        update(&mut self.call, &start["toolUse"], &[]);
        update(&mut self.result, &start["toolResult"], &[]);
        self.input += &plain(&delta["toolUse"]["input"]);
        append(&mut self.result, "content", &delta["toolResult"]);
        fields(&delta["reasoningContent"])
            .for_each(|(key, piece)| append(&mut self.reasoning, key, piece));
        self.citations.extend(delta.get("citation").cloned());
        let text = plain(&delta["text"]);
        self.text += &text;
        text
    }

    fn finish(mut self) -> Value {
        if !self.call.is_empty() {
            self.call.insert("input".into(), parse_arguments(self.input));
            json!({ "toolUse": self.call })
        } else if !self.result.is_empty() {
            json!({ "toolResult": self.result })
        } else if self.reasoning.contains_key("redactedContent") {
            json!({ "reasoningContent": self.reasoning })
        } else if !self.reasoning.is_empty() {
            self.reasoning.entry("text").or_insert("".into());
            json!({ "reasoningContent": { "reasoningText": self.reasoning } })
        } else if self.citations.is_empty() {
            json!({ "text": self.text })
        } else {
            json!({ "citationsContent": { "content": [{ "text": self.text }], "citations": self.citations } })
        }
    }
}
