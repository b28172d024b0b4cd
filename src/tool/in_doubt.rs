//! A failure after which the work may have been done.

use std::{error::Error, fmt};

use super::{ToolError, wording::MAY_HAVE_ACTED};

/// The error of a tool that cannot tell whether it has done its work, as after a time-out.
///
/// The model is told to check before it tries again. If the tool is one of the
/// [actions](crate::ToolsetBuilder::actions), the same call is refused until the user speaks.
/// A call that panics or is cancelled counts as in doubt too.
///
/// ```
/// use reasoning_toolkit::{InDoubt, create_tool};
///
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// struct Payment {}
///
/// let pay = create_tool("pay", "Pays the bill.", |_: Payment| async {
///     Err::<String, _>(InDoubt::new("the bank did not answer in time").into())
/// });
/// ```
///
/// To finish a waiting call, or in a [`Tool`](super::Tool) of your own, make a reply from its text:
///
/// ```
/// use reasoning_toolkit::{InDoubt, Reply};
///
/// let reply = Reply::error(InDoubt::new("the bank did not answer in time").to_string());
/// ```
#[derive(Debug)]
pub struct InDoubt(ToolError);

impl InDoubt {
    /// Takes what went wrong, as a text or an error.
    pub fn new(what_happened: impl Into<ToolError>) -> Self {
        Self(what_happened.into())
    }
}

impl fmt::Display for InDoubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what_happened = self.0.to_string();
        let sentence = what_happened.trim_end_matches('.');
        write!(f, "{sentence}. The call {MAY_HAVE_ACTED}, so check that before you make it again.")
    }
}

impl Error for InDoubt {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        self.0.source()
    }
}
