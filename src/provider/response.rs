//! A model's whole response, and the messages that go back.

use std::collections::HashSet;

use serde_json::Value;

use super::{
    edit::drop_long_arguments,
    fault::{open, quoted},
    format::Format,
    lookup::{read_message, read_usage},
    markup::{split_thinking, template_behind},
    mend::Mender,
    wire::Speaker,
    write::MAX_MESSAGE_DEPTH,
};
use crate::{
    error::{Error, ErrorKind, Result},
    input::{depth_of, is_blank},
    tool::{Call, CallKind, CallResult, OwnedCall, Part, Reply, ReplyKind},
    trace::{Reason, Usage},
};

/// A provider's whole response, read. It is for a host that keeps the messages itself.
///
/// [`Conversation::respond`](crate::Conversation::respond) does all of this in one call.
///
/// ```
/// use reasoning_toolkit::{Format, ModelResponse, Reply, Toolset};
/// use serde_json::json;
/// # futures::executor::block_on(async {
/// # let run = Toolset::builder().build()?.start_run();
///
/// let body = json!({ "content": [{ "type": "tool_use", "id": "a", "name": "pay", "input": {} }] });
/// let response = ModelResponse::read(Format::Anthropic, &body)?;
/// run.record_response(&response)?;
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
    /// Whether the stop reason speaks of a call, and there is none.
    pub(crate) lacks_call: bool,
    pub(crate) has_thinking: bool,
    /// Whether the chat template opens the thinking in the prompt, if this response shows it.
    pub(crate) opens_in_prompt: Option<bool>,
}

/// What the reader of a response knows of its conversation.
#[derive(Clone, Copy)]
pub(crate) struct Reading<'a> {
    pub format: Format,
    /// Gives the name under which a call goes back.
    pub rename: &'a dyn Fn(&str) -> String,
    pub earlier_ids: Option<&'a HashSet<String>>,
    /// Whether the chat template opens the thinking in the prompt.
    pub opens_in_prompt: Option<bool>,
}

impl Reading<'_> {
    pub fn without_history(format: Format) -> Self {
        Self { format, rename: &str::to_owned, earlier_ids: None, opens_in_prompt: None }
    }
}

impl ModelResponse {
    /// Reads the body of a response that was not streamed. Of several choices it takes the first.
    ///
    /// It fails as [`Conversation::respond`](crate::Conversation::respond) does, but at once where
    /// that would ask the model again.
    pub fn read(format: Format, response: &Value) -> Result<Self> {
        match Self::read_with(Reading::without_history(format), response)? {
            read if read.is_empty() => Err(Error::empty_response()),
            read if read.lacks_call => Err(Error::new(
                ErrorKind::MalformedCall,
                "the stop reason speaks of a call, and there is none",
            )),
            read => Ok(read),
        }
    }

    /// Also takes an empty response.
    pub(crate) fn read_with(reading: Reading<'_>, response: &Value) -> Result<Self> {
        let (messages, is_done) = open(reading.format, response)?;
        Self::from_messages(reading, response, messages, is_done)
    }

    /// Stands for a response of which the server passed on nothing but its tokens.
    pub(crate) fn nothing(reading: Reading<'_>, response: &Value) -> Result<Self> {
        Self::from_messages(reading, response, Vec::new(), true)
    }

    /// Reads the reply to a request for a thought. All its text is the thought, even if it was cut off.
    pub(crate) fn read_thought(reading: Reading<'_>, response: &Value) -> Result<Self> {
        let format = reading.format;
        let (messages, is_done, is_cut_off) = match open(format, response) {
            Err(error) if error.kind() == ErrorKind::Truncated => {
                (format.wire()?.read_response(response).ok_or(error)?.0, true, true)
            }
            opened => opened.map(|(messages, is_done)| (messages, is_done, false))?,
        };
        let mut read = Self::from_messages(reading, response, messages, is_done)?;
        read.text = all_text_in(&read.finished);
        // The closing tag may have been still to come.
        read.opens_in_prompt.take_if(|opens| is_cut_off && !*opens);
        read.finished.retain(|part| !matches!(part, Part::Answer(_) | Part::Commentary(_)));
        read.finished.extend(read.text.clone().map(Part::Thought));
        // Half a call or half a signature cannot go back.
        if is_cut_off {
            read.replace_thought(&read.text.clone().unwrap_or_default());
        }
        Ok(read)
    }

    /// Reads a response for what the model wrote, even if that was cut off. It cannot be acted on.
    pub(crate) fn read_any(reading: Reading<'_>, response: &Value) -> Option<Self> {
        let opened = open(reading.format, response);
        if opened.is_err_and(|error| error.kind() != ErrorKind::Truncated) {
            return None;
        }
        let (messages, _) = reading.format.wire().ok()?.read_response(response)?;
        Self::from_messages(reading, response, messages, true).ok()
    }

    /// Makes `thought` all that the model has written.
    pub(crate) fn replace_thought(&mut self, thought: &str) {
        self.text = Some(thought.to_owned()).filter(|text| !is_blank(text));
        self.messages = Vec::from_iter(
            self.text.as_ref().and_then(|text| self.format.write_text(Speaker::Model, text)),
        );
        (self.calls, self.sent) = Default::default();
        self.finished.retain(|part| !matches!(part, Part::Thought(_)));
        self.finished.extend(self.text.clone().map(Part::Thought));
    }

    /// The first call alone, if the response repeated it until it was cut off. Only local servers let
    /// a model do that, and their calls carry no signature.
    pub(crate) fn read_repeated_call(reading: Reading<'_>, response: &Value) -> Option<Self> {
        let wire = reading.format.wire().ok().filter(|_| reading.format.is_chat_completions())?;
        let (calls, _) =
            sort_parts(read_parts(reading.format, &wire.read_response(response)?.0).ok()?);
        let [(first, _), (second, _), ..] = &calls[..] else { return None };
        let is_repeated = first.name == second.name && first.arguments == second.arguments;
        Self::from_messages(
            reading,
            response,
            wire.write_calls("", std::slice::from_ref(first)),
            true,
        )
        .ok()
        .filter(|_| is_repeated)
    }

    fn from_messages(
        reading: Reading<'_>,
        response: &Value,
        mut messages: Vec<Value>,
        is_done: bool,
    ) -> Result<Self> {
        let (format, wire) = (reading.format, reading.format.wire()?);
        let mut has_thinking = messages.iter().any(|message| wire.has_thinking(message));
        // A server that sends the thinking apart leaves none in the text.
        let mut opens_in_prompt = has_thinking.then_some(false);
        let known = opens_in_prompt.or(reading.opens_in_prompt);
        let mut parts = read_parts(format, &messages)?;
        parts.retain_mut(|part| {
            let Part::Answer(text) = part else { return true };
            let split = split_thinking(text, known);
            has_thinking |= !is_blank(split.thinking);
            opens_in_prompt = opens_in_prompt.or(template_behind(text));
            *text = split.rest.into();
            !text.is_empty()
        });
        let (calls, finished) = sort_parts(parts);

        let mut mender = Mender::new(reading.earlier_ids, reading.rename);
        messages.iter_mut().for_each(|message| wire.mend(message, &mut mender));
        if messages.iter().any(|message| depth_of(message) > MAX_MESSAGE_DEPTH) {
            let message = format!("the response nests deeper than {MAX_MESSAGE_DEPTH} levels");
            return Err(Error::new(ErrorKind::Format, message));
        }
        Ok(Self {
            format,
            sent: sort_parts(read_parts(format, &messages)?).0,
            messages,
            usage: read_usage(format, response),
            text: answer_in(&finished),
            finished,
            is_done,
            lacks_call: calls.is_empty() && wire.promises_call(response),
            calls,
            has_thinking,
            opens_in_prompt,
        })
    }

    /// Makes a guided step the ordinary call that it stands for, with what was `missing` as its text.
    pub(crate) fn into_call(
        self,
        reading: Reading<'_>,
        missing: &str,
        call: OwnedCall,
    ) -> Result<Self> {
        let mut messages = self.format.write_calls(missing, std::slice::from_ref(&call));
        self.format.excuse_signatures(&mut messages);
        let Self { messages, sent, .. } =
            Self::from_messages(reading, &Value::Null, messages, true)?;
        let (calls, finished) =
            (vec![(call, CallKind::Function)], vec![Part::Opening(missing.into())]);
        Ok(Self { messages, calls, sent, finished, text: None, lacks_call: false, ..self })
    }

    /// The same for the step that answers.
    pub(crate) fn into_answer(self, missing: &str, text: &str) -> Self {
        let messages = Vec::from_iter(self.format.write_text(Speaker::Model, text));
        let finished = vec![Part::Opening(missing.into()), Part::Answer(text.into())];
        let (calls, sent) = Default::default();
        Self { messages, calls, sent, finished, text: Some(text.into()), lacks_call: false, ..self }
    }

    /// Takes arguments that will be refused for their size out of what goes back.
    pub(crate) fn drop_arguments_over(&mut self, max_bytes: usize) {
        if self.calls().any(|call| call.arguments.len() > max_bytes) {
            drop_long_arguments(self.format, &mut self.messages, max_bytes);
        }
    }

    /// The thinking of an empty response. Some servers apply the schema to that, and leave the text empty.
    pub(crate) fn misplaced_text(&self) -> Option<&str> {
        self.format.wire().ok()?.misplaced_text(self.messages.first().filter(|_| self.is_empty())?)
    }

    /// Makes what came as thinking the text.
    pub(crate) fn with_misplaced(self, text: String) -> Self {
        Self { text: Some(text), has_thinking: false, ..self }
    }

    pub(crate) fn is_empty(&self) -> bool {
        let has_commentary = self.finished.iter().any(|part| matches!(part, Part::Commentary(_)));
        self.is_done && self.calls.is_empty() && self.text.is_none() && !has_commentary
    }

    /// The calls that wait for a reply, in order. Tools that the provider ran are not among them.
    pub fn calls(&self) -> impl ExactSizeIterator<Item = Call<'_>> {
        self.calls.iter().enumerate().map(|(position, (call, _))| call.as_call().at(position))
    }

    /// The model's text, if it made no call and is done. [`Run::record_response`](crate::Run::record_response)
    /// fails if that text is a call which the server did not parse.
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
            let (id, name, content) =
                (call.id.clone(), call.name.clone(), reply.content_for_history());
            results.push((CallResult { id, name, content, is_error: reply.is_error() }, *kind));
        }
        let mut messages = self.messages.clone();
        let refused = self.calls().zip(replies);
        let refused =
            refused.filter(|(_, reply)| reply.kind == ReplyKind::Refused(Reason::TooLarge));
        if let Some(shortest) = refused.map(|(call, _)| call.arguments.len()).min() {
            drop_long_arguments(self.format, &mut messages, shortest.saturating_sub(1));
        }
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

/// The texts of one message are joined, and those of two are not.
fn read_parts(format: Format, messages: &[Value]) -> Result<Vec<Part>> {
    let mut parts = Vec::new();
    for (number, message) in (1..).zip(messages) {
        parts.extend(Part::join_texts(read_message(format, number, message)?, ""));
    }
    Ok(parts)
}

/// The calls that wait for the host, and all other parts.
fn sort_parts(parts: Vec<Part>) -> Sorted {
    let mut answered = HashSet::new();
    let (mut calls, mut finished) = Sorted::default();
    for part in parts.into_iter().rev() {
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
    (calls, finished)
}

/// Texts stand apart if they are two messages, or a tool of the provider's ran between them.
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
