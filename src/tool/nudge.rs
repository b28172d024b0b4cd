//! What the host says between the model's replies. A history keeps the kind, and the words are
//! chosen when a request is written.

use serde::{Deserialize, Serialize};

/// What the host says in the user's place, as the same request would get the same reply.
///
/// It is part of a saved conversation, so its variants keep their names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Nudge {
    /// After a thought.
    TakeStep,
    /// After an answer that came in place of an action.
    NothingDone,
    /// The same, where the thought has planned this tool and no other.
    NotTaken(String),
    EmptyReply,
    /// After an empty reply, while a tool is held back for want of this look-up.
    HeldTool(String),
    MissingCall,
    CallAsText,
    /// After a guided step or a typed answer that does not fit, for this reason.
    Misfit(String),
}

/// What the host adds to the last result of a turn. It is saved too.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Ending {
    /// Asks for a thought about this tool's result.
    Cue(String),
    /// Names a look-up that was held back until now. The model would otherwise invent its result.
    NowOffered(String),
}

impl Nudge {
    pub fn words(&self) -> String {
        match self {
            // Told here that its reply is "a single call", SmolLM3 writes that call as bare JSON.
            Self::TakeStep => "Now take that step. If it needs a tool, call it.".into(),
            Self::NothingDone | Self::NotTaken(_) => "You made no call, so nothing is done yet. If the step needs a tool, your reply is that single call. If not, answer.".into(),
            Self::EmptyReply => "You have not answered yet. Please go on.".into(),
            Self::HeldTool(lookup) => format!("No reply came through. If you want a tool that is not listed, first call {lookup}, and read its result."),
            Self::MissingCall => "Your reply was to hold a call, and none came, so nothing is done yet. Make the call, or answer.".into(),
            Self::CallAsText => "That call was written as text, so it did not run. Make a real tool call, or answer.".into(),
            Self::Misfit(why) => format!("Your reply did not fit: {why}. Try again, in the form that you were given."),
        }
    }

    /// The same for a model that takes guided steps, and makes no calls.
    pub fn words_for_steps(&self) -> String {
        match self {
            Self::NothingDone => "An answer does nothing, so nothing is done yet. Take the step that does it, or say why you do not.".into(),
            // Without the name, SmolLM3 gives the same answer again.
            Self::NotTaken(tool) => format!("An answer does nothing, so nothing is done yet. Now take the step: {tool}. Or say why you do not."),
            other => other.words(),
        }
    }
}

/// The words of [`Ending::NowOffered`].
pub(crate) fn now_offered(lookup: &str) -> String {
    format!(
        "You can now call {lookup}. If you need its result, your reply is that single call, and nothing else."
    )
}

/// Ends the last request for a typed answer, and is in no history.
pub(crate) fn last_turn(answer_tool: &str) -> String {
    format!("No other tool can run now. Call `{answer_tool}` with what you know.")
}
