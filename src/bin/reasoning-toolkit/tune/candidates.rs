//! The setups to choose among.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use reasoning_toolkit::{
    Config, Examples, ReasoningOptions, ThinkWhen,
    internal::{into_control, into_guided},
};
use serde_json::json;

use super::pick::Pick;
use crate::{
    eval::{Evaluator, Setup},
    flags::ToolkitFlags,
    size,
};

pub struct Candidate {
    pub config: Config,
    pub setup: Setup,
    /// The tokens that it adds to each request.
    pub size: usize,
}

/// A config, with the words of its name.
type Named = (Vec<&'static str>, Config);
type Switch = (&'static str, fn(ReasoningOptions) -> ReasoningOptions);

const ANALYZE: [Switch; 2] =
    [("think", |options| options.analyze(false)), ("analyze", |options| options.analyze(true))];
const GUIDED: &str = "guided";
const PICKED: &str = "picked";
const TURNS: &str = "turns";
const FORMS: [Switch; 2] = [
    ("prose", |options| options.few_shot_as_turns(false)),
    (TURNS, |options| options.few_shot_as_turns(true)),
];
const MOMENTS: [Switch; 2] = [
    ("always", |options| options.think_when(ThinkWhen::Always)),
    ("complex", |options| options.think_when(ThinkWhen::Complex)),
];

/// Every combination of the switches that shows the model something different, the smallest first.
pub fn all(
    base: &Config,
    picked: &[Pick],
    flags: &ToolkitFlags,
    evaluator: &Evaluator<'_>,
) -> Result<Vec<Candidate>> {
    let (mut candidates, mut seen) = (Vec::new(), HashSet::new());
    for (words, config) in combinations(base, picked, flags).into_iter().chain(
        (!flags.no_think || !flags.no_analyze)
            .then(|| (vec![GUIDED], base.clone().map_options(into_guided))),
    ) {
        let examples = config.options().examples();
        let is_all_text = examples.iter().next().is_none() && examples.texts().next().is_some();
        // Plain text cannot become turns.
        if is_all_text && words.contains(&TURNS) {
            continue;
        }
        // The config that wins is written out, and must keep every guard of the user's.
        let checkpoint = |config: &Config| json!(config)["guards"]["checkpoint"].take();
        if checkpoint(&config) != checkpoint(base) {
            continue;
        }
        let setup = match setup_of(&words, &config, evaluator) {
            // Some options have no use with guided steps, and some tools fit no provider's schema.
            Err(_) if json!(config)[GUIDED] == true => continue,
            setup => setup?,
        };
        let size = size::total(&config)?;
        // An asked thought does not show in the first request.
        let think_after = json!(config)["think_after"].take();
        let shown = json!([setup.first_request, think_after]).to_string();
        if (size > 0 || !think_after.is_null()) && seen.insert(shown) {
            candidates.push(Candidate { config, setup, size });
        }
    }
    ensure!(
        !candidates.is_empty(),
        "these flags leave nothing to try: a setup needs a reasoning tool, and turns need typed examples"
    );
    candidates.sort_by_key(|candidate| candidate.size);
    Ok(candidates)
}

/// Picked examples are our own work, which another release may do differently. Where
/// the log has other ones under this name, the setup takes a number, and the log carries on.
fn setup_of(words: &[&str], config: &Config, evaluator: &Evaluator<'_>) -> Result<Setup> {
    let (name, tasks) = (words.join("-"), Vec::from_iter(&evaluator.suite.tasks));
    let is_our_work = words.contains(&PICKED);
    let (mut setup, mut number) = (evaluator.setup(&name, config.clone())?, 1);
    while is_our_work && evaluator.count(&[&setup], &tasks).is_err() {
        number += 1;
        setup.name = format!("{name}-{number}");
    }
    Ok(setup)
}

fn combinations(base: &Config, picked: &[Pick], flags: &ToolkitFlags) -> Vec<Named> {
    let mut sources = vec![(Vec::new(), base.clone())];
    if !picked.is_empty() {
        let picked: Examples = picked.iter().map(|pick| pick.example.clone()).collect();
        let examples = own_examples(base).unwrap_or_default().and(picked);
        let config = base.clone().map_options(|options| options.few_shot_examples(examples));
        sources.push((vec![PICKED], config));
    }
    let analyze = if flags.no_analyze { &ANALYZE[..1] } else { &ANALYZE };
    let forms = if flags.few_shot_as_turns { &FORMS[1..] } else { &FORMS };
    let with_tools = vary(&vary(&vary(&sources, analyze), forms), &MOMENTS);

    // Our own example teaches nothing once its thoughts are gone.
    let controls = sources.into_iter().filter_map(|(words, config)| {
        let has_examples = own_examples(&config).is_some();
        let config = into_control(config.map_options(|options| options.think(true)));
        let words = [&words[..], &["control"]].concat();
        if has_examples {
            return Some(vary(&[(words, config)], forms));
        }
        let has_rules = !json!(config)["rules"].is_null();
        has_rules.then(|| vec![(words, config.map_options(|options| options.add_few_shot(false)))])
    });
    with_tools.into_iter().chain(controls.flatten()).collect()
}

/// Each of the `configs` under each of the `switches`.
fn vary(configs: &[Named], switches: &[Switch]) -> Vec<Named> {
    let under_each = |(words, config): &Named| -> Vec<Named> {
        let under = |(word, set): &Switch| {
            ([&words[..], &[*word]].concat(), config.clone().map_options(set))
        };
        switches.iter().map(under).collect()
    };
    configs.iter().flat_map(under_each).collect()
}

fn own_examples(config: &Config) -> Option<Examples> {
    serde_json::from_value(json!(config)["few_shot_examples"].take()).ok()
}
