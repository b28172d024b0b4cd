//! Why a call was turned down.

use serde::Deserialize;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Reason {
    CutOff,
    InvalidJson,
    MissingText,
    InvalidValue,
    TooLarge,
    TooDeep,
    UnknownTool,
    Checkpoint,
    BudgetSpent,
    Declined,
    CallAsText,
    TooEarly,
    Repeated,
    DeclinedBefore,
    HostTool,
    /// A guided step or a typed answer that does not fit its form.
    Misfit,
    /// An answer in place of an action.
    Announced,
    /// An action that has run since the user spoke.
    DoneBefore,
    /// An action with an id that came from nowhere.
    InventedId,
    /// A guided step that says that nothing is left, and makes a call all the same.
    NothingLeft,
    /// A reply that describes calls, and makes none.
    Narrated,
    /// A reply that the limit of tokens has cut off.
    Truncated,
    /// One that a later release wrote.
    #[serde(untagged)]
    Other(Box<str>),
}

impl Reason {
    pub fn name(&self) -> &str {
        match self {
            Self::CutOff => "cut_off",
            Self::InvalidJson => "invalid_json",
            Self::MissingText => "missing_text",
            Self::InvalidValue => "invalid_value",
            Self::TooLarge => "too_large",
            Self::TooDeep => "too_deep",
            Self::UnknownTool => "unknown_tool",
            Self::Checkpoint => "checkpoint",
            Self::BudgetSpent => "budget_spent",
            Self::Declined => "declined",
            Self::CallAsText => "call_as_text",
            Self::TooEarly => "too_early",
            Self::Repeated => "repeated",
            Self::DeclinedBefore => "declined_before",
            Self::HostTool => "host_tool",
            Self::Misfit => "misfit",
            Self::Announced => "announced",
            Self::DoneBefore => "done_before",
            Self::InventedId => "invented_id",
            Self::NothingLeft => "nothing_left",
            Self::Narrated => "narrated",
            Self::Truncated => "truncated",
            Self::Other(name) => name,
        }
    }
}
