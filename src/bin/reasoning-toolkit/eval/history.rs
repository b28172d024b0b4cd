//! The runs so far: those in the log, and those of this process.

use std::{
    collections::{HashMap, HashSet},
    path::Path,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use anyhow::{Result, ensure};
use reasoning_toolkit::{Event, Outcome, compare::Scoreboard};

use super::setup::Setup;
use crate::{log::Source, suite::Task};

/// Clones share their runs.
#[derive(Clone, Default)]
pub struct History(Arc<Mutex<Runs>>);

#[derive(Default)]
struct Runs {
    scoreboard: Scoreboard,
    ids: HashSet<String>,
    /// By setup and task.
    outcomes: HashMap<(String, String), Vec<Outcome>>,
}

/// What has been run of one task under one setup.
pub struct Trials {
    pub scored: HashSet<u64>,
    pub unscored: HashSet<u64>,
    /// For further runs. It is the log's own, which may be in an earlier form.
    pub fingerprint: String,
}

impl History {
    pub fn read(log: Option<&Path>) -> Result<Self> {
        let history = Self::default();
        if let Some(log) = log.filter(|log| log.is_file()) {
            Source::open(log)?.read_events(|event| {
                history.add(&event);
                Ok(())
            })?;
        }
        Ok(history)
    }

    pub fn add(&self, event: &Event) {
        let mut runs = self.lock();
        runs.scoreboard.add(event);
        runs.ids.insert(event.run_id().into());
        if let Some(outcome) = event.outcome() {
            let key = (outcome.setup().into(), outcome.task().into());
            runs.outcomes.entry(key).or_default().push(outcome.clone());
        }
    }

    /// Fails if they were run with another fingerprint, since old and new runs must not be mixed.
    pub fn trials(&self, setup: &Setup, task: &Task) -> Result<Trials> {
        let runs = self.lock();
        let outcomes =
            runs.outcomes.get(&(setup.name.clone(), task.id.clone())).into_iter().flatten();
        let (scored, unscored): (Vec<_>, Vec<_>) =
            outcomes.partition(|outcome| outcome.score().is_some());
        let fingerprints: HashSet<_> =
            scored.iter().map(|outcome| outcome.fingerprint().unwrap_or_default()).collect();
        ensure!(
            fingerprints.iter().all(|fingerprint| setup.fingerprints.accepts(task, fingerprint)),
            "the suite, the setup or the model has changed since the log's runs of task {:?} \
 under `{}`; use a new log, or give the setup a new name",
            task.id,
            setup.name
        );
        let fingerprint = fingerprints
            .into_iter()
            .next()
            .map_or_else(|| setup.fingerprints.of(task), str::to_owned);
        let [scored, unscored] = [scored, unscored]
            .map(|outcomes| outcomes.into_iter().filter_map(Outcome::trial).collect());
        Ok(Trials { scored, unscored, fingerprint })
    }

    /// A run that was cut off keeps its id, so the next try gets a number behind it.
    pub fn new_run_id(&self, name: String) -> String {
        let mut runs = self.lock();
        let (mut id, mut tries) = (name.clone(), 1);
        while !runs.ids.insert(id.clone()) {
            tries += 1;
            id = format!("{name}.{tries}");
        }
        id
    }

    pub fn scoreboard(&self, is_wanted: impl FnMut(&Outcome) -> bool) -> Scoreboard {
        self.lock().scoreboard.filter(is_wanted)
    }

    fn lock(&self) -> MutexGuard<'_, Runs> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
