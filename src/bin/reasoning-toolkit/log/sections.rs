//! The comparisons that the page of `log html` can show.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use reasoning_toolkit::{
    Outcome,
    compare::{Comparison, Scoreboard, Summary},
};
use serde::Serialize;
use serde_json::{Value, json};

use crate::baselines::{CONTROL, NONE};

/// Runs whose figures belong together.
#[derive(Serialize)]
pub struct Section {
    /// What its tasks did in a tuning: `judged` or `chose`.
    role: Option<&'static str>,
    /// What the page shows until the reader picks a baseline.
    comparison: Comparison,
    /// The pairs and the notes with each setup as the baseline.
    against: Vec<Value>,
}

impl Section {
    pub fn new(scoreboard: &Scoreboard, comparison: Comparison) -> Result<Self> {
        let against = comparison.setups().iter().map(|baseline| {
            let all = json!(scoreboard.compare_with(&[baseline.name()])?);
            Ok(json!({
                "baseline": baseline.name(),
                "comparisons": all["comparisons"],
                "notes": all["notes"],
            }))
        });
        Ok(Self { role: None, against: against.collect::<Result<_>>()?, comparison })
    }
}

/// The tasks that each setup was given.
#[derive(Default)]
pub struct TasksBySetup(HashMap<String, HashSet<String>>);

impl TasksBySetup {
    pub fn add(&mut self, outcome: &Outcome) {
        self.0.entry(outcome.setup().into()).or_default().insert(outcome.task().into());
    }

    /// A log of `tune` is known by its shape. No toolkit ran on the held-out tasks alone, the losers
    /// on none of them, and the winner on both kinds.
    pub fn held_out(&self) -> Option<&HashSet<String>> {
        let held_out = self.0.get(NONE)?;
        let (losers, judged): (Vec<_>, Vec<_>) =
            self.0.values().partition(|tasks| tasks.is_disjoint(held_out));
        let has_beaten_them =
            |tasks: &&HashSet<_>| losers.iter().all(|loser| !loser.is_disjoint(tasks));
        (!losers.is_empty() && judged.iter().any(has_beaten_them)).then_some(held_out)
    }
}

/// One for all runs with an outcome, or two for a tuning.
pub fn of(scoreboard: &Scoreboard, held_out: Option<&HashSet<String>>) -> Result<Vec<Section>> {
    let Some(held_out) = held_out else {
        return Ok(against_baselines(scoreboard)?.into_iter().collect());
    };
    let [judged, chose] = [true, false]
        .map(|wanted| scoreboard.filter(|outcome| held_out.contains(outcome.task()) == wanted));
    let judged = against_baselines(&judged)?.map(|all| Section { role: Some("judged"), ..all });
    // The winner was picked for its luck on these tasks too, so they get no verdict unasked.
    let chose = Section { role: Some("chose"), ..Section::new(&chose, chose.compare_pairs(&[])?)? };
    Ok(judged.into_iter().chain([chose]).collect())
}

/// Against no toolkit, or else the first setup, and against any control.
fn against_baselines(scoreboard: &Scoreboard) -> Result<Option<Section>> {
    let in_order = scoreboard.compare();
    let names: Vec<_> = in_order.setups().iter().map(Summary::name).collect();
    let find = |wanted| names.iter().copied().find(|name| *name == wanted);
    let Some(first) = find(NONE).or(names.first().copied()) else { return Ok(None) };
    let baselines: Vec<_> = [first].into_iter().chain(find(CONTROL)).collect();
    Section::new(scoreboard, scoreboard.compare_with(&baselines)?).map(Some)
}
