//! `log import`: a log made from recorded conversations.

use std::{io, path::PathBuf};

use anyhow::{Result, ensure};
use reasoning_toolkit::{Config, Event, Sink};

use super::source::Source;
use crate::{flags::PrivacyFlags, terminal};

#[derive(clap::Args)]
#[command(
    after_help = "Calls to think and analyze become steps. If yours have other names, give them in --config."
)]
pub struct Args {
    /// JSON Lines with `messages`
    file: PathBuf,
    /// Put this before each run's number, so that several imports can share a log
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    run_prefix: String,
    #[command(flatten)]
    privacy: PrivacyFlags,
}

struct StandardOutput;

impl Sink for StandardOutput {
    fn record(&self, event: &Event) -> io::Result<()> {
        terminal::print(&serde_json::to_string(event)?)
    }
}

pub fn main(args: &Args, config: Config) -> Result<()> {
    let tools = config.into_builder()?.build()?;
    let output = args.privacy.filter(StandardOutput);
    let tally = Source::open(&args.file)?.read(
        |name, bytes| Ok(tools.import(name, bytes)?.run_prefix(&args.run_prefix)),
        |events| Ok(events.iter().try_for_each(|event| output.record(event))?),
    )?;
    let total = tally.readable + tally.unreadable;
    ensure!(total > 0, "{} holds no conversation", args.file.display());
    ensure!(
        tally.unreadable == 0,
        "{} of {total} conversations could not be read",
        tally.unreadable
    );
    Ok(())
}
