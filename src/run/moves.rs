//! What a response amounts to, in no provider's form.

use super::{
    acting::Breach,
    offer::{MayAnswer, Offer},
};
use crate::{
    input::shorten,
    tool::{MAX_REFUSAL_CHARS, Nudge, OwnedCall},
};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Move {
    Calls {
        /// Text beside them that could serve as the answer.
        remark: String,
    },
    /// Only commentary, or the work of the provider's own tools.
    Pause,
    Thought {
        /// The tools that it means to use next.
        planned: Vec<String>,
    },
    Answer(String),
    /// A guided step that is asked for again with fewer choices. Told "Not run", a small model
    /// tries other actions.
    Barred(OwnedCall, Breach),
    /// An answer to a request that offered no action. The model gets to choose among all steps.
    EarlyAnswer,
    /// A reply that describes calls, and makes none. A guided step is asked for in its place.
    Narration(String),
    /// The server has refused or ignored the schema of that step, so the usual request comes again.
    Unguided(Misfit),
    Faulty(Fault),
    /// Neither text nor a call.
    Nothing,
}

/// Why a reply is turned down. Each text is the reply.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Fault {
    /// An answer in place of the action that the model has planned, or that it claims.
    Announcement(String),
    /// The stop reason speaks of a call, and there is none.
    MissingCall(String),
    /// The server left a call in the text.
    CallAsText(String),
    Misfit(Misfit),
}

/// A guided step or a typed answer that does not fit its form.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Misfit {
    pub why: String,
    /// The tool that it names, or else empty.
    pub tool: String,
    /// That tool's arguments, or else the whole reply.
    pub written: String,
    /// Whether a server that keeps to the request's schema could not have sent it.
    pub breaks_schema: bool,
}

impl Move {
    /// The move of a model that answers the `offer` with `text`.
    pub fn answering(offer: &Offer, text: String) -> Self {
        if offer.answer.takes(&text) {
            Self::Answer(text)
        } else if offer.answer == MayAnswer::NotYet {
            Self::EarlyAnswer
        } else {
            Self::Faulty(Fault::Announcement(text))
        }
    }
}

impl Fault {
    pub fn nudge(&self) -> Nudge {
        match self {
            Self::Announcement(_) => Nudge::NothingDone,
            Self::MissingCall(_) => Nudge::MissingCall,
            Self::CallAsText(_) => Nudge::CallAsText,
            Self::Misfit(misfit) => Nudge::Misfit(shorten(&misfit.why, MAX_REFUSAL_CHARS)),
        }
    }
}
