//! Records what a response holds beside its calls.

use super::{
    Run,
    acting::Breach,
    announcement::planned,
    moves::{Fault, Move},
    offer::{Ask, Offer, Opening},
    refusals::for_breach,
};
use crate::{
    error::{Error, Result},
    input::is_blank,
    provider::ModelResponse,
    tool::{Call, OwnedCall, Part, Reply},
    trace::{EventKind, Reason, Step, StepKind},
};

impl Run {
    /// The move of a response to a request with tools that has this `text`, and no call.
    /// `lacks_call` is set if its stop reason speaks of one.
    pub(crate) fn move_of_text(&self, offer: &Offer, text: &str, lacks_call: bool) -> Move {
        if self.toolset().is_call_as_text(text) {
            Move::Faulty(Fault::CallAsText(text.into()))
        } else if lacks_call && offer.answer.takes(text) {
            Move::Faulty(Fault::MissingCall(text.into()))
        } else {
            Move::answering(offer, text.into())
        }
    }

    /// The move of a guided step that starts with this `opening`, and makes this `call`.
    pub(crate) fn move_of_step(&self, offer: &Offer, opening: &str, call: &OwnedCall) -> Move {
        let is_finished = offer.ask == Ask::Step(Opening::Left)
            && !is_blank(opening)
            && Part::telling_opening(opening).is_none();
        let arguments = self.mended(call.as_call()).text;
        let mended = Call::new(&call.name, &arguments);
        let breach = self.0.journal.with_order(|order| {
            order.acting.on_response();
            let repeat = order.acting.has_done(mended).then_some(Breach::DoneBefore);
            repeat
                .or(is_finished.then_some(Breach::NothingLeft))
                .or_else(|| order.acting.breach(self.toolset(), mended))
        });
        breach.map_or(Move::Calls { remark: String::new() }, |breach| {
            Move::Barred(call.clone(), breach)
        })
    }

    /// Records a step that the model will not see again. A guard's signal comes back with the refusal.
    pub(crate) fn bar(&self, call: &OwnedCall, breach: &Breach) -> Reply {
        self.0.journal.record_call(call.as_call(), for_breach(breach, self.toolset()), None)
    }

    /// The move of a `thought`. `called` is the tool of any call that the model went on to write.
    pub(crate) fn move_of_thought(&self, thought: &str, called: Option<&str>) -> Move {
        let left = self.0.journal.with_deeds(|deeds| deeds.left(self.toolset()));
        let planned = match called.filter(|called| left.iter().any(|tool| tool == called)) {
            Some(called) => vec![called.into()],
            None => planned(thought, left),
        };
        if is_blank(thought) && planned.is_empty() {
            Move::Nothing
        } else {
            Move::Thought { planned }
        }
    }

    /// Records what the model wrote when it was asked for a thought, up to any call left in it.
    pub(crate) fn record_asked_thought(&self, text: &str) {
        let thought = self.toolset().before_call_in(text).unwrap_or(text);
        self.record_asked(self.toolset_in_use().kind_of_thought(), thought);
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

    /// Records a reply that is turned down. A guard's signal comes back with the refusal.
    pub(crate) fn refuse(&self, fault: &Fault) -> Reply {
        let (reason, tool, written) = match fault {
            Fault::Announcement(text) | Fault::MissingCall(text) => (Reason::Announced, "", text),
            Fault::CallAsText(text) => {
                let called = self.toolset().tool_called_in(text);
                (Reason::CallAsText, called.map_or("", |(_, tool)| tool), text)
            }
            Fault::Misfit(misfit) => (Reason::Misfit, &*misfit.tool, &misfit.written),
        };
        let refusal = Reply::refusal(reason, &fault.nudge().words());
        self.0.journal.record_call(Call::new(tool, written), refusal, None)
    }

    /// Records a reply that described calls. The model is not told, as it gets guided steps instead.
    pub(crate) fn refuse_narration(&self, text: &str) {
        self.0.journal.record_call(Call::new("", text), Reply::refusal(Reason::Narrated, ""), None);
    }

    /// Keeps what the model had written when it was cut off, which tells why it went on so long.
    pub(crate) fn record_cut_off(&self, text: &str) {
        self.0.journal.record_call(
            Call::new("", text),
            Reply::refusal(Reason::Truncated, ""),
            None,
        );
    }

    pub(crate) fn record_change_over(&self) {
        self.0.journal.record_message(EventKind::Guided);
    }

    /// Records the tokens, the model's text, and the tools that the provider ran. The
    /// [`calls`](ModelResponse::calls) that wait for a reply are left to you.
    ///
    /// It fails with [`MalformedCall`](crate::ErrorKind::MalformedCall) if the server left a call in
    /// the model's text. That text is no answer, and is recorded as a refused call. You can send
    /// the request again. It also fails as [`check_for_bare_run`](crate::Toolset::check_for_bare_run) does.
    pub fn record_response(&self, response: &ModelResponse) -> Result<()> {
        self.toolset().check_for_bare_run()?;
        if let Some(text) = response.answer().filter(|text| self.toolset().is_call_as_text(text)) {
            self.refuse(&Fault::CallAsText(text.into()));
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
