//! Why a run failed.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The kind of mistake that failed a run. It prints as it stands in a log, such as `cut_off`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FailureKind {
    /// An action ran that was not expected, or the model tried a forbidden one.
    WrongAction,
    /// An expected action did not run.
    MissingAction,
    /// An expected look-up was not made, or came too late.
    SkippedLookup,
    /// The answer lacks what it must hold, or holds what it must not.
    WrongAnswer,
    /// The model wrote a call that the server could not read.
    CallAsText,
    /// A reply was cut off at a limit.
    CutOff,
    /// The model gave no answer within its turns or its time.
    Stuck,
    /// A check of your own failed.
    FailedCheck,
    /// A kind that a later release has written.
    #[serde(other)]
    Other,
}

impl fmt::Display for FailureKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
