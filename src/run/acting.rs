//! The three rules for actions. What they know follows from the events, so a run can be rebuilt.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{
    ids::{Mentions, offered_in, unknown_id},
    repeats::Repeats,
};
use crate::{
    input::{comparable_fields, stable_hash},
    tool::{Call, wording::MAY_HAVE_ACTED},
    toolset::{Action, Actions, Record, Toolset},
    trace::{Event, EventKind, Reason, ToolCall},
};

/// Why an action may not run.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Breach {
    DoneBefore,
    /// For each unread record, the look-ups that could read it.
    Unread(BTreeSet<Vec<String>>),
    /// Holds the argument's name.
    InventedId(String),
    /// Its own guided step says that nothing is left to do. This bars a look-up too.
    NothingLeft,
}

impl Breach {
    /// Whether it shows that the model has done its work, and has only the answer to give.
    pub fn ends_the_work(&self) -> bool {
        matches!(self, Self::DoneBefore | Self::NothingLeft)
    }
}

/// It is part of a saved conversation, so its fields keep their names.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Acting {
    /// The calls that have or may have acted since the user spoke.
    done: Repeats<10_000>,
    /// The actions that were admitted since then, and have no result yet.
    running: BTreeSet<u64>,
    /// The look-ups whose result the model has seen, each with the values of its keys.
    read: Repeats<10_000>,
    /// The look-ups that were made for any values.
    readers: BTreeSet<String>,
    /// What the user and the results have said.
    mentions: Mentions,
    /// The same two for the results that came after the model's latest response.
    unseen: (BTreeSet<u64>, Mentions),
    /// What else the model reads. Until the host tells, an id can come from anywhere.
    #[serde(skip)]
    pub prompt: Option<Mentions>,
}

impl Acting {
    pub fn on_response(&mut self) {
        let (read, mentions) = std::mem::take(&mut self.unseen);
        self.read.count_all(read);
        self.mentions.add_all(mentions);
    }

    pub fn on_admitted(&mut self, actions: &Actions, call: Call<'_>) {
        if actions.named().contains_key(call.name) {
            self.running.insert(fingerprint(call));
        }
    }

    pub fn observe(&mut self, actions: &Actions, event: &Event) {
        let call = |arguments| Call::new(event.tool_name().unwrap_or_default(), arguments);
        match event.kind() {
            EventKind::UserMessage(text) => {
                (self.done, self.running) = Default::default();
                if actions.checks_ids() {
                    self.mentions.add(text);
                }
            }
            EventKind::Waiting(arguments) => self.on_admitted(actions, call(arguments)),
            EventKind::ToolCall(made) => self.on_result(actions, call(made.arguments()), made),
            // The call that these repeat can still be running.
            EventKind::Refusal(refusal)
                if refusal.is(Reason::DoneBefore) || refusal.is(Reason::Repeated) => {}
            EventKind::Refusal(refusal) if !self.running.is_empty() => {
                self.running.remove(&fingerprint(call(refusal.arguments())));
            }
            _ => {}
        }
    }

    fn on_result(&mut self, actions: &Actions, call: Call<'_>, made: &ToolCall) {
        // An error can repeat the id that it did not find.
        if actions.checks_ids() && !made.is_error() {
            self.unseen.1.add(made.result());
        }
        if !actions.is_lookup(call.name) {
            let same = fingerprint(call);
            self.running.remove(&same);
            let has_acted = !made.is_error() || made.result().contains(MAY_HAVE_ACTED);
            self.done.count_all(has_acted.then_some(same));
        } else if actions.is_reader(call.name) {
            // One that fails counts, or no record could be created.
            self.readers.insert(call.name.into());
            self.unseen.0.extend(record_of(actions, call.name, call.arguments));
        }
    }

    /// Takes what `other` knows too, as it may have been rebuilt under other actions.
    pub fn add_all(&mut self, other: Self) {
        self.done.add_all(other.done);
        self.running.extend(other.running);
        self.read.add_all(other.read);
        self.unseen.0.extend(other.unseen.0);
        self.unseen.1.add_all(other.unseen.1);
        self.readers.extend(other.readers);
        self.mentions.add_all(other.mentions);
    }

    /// Whether the same call has acted since the user spoke. That can rest on a guess.
    pub fn has_done(&self, call: Call<'_>) -> bool {
        let same = fingerprint(call);
        self.done.has(same) || self.running.contains(&same)
    }

    /// The rule that `call` would break, if the user has named it as an action.
    pub fn breach(&self, toolset: &Toolset, call: Call<'_>) -> Option<Breach> {
        let action = toolset.actions().named().get(call.name)?;
        if self.has_done(call) {
            return Some(Breach::DoneBefore);
        }
        // To look an invented id up would only cost a request.
        let invented = self.invented_id(toolset, call).filter(|_| action.checks_ids);
        invented.map(Breach::InventedId).or_else(|| self.unread(toolset.actions(), action, call))
    }

    fn invented_id(&self, toolset: &Toolset, call: Call<'_>) -> Option<String> {
        let prompt = self.prompt.as_ref()?;
        let is_offered = |id: &str| {
            toolset
                .with_schema(call.name)
                .is_some_and(|tool| offered_in(tool.schema().as_value()).has(id))
        };
        unknown_id("", call.arguments, &|id| {
            self.mentions.has(id) || prompt.has(id) || is_offered(id)
        })
    }

    fn unread(&self, actions: &Actions, action: &Action, call: Call<'_>) -> Option<Breach> {
        let wanted_for = |record| self.readers_wanted(actions, record, call);
        let unread: BTreeSet<_> = action.records.iter().filter_map(wanted_for).collect();
        (!unread.is_empty()).then_some(Breach::Unread(unread))
    }

    /// The look-ups that could read `record`. `None` if one has, or if `call` does not name it.
    fn readers_wanted(
        &self,
        actions: &Actions,
        record: &Record,
        call: Call<'_>,
    ) -> Option<Vec<String>> {
        let mut wanted = Vec::new();
        for reader in &record.readers {
            match record_of(actions, reader, call.arguments) {
                Some(hash) if self.read.has(hash) => return None,
                Some(_) => wanted.push(reader.clone()),
                None => {}
            }
        }
        (!wanted.is_empty()).then_some(wanted)
    }

    /// Each action that cannot run before a look-up which was never made, with that look-up.
    pub fn not_ready<'a>(&self, actions: &'a Actions) -> Vec<(&'a str, &'a str)> {
        let is_awaited = |record: &&Record| {
            record.is_required && !record.readers.iter().any(|name| self.readers.contains(name))
        };
        let with_lookup = |(name, action): (&'a String, &'a Action)| {
            Some((&**name, &**action.records.iter().find(is_awaited)?.readers.first()?))
        };
        actions.named().iter().filter_map(with_lookup).collect()
    }
}

fn fingerprint(call: Call<'_>) -> u64 {
    stable_hash([call.identity().as_str()])
}

/// Stands for what `lookup` reads with the keys in `arguments`. `None` if they lack one.
fn record_of(actions: &Actions, lookup: &str, arguments: &str) -> Option<u64> {
    let given = comparable_fields(arguments)?;
    let values: Option<Vec<_>> =
        actions.keys_of(lookup).map(|key| Some(&**given.get(key)?)).collect();
    Some(stable_hash([lookup].into_iter().chain(values?)))
}
