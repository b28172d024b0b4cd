//! Migrates a save of version 1, whose messages held our words as text.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    entry::{Entry, ModelPart, Results},
    history::hash_of_history,
    sorting::into_entries,
};
use crate::{
    provider::Format,
    tool::{Ending, Nudge},
    toolset::{Origin, Toolset},
};

/// How the default cue started, whatever the rules behind it.
const CUE_START: &str = "\n\nBefore you go on, think in a few short sentences";

#[derive(Deserialize)]
struct Replaced {
    messages: Vec<Value>,
    policy: Policy,
}

/// The fields that version 2 has under other names.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Policy {
    is_after_misfit: bool,
    has_concluded: bool,
    thought: Thought,
    skips_missing: bool,
    thinks_natively: bool,
}

/// Each text is the cue.
#[derive(Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Thought {
    #[default]
    None,
    Wanted(String),
    Due(String),
    Skipped(String),
    Given {
        names_an_action: bool,
    },
}

/// Adds the keys of version 2 to what was `saved`.
pub(super) fn migrate(
    toolset: &Toolset,
    format: Format,
    mut saved: Value,
) -> serde_json::Result<Value> {
    let Replaced { messages, policy } = Replaced::deserialize(&saved)?;
    let mut entries = into_entries(toolset, format, &messages, Origin::Unguarded);
    take_other_cues_off(format, &mut entries, &policy.thought, &saved["events"]);

    let is_held = saved["digest"]["guards"]["is_held_at_checkpoint"] == true;
    let debt = match policy.thought {
        Thought::Wanted(_) | Thought::Due(_) => json!({ "owed": "" }),
        Thought::Skipped(_) => json!({ "excused": "" }),
        _ => json!(if is_held { "after_next_result" } else { "none" }),
    };
    saved["thinking"] = json!({ "debt": debt, "is_native": policy.thinks_natively });
    // An array would also have passed for the policy.
    if let Some(new) = saved["policy"].as_object_mut() {
        let thought = match policy.thought {
            Thought::Given { names_an_action } => {
                Some(if names_an_action { "plan" } else { "other" })
            }
            _ => None,
        };
        let latest = match (policy.is_after_misfit, policy.has_concluded) {
            (true, _) => "misfit",
            (_, true) => "conclusion",
            _ => "other",
        };
        new.insert("thought".into(), thought.into());
        new.insert("latest".into(), latest.into());
        new.insert(
            "opening".into(),
            if policy.skips_missing { "nothing" } else { "missing" }.into(),
        );
        if let Some(Entry::Results(Results { ending: Some(Ending::NowOffered(tool)), .. })) =
            entries.last()
        {
            new.insert("now_offered".into(), tool.as_str().into());
        }
    }
    saved["history_hash"] = hash_of_history(&messages).into();
    saved["entries"] = json!(entries);
    Ok(saved)
}

/// The rules, or the whole cue, can have changed since the save.
fn take_other_cues_off(format: Format, entries: &mut [Entry], thought: &Thought, events: &Value) {
    let mut cues = match thought {
        Thought::Wanted(cue) | Thought::Due(cue) | Thought::Skipped(cue) => {
            vec![format!("\n\n{cue}")]
        }
        _ => Vec::new(),
    };
    // Where a thought follows, the cue is all that the log's result lacks.
    let logged: Vec<_> = events
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|event| event["result"].as_str())
        .collect();
    for pair in entries.windows(2) {
        if let [
            Entry::Results(Results { results, ending: None, .. }),
            Entry::Model { part: ModelPart::Thought, .. } | Entry::Host(Nudge::TakeStep),
        ] = pair
            && let Some((last, _)) = results.last()
        {
            let rests = logged.iter().filter_map(|result| last.content.strip_prefix(result));
            let shortest = rests.min_by_key(|rest| rest.len());
            cues.extend(shortest.filter(|rest| rest.starts_with("\n\n")).map(str::to_owned));
        }
    }
    let before_cue = |content: &str| {
        let known = cues.iter().find_map(|cue| content.strip_suffix(cue));
        known.or_else(|| Some(&content[..content.rfind(CUE_START)?])).map(str::to_owned)
    };
    for entry in entries {
        if let Entry::Results(results) = entry
            && results.ending.is_none()
            && results.edit(format, before_cue)
        {
            results.ending = Some(Ending::Cue(String::new()));
        }
    }
}
