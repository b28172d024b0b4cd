//! Which tools change something, and which only look something up.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    builder::Settings,
    signature::{Names, Signature},
};
use crate::{input::words_of_name, tool::Tool};

/// A tool whose name starts with one of these words only reads.
const READING: [&str; 12] = [
    "calculate",
    "describe",
    "fetch",
    "find",
    "get",
    "list",
    "look",
    "lookup",
    "read",
    "search",
    "show",
    "view",
];

/// An argument whose name ends in one of these words is no key that a result could hold.
const FREE_TEXT: [&str; 16] = [
    "body",
    "comment",
    "content",
    "description",
    "expression",
    "keyword",
    "keywords",
    "message",
    "note",
    "prompt",
    "q",
    "query",
    "question",
    "reason",
    "summary",
    "text",
];

#[derive(Clone, Default)]
pub(crate) struct Actions {
    named: BTreeMap<String, Action>,
    /// Each look-up, with the keys that it requires. Unless the user has named the actions,
    /// these are a guess, for which no call is refused.
    lookups: BTreeMap<String, Names>,
}

/// A tool that the user has named as an action.
#[derive(Clone, Default)]
pub(crate) struct Action {
    /// Each of these must be read first.
    pub records: BTreeSet<Record>,
    /// Off where an empty `require` says that nothing must come first.
    pub checks_ids: bool,
}

/// What one of an action's ids names.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Record {
    /// The look-ups that read it. Any of them will do.
    pub readers: Vec<String>,
    /// Whether every call of the action names it.
    pub is_required: bool,
}

impl Actions {
    pub(super) fn new<'a>(tools: impl Iterator<Item = &'a dyn Tool>, settings: &Settings) -> Self {
        let mut all: BTreeMap<_, _> =
            settings.host_tools.iter().map(|name| (&**name, None)).collect();
        all.extend(tools.filter(|tool| !tool.is_reasoning()).map(|tool| (tool.name(), Some(tool))));
        let is_lookup = |name: &str, tool: Option<&dyn Tool>| match &settings.actions {
            Some(actions) => !actions.contains(name),
            None => tool.and_then(Tool::read_only_hint).unwrap_or_else(|| is_named_as_lookup(name)),
        };
        let required: BTreeMap<&str, Names> = all
            .iter()
            .filter(|(name, tool)| is_lookup(name, **tool))
            .map(|(name, tool)| (*name, tool.and_then(Signature::of).unwrap_or_default().required))
            .collect();
        let keys_in = |required: &Names| -> Names {
            required.iter().filter(|name| !ends_in(name, &FREE_TEXT)).cloned().collect()
        };
        let action = |name: &String| {
            if let Some(lookups) = settings.guards.require.get(name) {
                return Action { checks_ids: !lookups.is_empty(), ..Action::default() };
            }
            let own =
                all.get(&**name).copied().flatten().and_then(Signature::of).unwrap_or_default();
            let readers = required.iter().filter(|(lookup, theirs)| {
                // One that is off the list only so that it can be repeated reads no record.
                let may_read = all[**lookup].and_then(Tool::read_only_hint) != Some(false);
                may_read && reads_a_record(lookup, theirs) && theirs.is_subset(&own.names)
            });
            let record = |id: &String| {
                let readers = readers.clone().filter(|(_, ids)| ids.contains(id));
                Record {
                    is_required: readers.clone().any(|(_, ids)| ids.is_subset(&own.required)),
                    readers: readers.map(|(lookup, _)| (*lookup).into()).collect(),
                }
            };
            let records = own.names.iter().map(record).filter(|record| !record.readers.is_empty());
            Action { records: records.collect(), checks_ids: true }
        };
        Self {
            named: settings
                .actions
                .iter()
                .flatten()
                .map(|name| (name.clone(), action(name)))
                .collect(),
            lookups: required.iter().map(|(name, all)| ((*name).into(), keys_in(all))).collect(),
        }
    }

    pub fn named(&self) -> &BTreeMap<String, Action> {
        &self.named
    }

    pub fn lookups(&self) -> &BTreeMap<String, Names> {
        &self.lookups
    }

    pub fn keys_of(&self, lookup: &str) -> impl Iterator<Item = &String> {
        self.lookups.get(lookup).into_iter().flatten()
    }

    /// Takes the readers of each record, and gives a text such as
    /// "get_order for the same order_id; and get_user for the same user_id".
    pub fn readers_in_words<'a>(&self, records: impl Iterator<Item = &'a Vec<String>>) -> String {
        let in_words = |reader: &String| {
            let keys = Vec::from_iter(self.keys_of(reader).map(String::as_str));
            format!("{reader} for the same {}", keys.join(" and "))
        };
        let any_of = |readers: &Vec<_>| Vec::from_iter(readers.iter().map(in_words)).join(", or ");
        Vec::from_iter(records.map(any_of)).join("; and ")
    }

    /// Whether `result` names a record that `lookup` could read.
    pub fn has_keys_for(&self, lookup: &str, result: &str) -> bool {
        let keys = self.lookups.get(lookup).filter(|keys| !keys.is_empty());
        keys.is_some_and(|keys| keys.iter().all(|key| has_field(result, key)))
    }

    pub fn is_lookup(&self, tool: &str) -> bool {
        self.lookups.contains_key(tool)
    }

    /// Whether some action waits for this look-up.
    pub fn is_reader(&self, tool: &str) -> bool {
        let records = self.named.values().flat_map(|action| &action.records);
        records.flat_map(|record| &record.readers).any(|reader| reader == tool)
    }

    pub fn checks_ids(&self) -> bool {
        self.named.values().any(|action| action.checks_ids)
    }
}

/// In doubt a tool acts, as that is the safe mistake.
pub fn is_named_as_lookup(tool: &str) -> bool {
    let words = words_of_name(tool);
    // `get_or_create` acts.
    words.first().is_some_and(|first| READING.contains(&&**first))
        && !words.iter().any(|word| word == "and" || word == "or")
}

/// Whether the name of an argument says that it holds an id, as `orderId` or `item_ids` do.
pub(crate) fn is_named_as_id(argument: &str) -> bool {
    ends_in(argument, &["id", "ids", "uuid", "uuids"])
}

/// Only ids name a record. A forecast and a booking can share a city, and be unrelated.
fn reads_a_record(lookup: &str, required: &Names) -> bool {
    // `list_invoices(patient_id)` tells of invoices, and not of the patient.
    let gives_others =
        words_of_name(lookup).first().is_some_and(|verb| verb == "list" || verb == "search");
    !gives_others && !required.is_empty() && required.iter().all(|name| is_named_as_id(name))
}

/// As in `"boat_id": "B7"` or `boat_id=B7`.
fn has_field(result: &str, name: &str) -> bool {
    result.match_indices(name).any(|(start, _)| {
        !result[..start].ends_with(|letter: char| letter.is_alphanumeric() || letter == '_')
            && result[start + name.len()..]
                .trim_start_matches(['"', '\'', ' '])
                .starts_with([':', '='])
    })
}

fn ends_in(name: &str, words: &[&str]) -> bool {
    words_of_name(name).last().is_some_and(|last| words.contains(&&**last))
}

#[cfg(test)]
mod tests {
    use super::{is_named_as_id, is_named_as_lookup};

    #[test]
    fn only_a_name_that_starts_with_a_word_for_reading_is_a_look_ups() {
        for name in ["lookup", "get_order", "getOrder", "GetOrder", "LIST-ORDERS"] {
            assert!(is_named_as_lookup(name), "{name}");
        }
        for name in ["refund", "add_to_list", "listen", "get_or_create", "findAndReplace", ""] {
            assert!(!is_named_as_lookup(name), "{name}");
        }
    }

    #[test]
    fn only_a_name_that_ends_in_the_word_is_an_ids() {
        for name in ["id", "ID", "order_id", "orderId", "orderID", "item-ids", "userIDs", "uuid"] {
            assert!(is_named_as_id(name), "{name}");
        }
        for name in ["paid", "bid", "id_type", "idea", "valid", ""] {
            assert!(!is_named_as_id(name), "{name}");
        }
    }
}
