//! Collects runs from their events.

use std::collections::HashMap;

use super::{
    comparison::Comparison,
    pair::Pair,
    summary::{Ended, Summary, split_by_score},
    tally::Tally,
};
use crate::{
    error::{Error, ErrorKind, Result},
    trace::{Event, Outcome},
};

/// Collects runs from their events, and keeps a few numbers for each.
///
/// Runs may interleave. An id may be used again once its run has ended, as in two logs in a row.
#[derive(Clone, Debug, Default)]
pub struct Scoreboard {
    runs: Vec<Tally>,
    /// The position of the newest run with each id.
    positions: HashMap<String, usize>,
}

impl Scoreboard {
    /// Whether the next event is the first of its run.
    pub(crate) fn starts_a_run(&self, event: &Event) -> bool {
        self.positions.get(event.run_id()).is_none_or(|&known| self.runs[known].is_ended_by(event))
    }

    /// Takes the next event.
    pub fn add(&mut self, event: &Event) {
        let position =
            self.positions.get(event.run_id()).copied().filter(|_| !self.starts_a_run(event));
        let position = position.unwrap_or_else(|| {
            self.positions.insert(event.run_id().into(), self.runs.len());
            self.runs.push(Tally { run_id: event.run_id().into(), ..Tally::default() });
            self.runs.len() - 1
        });
        self.runs[position].add(event);
    }

    /// A scoreboard of those runs alone whose outcome is wanted.
    #[must_use]
    pub fn filter(&self, mut is_wanted: impl FnMut(&Outcome) -> bool) -> Self {
        let wanted =
            self.runs.iter().filter(|run| run.outcome.as_ref().is_some_and(&mut is_wanted));
        Self::of(wanted.cloned().collect())
    }

    /// A scoreboard on which each run with no score is solved or failed, as `is_solved` says for
    /// the name of its setup. With `None` it stays as it is.
    #[must_use]
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub(crate) fn settle_unscored(&self, is_solved: impl Fn(&str) -> Option<bool>) -> Self {
        let mut runs = Vec::new();
        for (setup, ended) in self.by_setup() {
            let (scored, unscored) = split_by_score(&ended);
            runs.extend(scored.into_iter().map(|(run, _)| run.clone()));
            runs.extend(unscored.into_iter().map(|(run, outcome)| {
                let settled =
                    is_solved(setup).map(|solved| Outcome::new(setup, outcome.task(), solved));
                Tally { outcome: settled.or(Some(outcome.clone())), ..run.clone() }
            }));
        }
        Self::of(runs)
    }

    fn of(runs: Vec<Tally>) -> Self {
        let positions = runs.iter().map(|run| run.run_id.clone()).zip(0..).collect();
        Self { runs, positions }
    }

    /// Compares each setup with the one whose run came first.
    pub fn compare(&self) -> Comparison {
        let setups = self.setups();
        let baselines = setups.len().min(1);
        Comparison::new(setups, baselines, self.runs_without_outcome())
    }

    /// Compares each setup with each of the `baselines`, and each baseline with those before it.
    /// It fails if no outcome names one of them.
    pub fn compare_with(&self, baselines: &[&str]) -> Result<Comparison> {
        let mut setups = self.setups();
        baselines.iter().try_for_each(|name| find(&setups, name).map(drop))?;
        let rank = |setup: &Summary| baselines.iter().position(|name| *name == setup.name());
        setups.sort_by_key(|setup| rank(setup).unwrap_or(usize::MAX));
        let baselines = setups.iter().filter_map(rank).count();
        Ok(Comparison::new(setups, baselines, self.runs_without_outcome()))
    }

    /// Compares the first setup of each pair with the second, and no others. It fails if no
    /// outcome names one of them.
    pub fn compare_pairs(&self, pairs: &[(&str, &str)]) -> Result<Comparison> {
        let setups = self.setups();
        let pairs = pairs.iter().map(|(setup, baseline)| {
            Ok(Pair::new(find(&setups, setup)?, find(&setups, baseline)?))
        });
        let pairs = pairs.collect::<Result<_>>()?;
        Ok(Comparison::of(setups, pairs, self.runs_without_outcome()))
    }

    fn setups(&self) -> Vec<Summary> {
        self.by_setup().iter().map(|(name, runs)| Summary::new(name, runs)).collect()
    }

    fn by_setup(&self) -> Vec<(&str, Vec<Ended<'_>>)> {
        let (mut groups, mut positions) = (Vec::new(), HashMap::new());
        for run in &self.runs {
            let Some(outcome) = &run.outcome else { continue };
            let position = *positions.entry(outcome.setup()).or_insert_with(|| {
                groups.push((outcome.setup(), Vec::new()));
                groups.len() - 1
            });
            groups[position].1.push((run, outcome));
        }
        groups
    }

    fn runs_without_outcome(&self) -> usize {
        self.runs.iter().filter(|run| run.outcome.is_none()).count()
    }
}

fn find<'a>(setups: &'a [Summary], name: &str) -> Result<&'a Summary> {
    setups.iter().find(|setup| setup.name() == name).ok_or_else(|| {
        let known: Vec<_> = setups.iter().map(Summary::name).collect();
        let message = format!("there is no setup {name:?}; the setups are {known:?}");
        Error::new(ErrorKind::Options, message)
    })
}

impl<'a> Extend<&'a Event> for Scoreboard {
    fn extend<I: IntoIterator<Item = &'a Event>>(&mut self, events: I) {
        events.into_iter().for_each(|event| self.add(event));
    }
}
