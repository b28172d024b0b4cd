//! `log compare`: does one setup solve more tasks than another?

use std::{collections::HashSet, path::PathBuf};

use anyhow::{Result, ensure};
use reasoning_toolkit::{Event, compare::Scoreboard};

use super::source::Source;
use crate::{baselines::NONE, gates::Gates, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// Logs whose runs have outcomes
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
    for file in &args.files {
        let mut has_outcome = false;
        Source::open(file)?.read_events(|event| {
            has_outcome |= event.outcome().is_some();
            scoreboard.add(&event);
            open.add(&event);
            Ok(())
        })?;
        ensure!(
            has_outcome,
            "{} holds no outcome; `eval`, `log import` and `Run::record_outcome` write them",
            file.display()
        );
    }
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
    args.gates.judge(&scoreboard, &comparison, &baselines, open.count())?;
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
