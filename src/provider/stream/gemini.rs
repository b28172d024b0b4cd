//! The chunks of Gemini's `streamGenerateContent`.

use serde_json::{Value, json};

use super::assembler::{Assembler, Object, append, fields, update};
use crate::provider::fields::{field, list, plain};

#[derive(Clone, Default)]
pub(in crate::provider) struct Gemini {
    body: Object,
    candidate: Object,
    parts: Vec<Value>,
    has_stopped: bool,
}

impl Assembler for Gemini {
    fn push(&mut self, event: &Value) -> Result<String, String> {
        update(&mut self.body, event, &["candidates"]);
        self.has_stopped |= !field(field(event, "promptFeedback"), "blockReason").is_null();
        let is_first = |candidate: &&Value| candidate["index"].as_u64().unwrap_or(0) == 0;
        let Some(candidate) = list(&event["candidates"]).iter().find(is_first) else {
            return Ok(String::new());
        };
        update(&mut self.candidate, candidate, &["content"]);

        let (parts, reason) =
            (list(&candidate["content"]["parts"]), field(candidate, "finishReason"));
        // `STOP` also comes midway, while the provider runs the model's code.
        let runs_code = parts.last().is_some_and(|part| !field(part, "executableCode").is_null());
        self.has_stopped = if reason.is_null() {
            self.has_stopped && parts.is_empty()
        } else {
            !(runs_code && reason == "STOP")
        };

        let mut text = String::new();
        for part in parts {
            if !field(field(part, "functionCall"), "partialArgs").is_null() {
                return Err(
                    "a call comes in pieces; switch `streamFunctionCallArguments` off".into()
                );
            }
            if part["thought"] != true {
                text += &plain(&part["text"]);
            }
            self.add(part);
        }
        Ok(text)
    }

    fn is_whole(&self) -> bool {
        self.has_stopped
    }

    fn body(&self) -> Value {
        let mut whole = self.clone();
        whole.candidate.insert("content".into(), json!({ "role": "model", "parts": whole.parts }));
        whole.body.insert("candidates".into(), json!([whole.candidate]));
        whole.body.into()
    }
}

impl Gemini {
    /// A part with a signature stays as it came.
    fn add(&mut self, part: &Value) {
        let is_bare_text = |part: &Value| {
            part["text"].is_string()
                && fields(part)
                    .all(|(key, value)| ["text", "thought"].contains(&key) || value.is_null())
        };
        let last = self
            .parts
            .last_mut()
            .filter(|last| is_bare_text(last) && last["thought"] == part["thought"]);
        match last.and_then(Value::as_object_mut) {
            Some(last) if is_bare_text(part) => append(last, "text", &part["text"]),
            _ if is_bare_text(part) && part["text"] == "" => {}
            _ => self.parts.push(part.clone()),
        }
    }
}
