//! Finds what we wrote in a history that comes as plain messages. Anyone can type our words, so
//! their place must be ours too. A conversation's own history needs none of this.

use std::mem::take;

use super::{
    Toolset,
    cues::{BEFORE_ENDING, USER_SAID},
};
use crate::{
    provider::call_in_text,
    tool::{Ending, Nudge, Part, now_offered, wording::NO_REPLY},
};

/// Stands for the part of a nudge that varies.
const GAP: &str = "{}";

/// Each nudge, with the words that stored histories have for it. These never change.
fn released_nudges() -> [(Nudge, &'static str); 7] {
    [
        (Nudge::TakeStep, "Now take that step. If it needs a tool, call it."),
        (
            Nudge::NothingDone,
            "You made no call, so nothing is done yet. If the step needs a tool, your reply is that single call. If not, answer.",
        ),
        (Nudge::EmptyReply, "You have not answered yet. Please go on."),
        (
            Nudge::HeldTool(GAP.into()),
            "No reply came through. If you want a tool that is not listed, first call {}, and read its result.",
        ),
        (
            Nudge::MissingCall,
            "Your reply was to hold a call, and none came, so nothing is done yet. Make the call, or answer.",
        ),
        (
            Nudge::CallAsText,
            "That call was written as text, so it did not run. Make a real tool call, or answer.",
        ),
        (
            Nudge::Misfit(GAP.into()),
            "Your reply did not fit: {}. Try again, in the form that you were given.",
        ),
    ]
}

fn nudge_in(text: &str) -> Option<Nudge> {
    released_nudges().into_iter().find_map(|(nudge, released)| {
        let gap_in = |words: &str| match words.split_once(GAP) {
            Some((start, end)) => Some(text.strip_prefix(start)?.strip_suffix(end)?.to_owned()),
            None => (text == words).then(String::new),
        };
        let gap = gap_in(&nudge.words()).or_else(|| gap_in(released))?;
        Some(match nudge {
            Nudge::HeldTool(_) => Nudge::HeldTool(gap),
            Nudge::Misfit(_) => Nudge::Misfit(gap),
            fixed => fixed,
        })
    })
}

/// Where a history comes from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Origin {
    /// The guards will rely on it, so a thought counts only behind this toolset's cue.
    Outside,
    /// No guard will, and it may have been written under another cue.
    Unguarded,
}

impl Toolset {
    /// Marks our own texts and the replies that they follow, and takes our words off the results.
    pub(crate) fn mark_own_words(&self, parts: &mut [Part], origin: Origin) {
        // What stands before the model's latest texts, and where those start.
        let (mut is_after_cue, mut is_after_thought, mut start) = (false, false, 0);
        for position in 0..parts.len() {
            let (earlier, part) = parts.split_at_mut(position);
            let said = &mut earlier[start..];
            match &mut part[0] {
                Part::Answer(text) if text == NO_REPLY => {
                    part[0] = Part::NoReply;
                    continue;
                }
                Part::Result(result) => {
                    let (content, ending) = self.split_ending(&result.content, &result.name);
                    is_after_cue =
                        matches!(ending, Some(Ending::Cue(_))) || origin == Origin::Unguarded;
                    is_after_thought = false;
                    result.content.truncate(content.len());
                }
                Part::UserMessage(text) => {
                    let nudge = nudge_in(text).filter(|nudge| match (nudge, said.last()) {
                        (_, None) => false,
                        (Nudge::TakeStep, _) => is_after_cue,
                        // The thought can have been dropped.
                        (Nudge::NothingDone, _) => is_after_thought || origin == Origin::Unguarded,
                        (Nudge::CallAsText, Some(Part::Answer(said))) => {
                            call_in_text(said, |_| true).is_some()
                        }
                        (_, last) => matches!(last, Some(Part::NoReply)),
                    });
                    (is_after_cue, is_after_thought) = (false, nudge == Some(Nudge::TakeStep));
                    match nudge {
                        Some(Nudge::TakeStep) => mark_texts(said, Part::Thought),
                        Some(Nudge::NothingDone) => mark_texts(said, Part::Announcement),
                        _ => {}
                    }
                    if let Some(nudge) = nudge {
                        part[0] = Part::Nudge(nudge);
                    }
                }
                Part::Call(..) if self.guide().is_some() => {
                    if let Some(last) = said.last_mut() {
                        mark_texts(std::slice::from_mut(last), Part::Opening);
                    }
                    continue;
                }
                _ => continue,
            }
            start = position + 1;
        }
    }

    /// A result of `tool`, and what this toolset has added to it.
    pub(crate) fn split_ending<'a>(
        &self,
        result: &'a str,
        tool: &str,
    ) -> (&'a str, Option<Ending>) {
        let before_cue = |cue| {
            let before = result.strip_suffix(cue)?;
            let quoted = || {
                let (before, line) = before.strip_suffix('\n')?.rsplit_once(BEFORE_ENDING)?;
                (line.starts_with(USER_SAID) && !line.contains('\n')).then_some(before)
            };
            Some((
                before.strip_suffix(BEFORE_ENDING).or_else(quoted)?,
                Some(Ending::Cue(tool.into())),
            ))
        };
        let before_pointer = |lookup: &str| {
            let before = result.strip_suffix(&now_offered(lookup))?.strip_suffix(BEFORE_ENDING)?;
            Some((before, Some(Ending::NowOffered(lookup.into()))))
        };
        let split = self.all_cues().find_map(before_cue);
        split
            .or_else(|| self.unlocking_lookups().into_iter().find_map(before_pointer))
            .unwrap_or((result, None))
    }
}

fn mark_texts(parts: &mut [Part], mark: fn(String) -> Part) {
    for part in parts {
        if let Part::Answer(text) | Part::Commentary(text) = part {
            *part = mark(take(text));
        }
    }
}
