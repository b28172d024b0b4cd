//! A request for a guided step: one call or the answer, under a JSON schema.

use std::sync::Arc;

use super::kind::{Incoming, Kind, Shown, without_answer};
use crate::{
    conversation::{
        Conversation,
        answer_text::AnswerText,
        entry::ModelPart,
        form::{Chosen, Filled, Form},
    },
    error::{Error, ErrorKind, Result},
    provider::{ModelResponse, Request},
    run::{Misfit, Move, Offer},
};

pub(super) struct Step;

impl Kind for Step {
    fn write<'a>(&self, chat: &'a Conversation, offer: &Offer) -> Result<Request<'a>> {
        Ok(Request { schema: Some(form_of(chat)?.schema(offer)?), ..chat.request_so_far(offer)? })
    }

    /// The step becomes an ordinary response, so that guards and saves know nothing of it.
    fn read(&self, incoming: Incoming<'_>) -> Result<(ModelResponse, Move)> {
        let Incoming { chat, offer, reading, body } = incoming;
        let form = form_of(chat)?;
        let off_schema = |why: &str| {
            let breaks_schema = chat.format.takes_reply_schema();
            incoming.reject(Misfit { why: why.into(), breaks_schema, ..Misfit::default() })
        };
        let mut response = match ModelResponse::read_with(reading, body) {
            Err(error) if error.kind() == ErrorKind::MalformedCall => {
                return incoming.reject_unreadable();
            }
            // Not every server holds the opening to its length. The next form has none.
            Err(error)
                if error.kind() == ErrorKind::Truncated
                    && let Some(misfit) = opening_cut_off(incoming) =>
            {
                return incoming.reject(misfit);
            }
            read => read?,
        };
        if let Some(text) =
            response.misplaced_text().filter(|text| form.read(text, &offer.tools).is_ok())
        {
            response = response.clone().with_misplaced(text.into());
        }
        let has_calls = response.calls().len() > 0;
        let Some(text) = response.text.clone().filter(|_| has_calls || response.answer().is_some())
        else {
            let made = without_answer(&response, "");
            return if has_calls {
                off_schema("it holds a tool call")
            } else {
                Ok((response, made))
            };
        };
        // A stream has shown an answer before the rest of its step has come, so no flaw there can undo it.
        let filled = form.read(&text, &offer.tools).or_else(|misfit| {
            let shown = AnswerText::in_whole(form.clone(), &text).ok_or(misfit)?;
            Ok(Filled { opening: String::new(), step: Chosen::Answer(shown) })
        });
        match filled {
            Ok(Filled { opening, step: Chosen::Answer(text) }) => {
                Ok((response.into_answer(&opening, &text), Move::answering(offer, text)))
            }
            _ if has_calls => off_schema("it holds a tool call"),
            Ok(Filled { opening, step: Chosen::Call(call) }) => {
                let made = chat.run.move_of_step(offer, &opening, &call);
                Ok((response.into_call(reading, &opening, call)?, made))
            }
            Err(misfit) => incoming
                .reject(Misfit { breaks_schema: form.breaks_sent_schema(&text, offer), ..misfit }),
        }
    }

    fn part(&self) -> ModelPart {
        ModelPart::Step
    }

    fn shown(&self, chat: &Conversation, opens_in_prompt: Option<bool>) -> Shown {
        // A value is for the host, and not for the end user.
        let form = form_of(chat).ok().filter(|form| form.answers_in_text());
        form.map_or(Shown::Nothing, |form| {
            Shown::AnswerInStep(AnswerText::new(form.clone(), opens_in_prompt))
        })
    }
}

fn form_of(chat: &Conversation) -> Result<&Arc<Form>> {
    chat.frame()?
        .form
        .as_ref()
        .ok_or_else(|| Error::new(ErrorKind::Options, "a step needs `guided`"))
}

/// Set if the reply was cut off in its opening.
fn opening_cut_off(Incoming { offer, reading, body, .. }: Incoming<'_>) -> Option<Misfit> {
    let (key, written) = (offer.opening_key()?, ModelResponse::read_any(reading, body)?.text?);
    (written.contains(&format!("\"{key}\"")) && !written.contains("\"step\"")).then(|| Misfit {
        why: format!("`{key}` went on for too long"),
        written,
        ..Misfit::default()
    })
}
