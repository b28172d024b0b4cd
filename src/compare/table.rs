//! A comparison, for people to read.

use std::{
    cmp::Reverse,
    fmt::{self, Display, Formatter},
};

use super::{
    comparison::Comparison,
    pair::{FEWEST_DIFFERING_TASKS, Pair, Verdict},
    rounding::{figure, points},
    summary::Summary,
};

/// The JSON has them all.
const MAX_LISTED_TASKS: usize = 30;
const MAX_PASS_COLUMNS: usize = 5;

impl Display for Comparison {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (warnings, notes) = self.notes.split_at(self.warnings);
        for warning in warnings {
            writeln!(f, "warning: {}\n", as_text(warning))?;
        }
        let trials = self.setups().iter().map(|setup| setup.pass().len()).max().unwrap_or(0);
        // Of many, the first few and the last.
        let ks: Vec<_> = (1..=trials).filter(|&k| k < MAX_PASS_COLUMNS || k == trials).collect();
        let mut head: Vec<String> =
            ["setup", "tasks", "runs", "solved", "wrong_actions"].map(Into::into).into();
        head.extend(ks.iter().map(|k| format!("pass^{k}")));
        head.extend(
            ["thought", "signals", "requests", "tokens/run", "tokens/solved"].map(Into::into),
        );
        let rows: Vec<_> =
            [head].into_iter().chain(self.setups().iter().map(|setup| row(setup, &ks))).collect();
        write_aligned(f, &rows)?;
        for (position, line) in self.setups().iter().filter_map(why_it_failed).enumerate() {
            write!(f, "{}\n{line}", if position == 0 { "\n" } else { "" })?;
        }

        for pair in self.pairs() {
            write!(f, "\n\n{pair}")?;
            write_tasks(f, "won", &pair.won)?;
            write_tasks(f, "lost", &pair.lost)?;
        }
        for (position, note) in notes.iter().enumerate() {
            write!(f, "{}\nnote: {}", if position == 0 { "\n" } else { "" }, as_text(note))?;
        }
        Ok(())
    }
}

impl Display for Pair {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let harm = match self.verdict() {
            _ if !self.does_more_harm() => "",
            Verdict::Better => ", but it does more harm",
            _ => ", and it does more harm",
        };
        write!(
            f,
            "{} against {}: {}{harm}. ",
            as_text(self.setup()),
            as_text(self.baseline()),
            self.verdict()
        )?;
        let Some((difference, (low, high))) = self.difference().zip(self.interval()) else {
            return f.write_str("They have no task in common.");
        };
        let [difference, low, high] = [difference, low, high].map(points);
        write!(
            f,
            "{difference:+} points (95% interval: {low:+} to {high:+}) on {} tasks.",
            self.tasks()
        )?;
        if self.does_more_harm() {
            let [ours, theirs] = self.harm_per_run;
            // Enough decimals to tell the two apart.
            let shown = |decimals| [ours, theirs].map(|mean| figure(Some(mean), decimals));
            let [ours, theirs] = shown((2..9).find(|&n| shown(n)[0] != shown(n)[1]).unwrap_or(9));
            write!(f, "\n  It does {ours} wrong actions in a run, against {theirs}.")?;
        }
        let Some(needed) = self.tasks_needed() else { return Ok(()) };
        let differing = self.won.len() + self.lost.len();
        f.write_str("\n  ")?;
        if differing < FEWEST_DIFFERING_TASKS {
            write!(
                f,
                "They differ on {differing}, and a verdict takes {FEWEST_DIFFERING_TASKS}. "
            )?;
        }
        write!(
            f,
            "About {needed} tasks would tell a difference of {} points.",
            points(self.size_to_show())
        )
    }
}

fn row(setup: &Summary, ks: &[usize]) -> Vec<String> {
    let mut row = vec![as_text(setup.name())];
    row.extend([setup.tasks, setup.runs, setup.solved].map(|count| count.to_string()));
    let or_more = if setup.harm.uncounted_runs > 0 { "+" } else { "" };
    row.push(setup.wrong_actions().map_or("-".into(), |count| format!("{count}{or_more}")));
    row.extend(ks.iter().map(|k| figure(setup.pass().get(k - 1).copied(), 2)));
    row.extend([
        format!("{}%", points(setup.runs_with_thought as f64 / setup.runs.max(1) as f64)),
        setup.signals.to_string(),
        figure(setup.requests_per_run, 1),
        figure(setup.tokens_per_run(), 0),
        figure(setup.tokens_per_solved, 0),
    ]);
    row
}

/// The most common kind comes first.
fn why_it_failed(setup: &Summary) -> Option<String> {
    let mut kinds: Vec<_> = setup.failure_kinds().iter().collect();
    kinds.sort_by_key(|(_, count)| Reverse(**count));
    let known = kinds.iter().map(|(_, count)| **count).reduce(|sum, count| sum + count)?;
    let mut parts: Vec<_> = kinds.iter().map(|(kind, count)| format!("{kind} {count}")).collect();
    let unknown = setup.runs - setup.solved - known;
    parts.extend((unknown > 0).then(|| format!("not recorded {unknown}")));
    Some(format!("why {} failed: {}", as_text(setup.name()), parts.join(", ")))
}

/// The first column goes to the left, and the others to the right.
fn write_aligned(f: &mut Formatter<'_>, rows: &[Vec<String>]) -> fmt::Result {
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<_> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    for (position, row) in rows.iter().enumerate() {
        f.write_str(if position == 0 { "" } else { "\n" })?;
        for (column, (cell, width)) in row.iter().zip(&widths).enumerate() {
            let gap = " ".repeat(width - cell.chars().count());
            if column == 0 { write!(f, "{cell}{gap}")? } else { write!(f, "  {gap}{cell}")? }
        }
    }
    Ok(())
}

fn write_tasks(f: &mut Formatter<'_>, label: &str, tasks: &[String]) -> fmt::Result {
    if tasks.is_empty() {
        return Ok(());
    }
    let listed: Vec<_> = tasks.iter().take(MAX_LISTED_TASKS).map(|task| as_text(task)).collect();
    let more = if listed.len() < tasks.len() { ", …" } else { "" };
    write!(f, "\n  {label} {}: {}{more}", tasks.len(), listed.join(", "))
}

/// Names and reasons come from a log, and must not steer a terminal or start a line.
fn as_text(text: &str) -> String {
    let shown = |letter: char| match letter {
        '"' | '\'' | '\\' => letter.to_string(),
        other => other.escape_debug().to_string(),
    };
    text.chars().map(shown).collect()
}
