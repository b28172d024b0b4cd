//! The events of Anthropic's Messages API.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::assembler::{Assembler, Object, append, fields, parse_arguments, update};
use crate::provider::fields::{kind, plain};

#[derive(Clone, Default)]
pub(in crate::provider) struct Anthropic {
    body: Object,
    usage: Object,
    /// Each block by its index, with the pieces of its input.
    blocks: BTreeMap<u64, (Object, String)>,
    has_stopped: bool,
}

impl Assembler for Anthropic {
    fn push(&mut self, event: &Value) -> Result<String, String> {
        let (index, delta) = (event["index"].as_u64().unwrap_or(0), &event["delta"]);
        match kind(event) {
            "message_start" => {
                update(&mut self.body, &event["message"], &[]);
                update(&mut self.usage, &event["message"]["usage"], &[]);
            }
            "content_block_start" => {
                let block = &event["content_block"];
                self.blocks
                    .insert(index, (block.as_object().cloned().unwrap_or_default(), String::new()));
                return Ok(plain(&block["text"]));
            }
            "content_block_delta" => {
                let (block, input) =
                    self.blocks.get_mut(&index).ok_or("a block goes on that never started")?;
                for (key, piece) in fields(delta) {
                    match key {
                        "type" => {}
                        "partial_json" => *input += &plain(piece),
                        "citation" => append(block, "citations", &json!([piece])),
                        _ => append(block, key, piece),
                    }
                }
                return Ok(plain(&delta["text"]));
            }
            "message_delta" => {
                update(&mut self.body, delta, &[]);
                update(&mut self.usage, &event["usage"], &[]);
            }
            "message_stop" => self.has_stopped = true,
            _ => {}
        }
        Ok(String::new())
    }

    fn is_whole(&self) -> bool {
        self.has_stopped && self.body.contains_key("stop_reason")
    }

    fn body(&self) -> Value {
        let mut whole = self.clone();
        let content = whole.blocks.into_values().map(|(mut block, input)| {
            if !input.is_empty() {
                block.insert("input".into(), parse_arguments(input));
            }
            Value::from(block)
        });
        whole.body.insert("content".into(), content.collect());
        whole.body.insert("usage".into(), whole.usage.into());
        whole.body.into()
    }
}
