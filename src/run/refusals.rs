//! What the model is told of a call that may not run.

use super::{acting::Breach, lookups::Missing, order::Objection};
use crate::{
    tool::{MAX_REFUSAL_CHARS, Reply, to_valid_name, wording::NOT_RUN},
    toolset::{Requirement, Toolset},
    trace::{Note, Reason},
};

pub(super) fn unknown_tool<'a>(available: impl Iterator<Item = &'a str>) -> Reply {
    let names = available.take(MAX_REFUSAL_CHARS).collect::<Vec<_>>().join(", ");
    let advice = if names.is_empty() {
        "Answer without tools".into()
    } else {
        format!("Call one of: {names}")
    };
    Reply::refusal(Reason::UnknownTool, &format!("There is no such tool. {advice}."))
}

pub(super) fn for_objection(objection: &Objection, toolset: &Toolset) -> Reply {
    match objection {
        Objection::Repeated => Reply::refusal(
            Reason::Repeated,
            &format!(
                "{NOT_RUN} This repeats an earlier call of the same response, so read that one's result. If you mean it twice, call again."
            ),
        ),
        Objection::DeclinedBefore => Reply::refusal(
            Reason::DeclinedBefore,
            &format!("{NOT_RUN} This call was declined before. Tell the user so."),
        ),
        Objection::TooEarly(missing) => too_early(missing),
        Objection::Action(breach) => for_breach(breach, toolset),
        Objection::NoThought => think_first(toolset),
    }
}

pub(super) fn for_breach(breach: &Breach, toolset: &Toolset) -> Reply {
    let (reason, advice) = match breach {
        Breach::DoneBefore => (
            Reason::DoneBefore,
            "You have made this call already, and it must not run twice. Go on with what is left, or answer.".into(),
        ),
        Breach::NothingLeft => (Reason::NothingLeft, "You have said that nothing is left to do.".into()),
        Breach::Unread(records) => {
            let readers = toolset.actions().readers_in_words(records.iter());
            (Reason::TooEarly, format!("First call {readers}, and read the result. Then decide."))
        }
        Breach::InventedId(argument) => (
            Reason::InventedId,
            format!("Nobody has given you this {}. Look it up, or ask the user.", to_valid_name(argument)),
        ),
    };
    Reply::refusal(reason, &format!("{NOT_RUN} {advice}"))
}

fn think_first(toolset: &Toolset) -> Reply {
    // A guided model has no tool to think with, so the host asks for the thought.
    if toolset.guide().is_some() {
        let message =
            format!("{NOT_RUN} First think whether this step is right. Then take it again.");
        return Reply::refusal(Reason::Checkpoint, &message);
    }
    let reasoning = toolset.tools().first().filter(|tool| tool.is_reasoning());
    let message = match (reasoning, toolset.cues().next()) {
        (None, Some((lookup, _))) => {
            format!("{NOT_RUN} First use {lookup}, and think about its result. Then call again.")
        }
        _ => format!(
            "{NOT_RUN} First use {} to check that this action is right, then call again.",
            reasoning.map_or("", |tool| tool.name())
        ),
    };
    Reply::refusal(Reason::Checkpoint, &message)
}

fn too_early(missing: &[Missing]) -> Reply {
    let in_words = |Missing { tool, same, .. }: &Missing| match &same[..] {
        [] => tool.clone(),
        same => format!("{tool} for the same {}", same.join(" and ")),
    };
    let lookups = missing.iter().map(in_words).collect::<Vec<_>>().join(", and ");
    let mut refusal = Reply::refusal(
        Reason::TooEarly,
        &format!("{NOT_RUN} First call {lookups}, and read the result. Then decide."),
    );
    // The model cannot mend a rule, so this is for the host.
    let advice = |Missing { tool, .. }: &Missing| {
        let remedies = Requirement::remedies(tool);
        Note::new(
            "no_shared_argument",
            format!("The call shares no argument with `{tool}`. {remedies}"),
        )
    };
    refusal.notes.extend(missing.iter().filter(|missing| missing.needs_same).map(advice));
    refusal
}
