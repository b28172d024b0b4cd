//! What a run must do to solve its task.

use std::ops::Not;

use serde::{Deserialize, Serialize};

use super::{pattern::Pattern, texts::Texts};

/// Its JSON is part of a fingerprint, so a new key is left out of it unless it is used.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, expecting = "expectations: `calls`, `never` and `answer`")]
pub struct Expect {
    /// In this order, with any others between. The calls of one response have no order.
    pub calls: Vec<Pattern>,
    pub never: Vec<Pattern>,
    pub(super) answer: Option<Texts>,
    #[serde(alias = "answerLacks", skip_serializing_if = "Option::is_none")]
    pub(super) answer_lacks: Option<Texts>,
    /// Leaves of the order of `calls` only what their `after` says.
    #[serde(alias = "anyOrder", skip_serializing_if = "Not::not")]
    pub any_order: bool,
}

impl Expect {
    pub(super) fn is_empty(&self) -> bool {
        self.calls.is_empty()
            && self.never.is_empty()
            && self.answer.is_none()
            && self.answer_lacks.is_none()
    }

    /// Each call as many times as it must be made.
    pub(super) fn each_call(&self) -> Vec<&Pattern> {
        self.calls.iter().flat_map(|call| std::iter::repeat_n(call, call.least())).collect()
    }
}
