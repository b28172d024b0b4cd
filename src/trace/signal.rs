//! Why a guard stepped in.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A guard's word to the host that the model is stuck.
///
/// When a [`Reply`](crate::Reply) carries one, send the reply as usual, and then either force an
/// answer (`tool_choice: "none"`) or stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Signal {
    /// Too many reasoning calls came in a row.
    TooManyInARow,
    /// The same thought keeps coming back.
    RepeatedThought,
    /// The run has used its budget of steps.
    BudgetSpent,
    /// The same call keeps failing.
    FailingCall,
    /// Call after call is refused.
    RefusedCalls,
    /// The same call keeps giving the same result.
    RepeatedCall,
}

impl fmt::Display for Signal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::TooManyInARow => "the model keeps reasoning without acting or answering",
            Self::RepeatedThought => "the model keeps repeating a thought",
            Self::BudgetSpent => "the model has spent the run's budget of steps",
            Self::FailingCall => "the model keeps making a call that fails",
            Self::RefusedCalls => "the model keeps making calls that are refused",
            Self::RepeatedCall => "the model keeps making a call whose result does not change",
        })
    }
}

impl std::error::Error for Signal {}
