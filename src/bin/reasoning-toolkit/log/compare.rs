//! `log compare`: does one setup solve more tasks than another?

use std::path::PathBuf;

use anyhow::{Result, ensure};
use reasoning_toolkit::compare::Scoreboard;

use super::source::Source;
use crate::terminal;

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
}

pub fn main(args: &Args) -> Result<()> {
    let mut scoreboard = Scoreboard::default();
    for file in &args.files {
        let mut has_outcome = false;
        Source::open(file)?.read_events(|event| {
            has_outcome |= event.outcome().is_some();
            scoreboard.add(&event);
            Ok(())
        })?;
        ensure!(
            has_outcome,
            "{} holds no outcome; `eval`, `log import` and `Run::record_outcome` write them",
            file.display()
        );
    }
    let baselines: Vec<_> = args.baseline.iter().map(String::as_str).collect();
    let comparison = if baselines.is_empty() {
        scoreboard.compare()
    } else {
        scoreboard.compare_with(&baselines)?
    };
    Ok(terminal::print_report(&comparison, args.json)?)
}
