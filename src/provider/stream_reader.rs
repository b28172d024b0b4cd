//! Tells a stream that is whole from one that failed or was cut off.

use std::sync::OnceLock;

use serde_json::Value;

use super::{
    fault::{open, reported},
    fields::plain,
    format::Format,
    response::{ModelResponse, Reading},
    stream::Assembler,
};
use crate::error::{Error, ErrorKind, Result};

pub(crate) struct StreamReader {
    format: Format,
    assembler: Option<Box<dyn Assembler>>,
    /// The event that held an error, and the provider's words.
    failure: Option<(Value, String)>,
    has_ended_well: OnceLock<bool>,
}

impl StreamReader {
    pub fn new(format: Format) -> Self {
        Self {
            format,
            assembler: format.wire().ok().map(|wire| wire.assembler()),
            failure: None,
            has_ended_well: OnceLock::new(),
        }
    }

    /// The text that the event adds to the reply, without what the provider marks as thinking.
    pub fn push(&mut self, event: &Value) -> Result<String> {
        self.check()?;
        let Some(assembler) = &mut self.assembler else { return Ok(String::new()) };
        let error = &event["error"];
        let pushed = match error["message"].as_str() {
            Some(said) => Err(said.into()),
            None if error.is_null() => assembler.push(event),
            None => Err(plain(error)),
        };
        pushed.map_err(|said| {
            let (event, said) = self.failure.insert((event.clone(), said));
            reported(event, said)
        })
    }

    /// Whether the response is whole, and was neither cut off at a limit nor filtered.
    pub fn has_ended_well(&self) -> bool {
        let whole = self.assembler.as_ref().filter(|assembler| assembler.is_whole());
        whole.is_some_and(|whole| {
            *self.has_ended_well.get_or_init(|| open(self.format, &whole.body()).is_ok())
        })
    }

    /// What the response has as thinking, if it has ended well and has no text.
    pub fn misplaced_text(&self) -> Option<String> {
        self.response(None)?.misplaced_text().map(str::to_owned)
    }

    /// The response, if it has ended well.
    pub fn response(&self, opens_in_prompt: Option<bool>) -> Option<ModelResponse> {
        let body = self.assembler.as_ref().filter(|_| self.has_ended_well())?.body();
        let reading = Reading { opens_in_prompt, ..Reading::without_history(self.format) };
        ModelResponse::read_with(reading, &body).ok()
    }

    pub fn has_separate_thinking(&self) -> bool {
        self.assembler.as_ref().is_some_and(|assembler| assembler.has_separate_thinking())
    }

    pub fn finish(self) -> Result<Value> {
        self.check()?;
        let format = self.format;
        self.assembler
            .filter(|assembler| assembler.is_whole())
            .map(|assembler| assembler.body())
            .ok_or_else(|| {
                let message = format!(
                    "the stream ended before its response did, or is not in the format {format}"
                );
                Error::new(ErrorKind::Provider, message)
            })
    }

    fn check(&self) -> Result<()> {
        self.format.wire()?;
        self.failure.as_ref().map_or(Ok(()), |(event, said)| Err(reported(event, said)))
    }
}
