//! Records what a response holds beside its calls.

use super::{Run, policy::Said};
use crate::{
    error::{Error, Result},
    input::is_blank,
    provider::ModelResponse,
    tool::{Call, Reply, wording::AFTER_CALL_AS_TEXT},
    trace::{EventKind, Reason, Step, StepKind},
};

impl Run {
    /// What a response amounts to that has this `text`, and no call. `lacks_call` is set if
    /// its stop reason speaks of one.
    pub(crate) fn said_in<'a>(&self, text: &'a str, lacks_call: bool) -> Said<'a> {
        if self.toolset().is_call_as_text(text) {
            Said::CallAsText
        } else if lacks_call {
            Said::MissingCall(text)
        } else if self.toolset().names_an_action(text) {
            Said::Plan(text)
        } else {
            Said::Text(text)
        }
    }

    /// Records what the model wrote when it was asked for a thought, up to any call left in it.
    pub(crate) fn record_asked_thought(&self, text: &str) {
        let thought = self.toolset().before_call_in(text).unwrap_or(text);
        self.record_asked(self.toolset().kind_of_thought(), thought);
    }

    pub(super) fn record_asked(&self, kind: StepKind, text: &str) {
        if !is_blank(text) {
            self.0.journal.record_message(EventKind::Step(Step::asked(kind, text)));
        }
    }

    /// Tells the guards of a response with so many `calls`. All results so far have been seen.
    pub(crate) fn begin_response(&self, calls: usize, first_action: Option<usize>) {
        self.0.journal.with_order(|order| order.on_response(calls, first_action));
    }

    /// Records a call that the server left in the model's `text`, and that did not run.
    pub(crate) fn refuse_call_as_text(&self, text: &str) -> Option<Reply> {
        let call = Call::new(self.toolset().tool_called_in(text)?.1, text);
        Some(self.finish_tool_call(
            call,
            Reply::refusal(Reason::CallAsText, AFTER_CALL_AS_TEXT),
            None,
        ))
    }

    /// Records the tokens, the model's text, and the tools that the provider ran. The
    /// [`calls`](ModelResponse::calls) that wait for a reply are left to you.
    ///
    /// It fails with [`MalformedCall`](crate::ErrorKind::MalformedCall) if the server left a call in
    /// the model's text. That text is no answer, and is recorded as a refused call. You can send
    /// the request again. It also fails as [`check_for_bare_run`](crate::Toolset::check_for_bare_run) does.
    pub fn record_response(&self, response: &ModelResponse) -> Result<()> {
        self.toolset().check_for_bare_run()?;
        if response.answer().and_then(|text| self.refuse_call_as_text(text)).is_some() {
            self.record_reported(response.usage);
            return Err(Error::call_as_text());
        }
        self.take_response(response);
        Ok(())
    }

    pub(crate) fn take_response(&self, response: &ModelResponse) {
        self.record_reported(response.usage);
        self.begin_response(
            response.calls().len(),
            response.calls().position(|call| !self.toolset().is_reasoning(call.name)),
        );
        for part in &response.finished {
            self.record_part(part.clone());
        }
    }
}
