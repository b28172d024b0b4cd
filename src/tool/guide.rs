//! What a toolkit says about guided steps.

use std::{fmt, sync::Arc};

use serde_json::Value;

use super::Part;
use crate::error::Result;

/// Renders the prompt's account of the form. It gets the variables that depend on the agent's tools.
type Describe = dyn Fn(&Value) -> Result<String> + Send + Sync;

#[derive(Clone)]
pub(crate) struct Guide {
    /// Whether a step starts with what is missing, or with what is left.
    pub has_opening: bool,
    /// Whether a thought follows every new result of a look-up.
    pub thinks_after_lookups: bool,
    pub cue: Arc<str>,
    /// The reasoning tools, which a history from before the steps were guided can call.
    pub replaced_tools: [String; 2],
    /// The examples that stand in the system prompt.
    pub examples: Vec<Vec<Part>>,
    pub describe: Arc<Describe>,
}

impl fmt::Debug for Guide {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Guide").finish_non_exhaustive()
    }
}
