//! `--redact`: covers what any of several patterns match.

use std::{io, sync::mpsc};

use reasoning_toolkit::{Detail, Event, FilteredSink, Sink};
use regex::Regex;

const COVER: &str = "[redacted]";

#[derive(Clone, clap::Args)]
pub struct RedactFlag {
    /// Replace each match with [redacted] in what is recorded or shown; can be repeated
    #[arg(long, value_name = "REGEX")]
    redact: Vec<Regex>,
}

impl RedactFlag {
    pub fn apply(&self, sink: FilteredSink) -> FilteredSink {
        let patterns = self.redact.clone();
        if patterns.is_empty() { sink } else { sink.redact(move |text| cover(&patterns, text)) }
    }

    pub fn cover(&self, text: &str) -> String {
        cover(&self.redact, text)
    }

    /// The `events` as a redacted log would hold them.
    pub fn apply_to(&self, events: &[Event]) -> io::Result<Vec<Event>> {
        let (sender, redacted) = mpsc::channel();
        let collect = move |event: &Event| drop(sender.send(event.clone()));
        let sink = self.apply(collect.detail(Detail::Full));
        events.iter().try_for_each(|event| sink.record(event))?;
        Ok(redacted.try_iter().collect())
    }
}

/// Every pattern sees the whole original, so that adding one can only cover more.
fn cover(patterns: &[Regex], text: &str) -> String {
    let matches = patterns.iter().flat_map(|pattern| pattern.find_iter(text));
    // A text with escapes comes by again, and its covers must not be covered in turn.
    let covers = text.match_indices(COVER).map(|(at, _)| at..at + COVER.len());
    // A pattern such as `\d*` also matches between any two letters.
    let mut spans: Vec<_> =
        matches.map(|found| found.range()).filter(|span| !span.is_empty()).chain(covers).collect();
    spans.sort_by_key(|span| span.start);

    let (mut covered, mut done) = (String::new(), 0);
    for span in spans {
        if span.start >= done {
            covered.extend([&text[done..span.start], COVER]);
        }
        done = done.max(span.end);
    }
    covered + &text[done..]
}
