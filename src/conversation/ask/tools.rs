//! A request with tools, to which the model replies with calls or in prose.

use super::kind::{Incoming, Kind, Shown, without_answer};
use crate::{
    conversation::Conversation,
    error::{ErrorKind, Result},
    provider::{ModelResponse, Request, VisibleText},
    run::{Move, Offer},
};

pub(super) struct Tools;

impl Kind for Tools {
    fn write<'a>(&self, chat: &'a Conversation, offer: &Offer) -> Result<Request<'a>> {
        let request = chat.request_so_far(offer)?;
        // A choice among no tools is refused, but the host adds those that it has only named.
        let has_tools = chat.run.toolset().names().next().is_some();
        Ok(Request { forbids_calls: has_tools && offer.limit().is_some(), ..request })
    }

    fn read(&self, incoming: Incoming<'_>) -> Result<(ModelResponse, Move)> {
        let response = read_calls(incoming)?;
        let made = match response.answer() {
            Some(text) => incoming.chat.run.move_of_text(incoming.offer, text, response.lacks_call),
            None => without_answer(&response, response.text.as_deref().unwrap_or_default()),
        };
        Ok((response, made))
    }

    fn shown(&self, chat: &Conversation, opens_in_prompt: Option<bool>) -> Shown {
        let tools = chat.run.toolset().names().map(str::to_owned).collect();
        Shown::Text(VisibleText::new(tools, opens_in_prompt))
    }
}

/// Saves what it can from a model that misses a tool which is held back.
pub(super) fn read_calls(
    Incoming { chat, offer, reading, body }: Incoming<'_>,
) -> Result<ModelResponse> {
    ModelResponse::read_with(reading, body).or_else(|error| match error.kind() {
        ErrorKind::MalformedCall if chat.policy.forgives_refused_call(offer) => {
            ModelResponse::nothing(reading, body)
        }
        // It can repeat its look-up until it is cut off.
        ErrorKind::Truncated => ModelResponse::read_repeated_call(reading, body)
            .filter(|once| once.calls().all(|call| offer.waits_for(call.name)))
            .ok_or(error),
        _ => Err(error),
    })
}
