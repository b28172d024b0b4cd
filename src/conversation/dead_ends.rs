//! Finds the failed look-ups that a guided model is better off not seeing.
//!
//! A small model copies its own wrong key, even after another look-up has given it the right one.

use super::entry::{Entry, ModelPart};
use crate::{
    provider::Format,
    tool::{CallResult, Part},
    toolset::Actions,
};

/// How many of the first `entries` are a look-up that failed twice, just before a result with its key.
pub(super) fn leading_dead_end(entries: &[Entry], format: Format, actions: &Actions) -> usize {
    let [_, first, _, second, _, Entry::Results(next), ..] = entries else { return 0 };
    if ![first, second].into_iter().all(is_failure) {
        return 0;
    }
    let [one, other] = [0, 2].map(|place| tool_of(&entries[place], format));
    let has_its_key = |lookup: &str| {
        let mut results = next.results.iter().map(|(result, _)| result);
        results.any(|result| !result.is_error && actions.has_keys_for(lookup, &result.content))
    };
    if one == other && one.is_some_and(|lookup| has_its_key(&lookup)) { 4 } else { 0 }
}

fn is_failure(entry: &Entry) -> bool {
    matches!(entry, Entry::Results(all) if matches!(all.results[..], [(CallResult { is_error: true, .. }, _)]))
}

fn tool_of(step: &Entry, format: Format) -> Option<String> {
    let Entry::Model { part: ModelPart::Step, raw } = step else { return None };
    format.parts_of(raw).into_iter().find_map(|part| match part {
        Part::Call(call, _) => Some(call.name),
        _ => None,
    })
}
