//! Reads what a model meant, in three stages: find the object, match its keys, read its values.
//!
//! Only calls that fail the plain typed parse come here. No rule guesses, no rule changes a text,
//! and every rule that applies leaves a note.

mod envelope;
mod fields;
mod syntax;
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
    #[error("The JSON is broken by a quote inside a text. Escape each quote there.")]
    StrayQuote,
    #[error("A backslash in a text is unclear. Double each one that is meant as it stands.")]
    UnclearBackslash,
    #[error("There is no text in {0}.")]
    Missing(&'static str),
    #[error("The field {0}.")]
    OwnField(String),
    #[error("There are several values for {0}.")]
    Conflicting(String),
    #[error("The next_action is missing or unclear.")]
    UnclearNextAction,
    #[error("The arguments must follow the schema exactly.")]
    NotToSchema,
}

impl Problem {
    pub fn reason(&self) -> Reason {
        match self {
            Self::CutOff => Reason::CutOff,
            Self::NotJson | Self::StrayQuote | Self::UnclearBackslash => Reason::InvalidJson,
            Self::Missing(_) => Reason::MissingText,
            Self::OwnField(_)
            | Self::Conflicting(_)
            | Self::UnclearNextAction
            | Self::NotToSchema => Reason::InvalidValue,
        }
    }
}

/// Drops letter case, word separators, quotes and tags, so that `nextAction` equals `next_action`.
pub(super) fn fold(word: &str) -> String {
    let outside_tags = word.split(['<', '>']).step_by(2);
    outside_tags
        .flat_map(str::chars)
        .filter(|&next| !matches!(next, '_' | '-' | '"' | '\'' | '`') && !next.is_whitespace())
        .flat_map(char::to_lowercase)
        .collect()
}
