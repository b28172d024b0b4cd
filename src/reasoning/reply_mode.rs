//! What a reasoning tool says back.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    input::shorten,
    tool::CallContext,
    trace::{NextAction, Step},
};

/// What a reasoning tool says back to the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ReplyMode {
    /// A few fixed words, which for an analysis confirm the next action. The cheapest.
    Acknowledge,
    /// The step's [text](Step::text), as it was sent.
    Echo,
    /// The step's text in the JSON object `{"thought": …}`.
    Json,
    /// The acknowledgement, then the run's last few steps, up to a size.
    Recap,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Replies {
    pub mode: ReplyMode,
    pub recap_steps: usize,
    pub recap_max_chars: usize,
}

impl Replies {
    pub fn new(mode: ReplyMode) -> Self {
        Self { mode, recap_steps: 5, recap_max_chars: 1000 }
    }

    pub fn content(&self, step: &Step, context: &CallContext<'_>) -> Cow<'static, str> {
        match self.mode {
            ReplyMode::Acknowledge => acknowledgement(step, context).into(),
            ReplyMode::Echo => step.text().to_owned().into(),
            ReplyMode::Json => json!({ "thought": step.text() }).to_string().into(),
            ReplyMode::Recap => self.recap(step, context).into(),
        }
    }

    fn recap(&self, newest: &Step, context: &CallContext<'_>) -> String {
        let earlier = context.newest_steps(self.recap_steps.saturating_sub(1));
        let mut recap = format!("{} Latest steps:", acknowledgement(newest, context));
        // An equal share each, so that one long step cannot push the others out.
        let share = self.recap_max_chars.saturating_sub(recap.len()) / (earlier.len() + 1);
        for step in earlier.iter().rev().chain([newest]) {
            let text = shorten(step.text(), share);
            let line = if step.has_derived_title() {
                format!("\n- {text}")
            } else {
                format!("\n- {}: {text}", shorten(step.title(), share))
            };
            recap.push_str(&shorten(&line, share));
        }
        shorten(&recap, self.recap_max_chars)
    }
}

fn acknowledgement(step: &Step, context: &CallContext<'_>) -> &'static str {
    match step.next_action() {
        // A model can take its plan for the deed. After a real deed, these words would invite a second.
        None if step.action().is_some() || context.is_before_any_tool() => {
            "Noted. Nothing is done yet."
        }
        None => "Noted.",
        Some(NextAction::Continue) => "Noted. Go on with the task.",
        Some(NextAction::Validate) => "Noted. Now check the result.",
        Some(NextAction::FinalAnswer) => "Noted. Now answer the user.",
    }
}
