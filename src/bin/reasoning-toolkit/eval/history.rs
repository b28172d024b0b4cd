//! The runs so far: those in the log, and those of this process.

use std::{
    collections::{HashMap, HashSet},
    path::Path,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use anyhow::{Result, bail};
use reasoning_toolkit::{Event, Outcome, compare::Scoreboard};

use super::{fingerprint::Fit, setup::Setup};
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
#[derive(Default)]
pub struct Trials {
    pub scored: HashSet<u64>,
    pub unscored: HashSet<u64>,
    /// The scored ones that another release made, whose requests may differ.
    pub outdated: HashSet<u64>,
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

    /// Fails if the user has changed something since, as old and new runs must then not be mixed.
    pub fn trials(&self, setup: &Setup, task: &Task) -> Result<Trials> {
        let runs = self.lock();
        let outcomes =
            runs.outcomes.get(&(setup.name.clone(), task.id.clone())).into_iter().flatten();
        let mut trials = Trials::default();
        for outcome in outcomes {
            if outcome.score().is_none() {
                trials.unscored.extend(outcome.trial());
                continue;
            }
            trials.scored.extend(outcome.trial());
            match setup.fingerprints.fit(task, outcome.fingerprint().unwrap_or_default()) {
                Fit::Same => {}
                Fit::Outdated => trials.outdated.extend(outcome.trial()),
                Fit::Changed => bail!(
                    "the suite, the setup or the model has changed since the log's runs of task \
                     {:?} under `{}`; use a new log, or give the setup a new name",
                    task.id,
                    setup.name
                ),
            }
        }
        Ok(trials)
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
