//! What the host takes out of a history that has grown too long.
//!
//! Native thinking goes with each such change, as its signatures vouch for all that came before it.

use super::{
    Conversation,
    entry::{Entry, Results},
    out_of_order,
};
use crate::{error::Result, provider::Sieve};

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
        let entries = self.history.entries();
        let users =
            (0..entries.len()).rev().filter(|place| matches!(entries[*place], Entry::User(_)));
        let start = [entries.len()].into_iter().chain(users).nth(count).unwrap_or(0);
        let is_talk = |entry: &mut Entry| !matches!(entry, Entry::System(_));
        if self.history.edit(|entries| entries.extract_if(..start, is_talk).count()) > 0 {
            self.drop_native_thinking();
        }
        Ok(())
    }

    /// Cuts each result in the history to `max_chars`, or to 100 if that is more, with a mark that
    /// the model sees. It works at any point, as after the error `ContextFull`. The run and its log
    /// keep the results whole. Those of a tool that the provider ran are not cut, as they can be sealed.
    pub fn shorten_results(&mut self, max_chars: usize) {
        let (format, max_chars) = (self.format, max_chars.max(MIN_RESULT_CHARS));
        let shorten = |result: &str| {
            result.chars().nth(max_chars)?;
            Some(result.chars().take(max_chars - CUT_MARK.len()).chain(CUT_MARK.chars()).collect())
        };
        self.open_turn.iter_mut().for_each(|open| open.shorten_results(shorten));
        let shorten_entry = |entry: &mut Entry| match entry {
            Entry::Results(results) => results.edit(format, shorten),
            _ => false,
        };
        if self
            .history
            .edit(|entries| entries.iter_mut().map(shorten_entry).filter(|is_cut| *is_cut).count())
            > 0
        {
            self.drop_native_thinking();
        }
    }

    pub(super) fn drop_native_thinking(&mut self) {
        self.drop_calls(|_| false);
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
        let plain = self.history.without_own_words(self.history.entries().len());
        self.history.edit(|entries| *entries = plain);
        let toolset = self.run.toolset().clone();
        self.drop_calls(|name| toolset.is_reasoning(name));
        self.renew_ending();
        Ok(())
    }

    fn drop_calls(&mut self, is_dropped: impl Fn(&str) -> bool) {
        let format = self.format;
        let Ok(mut sieve) = Sieve::new(format, &is_dropped) else { return };
        let sift = |entry: &mut Entry| match entry {
            Entry::Model { raw, .. } => {
                sieve.sift(raw);
                !raw.is_empty()
            }
            Entry::Results(Results { results, raw, .. }) => {
                // The sieve pairs each result with its call, so it must see them all.
                sieve.sift(raw.as_mut().unwrap_or(&mut format.write_results(results)));
                results.retain(|(result, _)| !is_dropped(&result.name));
                !results.is_empty()
            }
            _ => true,
        };
        self.history.edit(|entries| entries.retain_mut(sift));
        self.open_turn.iter_mut().for_each(|open| sieve.sift(&mut open.messages));
    }
}
