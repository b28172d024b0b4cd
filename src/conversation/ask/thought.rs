//! A request for a thought in prose. The cue at the end of the last result does the asking.

use super::kind::{Incoming, Kind, without_answer};
use crate::{
    conversation::{Conversation, entry::ModelPart},
    error::{ErrorKind, Result},
    provider::{ModelResponse, Request},
    run::{Move, Offer},
};

pub(super) struct Thought;

impl Kind for Thought {
    fn write<'a>(&self, chat: &'a Conversation, offer: &Offer) -> Result<Request<'a>> {
        let forbids_calls = chat.frame()?.form.is_none();
        Ok(Request { forbids_calls, ..chat.request_so_far(offer)? })
    }

    fn read(
        &self,
        Incoming { chat, reading, body, .. }: Incoming<'_>,
    ) -> Result<(ModelResponse, Move)> {
        let mut response = match ModelResponse::read_thought(reading, body) {
            // Groq's way to say that the model made a call all the same.
            Err(error) if error.kind() == ErrorKind::MalformedCall => {
                ModelResponse::nothing(reading, body)?
            }
            read => read?,
        };
        let made = without_answer(&response, "");
        if made != Move::Pause || response.answer().is_none() {
            return Ok((response, made));
        }
        // A call or a step that stayed in the text would be taken as made.
        let text = response.text.clone().unwrap_or_default();
        let as_step = chat.frame()?.form.as_ref().and_then(|form| form.step_in(&text));
        let called = as_step.or_else(|| chat.run.toolset().tool_called_in(&text));
        let thought = called.map_or(&*text, |(start, _)| text[..start].trim_end());
        if called.is_some() {
            response.replace_thought(thought);
        }
        Ok((response, chat.run.move_of_thought(thought, called.map(|(_, tool)| tool))))
    }

    fn part(&self) -> ModelPart {
        ModelPart::Thought
    }
}
