//! The setups to choose among.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use reasoning_toolkit::Format;
use serde_json::json;

use super::{pick::Pick, settings::Settings};
use crate::{
    eval::{Evaluator, Setup},
    flags::ToolkitFlags,
    size,
};

pub struct Candidate {
    pub settings: Settings,
    pub setup: Setup,
    /// The tokens that it adds to each request.
    pub size: usize,
}

/// Every combination of the switches that shows the model something different, the smallest first.
pub fn all(
    base: &Settings,
    picked: &[Pick],
    flags: &ToolkitFlags,
    evaluator: &Evaluator<'_>,
) -> Result<Vec<Candidate>> {
    let (mut candidates, mut seen) = (Vec::new(), HashSet::new());
    for (name, settings) in combinations(base, picked, flags) {
        let config = settings.load()?;
        let is_all_text = {
            let examples = config.options().examples();
            examples.iter().next().is_none() && examples.texts().next().is_some()
        };
        // Plain text cannot become turns.
        if is_all_text && name.contains(TURNS) {
            continue;
        }
        let (size, setup) = (size::total(&config)?, evaluator.setup(&name, config)?);
        let shown = json!([
            setup.tools.system_prompt(""),
            setup.tools.few_shot_turns(Format::OpenAiChat)?,
            setup.tools.definitions(Format::OpenAiChat)?,
        ]);
        if size > 0 && seen.insert(shown.to_string()) {
            candidates.push(Candidate { settings, setup, size });
        }
    }
    ensure!(
        !candidates.is_empty(),
        "these flags leave nothing to try: a setup needs a reasoning tool, and turns need typed examples"
    );
    candidates.sort_by_key(|candidate| candidate.size);
    Ok(candidates)
}

const TURNS: &str = "turns";

fn combinations(base: &Settings, picked: &[Pick], flags: &ToolkitFlags) -> Vec<(String, Settings)> {
    let mut analyze = vec![("think", json!(false))];
    analyze.extend((!flags.no_analyze).then(|| ("analyze", json!(true))));
    let mut as_turns = vec![(TURNS, json!(true))];
    as_turns.splice(..0, (!flags.few_shot_as_turns).then(|| ("prose", json!(false))));
    let when = vec![("always", json!("always")), ("complex", json!("complex"))];

    let mut all = vec![(Vec::new(), base.clone())];
    if !picked.is_empty() {
        let mut settings = base.clone();
        settings.add_examples(&picked.iter().map(|pick| pick.example.clone()).collect());
        all.push((vec!["picked"], settings));
    }
    for (key, choices) in
        [("analyze", analyze), ("few_shot_as_turns", as_turns), ("think_when", when)]
    {
        let vary = |(words, settings): (Vec<&'static str>, Settings)| {
            choices.iter().map(move |(word, value)| {
                let mut settings = settings.clone();
                settings.set(key, value.clone());
                ([&words[..], &[*word]].concat(), settings)
            })
        };
        all = all.into_iter().flat_map(vary).collect();
    }
    all.into_iter().map(|(words, settings)| (words.join("-"), settings)).collect()
}
