//! The table of `log stats` that has a row for each tool.

use std::collections::BTreeMap;

use reasoning_toolkit::{Event, EventKind};
use serde::Serialize;

use crate::terminal::visible_line;

/// Models can invent any number of names, so all of those share one row.
const UNKNOWN: &str = "(unknown)";

#[derive(Default, Serialize)]
pub struct ToolStats(BTreeMap<String, Row>);

#[derive(Default, Serialize)]
struct Row {
    calls: u64,
    errors: u64,
    refusals: u64,
    mean_ms: Option<f64>,
    #[serde(skip)]
    timed: u64,
}

impl ToolStats {
    pub fn add(&mut self, event: &Event) {
        let name = event.tool_name().unwrap_or(UNKNOWN);
        match event.kind() {
            EventKind::Step(_) => {
                self.count_call(name);
            }
            EventKind::ToolCall(call) => {
                let row = self.count_call(name);
                row.errors += u64::from(call.is_error());
                if let Some(millis) = call.duration().map(|took| took.as_secs_f64() * 1e3) {
                    row.timed += 1;
                    let mean = row.mean_ms.get_or_insert(millis);
                    *mean += (millis - *mean) / row.timed as f64;
                }
            }
            EventKind::Refusal(refusal) => {
                let name = if refusal.reason() == "unknown_tool" { UNKNOWN } else { name };
                self.count_call(name).refusals += 1;
            }
            _ => {}
        }
    }

    fn count_call(&mut self, name: &str) -> &mut Row {
        let row = self.0.entry(name.into()).or_default();
        row.calls += 1;
        row
    }

    pub fn rows(&self) -> Vec<String> {
        if self.0.is_empty() {
            return Vec::new();
        }
        let mut tools: Vec<_> = self.0.iter().collect();
        tools.sort_by_key(|(_, row)| std::cmp::Reverse(row.calls));
        let line = |name: &str, cells: [String; 4]| {
            format!("{name:<30}{}", cells.map(|cell| format!("{cell:>9}")).concat())
        };
        let rows = tools.into_iter().map(|(name, row)| {
            let mean = row.mean_ms.map_or("-".into(), |millis| format!("{millis:.1}"));
            let [calls, errors, refusals] =
                [row.calls, row.errors, row.refusals].map(|count| count.to_string());
            line(&visible_line(name), [calls, errors, refusals, mean])
        });
        let head = line("tool", ["calls", "failed", "refused", "mean ms"].map(Into::into));
        [String::new(), head].into_iter().chain(rows).collect()
    }
}
