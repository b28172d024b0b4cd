//! What the model may do in its next response. Requests are written from it, and responses are
//! checked against it.

use serde::{Deserialize, Serialize};

use super::announcement::{claims, is_question};
use crate::{tool::Ending, trace::Signal};

#[derive(Clone, Debug)]
pub(crate) struct Offer {
    pub ask: Ask,
    /// The tools that may be called.
    pub tools: Vec<String>,
    /// Those that the model is not shown, as they need a look-up first.
    pub held: Vec<String>,
    /// The look-ups that lead to those, and that can be made now.
    pub lookups: Vec<String>,
    pub answer: MayAnswer,
    /// What the host adds to the results that this request follows.
    pub ending: Option<Ending>,
}

/// What a request asks for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Ask {
    /// Calls, or an answer in prose.
    Tools,
    /// Prose that the end user never sees.
    Thought,
    /// One call or the answer, as JSON.
    Step(Opening),
    /// Calls, or an answer of the host's type.
    Typed,
}

/// What the model writes before a guided step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Opening {
    /// The facts that it still lacks.
    #[default]
    Missing,
    /// After an action: what the user asked for that is not done.
    Left,
    Nothing,
}

impl Opening {
    /// Its key in a step. Each sorts before `step`, as some servers sort the keys.
    pub fn key(self) -> Option<&'static str> {
        match self {
            Self::Missing => Some("missing"),
            Self::Left => Some("left"),
            Self::Nothing => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum MayAnswer {
    Yes,
    /// After a thought, a model can say that it uses one of these tools, and make no call.
    WithoutClaiming(Vec<String>),
    /// The thought has planned an action.
    OnlyWithAQuestion,
    /// In a chain of look-ups, an answer only says that the model has its facts.
    NotYet,
    Must(Limit),
}

/// Why the next response must be the answer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Limit {
    /// A guard finds the model stuck.
    Guard(Signal),
    /// It is the last of so many turns.
    Turns(usize),
}

impl MayAnswer {
    pub fn takes_any_text(&self) -> bool {
        matches!(self, Self::Yes | Self::Must(_))
    }

    /// Whether `text` is an answer, and does not just stand in for an action.
    pub fn takes(&self, text: &str) -> bool {
        match self {
            Self::Yes | Self::Must(_) => true,
            Self::WithoutClaiming(tools) => is_question(text) || !claims(text, tools),
            Self::OnlyWithAQuestion => is_question(text),
            Self::NotYet => false,
        }
    }
}

impl Offer {
    pub fn limit(&self) -> Option<Limit> {
        if let MayAnswer::Must(limit) = self.answer { Some(limit) } else { None }
    }

    pub fn opening_key(&self) -> Option<&'static str> {
        if let Ask::Step(opening) = self.ask { opening.key() } else { None }
    }

    /// Whether a tool is held back for want of this look-up.
    pub fn waits_for(&self, lookup: &str) -> bool {
        self.lookups.iter().any(|name| name == lookup)
    }
}
