//! What a run must do to solve its task.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    answer::holds,
    made_call::MadeCall,
    pattern::Pattern,
    texts::Texts,
    times::{Times, is_named_as_lookup},
};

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
        let expected = Expected::new(&self.calls);
        let wrong = expected.first_missing_call(calls).or_else(|| expected.first_extra_call(calls));
        wrong.into_iter().chain(forbidden).chain(unsaid).collect()
    }
}

struct Expected<'a> {
    /// Each as many times as it must be made.
    calls: Vec<&'a Pattern>,
}

impl<'a> Expected<'a> {
    fn new(calls: &'a [Pattern]) -> Self {
        let calls = calls.iter().flat_map(|call| std::iter::repeat_n(call, call.least()));
        Self { calls: calls.collect() }
    }

    /// A call that counts, and for which no expectation is left.
    fn first_extra_call(&self, calls: &[MadeCall<'_>]) -> Option<String> {
        let counted: Vec<_> = calls.iter().filter(|call| self.counts(call)).collect();
        let fits = |call: usize, position: usize| is_match(self.calls[position], counted[call]);
        let mut taken_by = vec![None; self.calls.len()];
        let extra = (0..counted.len()).find(|&call| {
            !assign(call, &fits, &mut taken_by, &mut vec![false; self.calls.len()])
        })?;
        let MadeCall { tool, arguments, .. } = counted[extra];
        let arguments = Value::Object(arguments.clone().unwrap_or_default());
        Some(format!(
            "expected no further call to `{tool}`, as with {arguments}; `times` allows more"
        ))
    }

    /// Whether `call` needs an expectation of its own: it has acted, or its number is given.
    fn counts(&self, call: &MadeCall<'_>) -> bool {
        let of_tool = || self.calls.iter().filter(|pattern| pattern.tool == call.tool);
        let is_numbered = of_tool().any(|pattern| {
            matches!(pattern.times, Some(Times::Exactly(_))) && is_match(pattern, call)
        });
        let is_free = is_named_as_lookup(call.tool)
            || of_tool().next().is_none()
            || of_tool().any(|pattern| matches!(pattern.times, Some(Times::Any(_))));
        (is_numbered && call.went_through) || (!is_free && call.has_succeeded)
    }

    fn first_missing_call(&self, calls: &[MadeCall<'_>]) -> Option<String> {
        let through: Vec<_> = calls.iter().filter(|call| call.went_through).collect();
        // For each expected call that is met so far, the response that met it.
        let mut met = Vec::new();
        for response in through.chunk_by(|one, next| one.response == next.response) {
            let (first, mut taken_by) = (met.len(), vec![None; response.len()]);
            let fits = |position: usize, call: usize| {
                is_match(self.calls[position], response[call])
                    && self.unseen(position, response[call], &through, &met).is_none()
            };
            let count = (first..self.calls.len())
                .take_while(|&position| {
                    assign(position, &fits, &mut taken_by, &mut vec![false; response.len()])
                })
                .count();
            met.extend(std::iter::repeat_n(response[0].response, count));
        }
        let (position, missing) = (met.len(), *self.calls.get(met.len())?);
        let has_failed = calls.iter().any(|call| !call.went_through && is_match(missing, call));
        let guess = through.iter().rfind(|call| is_match(missing, call));
        let unseen = guess.and_then(|call| self.unseen(position, call, &through, &met));
        Some(match (unseen, self.calls[..position].last()) {
            _ if has_failed => format!("expected a call to {missing} that succeeds"),
            (Some(tool), _) => format!(
                "expected a call to {missing} once the model had seen the result of `{tool}`"
            ),
            (None, Some(earlier)) if std::ptr::eq(*earlier, missing) => {
                format!("expected {} calls to {missing}", missing.least())
            }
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

/// Gives an expectation a call of its own, or the other way round, if need be by moving others on.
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

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn a_repeat_that_was_refused_was_not_made() {
        let events = [
            json!({ "v": 1, "run_id": "a", "id": 1, "tool_name": "pay", "arguments": "{}", "kind": "refusal", "reason": "repeated", "parallel": true }),
            json!({ "v": 1, "run_id": "a", "id": 2, "tool_name": "pay", "arguments": "{}", "kind": "tool_call" }),
        ]
        .map(|event| from_value(event).unwrap());
        let misses = |times: u8| {
            let expect = json!({ "calls": [{ "tool": "pay", "times": times }] });
            from_value::<Expect>(expect).unwrap().misses(&MadeCall::all_in(&events, &[]), "")
        };
        assert_eq!([misses(1), misses(2)], [vec![], vec!["expected 2 calls to `pay`"]]);
    }
}
