//! The words with which the host leads a model from its facts to a thought, and on to the action.

use std::{collections::BTreeSet, sync::Arc};

use super::Toolset;
use crate::{
    input::{quote, shorten},
    tool::{Ending, Toolkit, now_offered},
};

/// Stands between a result and what the host adds to it.
pub(super) const BEFORE_ENDING: &str = "\n\n";
/// Starts a cue. A model would otherwise take our latest words for the user's.
pub(super) const USER_SAID: &str = "The user said: ";
const MAX_QUOTED_CHARS: usize = 600;

impl Toolset {
    /// Each tool that `think_after` names, with the words that ask for its thought.
    pub(crate) fn cues(&self) -> impl Iterator<Item = &(String, Arc<str>)> {
        self.0.toolkits.iter().flat_map(Toolkit::cues)
    }

    /// The words of every cue. There are none if the host never asks for a thought.
    pub(crate) fn all_cues(&self) -> impl Iterator<Item = &str> {
        let named = self.cues().map(|(_, cue)| &**cue);
        named.chain(self.guide().map(|guide| &*guide.cue))
    }

    /// Whether a new result of this tool calls for a thought.
    pub(crate) fn thinks_after(&self, tool: &str) -> bool {
        self.cues().any(|(name, _)| name == tool)
            || self.guide().is_some_and(|guide| guide.thinks_after_lookups)
                && self.actions().is_lookup(tool)
    }

    /// The text to add to a result. `user_said` is what the model is to answer.
    pub(crate) fn write_ending(&self, ending: &Ending, user_said: &str) -> Option<String> {
        let words = match ending {
            Ending::NowOffered(lookup) => now_offered(lookup),
            Ending::Cue(tool) => {
                let own = self.cues().find(|(name, _)| name == tool).map(|(_, cue)| &**cue);
                let cue = own.or(self.all_cues().next())?;
                match user_said {
                    "" => cue.into(),
                    said => {
                        format!("{USER_SAID}{}\n{cue}", quote(&shorten(said, MAX_QUOTED_CHARS)))
                    }
                }
            }
        };
        Some([BEFORE_ENDING, &words].concat())
    }

    /// The tools whose results make `offer_when_ready` offer others.
    pub(crate) fn unlocking_lookups(&self) -> BTreeSet<&str> {
        let is_on = self.order().offers_when_ready && self.guide().is_none();
        self.order().rules().filter(|_| is_on).map(|rule| rule.lookup.as_str()).collect()
    }

    /// A model that misses the tool it wants would otherwise repeat its look-up without end.
    pub(super) fn note_on_lookups(&self) -> Option<String> {
        let lookups = self.unlocking_lookups();
        let line = |tool| {
            format!(
                "Your reply is a single call to {tool}, and nothing else, whenever you need its result."
            )
        };
        (!lookups.is_empty()).then(|| lookups.into_iter().map(line).collect::<Vec<_>>().join("\n"))
    }
}
