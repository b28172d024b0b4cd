//! A model's whole response, and the messages that go back.

use std::collections::HashSet;

use serde_json::Value;

use super::{
    fault::{open, quoted},
    format::Format,
    lookup::{read_message, read_usage},
    markup::without_thinking,
    mend::Mender,
    wire::Speaker,
};
use crate::{
    error::{Error, ErrorKind, Result},
    input::is_blank,
    tool::{Call, CallKind, CallResult, OwnedCall, Part, Reply},
    trace::Usage,
};

/// A provider's whole response, read. It is for a host that runs some tools itself.
///
/// [`Run::respond`](crate::Run::respond) does all of this in one call.
///
/// ```
/// use reasoning_toolkit::{Format, ModelResponse, Reply, Toolset};
/// use serde_json::json;
/// # futures::executor::block_on(async {
/// # let run = Toolset::builder().build()?.start_run();
///
/// let body = json!({ "content": [{ "type": "tool_use", "id": "a", "name": "pay", "input": {} }] });
/// let response = ModelResponse::read(Format::Anthropic, &body)?;
/// run.record_response(&response);
///
/// let mut replies = Vec::new();
/// for call in response.calls() {
///     if call.name() != "pay" {
///         replies.extend(run.call_all([call]).await);
///     } else if let Err(refusal) = run.check_tool_call(call) {
///         replies.push(refusal);
///     } else {
///         replies.push(run.finish_tool_call(call, Reply::ok("Paid."), None));
///     }
/// }
/// assert_eq!(response.messages(&replies)?[1]["content"][0]["content"], "Paid.");
/// # Ok::<(), reasoning_toolkit::Error>(()) }).unwrap();
/// ```
#[derive(Clone, Debug)]
pub struct ModelResponse {
    format: Format,
    /// The model's messages, as they go back.
    pub(crate) messages: Vec<Value>,
    /// The calls that wait for the host, as the model made them.
    calls: Vec<(OwnedCall, CallKind)>,
    /// The same as they stand in `messages`.
    pub(crate) sent: Vec<(OwnedCall, CallKind)>,
    /// The model's text, and the tools that the provider ran.
    pub(crate) finished: Vec<Part>,
    pub(crate) usage: Option<Usage>,
    /// Without commentary.
    pub(crate) text: Option<String>,
    is_done: bool,
}

impl ModelResponse {
    /// Reads the body of a response that was not streamed. Of several choices it takes the first.
    ///
    /// It fails as [`Run::respond`](crate::Run::respond) does.
    pub fn read(format: Format, response: &Value) -> Result<Self> {
        let read = Self::read_with(format, response, &str::to_owned)?;
        if read.is_empty() { Err(Error::empty_response()) } else { Ok(read) }
    }

    /// Also takes an empty response. `rename` gives the name under which a call goes back.
    pub(crate) fn read_with(
        format: Format,
        response: &Value,
        rename: &dyn Fn(&str) -> String,
    ) -> Result<Self> {
        let (messages, is_done) = open(format, response)?;
        Self::from_messages(format, response, messages, is_done, rename)
    }

    /// Reads the reply to a request for a thought. All its text is the thought, even if it was cut
    /// off, as far as `before_call` leaves it.
    pub(crate) fn read_thought(
        format: Format,
        response: &Value,
        rename: &dyn Fn(&str) -> String,
        before_call: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Self> {
        let (messages, is_done, is_cut_off) = match open(format, response) {
            Err(error) if error.kind() == ErrorKind::Truncated => {
                (format.wire()?.read_response(response).ok_or(error)?.0, true, true)
            }
            opened => opened.map(|(messages, is_done)| (messages, is_done, false))?,
        };
        let mut read = Self::from_messages(format, response, messages, is_done, rename)?;
        read.text = all_text_in(&read.finished);
        let shortened = read
            .text
            .as_deref()
            .filter(|_| is_cut_off || read.calls.is_empty())
            .and_then(before_call);
        // Half a call or half a signature cannot go back. A call left as text must not, or the model takes it as made.
        if is_cut_off || shortened.is_some() {
            read.text = shortened.or(read.text).filter(|text| !is_blank(text));
            read.messages = Vec::from_iter(
                read.text.as_ref().and_then(|text| format.write_text(Speaker::Model, text)),
            );
            (read.calls, read.sent) = Default::default();
        }
        read.finished.retain(|part| !matches!(part, Part::Answer(_) | Part::Commentary(_)));
        read.finished.extend(read.text.clone().map(Part::Thought));
        Ok(read)
    }

    /// The first call alone, if the response repeated it until it was cut off. Only local servers let
    /// a model do that, and their calls carry no signature.
    pub(crate) fn read_repeated_call(format: Format, response: &Value) -> Option<Self> {
        let wire = format
            .wire()
            .ok()
            .filter(|_| matches!(format, Format::OpenAiChat | Format::OpenAiChatStrict))?;
        let (calls, _) = sort_parts(format, &wire.read_response(response)?.0).ok()?;
        let [(first, _), (second, _), ..] = &calls[..] else { return None };
        let is_repeated = first.name == second.name && first.arguments == second.arguments;
        Self::from_messages(format, response, vec![wire.write_call(first)], true, &str::to_owned)
            .ok()
            .filter(|_| is_repeated)
    }

    fn from_messages(
        format: Format,
        response: &Value,
        mut messages: Vec<Value>,
        is_done: bool,
        rename: &dyn Fn(&str) -> String,
    ) -> Result<Self> {
        let (calls, finished) = sort_parts(format, &messages)?;

        let (wire, mut mender) = (format.wire()?, Mender::new(rename));
        messages.iter_mut().for_each(|message| wire.mend(message, &mut mender));
        let sent = sort_parts(format, &messages)?.0;

        let (text, usage) = (answer_in(&finished), read_usage(format, response));
        Ok(Self { format, messages, calls, sent, finished, usage, text, is_done })
    }

    pub(crate) fn is_empty(&self) -> bool {
        let has_commentary = self.finished.iter().any(|part| matches!(part, Part::Commentary(_)));
        self.is_done && self.calls.is_empty() && self.text.is_none() && !has_commentary
    }

    /// The calls that wait for a reply, in order. Tools that the provider ran are not among them.
    pub fn calls(&self) -> impl ExactSizeIterator<Item = Call<'_>> {
        self.calls.iter().enumerate().map(|(position, (call, _))| call.as_call().at(position))
    }

    /// The model's text, if it made no call and is done. Ask
    /// [`is_call_as_text`](crate::Toolset::is_call_as_text) before you show it.
    pub fn answer(&self) -> Option<&str> {
        self.text.as_deref().filter(|_| self.is_done && self.calls.is_empty())
    }

    /// What to add to the conversation: the model's own messages, and then the `replies`.
    ///
    /// It fails unless there is one reply for each of the [`calls`](Self::calls), or if one of
    /// them is to a tool whose result is not text, such as the `shell` of the Responses API.
    pub fn messages(&self, replies: &[Reply]) -> Result<Vec<Value>> {
        self.check_answerable()?;
        if replies.len() != self.calls.len() {
            let message = format!(
                "each call needs one reply; there are {} calls and {} replies",
                self.calls.len(),
                replies.len()
            );
            return Err(Error::new(ErrorKind::Format, message));
        }
        let mut results = Vec::new();
        for ((call, kind), reply) in self.sent.iter().zip(replies) {
            let (id, name, content) = (call.id.clone(), call.name.clone(), reply.content().into());
            results.push((CallResult { id, name, content, is_error: reply.is_error() }, *kind));
        }
        let mut messages = self.messages.clone();
        if !results.is_empty() {
            messages.extend(self.format.wire()?.write_results(&results));
        }
        Ok(messages)
    }

    pub(crate) fn check_answerable(&self) -> Result<()> {
        let Some((call, _)) = self.calls.iter().find(|(_, kind)| *kind == CallKind::BuiltIn) else {
            return Ok(());
        };
        let message = format!(
            "the model called the built-in tool {}, whose result only the host can write",
            quoted(&call.name)
        );
        Err(Error::new(ErrorKind::Format, message))
    }
}

type Sorted = (Vec<(OwnedCall, CallKind)>, Vec<Part>);

/// The calls that wait for the host, and all other parts.
fn sort_parts(format: Format, messages: &[Value]) -> Result<Sorted> {
    let mut parts = Vec::new();
    for (number, message) in (1..).zip(messages) {
        parts.extend(read_message(format, number, message)?);
    }
    let mut answered = HashSet::new();
    let (mut calls, mut finished) = Sorted::default();
    let said = Part::join_texts(parts, "").into_iter().filter_map(|part| match part {
        Part::Answer(text) => Some(without_thinking(&text))
            .filter(|text| !text.is_empty())
            .map(|text| Part::Answer(text.into())),
        other => Some(other),
    });
    for part in said.rev() {
        if let Part::Result(result) = &part {
            answered.insert(result.id.clone());
        }
        match part {
            Part::Call(call, kind) if !answered.remove(&call.id) && kind != CallKind::Hosted => {
                calls.push((call, kind));
            }
            other => finished.push(other),
        }
    }
    calls.reverse();
    finished.reverse();
    Ok((calls, finished))
}

/// Texts stand apart where a tool of the provider's ran between them.
fn answer_in(parts: &[Part]) -> Option<String> {
    let texts = parts.iter().filter_map(|part| match part {
        Part::Answer(text) => Some(text.as_str()),
        _ => None,
    });
    Some(texts.collect::<Vec<_>>().join("\n\n")).filter(|text| !text.is_empty())
}

fn all_text_in(parts: &[Part]) -> Option<String> {
    let as_answer = |part: &Part| match part {
        Part::Commentary(text) => Part::Answer(text.clone()),
        other => other.clone(),
    };
    answer_in(&parts.iter().map(as_answer).collect::<Vec<_>>())
}
