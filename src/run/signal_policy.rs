//! What a host does about a guard's signal.

use super::policy::{Limit, Said, Stop, TurnPolicy};
use crate::trace::Signal;

/// After a [`Signal`] the model gets one more turn, in which it must answer. Then the host gives up.
///
/// Keep one for each of the user's messages. It does no I/O: you send the requests. A
/// [`Conversation`](crate::Conversation) does this itself.
///
/// ```
/// use reasoning_toolkit::{Signal, SignalPolicy};
///
/// let mut policy = SignalPolicy::default();
/// assert_eq!(policy.go_on(Some(Signal::RepeatedThought)), Ok(()));
/// assert!(policy.must_answer()); // so the next request says `tool_choice: "none"`
/// assert_eq!(policy.go_on(None), Err(Signal::RepeatedThought));
/// ```
#[derive(Clone, Debug, Default)]
pub struct SignalPolicy(TurnPolicy);

impl SignalPolicy {
    /// Whether the next request should forbid tool calls.
    pub fn must_answer(&self) -> bool {
        self.0.limit().is_some()
    }

    /// Takes the signal, if any, of a turn that gave no answer. It fails if that turn had to
    /// answer: some servers ignore `tool_choice`, and Bedrock has no `none`.
    pub fn go_on(&mut self, signal: Option<Signal>) -> Result<(), Signal> {
        if let Err(Stop::Stuck(Limit::Guard(earlier))) = self.0.on_response(Said::Calls("")) {
            return Err(earlier);
        }
        self.0.on_signal(signal);
        Ok(())
    }
}
