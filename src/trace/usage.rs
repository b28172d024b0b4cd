//! What one request cost.

use serde::{Deserialize, Serialize};

/// The tokens of one request to the model, or of several, as its provider counted them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    input_tokens: u64,
    output_tokens: u64,
}

impl Usage {
    pub(crate) fn new(input_tokens: u64, output_tokens: u64) -> Self {
        Self { input_tokens, output_tokens }
    }

    /// `None` if the provider reported neither number.
    pub(crate) fn reported(input_tokens: Option<u64>, output_tokens: Option<u64>) -> Option<Self> {
        input_tokens.or(output_tokens)?;
        Some(Self::new(input_tokens.unwrap_or(0), output_tokens.unwrap_or(0)))
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        Self::new(
            self.input_tokens.saturating_add(other.input_tokens),
            self.output_tokens.saturating_add(other.output_tokens),
        )
    }

    /// All that the model read, also from a cache.
    pub fn input_tokens(&self) -> u64 {
        self.input_tokens
    }

    /// All that the model wrote, native thinking included.
    pub fn output_tokens(&self) -> u64 {
        self.output_tokens
    }
}
