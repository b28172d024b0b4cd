//! `log compare`: does one setup solve more tasks than another?

use std::{collections::HashSet, path::PathBuf};

use anyhow::{Result, ensure};
use reasoning_toolkit::{Event, compare::Scoreboard};

use super::{source::Source, versions::Versions};
use crate::{baselines::NONE, gates::Gates, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// Logs whose runs have outcomes; where they hold the same runs, the later are judged against the first
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Compare with this setup, and not with the first; can be repeated
    #[arg(long, value_name = "SETUP")]
    baseline: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    gates: Gates,
}

pub fn main(args: &Args) -> Result<()> {
    let (mut scoreboard, mut open) = (Scoreboard::default(), OpenRuns::default());
    let logs: Vec<_> = args.files.iter().map(|file| file.display().to_string()).collect();
    let (mut versions, mut open_in_own_log) = (Versions::default(), 0);
    for (position, (file, log)) in args.files.iter().zip(&logs).enumerate() {
        ensure!(!logs[..position].contains(log), "{log} is given twice");
        let (mut has_outcome, mut own) = (false, OpenRuns::default());
        Source::open(file)?.read_events(|event| {
            has_outcome |= event.outcome().is_some();
            scoreboard.add(&event);
            open.add(&event);
            own.add(&event);
            versions.add(log, &event)
        })?;
        open_in_own_log += own.count();
        ensure!(
            has_outcome,
            "{log} holds no outcome; `eval`, `log import` and `Run::record_outcome` write them"
        );
    }
    if args.gates.is_set() {
        versions.check_unmixed()?;
    }
    if versions.is_needed {
        compare_versions(args, &versions, open_in_own_log)
    } else {
        compare_setups(args, &scoreboard, open.count())
    }
}

fn compare_versions(args: &Args, versions: &Versions<'_>, unfinished: usize) -> Result<()> {
    ensure!(
        args.baseline.is_empty(),
        "the logs hold the same runs, so the first log is the baseline; leave out --baseline"
    );
    let comparison = versions.scoreboard.compare_pairs(&versions.pairs())?;
    let printed = terminal::print_report(&comparison, args.json);
    if args.gates.is_set() {
        args.gates.judge_cases(
            &versions.scoreboard,
            &comparison,
            &versions.cases()?,
            unfinished,
        )?;
    }
    Ok(printed?)
}

fn compare_setups(args: &Args, scoreboard: &Scoreboard, unfinished: usize) -> Result<()> {
    let mut baselines: Vec<_> = args.baseline.iter().map(String::as_str).collect();
    // A gate must not depend on which run came first.
    if args.gates.fail_on_worse && baselines.is_empty() && scoreboard.compare_with(&[NONE]).is_ok()
    {
        baselines.push(NONE);
    }
    let comparison = if baselines.is_empty() {
        scoreboard.compare()
    } else {
        scoreboard.compare_with(&baselines)?
    };
    let printed = terminal::print_report(&comparison, args.json);
    args.gates.judge(scoreboard, &comparison, &baselines, unfinished)?;
    Ok(printed?)
}

/// The runs that never got an outcome.
#[derive(Default)]
struct OpenRuns {
    begun: HashSet<String>,
    ended: HashSet<String>,
}

impl OpenRuns {
    fn add(&mut self, event: &Event) {
        let id = event.run_id();
        let Some(outcome) = event.outcome() else {
            self.begun.insert(id.into());
            return;
        };
        self.ended.insert(id.into());
        // `eval` tries a run that was cut off again, with a number behind its id.
        if let Some((name, tries)) = id.rsplit_once('.').filter(|_| outcome.fingerprint().is_some())
        {
            let earlier = (2..tries.parse().unwrap_or(0_u8)).map(|tries| format!("{name}.{tries}"));
            self.ended.extend(earlier.chain([name.into()]));
        }
    }

    fn count(&self) -> usize {
        self.begun.difference(&self.ended).count()
    }
}
