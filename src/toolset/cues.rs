//! The words with which the host leads a model from its facts to a thought, and on to the action.

use std::{collections::BTreeSet, sync::Arc};

use super::Toolset;
use crate::tool::{
    Toolkit,
    wording::{BEFORE_CUE, NOW_OFFERED},
};

impl Toolset {
    /// Each tool after which the host asks for a thought, with the words that do.
    pub(crate) fn cues(&self) -> impl Iterator<Item = &(String, Arc<str>)> {
        self.0.toolkits.iter().flat_map(Toolkit::cues)
    }

    pub(crate) fn cue_after(&self, tool: &str) -> Option<Arc<str>> {
        let named = self.cues().find(|(name, _)| name == tool).map(|(_, cue)| cue);
        named.or_else(|| self.guide()?.cue.as_ref()).cloned()
    }

    /// The result alone, if it ends with a cue.
    pub(crate) fn strip_cue<'a>(&self, result: &'a str) -> Option<&'a str> {
        let mut cues = self
            .cues()
            .map(|(_, cue)| cue)
            .chain(self.guide().and_then(|guide| guide.cue.as_ref()));
        cues.find_map(|cue| result.strip_suffix(&**cue)?.strip_suffix(BEFORE_CUE))
    }

    /// Whether `text` speaks of a tool that could be the step after a thought.
    pub(crate) fn names_an_action(&self, text: &str) -> bool {
        // A guided step cannot be only announced.
        if self.cues().next().is_none() || self.guide().is_some() {
            return false;
        }
        let plain =
            |text: &str| text.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), " ");
        let text = format!(" {}", plain(text));
        let mut actions =
            self.names().filter(|name| !self.is_reasoning(name) && self.cue_after(name).is_none());
        actions.any(|name| text.contains(&format!(" {}", plain(name))))
    }

    /// The tools whose results make `offer_when_ready` offer others.
    fn lookups(&self) -> BTreeSet<&str> {
        let rules = self
            .order()
            .rules()
            .filter(|_| self.order().offers_when_ready && self.guide().is_none());
        rules.map(|rule| rule.lookup.as_str()).collect()
    }

    /// Names the first look-up among tools that have just been offered. Between two look-ups, a
    /// model would otherwise invent the second result.
    pub(crate) fn pointer_to_any(&self, now_offered: &[&str]) -> Option<String> {
        let lookup = now_offered.iter().find(|tool| self.lookups().contains(*tool))?;
        Some(NOW_OFFERED.join(lookup))
    }

    /// The result without any cue or pointer at its end.
    pub(crate) fn without_own_ending<'a>(&self, result: &'a str) -> &'a str {
        let result = self.strip_cue(result).unwrap_or(result);
        self.strip_pointer(result).unwrap_or(result)
    }

    fn strip_pointer<'a>(&self, result: &'a str) -> Option<&'a str> {
        self.lookups().into_iter().find_map(|tool| result.strip_suffix(&NOW_OFFERED.join(tool)))
    }

    /// A model that misses the tool it wants would otherwise repeat its look-up without end.
    pub(super) fn note_on_lookups(&self) -> Option<String> {
        let lookups = self.lookups();
        let line = |tool| {
            format!(
                "Your reply is a single call to {tool}, and nothing else, whenever you need its result."
            )
        };
        (!lookups.is_empty()).then(|| lookups.into_iter().map(line).collect::<Vec<_>>().join("\n"))
    }
}
