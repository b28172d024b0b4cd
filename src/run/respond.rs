//! A whole turn in one call.

use serde_json::Value;

use super::{
    Run,
    policy::{Said, Stop},
};
use crate::{
    error::{ErrorKind, Result},
    input::is_blank,
    provider::{Format, ModelResponse, read_usage},
    tool::{Call, Reply, wording::AFTER_CALL_AS_TEXT},
    trace::{EventKind, Reason, Signal, Step},
};

/// One response of the model's, with the replies to its calls. [`Run::respond`] and
/// [`Conversation::respond`](crate::Conversation::respond) make it.
#[derive(Clone, Debug)]
pub struct Turn {
    pub(crate) messages: Vec<Value>,
    pub(crate) answer: Option<String>,
    pub(crate) signal: Option<Signal>,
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

    /// Set when the model is stuck. A conversation acts on it. With a bare run, hand it to a
    /// [`SignalPolicy`](crate::SignalPolicy), or stop.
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
    ///
    /// With `think_after` or `offer_when_ready` it always fails, as those need a hand in the requests.
    pub async fn respond(&self, format: Format, response: &Value) -> Result<Turn> {
        self.toolset().check_works_without_requests("`Run::respond`")?;
        let (response, ()) = self.read_response(format, response, false, |said| match said {
            Said::Nothing => Err(Stop::Nothing),
            Said::CallAsText => Err(Stop::CallAsText),
            _ => Ok(()),
        })?;
        self.record_response(&response);
        let replies = self.call_all(response.calls()).await;
        Ok(Turn {
            messages: response.messages(&replies)?,
            answer: response.answer().map(str::to_owned),
            signal: replies.iter().find_map(Reply::signal),
        })
    }

    /// Reads a response for `judge`. If either fails, only the tokens are recorded.
    pub(crate) fn read_response<T>(
        &self,
        format: Format,
        body: &Value,
        is_thought: bool,
        judge: impl FnOnce(Said<'_>) -> Result<T, Stop>,
    ) -> Result<(ModelResponse, T)> {
        let read = || {
            let rename = |name: &str| self.toolset().name_for_history(name);
            let response = if is_thought {
                ModelResponse::read_thought(format, body, &rename, &|text| {
                    self.toolset().before_call_in(text).map(str::to_owned)
                })?
            } else {
                ModelResponse::read_with(format, body, &rename).or_else(|error| {
                    let once = ModelResponse::read_repeated_call(format, body).filter(|once| {
                        once.calls().all(|call| self.forgives_repeats_of(call.name))
                    });
                    once.filter(|_| error.kind() == ErrorKind::Truncated).ok_or(error)
                })?
            };
            response.check_answerable()?;
            let text = response.text.as_deref().unwrap_or_default();
            let judged = judge(match response.answer() {
                _ if response.calls().len() > 0 => Said::Calls(text),
                Some(text) => self.said_in(text),
                None if response.is_empty() => Said::Nothing,
                None => Said::Pause,
            })?;
            Ok((response, judged))
        };
        // A response that was cut off is paid for all the same.
        read().inspect_err(|_| self.record_reported(read_usage(format, body)))
    }

    /// What a response amounts to that has this `text`, and no call.
    pub(crate) fn said_in<'a>(&self, text: &'a str) -> Said<'a> {
        if self.toolset().is_call_as_text(text) {
            Said::CallAsText
        } else if self.toolset().names_an_action(text) {
            Said::Plan(text)
        } else {
            Said::Text(text)
        }
    }

    /// Records what the model wrote when it was asked for a thought, up to any call left in it.
    pub(crate) fn record_asked_thought(&self, text: &str) {
        let thought = self.toolset().before_call_in(text).unwrap_or(text);
        if !is_blank(thought) {
            self.0.journal.record_message(EventKind::Step(Step::asked(thought)));
        }
    }

    /// Tells the guards of a response with so many `calls`. All results so far have been seen.
    pub(crate) fn begin_response(&self, calls: usize, first_action: Option<usize>) {
        self.0.journal.with_guards(|state, _| state.on_response(calls, first_action));
    }

    /// Records a call that the server left in the model's `text`, and that did not run.
    pub(crate) fn refuse_call_as_text(&self, text: &str) -> Option<Reply> {
        let call = Call::new(self.toolset().tool_called_in(text)?.1, text);
        Some(self.finish_tool_call(
            call,
            Reply::refusal(Reason::CallAsText, AFTER_CALL_AS_TEXT),
            None,
        ))
    }

    /// Records the tokens, the model's text, and the tools that the provider ran. The
    /// [`calls`](ModelResponse::calls) that wait for a reply are left to you.
    pub fn record_response(&self, response: &ModelResponse) {
        self.record_reported(response.usage);
        self.begin_response(
            response.calls().len(),
            response.calls().position(|call| !self.toolset().is_reasoning(call.name)),
        );
        for part in &response.finished {
            self.record_part(part.clone());
        }
    }
}
