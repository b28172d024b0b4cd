//! `log html`: the events as data, inside a page that draws them.

use std::{
    collections::BTreeSet,
    io::{self, BufWriter, Write},
    path::PathBuf,
};

use anyhow::{Result, ensure};
use reasoning_toolkit::{compare::Scoreboard, internal::starts_a_run};
use serde::Serialize;
use serde_json::json;

use super::{
    sections::{self, Section, TasksBySetup},
    source::Source,
    versions::Versions,
};
use crate::terminal::visible;

const PAGE: &str = include_str!("page/page.html");
const STYLE: &str = include_str!("page/page.css");
/// Each imports only from those before it, so joined they are one module without the imports.
const MODULES: [&str; 10] = [
    include_str!("page/dom.js"),
    include_str!("page/address.js"),
    include_str!("page/log.js"),
    include_str!("page/words.js"),
    include_str!("page/search.js"),
    include_str!("page/timeline.js"),
    include_str!("page/failures.js"),
    include_str!("page/comparison.js"),
    include_str!("page/list.js"),
    include_str!("page/page.js"),
];

#[derive(clap::Args)]
pub struct Args {
    /// Logs; where they hold the same runs, the later are judged against the first
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

pub fn main(args: &Args) -> Result<()> {
    let logs: Vec<_> = args.files.iter().map(|file| file.display().to_string()).collect();
    for (position, log) in logs.iter().enumerate() {
        ensure!(!logs[..position].contains(log), "{log} is given twice");
    }
    let sources = args.files.iter().map(|file| Source::open(file)).collect::<Result<_>>()?;
    let script: Vec<_> = MODULES
        .into_iter()
        .flat_map(str::lines)
        .filter(|line| !line.starts_with("import "))
        .collect();
    let page = PAGE.replace("/* style */", STYLE).replace("/* script */", &script.join("\n"));
    let (top, bottom) = page.split_once("/* data */").unwrap_or((&page, ""));

    let mut stdout = BufWriter::new(io::stdout().lock());
    stdout.write_all(top.as_bytes())?;
    write_data(&mut stdout, sources, &logs)?;
    stdout.write_all(bottom.as_bytes())?;
    Ok(stdout.flush()?)
}

/// A line for each event, and a last one about them all.
fn write_data(page: &mut impl Write, sources: Vec<Source>, logs: &[String]) -> Result<()> {
    let (mut scoreboard, mut versions) = (Scoreboard::default(), Versions::default());
    let (mut tasks, mut unreadable) = (TasksBySetup::default(), 0);
    for (position, (source, log)) in sources.into_iter().zip(logs).enumerate() {
        let tally = source.read_events(|event| {
            let mut line = json!(event);
            if starts_a_run(&scoreboard, &event) {
                line["starts_run"] = true.into();
            }
            if let Some(outcome) = event.outcome() {
                line["log"] = position.into();
                tasks.add(outcome);
            }
            scoreboard.add(&event);
            versions.add(log, &event)?;
            write_line(page, &line)
        })?;
        unreadable += tally.unreadable;
    }
    let held_out = tasks.held_out().filter(|_| !versions.is_needed);
    let sections = if versions.is_needed {
        let comparison = versions.scoreboard.compare_pairs(&versions.pairs())?;
        vec![Section::new(&versions.scoreboard, comparison)?]
    } else {
        sections::of(&scoreboard, held_out)?
    };
    let last_line = json!({
        "unreadable_lines": unreadable,
        "versions": versions.is_needed.then_some(logs),
        "held_out": held_out.map(BTreeSet::from_iter),
        "sections": sections,
    });
    write_line(page, &last_line)
}

fn write_line(page: &mut impl Write, data: &impl Serialize) -> Result<()> {
    // Without `<`, nothing in the data can close its element or open a comment.
    let json = serde_json::to_string(data)?.replace('<', "\\u003c");
    Ok(writeln!(page, "{}", visible(&json))?)
}
