//! `log html`: the events as data, inside a page that draws them.

use std::{
    io::{self, BufWriter, Write},
    path::PathBuf,
};

use anyhow::Result;

use super::source::Source;
use crate::terminal::visible;

const PAGE: &str = include_str!("page/page.html");
const STYLE: &str = include_str!("page/page.css");
const SCRIPT: &str = include_str!("page/page.js");

#[derive(clap::Args)]
pub struct Args {
    /// The log
    file: PathBuf,
}

pub fn main(args: &Args) -> Result<()> {
    let source = Source::open(&args.file)?;
    let page = PAGE.replace("/* style */", STYLE).replace("/* script */", SCRIPT);
    let (top, bottom) = page.split_once("/* events */").unwrap_or((&page, ""));

    let mut stdout = BufWriter::new(io::stdout().lock());
    stdout.write_all(top.as_bytes())?;
    source.read_events(|event| {
        // Without `<`, nothing in the data can close its element or open a comment.
        let json = serde_json::to_string(&event)?.replace('<', "\\u003c");
        Ok(writeln!(stdout, "{}", visible(&json))?)
    })?;
    stdout.write_all(bottom.as_bytes())?;
    Ok(stdout.flush()?)
}
