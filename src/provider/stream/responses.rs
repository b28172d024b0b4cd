//! The events of the Responses API.

use serde_json::Value;

use super::assembler::{Assembler, Object};
use crate::provider::fields::{kind, list, plain};

#[derive(Clone, Default)]
pub(in crate::provider) struct Responses {
    /// The finished items, each with its place in the output.
    items: Vec<(Option<u64>, Value)>,
    body: Option<Object>,
    /// The place of the message whose text came last.
    speaking: Option<u64>,
}

impl Assembler for Responses {
    fn push(&mut self, event: &Value) -> Result<String, String> {
        match kind(event) {
            "response.output_text.delta" => {
                let place = event["output_index"].as_u64().unwrap_or_default();
                let is_next_message =
                    self.speaking.replace(place).is_some_and(|last| last != place);
                return Ok(
                    [if is_next_message { "\n\n" } else { "" }, &plain(&event["delta"])].concat()
                );
            }
            "response.output_item.done" => {
                self.items.push((event["output_index"].as_u64(), event["item"].clone()))
            }
            "response.completed" | "response.incomplete" => {
                self.body = event["response"].as_object().cloned()
            }
            "response.failed" => return Err(plain(&event["response"]["error"]["message"])),
            "error" => return Err(plain(&event["message"])),
            _ => {}
        }
        Ok(String::new())
    }

    fn is_whole(&self) -> bool {
        self.body.is_some()
    }

    // ChatGPT's last event lists no items, and Ollama never finishes a message before a call.
    fn body(&self) -> Value {
        let mut whole = self.clone();
        let mut body = whole.body.unwrap_or_default();
        if body.get("output").map_or(0, |listed| list(listed).len()) <= whole.items.len() {
            whole.items.sort_by_key(|(place, _)| *place);
            body.insert("output".into(), whole.items.into_iter().map(|(_, item)| item).collect());
        }
        body.into()
    }
}
