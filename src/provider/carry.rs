//! Writes a history again in another provider's form.

use std::mem::take;

use serde_json::Value;

use super::{
    fields::{attachment_in, block_text, blocks, plain},
    format::Format,
    markup::split_thinking,
    mend::{mend_text, numbered_id},
    wire::{Speaker, Wire},
};
use crate::{
    error::{Error, ErrorKind, Result},
    input::is_blank,
    tool::{CallKind, CallResult, OwnedCall, Part, to_valid_name, wording::NO_REPLY},
};

/// A history in its new form.
pub(crate) struct Carried {
    pub messages: Vec<Value>,
    /// The texts of any system messages, which not every form has.
    pub system: Vec<String>,
    /// The last response, if its calls lack results.
    pub open_messages: Vec<Value>,
    /// Its calls. Those that the provider ran have their result.
    pub open_calls: Vec<(OwnedCall, Option<CallResult>)>,
}

struct Carrier {
    to: Format,
    wire: &'static dyn Wire,
    messages: Vec<Value>,
    calls_made: usize,
    is_after_result: bool,
    /// The response that is being put together.
    texts: Vec<String>,
    calls: Vec<Pending>,
}

struct Pending {
    old_id: String,
    kind: CallKind,
    call: OwnedCall,
    result: Option<CallResult>,
}

/// Native thinking is left behind. A tool that the provider ran becomes an ordinary call.
pub(crate) fn carry(
    from: Format,
    to: Format,
    messages: &[Value],
    opens_in_prompt: Option<bool>,
) -> Result<Carried> {
    let (source, wire) = (from.wire()?, to.wire()?);
    let mut carrier = Carrier {
        to,
        wire,
        messages: Vec::new(),
        calls_made: 0,
        is_after_result: false,
        texts: Vec::new(),
        calls: Vec::new(),
    };
    let (mut system, mut last_of_user) = (Vec::new(), 0);
    for (number, message) in (1..).zip(messages) {
        let cannot = |what: &str| {
            Error::new(
                ErrorKind::Format,
                format!(
                    "message {number} holds {what}, which cannot be carried into the format {to}"
                ),
            )
        };
        if Speaker::of(message) == Ok(None) {
            system.extend(blocks(&message["content"]).iter().filter_map(block_text));
        }
        let parts = Part::join_texts(source.read_message(message).map_err(cannot)?, "");
        match attachment_in(message) {
            Some(_) if from.has_messages_of(to) && matches!(parts[..], [Part::UserMessage(_)]) => {
                carrier.add_users(message.clone());
                last_of_user = carrier.messages.len();
                continue;
            }
            Some(kind) => return Err(cannot(&format!("an attachment (`{kind}`)"))),
            None => {}
        }
        for part in parts {
            match part {
                Part::UserMessage(text) => {
                    carrier.check_provider_is_done().map_err(|what| cannot(&what))?;
                    carrier.add_users(wire.write_text(Speaker::User, &text));
                    last_of_user = carrier.messages.len();
                }
                Part::Answer(text) | Part::Commentary(text) => {
                    let text = split_thinking(&text, opens_in_prompt).rest;
                    carrier.texts.extend((!is_blank(text)).then(|| text.into()));
                }
                Part::Call(call, CallKind::BuiltIn) => {
                    return Err(cannot(&format!("a call to the built-in tool {:?}", call.name)));
                }
                Part::Call(call, kind) => carrier.add_call(call, kind),
                Part::Result(result) => {
                    carrier.add_result(result).ok_or_else(|| cannot("the result of no call"))?
                }
                Part::Unread(kind) => return Err(cannot(&format!("a part of the kind {kind:?}"))),
                Part::Thought(_) | Part::Missing(_) | Part::Nudge(_) | Part::NoReply => {}
            }
        }
    }
    carrier
        .check_provider_is_done()
        .map_err(|what| Error::new(ErrorKind::Format, format!("the history ends in {what}")))?;
    let open_calls: Vec<_> =
        carrier.calls.iter().map(|each| (each.call.clone(), each.result.clone())).collect();
    let mut open_messages = carrier.take_response();
    let mut messages = carrier.messages;
    if open_calls.is_empty() {
        to.append(&mut messages, take(&mut open_messages));
    }
    let since_user = messages.iter_mut().skip(last_of_user).chain(&mut open_messages);
    since_user.for_each(|message| wire.excuse_signature(message));
    Ok(Carried { messages, system, open_messages, open_calls })
}

impl Carrier {
    fn check_provider_is_done(&self) -> Result<(), String> {
        let at_work =
            self.calls.iter().find(|each| each.kind == CallKind::Hosted && each.result.is_none());
        at_work.map_or(Ok(()), |each| {
            Err(format!("an unfinished call to the provider's tool {:?}", each.call.name))
        })
    }

    fn add_users(&mut self, message: Value) {
        if take(&mut self.is_after_result) && self.texts.is_empty() {
            self.texts.push(NO_REPLY.into());
        }
        let response = self.take_response();
        self.to.append(&mut self.messages, response.into_iter().chain([message]));
    }

    fn add_call(&mut self, OwnedCall { id: old_id, name, arguments }: OwnedCall, kind: CallKind) {
        // Gemini pairs calls and results by their order.
        let id =
            if self.to == Format::Gemini { String::new() } else { numbered_id(self.calls_made) };
        let mut arguments = Value::String(arguments);
        mend_text(&mut arguments);
        let call = OwnedCall { id, name: to_valid_name(&name), arguments: plain(&arguments) };
        self.calls.push(Pending { old_id, kind, call, result: None });
        self.calls_made += 1;
    }

    /// Once all calls have their results, the response is written, with those in the calls' order.
    fn add_result(&mut self, result: CallResult) -> Option<()> {
        let mut open = self.calls.iter_mut().filter(|each| each.result.is_none());
        let pending = open.find(|each| each.old_id == result.id)?;
        pending.result = Some(CallResult {
            id: pending.call.id.clone(),
            name: pending.call.name.clone(),
            ..result
        });
        let results =
            self.calls.iter().map(|each| Some((each.result.clone()?, CallKind::Function)));
        if let Some(results) = results.collect::<Option<Vec<_>>>() {
            let response = self.take_response();
            self.to.append(
                &mut self.messages,
                response.into_iter().chain(self.wire.write_results(&results)),
            );
            self.is_after_result = true;
        }
        Some(())
    }

    fn take_response(&mut self) -> Vec<Value> {
        let text = take(&mut self.texts).join("\n\n");
        let calls: Vec<_> = take(&mut self.calls).into_iter().map(|each| each.call).collect();
        match (&*text, &calls[..]) {
            ("", []) => Vec::new(),
            (text, []) => vec![self.wire.write_text(Speaker::Model, text)],
            (text, calls) => self.wire.write_calls(text, calls),
        }
    }
}
