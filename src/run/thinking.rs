//! Whether the model owes a thought: for `think_after`, for a guided step, or to pass a checkpoint.

use std::mem::take;

use serde::{Deserialize, Serialize};

use crate::{
    toolset::Toolset,
    trace::{Event, EventKind, Reason},
};

/// It is part of a saved conversation, so these types keep their names.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Thinking {
    debt: Debt,
    /// A model that thinks natively owes a thought only to a checkpoint.
    pub is_native: bool,
    /// Set while a conversation has changed over to guided steps.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_changed_over: bool,
}

/// Each text names the tool whose call the thought is about.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Debt {
    #[default]
    None,
    Owed(String),
    /// The model went on without it. It is owed again if a checkpoint needs one.
    Excused(String),
    /// A checkpoint needs one, and there is no result to think about yet.
    AfterNextResult,
}

impl Thinking {
    /// `is_new` tells whether a successful result is progress.
    pub(super) fn observe(&mut self, toolset: &Toolset, event: &Event, is_new: bool) {
        let (toolset, tool) =
            (toolset.in_use(self.has_changed_over), event.tool_name().unwrap_or_default());
        self.debt = match (event.kind(), take(&mut self.debt)) {
            (EventKind::Step(_) | EventKind::UserMessage(_), _) => Debt::None,
            (EventKind::ToolCall(call), debt) if !call.is_error() && toolset.thinks_after(tool) => {
                match debt {
                    Debt::AfterNextResult => Debt::Owed(tool.into()),
                    Debt::Owed(_) => debt,
                    _ if !is_new => debt,
                    _ if self.is_native => Debt::Excused(tool.into()),
                    _ => Debt::Owed(tool.into()),
                }
            }
            (EventKind::Refusal(refusal), debt) if refusal.is(Reason::Checkpoint) => match debt {
                Debt::Owed(after) | Debt::Excused(after) => Debt::Owed(after),
                // A guided model has no tool to think with.
                _ if toolset.guide().is_some() => Debt::Owed(tool.into()),
                _ => Debt::AfterNextResult,
            },
            (_, debt) => debt,
        };
    }

    /// The model has replied. If that was the thought, its step follows.
    pub fn excuse(&mut self) {
        if let Debt::Owed(after) = &mut self.debt {
            self.debt = Debt::Excused(take(after));
        }
    }

    pub(super) fn owed_after(&self) -> Option<&str> {
        if let Debt::Owed(tool) = &self.debt { Some(tool) } else { None }
    }
}
