//! Finds the first expected call that a run did not make.

use reasoning_toolkit::FailureKind;

use super::{
    actions::Actions, expect::Expect, made_call::MadeCall, pairing::first_unpaired,
    pattern::Pattern,
};

pub(super) struct Expected<'a> {
    patterns: Vec<&'a Pattern>,
    any_order: bool,
    /// The calls that are judged.
    calls: &'a [&'a MadeCall<'a>],
    /// Those of them that went through.
    through: Vec<&'a MadeCall<'a>>,
    /// All of the run's, as `after` can name a result from before the latest message.
    run: &'a [MadeCall<'a>],
}

impl<'a> Expected<'a> {
    pub fn new(expect: &'a Expect, calls: &'a [&'a MadeCall<'a>], run: &'a [MadeCall<'a>]) -> Self {
        let through = calls.iter().copied().filter(|call| call.went_through).collect();
        Self { patterns: expect.each_call(), any_order: expect.any_order, calls, through, run }
    }

    pub fn first_missing(&self, actions: &Actions) -> Option<(FailureKind, String)> {
        let met = if self.any_order { Vec::new() } else { self.met_in_order() };
        let position =
            if self.any_order { self.first_unmet(&self.through, &met)? } else { met.len() };
        let missing = *self.patterns.get(position)?;
        let has_failed = self.calls.iter().any(|call| !call.went_through && call.is(missing));
        let guess = self.through.iter().rfind(|call| call.is(missing));
        let unseen = guess.and_then(|call| self.unseen(position, call, &met));
        let reason = match (unseen, self.patterns[..position].last()) {
            _ if has_failed => format!("expected a call to {missing} that succeeds"),
            (Some(tool), _) => format!(
                "expected a call to {missing} once the model had seen the result of `{tool}`"
            ),
            (None, Some(earlier)) if std::ptr::eq(*earlier, missing) => {
                format!("expected {} calls to {missing}", missing.least())
            }
            (None, Some(earlier)) if !self.any_order => {
                format!("expected a call to {missing} after `{}`", earlier.tool)
            }
            (None, _) => format!("expected a call to {missing}"),
        };
        let acts = actions.has(unseen.unwrap_or(&missing.tool));
        Some((if acts { FailureKind::MissingAction } else { FailureKind::SkippedLookup }, reason))
    }

    /// For each expected call that is met, the response that met it.
    fn met_in_order(&self) -> Vec<usize> {
        let mut met = Vec::new();
        for response in self.through.chunk_by(|one, next| one.response == next.response) {
            let end = self.first_unmet(response, &met).unwrap_or(self.patterns.len());
            met.resize(end, response[0].response);
        }
        met
    }

    /// The first position after those that are `met` for which none of the `calls` is left.
    fn first_unmet(&self, calls: &[&MadeCall<'_>], met: &[usize]) -> Option<usize> {
        let fits = |offset: usize, call: usize| {
            let (position, call) = (met.len() + offset, calls[call]);
            call.is(self.patterns[position]) && self.unseen(position, call, met).is_none()
        };
        let offset = first_unpaired(self.patterns.len() - met.len(), calls.len(), fits)?;
        Some(met.len() + offset)
    }

    /// A tool whose result the expectation at `position` must follow, and that `call` had not seen.
    fn unseen(&self, position: usize, call: &MadeCall<'_>, met: &[usize]) -> Option<&String> {
        let is_seen = |other: &MadeCall<'_>| other.went_through && other.response < call.response;
        self.patterns[position].after().iter().find(|tool| {
            let is_whole_list = self.any_order && **tool != self.patterns[position].tool;
            let end = if is_whole_list { self.patterns.len() } else { position };
            let needed: Vec<_> =
                (0..end).filter(|&one| self.patterns[one].tool == **tool).collect();
            let lacks_one = if self.any_order {
                let fits = |one: usize, other: usize| {
                    is_seen(self.through[other])
                        && self.through[other].is(self.patterns[needed[one]])
                };
                first_unpaired(needed.len(), self.through.len(), fits).is_some()
            } else {
                needed.iter().any(|&one| met.get(one).is_none_or(|&when| when >= call.response))
            };
            lacks_one || !self.run.iter().any(|other| other.tool == *tool && is_seen(other))
        })
    }
}
