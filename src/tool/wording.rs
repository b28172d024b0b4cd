//! Our own words in a conversation. With their place, they tell a replay what was ours.

use crate::trace::Reason;

pub(crate) const FAILED: &str = "The tool failed: ";
/// Goes before a successful result that would otherwise read as a failure.
pub(crate) const SUCCEEDED: &str = "The tool returned: ";
pub(crate) const CRASHED: &str = "The tool crashed. It may have taken effect. Check that before you call again, or tell the user.";
pub(crate) const CANCELLED: &str = "The call was cancelled while it ran. It may have taken effect. Check that before you call again, or tell the user.";
/// How a result starts if its tool has failed, or has not come to its end.
const FAILURES: [&str; 3] = [FAILED, "The tool crashed. ", "The call was cancelled while it ran. "];
pub(crate) const NOT_RUN: &str = "Not run.";
pub(crate) const DECLINED: &str = "Not run. The call was declined.";

/// Stands for the model where a provider needs the roles to take turns.
pub(crate) const NO_REPLY: &str = "(no reply)";
pub(crate) const AFTER_EMPTY_REPLY: &str = "You have not answered yet. Please go on.";
pub(crate) const AFTER_MISSING_CALL: &str = "Your reply was to hold a call, and none came, so nothing is done yet. Make the call, or answer.";
/// What is wrong with a guided step or a typed answer stands between the two.
pub(crate) const AFTER_MISFIT: [&str; 2] =
    ["Your reply did not fit: ", ". Try again, in the form that you were given."];
/// The name of the look-up that a held-back tool needs stands between the two.
pub(crate) const AFTER_HELD_TOOL: [&str; 2] = [
    "No reply came through. If you want a tool that is not listed, first call ",
    ", and read its result.",
];
pub(crate) const AFTER_CALL_AS_TEXT: &str =
    "That call was written as text, so it did not run. Make a real tool call, or answer.";

/// Told here that its reply is "a single call", SmolLM3 writes that call as bare JSON.
pub(crate) const AFTER_THOUGHT: &str = "Now take that step. If it needs a tool, call it.";
pub(crate) const AFTER_ANNOUNCEMENT: &str = "You made no call, so nothing is done yet. If the step needs a tool, your reply is that single call. If not, answer.";
/// Stands between a result and the cue that asks for a thought about it.
pub(crate) const BEFORE_CUE: &str = "\n\n";

/// Ends the result after which a held-back look-up is offered. Its name stands between the two.
pub(crate) const NOW_OFFERED: [&str; 2] = [
    "\n\nYou can now call ",
    ". If you need its result, your reply is that single call, and nothing else.",
];

/// How each refusal starts.
const REFUSALS: [(&str, Reason); 14] = [
    ("Not run. This repeats ", Reason::Repeated),
    ("Not run. This call was declined before", Reason::DeclinedBefore),
    ("Not run. First call ", Reason::TooEarly),
    (DECLINED, Reason::Declined),
    ("Not run. First use ", Reason::Checkpoint),
    ("Not run. First think ", Reason::Checkpoint),
    ("Not run.\nNo reasoning steps", Reason::Checkpoint),
    ("Bad arguments: ", Reason::InvalidValue),
    ("Bad arguments in ", Reason::InvalidValue),
    ("The arguments were cut off. ", Reason::CutOff),
    ("The arguments are over ", Reason::TooLarge),
    ("The arguments nest deeper ", Reason::TooDeep),
    ("Call again with one whole JSON object", Reason::InvalidJson),
    ("There is no such tool. ", Reason::UnknownTool),
];

pub(crate) fn refusal_in(result: &str) -> Option<Reason> {
    REFUSALS.into_iter().find(|(start, _)| result.starts_with(start)).map(|(_, reason)| reason)
}

/// Whether a result starts with our mark for a failure, in a format that has none of its own.
pub(crate) fn is_failure(result: &str) -> bool {
    FAILURES.iter().any(|start| result.starts_with(start)) || refusal_in(result).is_some()
}

/// Whether `text` is one of those that we say after [`NO_REPLY`].
pub(crate) fn follows_no_reply(text: &str) -> bool {
    [AFTER_EMPTY_REPLY, AFTER_MISSING_CALL].contains(&text)
        || [AFTER_HELD_TOOL, AFTER_MISFIT]
            .iter()
            .any(|[start, end]| text.starts_with(start) && text.ends_with(end))
}

/// Whether `text` is any of those that we say in the user's place.
pub(crate) fn is_nudge(text: &str) -> bool {
    follows_no_reply(text)
        || [AFTER_CALL_AS_TEXT, AFTER_THOUGHT, AFTER_ANNOUNCEMENT].contains(&text)
}

/// Around the name of the tool that takes a typed answer. It ends one request, and is in no history.
pub(crate) const LAST_TURN: [&str; 2] =
    ["No other tool can run now. Call `", "` with what you know."];
