//! Tells whether a text plans or claims an action, which then must not pass for the action itself.
//!
//! A wrong yes hides an answer and urges a call, so any doubt is a no. So is every language but English.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    toolset::Toolset,
    trace::{Event, EventKind},
};

const PLANNING: &[&str] = &[
    "next", "step", "will", "i'll", "we'll", "should", "must", "need", "call", "proceed", "action",
];
/// Before a tool's name, these make a plan one of talking about it.
const TALKING: &[&str] = &[
    "ask", "tell", "inform", "answer", "explain", "reply", "respond", "confirm", "whether",
    "offer", "decline", "deny", "reject", "refuse",
];
const NEGATING: &[&str] = &["no", "not", "never", "cannot", "without", "nothing", "avoid"];
const CONDITIONS: &[&str] = &["if", "once", "when", "after", "unless", "until"];
/// These open a claim. After `i` or `we` alone, a bare verb only tells of a habit.
const CLAIMING: &[&str] = &["i'll", "i've", "i'm", "we'll", "we've", "we're", "let"];
const HELPING: &[&str] = &[
    "will",
    "have",
    "am",
    "are",
    "me",
    "now",
    "just",
    "already",
    "also",
    "successfully",
    "going",
    "to",
    "go",
    "ahead",
    "and",
    "call",
    "use",
];

/// The tools that have run, each with whether it has since the user spoke.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Deeds(BTreeMap<String, bool>);

impl Deeds {
    pub fn observe(&mut self, toolset: &Toolset, event: &Event) {
        match (event.kind(), event.tool_name()) {
            (EventKind::UserMessage(_), _) => {
                self.0.values_mut().for_each(|recent| *recent = false)
            }
            // One that failed may have taken effect all the same.
            (EventKind::ToolCall(_), Some(tool)) if actions(toolset).any(|name| name == tool) => {
                self.0.insert(tool.into(), true);
            }
            _ => {}
        }
    }

    /// The tools that a thought can still plan for the user's latest message.
    pub fn left(&self, toolset: &Toolset) -> Vec<String> {
        actions(toolset)
            .filter(|name| self.0.get(*name) != Some(&true))
            .map(str::to_owned)
            .collect()
    }

    /// The tools that no answer can truly report.
    pub fn never_done(&self, toolset: &Toolset) -> Vec<String> {
        actions(toolset).filter(|name| !self.0.contains_key(*name)).map(str::to_owned).collect()
    }
}

fn actions(toolset: &Toolset) -> impl Iterator<Item = &str> {
    let is_lookup = |name: &str| toolset.cues().any(|(lookup, _)| lookup == name);
    let is_for_reasoning = |name: &str| toolset.tool(name).is_some_and(|tool| tool.is_reasoning());
    toolset.names().filter(move |name| !is_for_reasoning(name) && !is_lookup(name))
}

pub(super) fn is_question(text: &str) -> bool {
    // A link has one too.
    let ends_a_sentence =
        |after: &str| !after.starts_with(|next: char| next.is_ascii_alphanumeric());
    text.split(['?', '？', '؟']).skip(1).any(ends_a_sentence)
}

/// Those of the `tools` that a `thought` ends by planning to use, as in "Next: refund."
/// or "It should be refunded."
pub(super) fn planned(thought: &str, mut tools: Vec<String>) -> Vec<String> {
    let Some(last) = sentences(thought).pop().filter(|last| !is_question(last)) else {
        return Vec::new();
    };
    let said = words(&last);
    if has_any(&said, CONDITIONS) {
        return Vec::new();
    }
    tools.retain(|tool| {
        let name = words(tool);
        let names_it = |&at: &usize| said[at..].starts_with(&name) || is_passive(&said, at, &name);
        let Some(start) = (0..said.len()).find(names_it) else {
            return false;
        };
        let around = &said[..said.len().min(start + name.len() + 2)];
        let is_negated =
            has_any(around, NEGATING) || around.iter().any(|word| word.ends_with("n't"));
        has_any(&said[..start], PLANNING) && !has_any(&said[..start], TALKING) && !is_negated
    });
    tools
}

/// Whether the word `at` this place is the tool's verb, as in "the laptop must be replaced" for `replace_laptop`.
fn is_passive(said: &[String], at: usize, name: &[String]) -> bool {
    let ([subject @ .., modal, be], [verb, object @ ..]) = (&said[..at], name) else {
        return false;
    };
    ["should", "must", "will"].contains(&modal.as_str())
        && be == "be"
        && is_inflected(&said[at], verb)
        && object.iter().all(|word| subject.contains(word))
}

fn is_inflected(written: &str, verb: &str) -> bool {
    let stem = written.strip_suffix("ed").or(written.strip_suffix("ing"));
    stem.is_some_and(|stem| {
        stem.starts_with(verb.trim_end_matches('e')) && stem.len() <= verb.len() + 1
    })
}

/// Whether an `answer` says that the model does or did one of the `tools`, as in "I have refunded it."
pub(super) fn claims(answer: &str, tools: &[String]) -> bool {
    let names: Vec<_> = tools.iter().map(|tool| words(tool)).collect();
    let firm = sentences(answer).into_iter().map(|sentence| words(&sentence));
    firm.filter(|said| !has_any(said, CONDITIONS)).any(|said| {
        (0..said.len()).any(|at| names.iter().any(|name| opens_claim(&said[at..], name)))
    })
}

fn opens_claim(said: &[String], name: &[String]) -> bool {
    let ([opener, rest @ ..], [verb, object @ ..]) = (said, name) else { return false };
    let is_opener = CLAIMING.contains(&opener.as_str());
    if !is_opener && opener != "i" && opener != "we" {
        return false;
    }
    let helpers = rest.iter().take_while(|word| HELPING.contains(&word.as_str())).count();
    let [written, after @ ..] = &rest[helpers..] else { return false };
    let is_negated = after.get(object.len()).is_some_and(|word| NEGATING.contains(&word.as_str()));
    after.starts_with(object)
        && !is_negated
        && (is_inflected(written, verb) || written == verb && (is_opener || helpers > 0))
}

/// A line that ends in a colon goes on in the next.
fn sentences(text: &str) -> Vec<String> {
    let text =
        text.replace(['*', '\r'], "").replace(":\n", ": ").replace(". ", "\n").replace("! ", "\n");
    text.lines().filter(|line| line.contains(char::is_alphabetic)).map(str::to_owned).collect()
}

fn words(text: &str) -> Vec<String> {
    let text = text.to_lowercase().replace('’', "'");
    let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '\'');
    words
        .map(|word| word.trim_matches('\''))
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

fn has_any(said: &[String], among: &[&str]) -> bool {
    said.iter().any(|word| among.contains(&word.as_str()))
}
