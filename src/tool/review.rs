//! What may be wrong with a prompt, though it builds.

use std::fmt;

use serde_json::Value;

/// Something in the examples, rules or templates that is likely to mislead the model.
///
/// It prints as a sentence that names the place. [`Toolset::warnings`](crate::Toolset::warnings)
/// lists them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning(String);

impl Warning {
    pub(crate) fn new(message: String) -> Self {
        Self(message)
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// A warning, or what becomes one unless the agent has a tool that fits.
#[derive(Clone, Debug)]
pub(crate) enum Finding {
    Warning(Warning),
    /// An example calls a tool.
    Call {
        place: String,
        name: String,
        arguments: Value,
    },
    /// A text tells the model to use a reasoning tool that its toolkit has switched off.
    OffTool {
        place: String,
        name: String,
    },
}
