//! A response that comes in pieces.

use std::fmt;

use serde_json::Value;

use super::Conversation;
use crate::{
    error::Result,
    provider::{StreamReader, VisibleText},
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
    /// `None` while the model writes a thought that the host asked for.
    visible: Option<VisibleText>,
}

impl Conversation {
    /// Starts to read the streamed response to the latest [`request`](Self::request).
    pub fn stream(&self) -> ResponseStream {
        let tools = self.run.toolset().names().map(str::to_owned).collect();
        ResponseStream {
            reader: StreamReader::new(self.format),
            visible: (!self.policy.is_thought_due()).then(|| VisibleText::new(tools)),
        }
    }
}

impl ResponseStream {
    /// Takes the JSON of one event, and returns any text that the end user may see.
    ///
    /// Thoughts and calls never show, but text beside a call does. It fails if the event holds an error.
    pub fn push(&mut self, event: &Value) -> Result<Option<String>> {
        let text = self.reader.push(event)?;
        let shown =
            self.visible.as_mut().map(|visible| visible.push(&text, self.reader.is_whole()));
        Ok(shown.filter(|text| !text.is_empty()))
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
