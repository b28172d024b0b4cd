//! Counts what comes again, by its fingerprint. Saved conversations hold these, so they never change.

use std::collections::{HashMap, VecDeque};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    input::{compact, stable_hash},
    trace::Step,
};

/// How often each of the latest distinct fingerprints has come.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Counts", into = "Counts")]
pub(super) struct Repeats<const REMEMBERED: usize = 1024> {
    counts: HashMap<u64, usize>,
    oldest_first: VecDeque<u64>,
}

type Counts = Vec<(u64, usize)>;

impl<const REMEMBERED: usize> From<Counts> for Repeats<REMEMBERED> {
    fn from(counts: Counts) -> Self {
        let oldest_first = counts.iter().map(|(fingerprint, _)| *fingerprint).collect();
        Self { counts: counts.into_iter().collect(), oldest_first }
    }
}

impl<const REMEMBERED: usize> From<Repeats<REMEMBERED>> for Counts {
    fn from(Repeats { counts, oldest_first }: Repeats<REMEMBERED>) -> Self {
        oldest_first.into_iter().filter_map(|key| Some((key, *counts.get(&key)?))).collect()
    }
}

impl<const REMEMBERED: usize> Repeats<REMEMBERED> {
    /// Counts one more, and says how many that makes.
    pub fn count(&mut self, fingerprint: u64) -> usize {
        if let Some(count) = self.counts.get_mut(&fingerprint) {
            *count = count.saturating_add(1);
            return *count;
        }
        if self.oldest_first.len() == REMEMBERED
            && let Some(oldest) = self.oldest_first.pop_front()
        {
            self.counts.remove(&oldest);
        }
        self.oldest_first.push_back(fingerprint);
        self.counts.insert(fingerprint, 1);
        1
    }

    pub fn count_all(&mut self, fingerprints: impl IntoIterator<Item = u64>) {
        for fingerprint in fingerprints {
            self.count(fingerprint);
        }
    }

    pub fn add_all(&mut self, other: Self) {
        self.count_all(other.oldest_first);
    }

    pub fn has(&self, fingerprint: u64) -> bool {
        self.counts.contains_key(&fingerprint)
    }

    pub fn forget(&mut self, fingerprint: u64) {
        self.counts.entry(fingerprint).and_modify(|count| *count = 0);
    }
}

/// Blind to the title, to ASCII letter case, and to the kind and amount of white space.
pub(super) fn of_step(step: &Step) -> u64 {
    let texts = [step.thought(), step.result(), step.analysis()].into_iter().flatten();
    let texts: Vec<_> = texts.map(str::to_ascii_lowercase).collect();
    // No word is blank, so a space marks where a text ends.
    let words = texts.iter().flat_map(|text| text.split_ascii_whitespace().chain([" "]));
    let mut fields = Value::from(step.own_fields().clone());
    fields.sort_all_objects();
    stable_hash(words.chain([fields.to_string().as_str()]))
}

pub(super) fn of_call(name: Option<&str>, arguments: &str) -> u64 {
    stable_hash([name.unwrap_or_default(), &compact(arguments)])
}

pub(super) fn of_result(call: u64, result: &str) -> u64 {
    stable_hash([&call.to_string(), result])
}
