//! Our own words in a result. They tell a replay how its call ended.

use crate::trace::Reason;

pub(crate) const FAILED: &str = "The tool failed: ";
/// Goes before a successful result that would otherwise read as a failure.
pub(crate) const SUCCEEDED: &str = "The tool returned: ";
pub(crate) const CRASHED: &str = "The tool crashed. It may have taken effect. Check that before you call again, or tell the user.";
pub(crate) const CANCELLED: &str = "The call was cancelled while it ran. It may have taken effect. Check that before you call again, or tell the user.";
/// Stands in each failure that leaves open whether the tool has done its work.
pub(crate) const MAY_HAVE_ACTED: &str = "may have taken effect";
/// How a result starts if its tool has failed, or has not come to its end.
const FAILURES: [&str; 3] = [FAILED, "The tool crashed. ", "The call was cancelled while it ran. "];
pub(crate) const NOT_RUN: &str = "Not run.";
pub(crate) const DECLINED: &str = "Not run. The call was declined.";

/// Stands for the model where a provider needs the roles to take turns.
pub(crate) const NO_REPLY: &str = "(no reply)";

/// How each refusal starts.
const REFUSALS: [(&str, Reason); 16] = [
    ("Not run. You have made this call ", Reason::DoneBefore),
    ("Not run. Nobody has given you ", Reason::InventedId),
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
