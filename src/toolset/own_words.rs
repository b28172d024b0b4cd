//! Finds what we wrote in a history. Anyone can type our words, so their place must be ours too.

use std::mem::take;

use super::Toolset;
use crate::{
    provider::call_in_text,
    tool::{
        Part,
        wording::{self, AFTER_ANNOUNCEMENT, AFTER_CALL_AS_TEXT, AFTER_THOUGHT, NO_REPLY},
    },
};

/// Where a history comes from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Origin {
    /// The guards will rely on it, so a thought counts only behind this toolset's cue.
    Outside,
    /// No guard will, and it may have been written under another cue.
    Unguarded,
}

impl Toolset {
    /// Marks our own texts and the thoughts that they asked for, and takes our words off the results.
    pub(crate) fn mark_own_words(&self, parts: &mut [Part], origin: Origin) {
        // What stands before the model's latest texts, and where those start.
        let (mut is_after_cue, mut is_after_thought, mut start) = (false, false, 0);
        for position in 0..parts.len() {
            let (earlier, part) = parts.split_at_mut(position);
            match &mut part[0] {
                Part::Answer(text) if text == NO_REPLY => {
                    part[0] = Part::NoReply;
                    continue;
                }
                Part::Result(result) => {
                    is_after_cue =
                        self.strip_cue(&result.content).is_some() || origin == Origin::Unguarded;
                    is_after_thought = false;
                    result.content.truncate(self.without_own_ending(&result.content).len());
                }
                Part::UserMessage(text) => {
                    let said = &mut earlier[start..];
                    let is_ours = match (text.as_str(), said.last()) {
                        (_, None) => false,
                        (AFTER_THOUGHT, _) => is_after_cue,
                        // The thought can have been dropped.
                        (AFTER_ANNOUNCEMENT, _) => is_after_thought || origin == Origin::Unguarded,
                        (AFTER_CALL_AS_TEXT, Some(Part::Answer(said))) => {
                            call_in_text(said, |_| true).is_some()
                        }
                        (text, last) => {
                            matches!(last, Some(Part::NoReply)) && wording::follows_no_reply(text)
                        }
                    };
                    (is_after_cue, is_after_thought) = (false, is_ours && text == AFTER_THOUGHT);
                    if is_after_thought {
                        said.iter_mut().for_each(mark_as_thought);
                    }
                    if is_ours {
                        part[0] = Part::Nudge(take(text));
                    }
                }
                Part::Call(..) if self.guide().is_some() => {
                    if let Some(last) = earlier[start..].last_mut()
                        && let Part::Answer(text) = last
                    {
                        *last = Part::Missing(take(text));
                    }
                    continue;
                }
                _ => continue,
            }
            start = position + 1;
        }
    }
}

fn mark_as_thought(part: &mut Part) {
    if let Part::Answer(text) | Part::Commentary(text) = part {
        *part = Part::Thought(take(text));
    }
}
