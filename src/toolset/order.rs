//! The options with which the host keeps the order: facts, a thought, and then the action.

use std::{collections::BTreeSet, sync::Arc};

use super::Toolset;
use crate::{
    error::{Error, ErrorKind, Result},
    tool::{
        Part, Toolkit,
        wording::{AFTER_THOUGHT, BEFORE_CUE, NOW_OFFERED},
    },
};

impl Toolset {
    /// Each tool after which the host asks for a thought, with the words that do.
    pub(crate) fn cues(&self) -> impl Iterator<Item = &(String, Arc<str>)> {
        self.0.toolkits.iter().flat_map(Toolkit::cues)
    }

    pub(crate) fn cue_after(&self, tool: &str) -> Option<Arc<str>> {
        self.cues().find(|(name, _)| name == tool).map(|(_, cue)| cue.clone())
    }

    /// The result alone, if it ends with a cue.
    pub(crate) fn strip_cue<'a>(&self, result: &'a str) -> Option<&'a str> {
        self.cues().find_map(|(_, cue)| result.strip_suffix(&**cue)?.strip_suffix(BEFORE_CUE))
    }

    /// Tells the thoughts that the host asked for from answers, and takes our words off the results.
    pub(crate) fn mark_thoughts(&self, parts: &mut [Part]) {
        let mut is_thought = false;
        for part in parts.iter_mut().rev() {
            let is_ours = part.is_ours();
            match part {
                Part::UserMessage(text) => is_thought = text == AFTER_THOUGHT,
                Part::Answer(text) | Part::Commentary(text) if is_thought && !is_ours => {
                    *part = Part::Thought(std::mem::take(text))
                }
                Part::Result(result) => {
                    is_thought = false;
                    let text = self.strip_cue(&result.content).unwrap_or(&result.content);
                    let end = self.strip_pointer(text).unwrap_or(text).len();
                    result.content.truncate(end);
                }
                _ => {}
            }
        }
    }

    /// Whether `text` speaks of a tool that could be the step after a thought.
    pub(crate) fn names_an_action(&self, text: &str) -> bool {
        if self.cues().next().is_none() {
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
        let guards = &self.settings().guards;
        let rules = guards.require.values().flatten().filter(|_| guards.offer_when_ready);
        rules.map(|rule| rule.tool.as_str()).collect()
    }

    /// Names the first look-up among tools that have just been offered. Between two look-ups, a
    /// model would otherwise invent the second result.
    pub(crate) fn pointer_to_any(&self, now_offered: &[&str]) -> Option<String> {
        let lookup = now_offered.iter().find(|tool| self.lookups().contains(*tool))?;
        Some(NOW_OFFERED.join(lookup))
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

    /// Fails if an option is on that needs a hand in each request, which `host` does not have.
    #[doc(hidden)]
    pub fn check_works_without_requests(&self, host: &str) -> Result<()> {
        let option = if self.cues().next().is_some() {
            "think_after"
        } else if self.note_on_lookups().is_some() {
            "offer_when_ready"
        } else {
            return Ok(());
        };
        let message = format!(
            "`{option}` changes the requests, which {host} cannot do; it works in a `Conversation`, under rig, and in `run` and `eval`"
        );
        Err(Error::new(ErrorKind::Options, message))
    }

    /// What the model reads of `think_after`, for a fingerprint.
    #[cfg(feature = "cli")]
    #[doc(hidden)]
    pub fn cue_texts(&self) -> Vec<&str> {
        self.cues().map(|(_, cue)| &**cue).collect()
    }
}
