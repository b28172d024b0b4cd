//! What a call gives back.

use std::{borrow::Cow, error::Error, iter::successors};

use super::{CallResult, wording};
use crate::{
    input::{MAX_DEPTH, shorten},
    trace::{Note, Reason, Signal, Step},
};

/// Leaves room for a guard's reminder, with the two together under 300 characters.
pub(crate) const MAX_REFUSAL_CHARS: usize = 220;
/// A chain of errors can be a circle.
const MAX_CAUSES: usize = 32;

/// What a call gives back. Send its [`content`](Self::content) to the model, also on error.
#[derive(Clone, Debug, PartialEq)]
pub struct Reply {
    pub(crate) content: Cow<'static, str>,
    pub(crate) kind: ReplyKind,
    pub(crate) notes: Vec<Note>,
    pub(crate) signal: Option<Signal>,
    /// A look-up that was held back until this result.
    pub(crate) now_offered: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum ReplyKind {
    Step(Step),
    Success,
    Failure { cause: String },
    Refused(Reason),
}

impl Reply {
    fn new(content: impl Into<Cow<'static, str>>, kind: ReplyKind) -> Self {
        Self { content: content.into(), kind, notes: Vec::new(), signal: None, now_offered: None }
    }

    /// The tool worked, and `content` is its result.
    pub fn ok(content: impl Into<String>) -> Self {
        Self::new(content.into(), ReplyKind::Success)
    }

    /// The tool failed, and `content` tells the model why.
    pub fn error(content: impl Into<String>) -> Self {
        Self::new(content.into(), ReplyKind::Failure { cause: String::new() })
    }

    /// Records `cause` and its sources with a failure, for the operator. The model never sees them.
    ///
    /// ```
    /// # use reasoning_toolkit::Reply;
    /// let cause = std::io::Error::other("db-3 refused the connection");
    /// let reply = Reply::error("Orders cannot be read now.").caused_by(&cause);
    /// assert_eq!(reply.content(), "Orders cannot be read now.");
    /// ```
    #[must_use]
    pub fn caused_by(self, cause: &dyn Error) -> Self {
        let chain = successors(Some(cause), |&cause| cause.source()).take(MAX_CAUSES);
        self.with_cause(chain.map(ToString::to_string).collect::<Vec<_>>().join(": "))
    }

    pub(crate) fn with_cause(mut self, text: String) -> Self {
        if let ReplyKind::Failure { cause } = &mut self.kind {
            *cause = text;
        }
        self
    }

    pub(crate) fn from_result(CallResult { content, is_error, .. }: &CallResult) -> Self {
        // A decline goes to the model as no failure.
        match wording::refusal_in(content).filter(|why| *is_error || *why == Reason::Declined) {
            Some(reason) => Self::new(content.clone(), ReplyKind::Refused(reason)),
            None if *is_error => Self::error(content),
            None => Self::ok(content),
        }
    }

    /// The content as it goes into a history, from which a replay must learn how the call ended.
    pub(crate) fn content_for_history(&self) -> String {
        let misleads = !self.is_error() && wording::is_failure(&self.content);
        [if misleads { wording::SUCCEEDED } else { "" }, &self.content].concat()
    }

    pub(crate) fn declined(reason: &str) -> Self {
        let content = format!("{} {reason}", wording::DECLINED).trim_end().to_owned();
        Self::new(content, ReplyKind::Refused(Reason::Declined))
    }

    pub(crate) fn for_step(content: Cow<'static, str>, step: Step, notes: Vec<Note>) -> Self {
        Self { notes, ..Self::new(content, ReplyKind::Step(step)) }
    }

    pub(crate) fn refusal(reason: Reason, message: &str) -> Self {
        Self::new(shorten(message, MAX_REFUSAL_CHARS), ReplyKind::Refused(reason))
    }

    pub(crate) fn cancelled() -> Self {
        Self::error(wording::CANCELLED)
    }

    pub(crate) fn cut_off() -> Self {
        Self::refusal(Reason::CutOff, "The arguments were cut off. Call again with all of them.")
    }

    pub(crate) fn not_an_object() -> Self {
        Self::refusal(Reason::InvalidJson, "Call again with one whole JSON object as arguments.")
    }

    pub(crate) fn too_deep() -> Self {
        let message = format!(
            "The arguments nest deeper than {MAX_DEPTH} levels. Call again with flat ones."
        );
        Self::refusal(Reason::TooDeep, &message)
    }

    /// The text for the model.
    pub fn content(&self) -> &str {
        &self.content
    }

    /// Whether the call failed or was refused.
    pub fn is_error(&self) -> bool {
        matches!(self.kind, ReplyKind::Failure { .. } | ReplyKind::Refused(_))
    }

    /// The step, if a reasoning tool took the call.
    pub fn step(&self) -> Option<&Step> {
        match &self.kind {
            ReplyKind::Step(step) => Some(step),
            _ => None,
        }
    }

    /// What was read differently from how the model sent it.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// Set when the model is stuck: force an answer, or stop.
    pub fn signal(&self) -> Option<Signal> {
        self.signal
    }
}
