//! A response that comes in pieces.

use std::fmt;

use serde_json::Value;

use super::{Conversation, answer_text::AnswerText};
use crate::{
    error::Result,
    provider::StreamReader,
    run::{MayAnswer, TextGate},
};

/// Puts a streamed response together. [`Conversation::stream`] makes one for each request.
///
/// ```
/// # use reasoning_toolkit::*;
/// # use serde_json::json;
/// # futures::executor::block_on(async {
/// # let mut chat = Toolset::builder().build()?.start_run().conversation(Format::OpenAiChat);
/// # chat.say("Hello");
/// # let events = [json!({ "choices": [{ "delta": { "content": "Hi." }, "finish_reason": "stop" }] })];
/// let mut stream = chat.stream();
/// for event in &events {
///     if let Some(text) = stream.push(event)? {
///         print!("{text}");
///     }
/// }
/// let turn = chat.respond(&stream.finish()?).await?;
/// # assert_eq!(turn.answer(), Some("Hi."));
/// # Ok::<(), Error>(()) }).unwrap();
/// ```
pub struct ResponseStream {
    reader: StreamReader,
    shown: Shown,
}

enum Shown {
    Text(TextGate),
    Step(AnswerText),
}

impl Conversation {
    /// Starts to read the streamed response to the latest [`request`](Self::request).
    pub fn stream(&self) -> ResponseStream {
        // Only there does a server leave thinking in the text without a sign of it.
        let assumed = (!self.format.is_chat_completions()).then_some(false);
        let (offer, opens_in_prompt) = (self.offer(), self.opens_in_prompt.or(assumed));
        let shown = match self.frame().ok().and_then(|frame| frame.form.clone()) {
            // A value is for the host, and not for the end user.
            _ if self.answer.0.is_some() => {
                Shown::Text(TextGate::new(self.run.toolset(), MayAnswer::No, None))
            }
            Some(form) if !offer.thought_first => {
                Shown::Step(AnswerText::new(form, opens_in_prompt))
            }
            _ => Shown::Text(TextGate::new(self.run.toolset(), offer.answer, opens_in_prompt)),
        };
        ResponseStream { reader: StreamReader::new(self.format), shown }
    }
}

impl ResponseStream {
    /// Takes the JSON of one event, and returns any text that the end user may see.
    ///
    /// Thoughts and calls never show, but text beside a call does. It fails if the event holds an error.
    pub fn push(&mut self, event: &Value) -> Result<Option<String>> {
        let text = self.reader.push(event)?;
        let shown = match &mut self.shown {
            Shown::Step(answer) => match self.reader.misplaced_text() {
                Some(whole) => answer.show_whole(&whole),
                None => answer.push(&text, self.reader.has_ended_well()),
            },
            Shown::Text(gate) => {
                if self.reader.has_separate_thinking() {
                    gate.on_separate_thinking();
                }
                gate.push(&text, self.reader.has_ended_well())
            }
        };
        Ok(Some(shown).filter(|text| !text.is_empty()))
    }

    /// The whole body, for [`Conversation::respond`]. It fails if the stream was cut off, or held
    /// an error.
    pub fn finish(self) -> Result<Value> {
        self.reader.finish()
    }
}

impl fmt::Debug for ResponseStream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ResponseStream").finish_non_exhaustive()
    }
}
