//! What of a history can be written again in another provider's form, and how a call then reads.

use serde_json::Value;

use super::{
    fields::{attachment_in, block_text, blocks, plain},
    format::Format,
    mend::{mend_text, numbered_id},
};
use crate::{
    error::{Error, ErrorKind, Result},
    tool::{CallKind, OwnedCall, Part, to_valid_name},
};

/// Fails, naming the message, if something other than native thinking would be lost.
pub(crate) fn check_can_carry(from: Format, to: Format, messages: &[Value]) -> Result<()> {
    let (source, _) = (from.wire()?, to.wire()?);
    let mut at_work: Vec<OwnedCall> = Vec::new();
    for (number, message) in (1..).zip(messages) {
        let cannot = |what: &str| {
            let problem = format!(
                "message {number} holds {what}, which cannot be carried into the format {to}"
            );
            Error::new(ErrorKind::Format, problem)
        };
        let parts = Part::join_texts(source.read_message(message).map_err(cannot)?, "");
        let stays_whole = from.has_messages_of(to) && matches!(parts[..], [Part::UserMessage(_)]);
        if let Some(kind) = attachment_in(message).filter(|_| !stays_whole) {
            return Err(cannot(&format!("an attachment (`{kind}`)")));
        }
        for part in parts {
            match part {
                Part::Call(call, CallKind::BuiltIn) => {
                    return Err(cannot(&format!("a call to the built-in tool {:?}", call.name)));
                }
                Part::Call(call, CallKind::Hosted) => at_work.push(call),
                Part::Result(result) => at_work.retain(|call| call.id != result.id),
                Part::Unread(kind) => return Err(cannot(&format!("a part of the kind {kind:?}"))),
                _ => {}
            }
        }
    }
    at_work.first().map_or(Ok(()), |call| {
        let problem =
            format!("the history holds an unfinished call to the provider's tool {:?}", call.name);
        Err(Error::new(ErrorKind::Format, problem))
    })
}

pub(crate) fn has_attachment(message: &Value) -> bool {
    attachment_in(message).is_some()
}

/// The texts of a system message, which not every form has.
pub(crate) fn system_texts(message: &Value) -> impl Iterator<Item = String> {
    blocks(&message["content"]).iter().filter_map(block_text)
}

/// A history's call with this `number`, as the format takes it.
pub(crate) fn carried_call(to: Format, number: usize, call: &OwnedCall) -> OwnedCall {
    // Gemini pairs calls and results by their order.
    let id = if to == Format::Gemini { String::new() } else { numbered_id(number) };
    let mut arguments = Value::from(call.arguments.as_str());
    mend_text(&mut arguments);
    OwnedCall { id, name: to_valid_name(&call.name), arguments: plain(&arguments) }
}
