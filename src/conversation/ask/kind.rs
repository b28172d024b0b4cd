//! What each kind of request must say.

use serde_json::Value;

use crate::{
    conversation::{Conversation, answer_text::AnswerText, entry::ModelPart},
    error::Result,
    provider::{ModelResponse, Reading, Request, VisibleText},
    run::{Fault, Misfit, Move, Offer},
};

pub(in crate::conversation) trait Kind {
    fn write<'a>(&self, chat: &'a Conversation, offer: &Offer) -> Result<Request<'a>>;

    /// What goes into the history and the run, and what that amounts to.
    fn read(&self, incoming: Incoming<'_>) -> Result<(ModelResponse, Move)>;

    /// How the history keeps a reply that is neither the answer nor turned down.
    fn part(&self) -> ModelPart {
        ModelPart::Calls
    }

    fn shown(&self, _chat: &Conversation, _opens_in_prompt: Option<bool>) -> Shown {
        Shown::Nothing
    }
}

/// A response that is still to be read.
#[derive(Clone, Copy)]
pub(in crate::conversation) struct Incoming<'a> {
    pub chat: &'a Conversation,
    pub offer: &'a Offer,
    pub reading: Reading<'a>,
    pub body: &'a Value,
}

/// What of a streamed reply is for the end user.
pub(in crate::conversation) enum Shown {
    Nothing,
    Text(VisibleText),
    AnswerInStep(AnswerText),
}

impl Incoming<'_> {
    /// Nothing of a reply that does not fit is kept but its tokens.
    pub fn reject(self, misfit: Misfit) -> Result<(ModelResponse, Move)> {
        Ok((ModelResponse::nothing(self.reading, self.body)?, Move::Faulty(Fault::Misfit(misfit))))
    }

    /// The server has itself found that the reply missed its form, and has kept it back.
    pub fn reject_unreadable(self) -> Result<(ModelResponse, Move)> {
        self.reject(Misfit { why: "the server could not read it".into(), ..Misfit::default() })
    }
}

/// The move of a response that gives no answer.
pub(super) fn without_answer(response: &ModelResponse, remark: &str) -> Move {
    match response.calls().len() {
        0 if response.is_empty() => Move::Nothing,
        0 => Move::Pause,
        _ => Move::Calls { remark: remark.into() },
    }
}
