//! A whole turn in one call.

use serde_json::Value;

use super::Run;
use crate::{
    error::{Error, ErrorKind, Result},
    provider::{Format, ModelResponse, read_usage},
    tool::Reply,
    trace::Signal,
};

/// One response of the model's, with the replies to its calls. [`Run::respond`] makes it.
#[derive(Clone, Debug)]
pub struct Turn {
    messages: Vec<Value>,
    answer: Option<String>,
    signal: Option<Signal>,
}

impl Turn {
    /// What to add to the conversation: the model's own message, and then the results.
    ///
    /// Signatures, encrypted reasoning and unknown fields are untouched. Only what a server would
    /// not take back is changed, such as an empty id or arguments that are not JSON.
    pub fn messages(&self) -> &[Value] {
        &self.messages
    }

    /// The model's text, if it made no call and is done.
    pub fn answer(&self) -> Option<&str> {
        self.answer.as_deref()
    }

    /// Set when the model is stuck. Hand it to a [`SignalPolicy`](crate::SignalPolicy), or stop.
    pub fn signal(&self) -> Option<Signal> {
        self.signal
    }
}

impl Run {
    /// Takes the body of a provider's response. Runs and records its calls, or records its answer.
    ///
    /// ```
    /// use reasoning_toolkit::{Format, ReasoningOptions, Toolset, create_reasoning_tools};
    /// use serde_json::json;
    /// # futures::executor::block_on(async {
    ///
    /// let run = Toolset::from(create_reasoning_tools(ReasoningOptions::default())?).start_run();
    /// let response = json!({ "stop_reason": "tool_use", "content": [
    ///     { "type": "tool_use", "id": "a", "name": "think", "input": { "thought": "Add them." } },
    /// ] });
    ///
    /// let turn = run.respond(Format::Anthropic, &response).await?;
    /// assert_eq!(turn.messages()[1]["content"][0]["tool_use_id"], "a");
    /// assert_eq!(turn.answer(), None);
    /// # Ok::<(), reasoning_toolkit::Error>(()) }).unwrap();
    /// ```
    ///
    /// # Errors
    ///
    /// No call has run when this fails. The error's [`kind`](crate::Error::kind) tells why:
    ///
    /// | Kind | The response |
    /// |---|---|
    /// | `Truncated` | Was cut off, so a call in it may be partial |
    /// | `Refused` | Is a refusal by the model or a content filter |
    /// | `Provider` | Is an error body, or was not finished |
    /// | `Empty` | Holds neither text nor a call |
    /// | `MalformedCall` | Holds a call that the server could not parse, or left as text |
    /// | `Format` | Is in another format, or calls a tool whose result is not text |
    pub async fn respond(&self, format: Format, response: &Value) -> Result<Turn> {
        let response = ModelResponse::read(format, response)
            .and_then(|read| self.check(&read).map(|()| read))
            // A response that was cut off is paid for all the same.
            .inspect_err(|_| self.record_reported(read_usage(format, response)))?;
        self.record_response(&response);
        let replies = self.call_all(response.calls()).await;
        Ok(Turn {
            messages: response.messages(&replies)?,
            answer: response.answer().map(str::to_owned),
            signal: replies.iter().find_map(Reply::signal),
        })
    }

    fn check(&self, response: &ModelResponse) -> Result<()> {
        if response.answer().is_some_and(|text| self.0.journal.toolset.is_call_as_text(text)) {
            return Err(Error::new(ErrorKind::MalformedCall, "the model wrote a call as text"));
        }
        response.check_answerable()
    }

    /// Records the tokens, the model's text, and the tools that the provider ran. The
    /// [`calls`](ModelResponse::calls) that wait for a reply are left to you.
    pub fn record_response(&self, response: &ModelResponse) {
        self.record_reported(response.usage);
        for part in &response.finished {
            self.record_part(part.clone());
        }
    }
}
