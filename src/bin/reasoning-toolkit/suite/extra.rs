//! Finds the calls that a run made, and that nothing expected.

use super::{
    actions::Actions, expect::Expect, made_call::MadeCall, pairing::unpaired, task::Task,
    times::Times,
};

/// In the order in which they were made. A message with an `expect` must name its own actions, and
/// the task's `expect` must name those of the other messages.
pub(super) fn extra_calls<'a>(
    task: &Task,
    actions: &Actions,
    calls: &'a [MadeCall<'a>],
) -> Vec<&'a MadeCall<'a>> {
    let is_expected = |tool: &str| task.expected_calls().any(|pattern| pattern.tool == tool);
    // Without marks, the tools that a task does not name are free.
    let is_watched = |tool: &str| actions.has(tool) && (actions.are_marked() || is_expected(tool));
    let (mut extra, mut named, mut unnamed) = (Vec::new(), Vec::new(), Vec::new());
    for (position, message) in task.user.as_slice().iter().enumerate() {
        let own = calls.iter().filter(|call| call.message == position);
        let Some(expect) = &message.expect else {
            unnamed.extend(own);
            continue;
        };
        // An empty `expect` can only mean that nothing may be done.
        let is_watched = |tool: &str| is_watched(tool) || (expect.is_empty() && actions.has(tool));
        let counted =
            own.clone().filter(|call| counts(expect, call, is_watched(call.tool), actions));
        extra.extend(beyond(expect, counted.collect()));
        named.extend(own.filter(|call| !call.is_among(&extra)));
    }
    // What a message has named uses up the task's expectation too, or it could be done twice.
    let all = named.iter().chain(&unnamed).copied();
    let counted = all.filter(|call| counts(&task.expect, call, is_watched(call.tool), actions));
    let is_limited = |call: &MadeCall<'_>| is_numbered(&task.expect, call);
    let left = beyond(&task.expect, counted.collect());
    extra.extend(left.into_iter().filter(|call| !call.is_among(&named) || is_limited(call)));
    calls.iter().filter(|call| call.is_among(&extra)).collect()
}

/// Whether `call` needs an expectation of its own: it has acted, or its number is given.
fn counts(expect: &Expect, call: &MadeCall<'_>, is_watched: bool, actions: &Actions) -> bool {
    let is_unlimited = expect.calls.iter().any(|pattern| {
        matches!(pattern.times, Some(Times::Any(_)))
            && if actions.are_marked() { call.is(pattern) } else { pattern.tool == call.tool }
    });
    (is_numbered(expect, call) && call.went_through)
        || (is_watched && !is_unlimited && call.has_succeeded)
}

fn is_numbered(expect: &Expect, call: &MadeCall<'_>) -> bool {
    let mut patterns = expect.calls.iter();
    patterns.any(|pattern| matches!(pattern.times, Some(Times::Exactly(_))) && call.is(pattern))
}

/// The `calls` for which no expectation is left.
fn beyond<'a>(expect: &Expect, mut calls: Vec<&'a MadeCall<'a>>) -> Vec<&'a MadeCall<'a>> {
    // A call that failed must not make the one that succeeded a wrong action.
    calls.sort_by_key(|call| !call.has_succeeded);
    let patterns = expect.each_call();
    let fits = |call: usize, position: usize| calls[call].is(patterns[position]);
    unpaired(calls.len(), patterns.len(), fits).map(|call| calls[call]).collect()
}
