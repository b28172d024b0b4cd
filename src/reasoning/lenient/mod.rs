//! Reads what a model meant, in three stages: find the object, match its keys, read its values.
//!
//! Only calls that fail the plain typed parse come here. No rule guesses, no rule changes a text,
//! and every rule that applies leaves a note.

mod envelope;
mod fields;
mod values;

pub(super) use fields::Fields;

use crate::trace::Reason;

/// Why arguments cannot be read. None of these repeats the input.
#[derive(Debug, thiserror::Error)]
pub(super) enum Problem {
    #[error("The arguments were cut off, so keep them shorter.")]
    CutOff,
    #[error("The arguments are not one valid JSON object.")]
    NotJson,
    #[error("There is no text in {0}.")]
    Missing(&'static str),
    #[error("There are several values for {0}.")]
    Conflicting(&'static str),
    #[error("The next_action is missing or unclear.")]
    UnclearNextAction,
    #[error("The arguments must follow the schema exactly.")]
    NotToSchema,
}

impl Problem {
    pub fn reason(&self) -> Reason {
        match self {
            Self::CutOff => Reason::CutOff,
            Self::NotJson => Reason::InvalidJson,
            Self::Missing(_) => Reason::MissingText,
            Self::Conflicting(_) | Self::UnclearNextAction | Self::NotToSchema => {
                Reason::InvalidValue
            }
        }
    }
}

/// Drops letter case and word separators, so that `nextAction` equals `next_action`.
fn fold(word: &str) -> String {
    word.chars()
        .filter(|&next| !matches!(next, '_' | '-') && !next.is_whitespace())
        .flat_map(char::to_lowercase)
        .collect()
}
