//! What the model is told of a call that may not run.

use crate::{
    tool::{MAX_REFUSAL_CHARS, Reply, wording::NOT_RUN},
    toolset::{Requirement, Toolset},
    trace::Reason,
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

pub(super) fn think_first(toolset: &Toolset) -> Reply {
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

pub(super) fn too_early(missing: &[&Requirement]) -> Reply {
    let in_words = |rule: &&Requirement| {
        let same: Vec<_> = rule.same.values().map(String::as_str).collect();
        if same.is_empty() {
            rule.tool.clone()
        } else {
            format!("{} for the same {}", rule.tool, same.join(" and "))
        }
    };
    let lookups = missing.iter().map(in_words).collect::<Vec<_>>().join(", and ");
    Reply::refusal(
        Reason::TooEarly,
        &format!("{NOT_RUN} First call {lookups}, and read the result. Then decide."),
    )
}
