//! What a guard says when it steps in.

use crate::{
    tool::Reply,
    trace::{EventKind, Signal},
};

#[derive(Clone, Copy)]
pub(super) enum Verdict {
    Remind(Signal),
    Stop(Signal),
}

impl Verdict {
    /// Puts the guard's words into the reply, and returns the event that records them.
    pub fn apply(self, reply: &mut Reply) -> EventKind {
        let advice = self.advice();
        // A step's acknowledgement can go, but a result or an error must stay whole.
        reply.content = match reply.step() {
            Some(_) => advice.into(),
            None => format!("{}\n{advice}", reply.content).into(),
        };
        match self {
            Self::Remind(signal) => EventKind::Reminder(signal),
            Self::Stop(signal) => {
                reply.signal = Some(signal);
                EventKind::Signal(signal)
            }
        }
    }

    fn advice(self) -> &'static str {
        let (Self::Remind(signal) | Self::Stop(signal)) = self;
        match (signal, self) {
            (Signal::TooManyInARow, _) => {
                "That is enough reasoning. Act with another tool, or answer now."
            }
            (Signal::RepeatedThought, _) => {
                "You have been here before. Try something new, or answer now."
            }
            (Signal::BudgetSpent, Self::Remind(_)) => {
                "No reasoning steps are left. Act with another tool, or answer now."
            }
            // A checkpoint may now hold back every action, so this must not ask for one.
            (Signal::BudgetSpent, Self::Stop(_)) => {
                "No reasoning steps are left, so answer now, and say what is not done."
            }
            (Signal::FailingCall, _) => {
                "This call keeps failing. Try something new, or answer now."
            }
            (Signal::RefusedCalls, _) => {
                "Your calls keep being refused. Try something new, or answer now."
            }
            (Signal::RepeatedCall, _) => {
                "This result has not changed. Try something new, or answer now."
            }
        }
    }
}
