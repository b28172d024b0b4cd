//! A request with tools, of which one more takes the answer as a value of the host's type.

use super::{
    kind::{Incoming, Kind, without_answer},
    tools::read_calls,
};
use crate::{
    conversation::Conversation,
    error::{ErrorKind, Result},
    input::unfenced,
    provider::{ModelResponse, Request, Speaker},
    run::{Misfit, Move, Offer},
    tool::{last_turn, wording::NO_REPLY},
};

pub(super) struct Typed;

impl Kind for Typed {
    fn write<'a>(&self, chat: &'a Conversation, offer: &Offer) -> Result<Request<'a>> {
        let (mut request, format) = (chat.request_so_far(offer)?, chat.format);
        if offer.limit().is_some() {
            let name = &chat.frame()?.answer_name;
            request.forced_tool = Some(name);
            // Most formats cannot force a call.
            let stand_in =
                format.write_text(Speaker::Model, NO_REPLY).filter(|_| chat.ends_without_reply());
            let notice = format.write_text(Speaker::User, &last_turn(name));
            format.append(&mut request.messages, stand_in.into_iter().chain(notice));
        }
        Ok(request)
    }

    fn read(&self, incoming: Incoming<'_>) -> Result<(ModelResponse, Move)> {
        let (form, name) = (&incoming.chat.answer, &incoming.chat.frame()?.answer_name);
        let response = match read_calls(incoming) {
            Err(error) if error.kind() == ErrorKind::MalformedCall => {
                return incoming.reject_unreadable();
            }
            read => read?,
        };
        let first = response.calls().next();
        let only_call =
            first.filter(|first| response.calls().all(|call| call.identity() == first.identity()));
        let (written, value) = match (only_call, response.answer()) {
            (Some(call), _) if call.name == name => (call.arguments, form.read(call.arguments)),
            (_, Some(text)) => {
                let prose = || format!("it is prose, and the answer must be a call to `{name}`");
                (text, form.read_value(unfenced(text)).ok_or_else(prose))
            }
            // A remark beside calls can stand in for an answer in prose, and for no other.
            _ => return Ok((response.clone(), without_answer(&response, ""))),
        };
        match value {
            Ok(value) => {
                Ok((response.into_answer("", &value), Move::answering(incoming.offer, value)))
            }
            Err(why) => {
                incoming.reject(Misfit { why, written: written.into(), ..Misfit::default() })
            }
        }
    }
}
