//! Few-shot examples as earlier turns of the conversation, in no provider's form yet.

use serde_json::Value;

#[derive(Clone, Debug)]
pub(crate) enum Turn {
    User(String),
    Call(TurnCall),
    Answer(String),
}

/// A tool call together with its result.
#[derive(Clone, Debug)]
pub(crate) struct TurnCall {
    pub name: String,
    pub arguments: Value,
    pub result: String,
}

impl TurnCall {
    /// Nine letters and digits, which is the strictest rule among providers (Mistral's).
    pub fn id_at(position: usize) -> String {
        format!("shot{position:05}")
    }
}
