//! What the host takes out of a history that has grown too long.
//!
//! Native thinking goes with each such change, as its signatures vouch for all that came before it.

use serde_json::Value;

use super::{
    Conversation,
    history::{is_prompt, strip_cues},
    out_of_order,
};
use crate::{
    error::Result,
    provider::{shorten_results, without_calls},
    tool::{Part, wording::AFTER_THOUGHT},
    toolset::Origin,
};

const CUT_MARK: &str = "\n[The rest of this result was cut.]";
/// Leaves room for the mark, and for the words by which a failure is known.
const MIN_RESULT_CHARS: usize = 100;

impl Conversation {
    /// Keeps the user's last `count` messages, and all that follows the first of them.
    ///
    /// The run, its id and what the guards know stay. The next request misses the provider's cache.
    /// With 0 it fails unless the model has answered.
    pub fn keep_last_turns(&mut self, count: usize) -> Result<()> {
        if count == 0 && (self.open_turn.is_some() || self.is_models_turn()) {
            return Err(out_of_order(
                "the user's last message must stay until the model has answered it",
            ));
        }
        let parts = self.read_parts(&self.messages, Origin::Unguarded);
        let is_users = |place: &usize| matches!(parts[*place].last(), Some(Part::UserMessage(_)));
        let mut starts =
            [parts.len()].into_iter().chain((0..parts.len()).rev().filter(is_users)).skip(count);
        // A message that also holds results cannot come first.
        let start = starts.find(|&place| parts.get(place).is_none_or(|parts| parts.len() == 1));
        if self.messages.extract_if(..start.unwrap_or(0), |message| !is_prompt(message)).count() > 0
        {
            self.drop_native_thinking();
        }
        Ok(())
    }

    /// Cuts each result in the history to `max_chars`, or to 100 if that is more, with a mark that
    /// the model sees. It works at any point, as after the error `ContextFull`. The run and its log
    /// keep the results whole. Those of a tool that the provider ran are not cut, as they can be sealed.
    pub fn shorten_results(&mut self, max_chars: usize) {
        let (toolset, max_chars) = (self.run.toolset(), max_chars.max(MIN_RESULT_CHARS));
        let shorten = |content: &str| {
            let result = toolset.without_own_ending(content);
            result.chars().nth(max_chars)?;
            let kept: String = result.chars().take(max_chars - CUT_MARK.len()).collect();
            Some([&kept, CUT_MARK, &content[result.len()..]].concat())
        };
        self.open_turn.iter_mut().for_each(|open| open.shorten_results(shorten));
        if shorten_results(self.format, &mut self.messages, shorten) {
            self.drop_native_thinking();
        }
    }

    pub(super) fn drop_native_thinking(&mut self) {
        let open = self.open_turn.iter_mut().map(|open| &mut open.messages);
        for messages in open.chain([&mut self.messages]) {
            if let Ok(without) = without_calls(self.format, messages, |_| false) {
                *messages = without;
            }
        }
    }

    /// Takes the thoughts out of the history, with their replies and cues. The run keeps its steps.
    ///
    /// Native thinking goes too, as its signatures vouch for all that came before it. The next
    /// request misses the provider's cache, so do it seldom. It fails while the model is at work
    /// on a message, as it then needs its latest thoughts.
    pub fn drop_old_thoughts(&mut self) -> Result<()> {
        if self.policy.has_begun() {
            return Err(out_of_order("thoughts can be dropped once the model has answered"));
        }
        self.messages = without_calls(self.format, &self.without_asked_thoughts(), |name| {
            self.run.toolset().is_reasoning(name)
        })?;
        Ok(())
    }

    fn without_asked_thoughts(&self) -> Vec<Value> {
        let mut kept: Vec<(Value, bool)> = Vec::new();
        for (message, parts) in
            self.messages.iter().zip(self.read_parts(&self.messages, Origin::Unguarded))
        {
            if matches!(&parts[..], [Part::Nudge(text)] if text == AFTER_THOUGHT) {
                while kept.pop_if(|(_, is_thought)| *is_thought).is_some() {}
            } else {
                let is_thought =
                    parts.iter().all(|part| matches!(part, Part::Thought(_) | Part::NoReply));
                kept.push((message.clone(), is_thought));
            }
        }
        let mut kept: Vec<_> = kept.into_iter().map(|(message, _)| message).collect();
        kept.iter_mut().for_each(|message| strip_cues(message, self.run.toolset()));
        kept
    }
}
