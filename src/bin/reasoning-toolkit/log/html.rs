//! `log html`: the events as data, inside a page that draws them.

use std::{
    io::{self, BufWriter, Write},
    path::PathBuf,
};

use anyhow::Result;
use reasoning_toolkit::{
    compare::{Comparison, Scoreboard, Summary},
    internal::starts_a_run,
};
use serde::Serialize;
use serde_json::json;

use super::source::Source;
use crate::{
    baselines::{CONTROL, NONE},
    terminal::visible,
};

const PAGE: &str = include_str!("page/page.html");
const STYLE: &str = include_str!("page/page.css");
/// Each imports only from those before it, so joined they are one module without the imports.
const MODULES: [&str; 9] = [
    include_str!("page/dom.js"),
    include_str!("page/address.js"),
    include_str!("page/log.js"),
    include_str!("page/words.js"),
    include_str!("page/search.js"),
    include_str!("page/timeline.js"),
    include_str!("page/comparison.js"),
    include_str!("page/list.js"),
    include_str!("page/page.js"),
];

#[derive(clap::Args)]
pub struct Args {
    /// The log
    file: PathBuf,
}

pub fn main(args: &Args) -> Result<()> {
    let source = Source::open(&args.file)?;
    let script: Vec<_> = MODULES
        .into_iter()
        .flat_map(str::lines)
        .filter(|line| !line.starts_with("import "))
        .collect();
    let page = PAGE.replace("/* style */", STYLE).replace("/* script */", &script.join("\n"));
    let (top, bottom) = page.split_once("/* data */").unwrap_or((&page, ""));

    let (mut stdout, mut scoreboard) = (BufWriter::new(io::stdout().lock()), Scoreboard::default());
    stdout.write_all(top.as_bytes())?;
    let tally = source.read_events(|event| {
        let mut line = json!(event);
        if starts_a_run(&scoreboard, &event) {
            line["starts_run"] = true.into();
        }
        scoreboard.add(&event);
        write_line(&mut stdout, &line)
    })?;
    let last_line =
        json!({ "unreadable_lines": tally.unreadable, "comparison": comparison(&scoreboard)? });
    write_line(&mut stdout, &last_line)?;
    stdout.write_all(bottom.as_bytes())?;
    Ok(stdout.flush()?)
}

fn write_line(page: &mut impl Write, data: &impl Serialize) -> Result<()> {
    // Without `<`, nothing in the data can close its element or open a comment.
    let json = serde_json::to_string(data)?.replace('<', "\\u003c");
    Ok(writeln!(page, "{}", visible(&json))?)
}

/// Against no toolkit, or else the first setup, and against any control.
fn comparison(scoreboard: &Scoreboard) -> Result<Option<Comparison>> {
    let in_order = scoreboard.compare();
    let names: Vec<_> = in_order.setups().iter().map(Summary::name).collect();
    let find = |wanted| names.iter().copied().find(|name| *name == wanted);
    let Some(first) = find(NONE).or(names.first().copied()) else { return Ok(None) };
    let baselines: Vec<_> = [first].into_iter().chain(find(CONTROL)).collect();
    Ok(Some(scoreboard.compare_with(&baselines)?))
}
