//! What one request cost.

/// The tokens of one request to the model, as its provider counted them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

    /// All that the model read, also from a cache.
    pub fn input_tokens(&self) -> u64 {
        self.input_tokens
    }

    /// All that the model wrote, native thinking included.
    pub fn output_tokens(&self) -> u64 {
        self.output_tokens
    }
}
