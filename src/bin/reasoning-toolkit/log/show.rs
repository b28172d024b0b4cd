//! `log show`: a timeline for each run.

use std::{
    collections::HashMap,
    io::{self, BufWriter, Read, Seek, SeekFrom, Write},
    ops::Range,
    path::PathBuf,
};

use anyhow::{Result, bail};
use reasoning_toolkit::Event;

use super::source::Source;
use crate::{terminal::visible_line, timeline};

#[derive(clap::Args)]
pub struct Args {
    /// The log
    file: PathBuf,
    /// Show this run alone
    #[arg(long, value_name = "ID")]
    run: Option<String>,
    /// Keep showing events as they are appended
    #[arg(long, short)]
    follow: bool,
    /// Put each event's number before it, for `log example --events`
    #[arg(long)]
    numbers: bool,
}

pub fn main(args: &Args) -> Result<()> {
    if args.follow || args.run.is_some() {
        as_they_come(args)
    } else {
        run_by_run(Source::open(&args.file)?, args.numbers)
    }
}

fn as_they_come(args: &Args) -> Result<()> {
    let source = if args.follow { Source::follow(&args.file) } else { Source::open(&args.file) };
    let mut current = None;
    source?.read_events(|event| {
        if args.run.as_ref().is_none_or(|id| id == event.run_id()) {
            let is_new =
                current.replace(event.run_id().to_owned()).as_deref() != Some(event.run_id());
            io::stdout().write_all(render(&event, is_new, args.numbers).as_bytes())?;
        }
        Ok(())
    })?;
    match (&args.run, current) {
        (Some(id), None) => bail!("there is no run {id:?} in {}", args.file.display()),
        _ => Ok(()),
    }
}

/// Runs interleave in a log, so their text waits in a temporary file rather than in memory.
fn run_by_run(source: Source, numbers: bool) -> Result<()> {
    let mut spool = BufWriter::new(tempfile::tempfile()?);
    let mut runs: HashMap<String, Vec<Range<u64>>> = HashMap::new();
    let mut end = 0;
    source.read_events(|event| {
        let pieces = runs.entry(event.run_id().to_owned()).or_default();
        let text = render(&event, pieces.is_empty(), numbers);
        spool.write_all(text.as_bytes())?;
        let start = pieces.pop_if(|last| last.end == end).map_or(end, |last| last.start);
        end += text.len() as u64;
        pieces.push(start..end);
        Ok(())
    })?;

    let mut spool = spool.into_inner()?;
    let mut runs: Vec<_> = runs.into_values().collect();
    runs.sort_by_key(|pieces| pieces.first().map(|first| first.start));
    let mut stdout = BufWriter::new(io::stdout().lock());
    for piece in runs.into_iter().flatten() {
        spool.seek(SeekFrom::Start(piece.start))?;
        io::copy(&mut Read::by_ref(&mut spool).take(piece.end - piece.start), &mut stdout)?;
    }
    Ok(stdout.flush()?)
}

fn render(event: &Event, with_heading: bool, with_number: bool) -> String {
    let number = if with_number { format!("#{} ", event.id()) } else { String::new() };
    let lines = number + &timeline::describe(event, console::colors_enabled());
    if !with_heading {
        return format!("{lines}\n");
    }
    let agent = event.agent_name().map(|name| format!(" · {name}")).unwrap_or_default();
    let date = timeline::utc(event, " · %Y-%m-%d, UTC").unwrap_or_default();
    let heading = visible_line(&format!("── run {}{agent}{date}", event.run_id()));
    format!("\n{}\n{lines}\n", console::style(heading).bold())
}
