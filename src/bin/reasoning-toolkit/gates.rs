//! The flags that turn a comparison into an exit status. Whatever is unknown counts against it.

use anyhow::{Context, Result, ensure};
use clap::ArgGroup;
use reasoning_toolkit::{
    compare::{Comparison, Scoreboard, Summary, Verdict},
    internal::settle_unscored,
};

use crate::baselines::{CONTROL, NONE};

#[derive(clap::Args)]
#[command(next_help_heading = "Gates", group = ArgGroup::new("gate").multiple(true))]
pub struct Gates {
    /// Exit with an error if a setup is worse than the first
    #[arg(long, group = "gate")]
    pub fail_on_worse: bool,
    /// Exit with an error if a setup with the toolkit has a lower pass rate, such as 0.8
    #[arg(long, group = "gate", value_name = "RATE", value_parser = parse_rate)]
    fail_under: Option<f64>,
    /// Let a gate leave out this many runs of a setup that have no score; with more, all of them count as failed
    #[arg(long, requires = "gate", default_value_t = 0, value_name = "N")]
    allow_unscored: usize,
}

fn parse_rate(text: &str) -> Result<f64> {
    text.parse()
        .ok()
        .filter(|rate| (0.0..=1.0).contains(rate))
        .context("expected a number from 0 to 1")
}

/// What the gates judge.
pub struct Cases<'a> {
    /// The setups that need a pass rate.
    pub rated: Vec<&'a str>,
    /// Each setup that must be no worse, with its baseline.
    pub pairs: Vec<(&'a str, &'a str)>,
}

impl<'a> Cases<'a> {
    fn among(setups: &[&'a str], exempt: &[&str]) -> Self {
        let others = setups.iter().skip(1).filter(|name| **name != CONTROL);
        Self {
            rated: setups.iter().copied().filter(|name| is_rated(name, exempt)).collect(),
            pairs: others.map(|name| (*name, setups[0])).collect(),
        }
    }
}

impl Gates {
    pub fn is_set(&self) -> bool {
        self.fail_on_worse || self.fail_under.is_some()
    }

    /// Fails if a gate would have nothing to judge among these `setups`.
    pub fn check(&self, setups: &[&str], exempt: &[&str]) -> Result<()> {
        self.check_cases(&Cases::among(setups, exempt))
    }

    fn check_cases(&self, cases: &Cases<'_>) -> Result<()> {
        ensure!(
            self.fail_under.is_none() || !cases.rated.is_empty(),
            "--fail-under has nothing to judge: it passes over `none`, `control` and baselines"
        );
        ensure!(
            !self.fail_on_worse || !cases.pairs.is_empty(),
            "--fail-on-worse needs two setups, of which the second is not the control"
        );
        Ok(())
    }

    /// `scoreboard` is what `shown` was made of. `unfinished` runs have no outcome, and so no setup.
    pub fn judge(
        &self,
        scoreboard: &Scoreboard,
        shown: &Comparison,
        exempt: &[&str],
        unfinished: usize,
    ) -> Result<()> {
        let names: Vec<_> = shown.setups().iter().map(Summary::name).collect();
        self.judge_cases(scoreboard, shown, &Cases::among(&names, exempt), unfinished)
    }

    pub fn judge_cases(
        &self,
        scoreboard: &Scoreboard,
        shown: &Comparison,
        cases: &Cases<'_>,
        unfinished: usize,
    ) -> Result<()> {
        self.check_cases(cases)?;
        if !self.is_set() {
            return Ok(());
        }
        let allowed = self.allow_unscored.checked_sub(unfinished).with_context(|| {
            format!("runs with no outcome could have failed: {unfinished}; see --allow-unscored")
        })?;
        let unscored = |name: &str| {
            shown.setups().iter().find(|setup| setup.name() == name).map_or(0, Summary::unscored)
        };
        let settled = |is_solved: &dyn Fn(&str) -> bool| {
            let settle = |name: &str| (unscored(name) > allowed).then(|| is_solved(name));
            settle_unscored(scoreboard, settle).compare_pairs(&cases.pairs)
        };
        let because = |count| match count {
            _ if count <= allowed => String::new(),
            _ => format!(", with {count} runs that have no score counted against it"),
        };

        if let Some(least) = self.fail_under {
            for setup in settled(&|_| false)?.setups() {
                let name = setup.name();
                let rate = setup.pass().first().copied().unwrap_or(0.0);
                // A mean can fall a rounding error short of the rate that it equals.
                ensure!(
                    rate + 1e-9 >= least || !cases.rated.contains(&name),
                    "`{name}` has a pass rate of {rate:.3}, under {least}{}",
                    because(unscored(name))
                );
            }
        }
        if self.fail_on_worse {
            // A baseline whose missing runs counted as failed would be easier to match.
            let comparison = settled(&|name| cases.pairs.iter().any(|(_, first)| *first == name))?;
            for pair in comparison.pairs() {
                let (name, first) = (pair.setup(), pair.baseline());
                let baseline = comparison.setups().iter().find(|setup| setup.name() == first);
                let tasks = baseline.map_or(pair.tasks(), Summary::tasks);
                ensure!(
                    pair.tasks() > 0 && tasks - pair.tasks() <= allowed,
                    "`{name}` has a score on {} of the {tasks} tasks of `{first}`; see --allow-unscored",
                    pair.tasks()
                );
                ensure!(
                    pair.verdict() != Verdict::Worse,
                    "`{name}` is worse than `{first}`{}",
                    because(unscored(name) + unscored(first))
                );
            }
        }
        Ok(())
    }
}

pub fn is_rated(setup: &str, exempt: &[&str]) -> bool {
    ![NONE, CONTROL].contains(&setup) && !exempt.contains(&setup)
}
