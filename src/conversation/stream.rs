//! A response that comes in pieces.

use std::{
    fmt,
    mem::take,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use serde_json::Value;

use super::{
    Conversation,
    ask::{Shown, kind_of},
    changeover::Watch,
};
use crate::{error::Result, input::is_blank, provider::StreamReader, run::MayAnswer};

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
    may_answer: MayAnswer,
    /// Text that may be no answer, which only the whole can tell.
    unjudged: String,
    watch: Option<Watch>,
    opens_in_prompt: Option<bool>,
    has_shown_text: Arc<AtomicBool>,
}

impl Conversation {
    /// Starts to read the streamed response to the latest [`request`](Self::request).
    pub fn stream(&self) -> ResponseStream {
        // Only there does a server leave thinking in the text without a sign of it.
        let assumed = (!self.format.is_chat_completions()).then_some(false);
        let (offer, opens_in_prompt) = (self.offer(), self.opens_in_prompt.or(assumed));
        ResponseStream {
            reader: StreamReader::new(self.format),
            shown: match self.awaits_stale_thought(&offer) {
                true => Shown::Nothing,
                false => kind_of(offer.ask).shown(self, opens_in_prompt),
            },
            watch: self.watch(&offer),
            opens_in_prompt,
            has_shown_text: self.has_shown_text.clone(),
            may_answer: offer.answer,
            unjudged: String::new(),
        }
    }
}

impl ResponseStream {
    /// Takes the JSON of one event, and returns any text that the end user may see.
    ///
    /// Thoughts and calls never show, but text beside a call does. It fails if the event holds an error.
    pub fn push(&mut self, event: &Value) -> Result<Option<String>> {
        let (text, is_last) = (self.reader.push(event)?, self.reader.has_ended_well());
        self.unjudged += &match &mut self.shown {
            Shown::Nothing => String::new(),
            Shown::Text(visible) => {
                if self.reader.has_separate_thinking() {
                    visible.on_separate_thinking();
                }
                visible.push(&text, is_last)
            }
            Shown::AnswerInStep(answer) => match self.reader.misplaced_text() {
                Some(whole) => answer.show_whole(&whole),
                None => answer.push(&text, is_last),
            },
        };
        let is_answer =
            self.may_answer.takes_any_text() || is_last && self.may_answer.takes(&self.unjudged);
        if !is_answer || self.unjudged.is_empty() || self.is_unseen_narration() {
            return Ok(None);
        }
        self.has_shown_text.fetch_or(!is_blank(&self.unjudged), Ordering::Relaxed);
        Ok(Some(take(&mut self.unjudged)))
    }

    /// Whether the response is whole, and will be set aside for a guided step.
    fn is_unseen_narration(&self) -> bool {
        let watch = self.watch.as_ref().filter(|_| !self.has_shown_text.load(Ordering::Relaxed));
        watch.is_some_and(|watch| {
            let whole = self.reader.response(self.opens_in_prompt);
            whole.is_some_and(|whole| watch.narration_in(&whole).is_some())
        })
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
