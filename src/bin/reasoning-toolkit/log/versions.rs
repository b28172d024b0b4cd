//! Logs that hold the same runs, as from before and after a change. Pooled, they would hide it.

use std::collections::HashMap;

use anyhow::{Result, bail, ensure};
use reasoning_toolkit::{Event, Outcome, compare::Scoreboard};
use serde_json::json;

use crate::gates::{Cases, is_rated};

/// The runs of several logs, with each log's setups kept apart.
#[derive(Default)]
pub struct Versions<'a> {
    pub scoreboard: Scoreboard,
    /// In the order in which they came.
    setups: Vec<Version<'a>>,
    /// By setup and task.
    tries: HashMap<(String, String), Tries<'a>>,
    /// Whether two logs hold the same runs.
    pub is_needed: bool,
    /// An outcome whose own log holds another version of it. Those cannot be kept apart.
    mixed: Option<(&'a str, Outcome)>,
}

struct Version<'a> {
    log: &'a str,
    setup: String,
    label: String,
}

#[derive(Default)]
struct Tries<'a> {
    /// The log that first had each trial.
    logs: HashMap<Option<u64>, &'a str>,
    /// The newest log with a score, and that score's fingerprint.
    scored_in: Option<(&'a str, Option<String>)>,
    /// The newest log with a score for each numbered trial.
    scored: HashMap<u64, &'a str>,
}

impl<'a> Versions<'a> {
    pub fn add(&mut self, log: &'a str, event: &Event) -> Result<()> {
        let Some(outcome) = event.outcome() else {
            self.scoreboard.add(event);
            return Ok(());
        };
        self.note_repeats(log, outcome);
        let (setup, label) = (outcome.setup(), format!("{} ({log})", outcome.setup()));
        let mut renamed = json!(event);
        renamed["setup"] = label.as_str().into();
        self.scoreboard.add(&serde_json::from_value(renamed)?);
        if self.setups.iter().all(|known| known.label != label) {
            self.setups.push(Version { log, setup: setup.into(), label });
        }
        Ok(())
    }

    fn note_repeats(&mut self, log: &'a str, outcome: &Outcome) {
        let tries = self.tries.entry((outcome.setup().into(), outcome.task().into())).or_default();
        // With no score too, or the old run would stand in for a new one that broke down.
        self.is_needed |= *tries.logs.entry(outcome.trial()).or_insert(log) != log;
        if outcome.score().is_none() {
            return;
        }
        let fingerprint = outcome.fingerprint().map(str::to_owned);
        let earlier = tries.scored_in.replace((log, fingerprint.clone()));
        let changed = earlier.filter(|(_, known)| *known != fingerprint).map(|(log, _)| log);
        let repeated = outcome.trial().and_then(|trial| tries.scored.insert(trial, log));
        self.is_needed |= changed.is_some_and(|other| other != log);
        if [changed, repeated].contains(&Some(log)) {
            self.mixed.get_or_insert((log, outcome.clone()));
        }
    }

    /// Fails if one log holds old and new runs, so that the old could carry the new through a gate.
    pub fn check_unmixed(&self) -> Result<()> {
        let Some((log, outcome)) = &self.mixed else { return Ok(()) };
        bail!(
            "{log} holds two versions of the runs of task {:?} under `{}`, which a gate cannot pool; \
             give each version a log or a setup of its own",
            outcome.task(),
            outcome.setup()
        )
    }

    /// Each setup against its namesake in the first log that has one.
    pub fn pairs(&self) -> Vec<(&str, &str)> {
        let pairs = self.later().map(|(version, first)| (&*version.label, &*first.label));
        pairs.collect()
    }

    /// What a gate is to judge. It fails if a setup would escape that.
    pub fn cases(&self) -> Result<Cases<'_>> {
        for Version { log, setup, .. } in &self.setups {
            ensure!(
                !is_rated(setup, &[]) || self.later().any(|(other, _)| other.setup == *setup),
                "the logs hold the same runs, and so are judged against each other, but only {log} has `{setup}`"
            );
        }
        let rated = self.later().filter(|(version, _)| is_rated(&version.setup, &[]));
        Ok(Cases {
            rated: rated.map(|(version, _)| &*version.label).collect(),
            pairs: self.pairs(),
        })
    }

    /// Each version that is not the first of its setup, with that first one.
    fn later(&self) -> impl Iterator<Item = (&Version<'a>, &Version<'a>)> {
        self.setups.iter().enumerate().filter_map(|(position, version)| {
            let first = self.setups[..position].iter().find(|other| other.setup == version.setup);
            Some((version, first?))
        })
    }
}
