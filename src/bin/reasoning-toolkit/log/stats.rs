//! `log stats`: counts over a log of any size.

use std::{
    collections::{BTreeMap, HashSet},
    hash::{BuildHasher, RandomState},
    path::PathBuf,
};

use anyhow::Result;
use reasoning_toolkit::{Event, EventKind};
use serde::Serialize;
use serde_json::json;

use super::{source::Source, tool_stats::ToolStats};
use crate::terminal::{self, visible_line};

const BAR_WIDTH: u64 = 30;

#[derive(clap::Args)]
pub struct Args {
    /// The log
    file: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

type Counts = BTreeMap<String, u64>;

#[derive(Default, Serialize)]
struct Stats {
    events: u64,
    runs: u64,
    steps: u64,
    tool_calls: u64,
    tool_errors: u64,
    refusals: u64,
    refusals_by_reason: Counts,
    notes: u64,
    notes_by_kind: Counts,
    reminders: u64,
    signals: u64,
    signals_by_kind: Counts,
    confidence: Confidence,
    unreadable_lines: u64,
    tools: ToolStats,
}

#[derive(Default, Serialize)]
struct Confidence {
    count: u64,
    min: Option<f64>,
    mean: Option<f64>,
    max: Option<f64>,
    /// Tenths, from 0 upwards. The last one includes 1.
    histogram: [u64; 10],
}

pub fn main(args: &Args) -> Result<()> {
    let mut stats = Stats::default();
    // Hashes take eight bytes a run, however long the ids are.
    let (mut runs, hasher) = (HashSet::new(), RandomState::new());
    let tally = Source::open(&args.file)?.read_events(|event| {
        stats.runs += u64::from(runs.insert(hasher.hash_one(event.run_id())));
        stats.add(&event);
        Ok(())
    })?;
    (stats.events, stats.unreadable_lines) = (tally.readable, tally.unreadable);
    Ok(if args.json { terminal::print_json(&stats) } else { terminal::print(&stats.table()) }?)
}

impl Stats {
    fn add(&mut self, event: &Event) {
        let count = |total: &mut u64, counts: &mut Counts, name: &str| {
            *total += 1;
            *counts.entry(name.to_owned()).or_default() += 1;
        };
        self.tools.add(event);
        for note in event.notes() {
            count(&mut self.notes, &mut self.notes_by_kind, note.kind());
        }
        match event.kind() {
            EventKind::Step(step) => {
                self.steps += 1;
                step.confidence().into_iter().for_each(|value| self.confidence.add(value));
            }
            EventKind::ToolCall(call) => {
                self.tool_calls += 1;
                self.tool_errors += u64::from(call.is_error());
            }
            EventKind::Refusal(refusal) => {
                count(&mut self.refusals, &mut self.refusals_by_reason, refusal.reason())
            }
            EventKind::Reminder(_) => self.reminders += 1,
            EventKind::Signal(signal) => {
                count(
                    &mut self.signals,
                    &mut self.signals_by_kind,
                    json!(signal).as_str().unwrap_or_default(),
                );
            }
            _ => {}
        }
    }

    fn table(&self) -> String {
        let none = &Counts::new();
        let totals = [
            ("runs", self.runs, none),
            ("steps", self.steps, none),
            ("tool calls", self.tool_calls, none),
            ("tool errors", self.tool_errors, none),
            ("refusals", self.refusals, &self.refusals_by_reason),
            ("notes (lenient readings)", self.notes, &self.notes_by_kind),
            ("guard reminders", self.reminders, none),
            ("guard signals", self.signals, &self.signals_by_kind),
            ("unreadable lines", self.unreadable_lines, none),
            ("steps with a confidence", self.confidence.count, none),
        ];
        let mut rows = Vec::new();
        for (label, total, parts) in totals {
            rows.push(row(label, total));
            rows.extend(
                parts.iter().map(|(name, count)| row(&format!("  {}", visible_line(name)), *count)),
            );
        }
        rows.extend(self.confidence.rows());
        rows.extend(self.tools.rows());
        rows.join("\n")
    }
}

impl Confidence {
    fn add(&mut self, value: f64) {
        self.count += 1;
        self.min = Some(self.min.map_or(value, |min| min.min(value)));
        self.max = Some(self.max.map_or(value, |max| max.max(value)));
        self.mean = Some(self.mean.map_or(value, |mean| mean + (value - mean) / self.count as f64));
        self.histogram[((value * 10.0) as usize).min(9)] += 1;
    }

    fn rows(&self) -> Vec<String> {
        let (Some(min), Some(mean), Some(max)) = (self.min, self.mean, self.max) else {
            return Vec::new();
        };
        let bars =
            (0..).zip(self.histogram).filter(|(_, count)| *count > 0).map(|(tenth, count)| {
                let from = f64::from(tenth) / 10.0;
                let bar = "█".repeat((count * BAR_WIDTH).div_ceil(self.count) as usize);
                format!("{} {bar}", row(&format!("  {from:.1} to {:.1}", from + 0.1), count))
            });
        bars.chain([format!("  min {min:.2}, mean {mean:.2}, max {max:.2}")]).collect()
    }
}

fn row(label: &str, count: u64) -> String {
    format!("{label:<26}{count:>9}")
}
