//! What a run must do to solve its task.

use serde::{Deserialize, Serialize};

use super::{answer::holds, made_call::MadeCall, pattern::Pattern, texts::Texts};

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, expecting = "expectations: `calls`, `never` and `answer`")]
pub struct Expect {
    /// In this order, with any others between. The calls of one response have no order.
    pub calls: Vec<Pattern>,
    pub never: Vec<Pattern>,
    pub(super) answer: Option<Texts>,
}

impl Expect {
    pub(super) fn is_empty(&self) -> bool {
        self.calls.is_empty() && self.never.is_empty() && self.answer.is_none()
    }

    /// Each expectation that was missed, in words.
    pub fn misses(&self, calls: &[MadeCall<'_>], answer: &str) -> Vec<String> {
        let was_made = |pattern: &&Pattern| {
            // What cannot be read could have meant anything.
            calls.iter().any(|call| {
                call.arguments
                    .as_ref()
                    .map_or(pattern.tool == call.tool, |given| pattern.resembles(call.tool, given))
            })
        };
        let forbidden = self
            .never
            .iter()
            .filter(was_made)
            .map(|pattern| format!("expected no call to {pattern}"));
        let texts = self.answer.iter().flat_map(Texts::as_slice);
        let unsaid = texts
            .filter(|text| !holds(answer, text))
            .map(|text| format!("expected {text:?} in the answer"));
        self.first_missing_call(calls).into_iter().chain(forbidden).chain(unsaid).collect()
    }

    fn first_missing_call(&self, calls: &[MadeCall<'_>]) -> Option<String> {
        let through: Vec<_> = calls.iter().filter(|call| call.went_through).collect();
        // For each expected call that is met so far, the response that met it.
        let mut met = Vec::new();
        for response in through.chunk_by(|one, next| one.response == next.response) {
            let (first, mut taken_by) = (met.len(), vec![None; response.len()]);
            let fits = |position: usize, call: usize| {
                is_match(&self.calls[position], response[call])
                    && self.unseen(position, response[call], &through, &met).is_none()
            };
            let count = (first..self.calls.len())
                .take_while(|&position| {
                    assign(position, &fits, &mut taken_by, &mut vec![false; response.len()])
                })
                .count();
            met.extend(std::iter::repeat_n(response[0].response, count));
        }
        let (position, missing) = (met.len(), self.calls.get(met.len())?);
        let has_failed = calls.iter().any(|call| !call.went_through && is_match(missing, call));
        let guess = through.iter().rfind(|call| is_match(missing, call));
        let unseen = guess.and_then(|call| self.unseen(position, call, &through, &met));
        Some(match (unseen, self.calls[..position].last()) {
            _ if has_failed => format!("expected a call to {missing} that succeeds"),
            (Some(tool), _) => format!(
                "expected a call to {missing} once the model had seen the result of `{tool}`"
            ),
            (None, Some(earlier)) => {
                format!("expected a call to {missing} after `{}`", earlier.tool)
            }
            (None, None) => format!("expected a call to {missing}"),
        })
    }

    /// A tool whose result the expectation at `position` must follow, and that `call` had not seen.
    fn unseen(
        &self,
        position: usize,
        call: &MadeCall<'_>,
        all: &[&MadeCall<'_>],
        met: &[usize],
    ) -> Option<&String> {
        self.calls[position].after().iter().find(|tool| {
            let mut expected = (0..position).filter(|&earlier| self.calls[earlier].tool == **tool);
            expected
                .any(|earlier| met.get(earlier).is_none_or(|&response| response >= call.response))
                || !all.iter().any(|other| other.tool == *tool && other.response < call.response)
        })
    }
}

fn is_match(pattern: &Pattern, call: &MadeCall<'_>) -> bool {
    call.arguments.as_ref().is_some_and(|given| pattern.matches(call.tool, given))
}

/// Gives an expectation a call of its own, if need be by moving others on to other calls.
fn assign(
    position: usize,
    fits: &impl Fn(usize, usize) -> bool,
    taken_by: &mut [Option<usize>],
    tried: &mut [bool],
) -> bool {
    (0..taken_by.len()).any(|call| {
        let is_had = fits(position, call)
            && !std::mem::replace(&mut tried[call], true)
            && taken_by[call].is_none_or(|other| assign(other, fits, taken_by, tried));
        if is_had {
            taken_by[call] = Some(position);
        }
        is_had
    })
}
