//! The runs so far: those in the log, and those of this process.

use std::{
    collections::{HashMap, HashSet},
    path::Path,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use anyhow::{Result, ensure};
use reasoning_toolkit::{Event, Outcome, compare::Scoreboard};

use crate::log::Source;

/// Clones share their runs.
#[derive(Clone, Default)]
pub struct History(Arc<Mutex<Runs>>);

#[derive(Default)]
struct Runs {
    scoreboard: Scoreboard,
    ids: HashSet<String>,
    /// The outcomes that have a score, by setup and task.
    scored: HashMap<(String, String), Vec<Outcome>>,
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
        if let Some(outcome) = event.outcome().filter(|outcome| outcome.score().is_some()) {
            let key = (outcome.setup().into(), outcome.task().into());
            runs.scored.entry(key).or_default().push(outcome.clone());
        }
    }

    /// Fails if they were run with another fingerprint, since old and new runs must not be mixed.
    pub fn finished_trials(
        &self,
        setup: &str,
        task: &str,
        is_current: impl Fn(&str) -> bool,
    ) -> Result<HashSet<u64>> {
        let runs = self.lock();
        let outcomes = runs.scored.get(&(setup.into(), task.into())).map_or(&[][..], Vec::as_slice);
        ensure!(
            outcomes.iter().all(|outcome| outcome.fingerprint().is_some_and(&is_current)),
            "the suite, the setup or the model has changed since the log's runs of task {task:?} \
             under `{setup}`; use a new log, or give the setup a new name"
        );
        Ok(outcomes.iter().filter_map(Outcome::trial).collect())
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
