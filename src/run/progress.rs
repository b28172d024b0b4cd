//! Where the latest result leaves a model that takes guided steps.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{
    input::comparable_fields,
    toolset::Actions,
    trace::{Event, EventKind, Reason, ToolCall},
};

/// It starts afresh when the user speaks. It is saved, so these types keep their names.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Progress {
    pub stage: Stage,
    lookups_made: BTreeSet<String>,
    /// The model gets one way out, or it would go back and forth between look-ups that fail.
    has_met_dead_end: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Stage {
    #[default]
    Gathering,
    /// The result holds the key of a look-up that is still unused.
    InChain,
    Acted,
    /// The same call has given the same result again.
    GoingRound,
    /// This look-up has failed in the same way again. Another may hold the key that it needs.
    DeadEnd(String),
}

impl Progress {
    /// `is_new` tells whether the model has not had this result yet.
    pub fn observe(&mut self, actions: &Actions, event: &Event, is_new: bool) {
        let tool = event.tool_name().unwrap_or_default();
        match event.kind() {
            EventKind::UserMessage(_) => *self = Self::default(),
            EventKind::ToolCall(made) if is_new => self.stage = self.after(actions, tool, made),
            EventKind::ToolCall(made)
                if made.is_error() && actions.is_lookup(tool) && !self.has_met_dead_end =>
            {
                (self.stage, self.has_met_dead_end) = (Stage::DeadEnd(tool.into()), true)
            }
            EventKind::ToolCall(_) => self.stage = Stage::GoingRound,
            EventKind::Refusal(refusal) if refusal.is(Reason::Declined) => {
                self.stage = Stage::Acted
            }
            _ => {}
        }
    }

    fn after(&mut self, actions: &Actions, tool: &str, made: &ToolCall) -> Stage {
        if !actions.is_lookup(tool) {
            return Stage::Acted;
        }
        if made.is_error() {
            return Stage::Gathering;
        }
        self.lookups_made.insert(tool.into());
        // A result that only repeats the call's arguments leads nowhere new.
        let own = comparable_fields(made.arguments()).unwrap_or_default();
        let leads_on = actions.lookups().iter().any(|(lookup, keys)| {
            !self.lookups_made.contains(lookup)
                && keys.iter().any(|key| !own.contains_key(key))
                && actions.has_keys_for(lookup, made.result())
        });
        if leads_on { Stage::InChain } else { Stage::Gathering }
    }
}
