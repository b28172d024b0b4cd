//! Writes text so that it stays text on a terminal.

use std::{
    fmt::Display,
    io::{self, IsTerminal, Write},
};

use serde::Serialize;

/// Spells out the characters that a terminal would obey, but for line feeds and tabs.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for next in text.chars() {
        let is_bidi_control = matches!(next, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if (next.is_control() && !matches!(next, '\n' | '\t')) || is_bidi_control {
            // JSON's own escape, so that JSON keeps its meaning.
            shown.push_str(&format!("\\u{:04x}", u32::from(next)));
        } else {
            shown.push(next);
        }
    }
    shown
}

/// The same for text that must keep to one line.
pub fn visible_line(text: &str) -> String {
    visible(text).replace('\n', "\\n")
}

/// Prints a line of data. A pipe gets it exactly, and a terminal gets it [`visible`].
pub fn print(text: &str) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    if stdout.is_terminal() {
        writeln!(stdout, "{}", visible(text))
    } else {
        writeln!(stdout, "{text}")
    }
}

pub fn print_json(value: &impl Serialize) -> io::Result<()> {
    print(&serde_json::to_string_pretty(value)?)
}

/// Prints `report` for programs, or for people.
pub fn print_report(report: &(impl Serialize + Display), as_json: bool) -> io::Result<()> {
    if as_json { print_json(report) } else { print(&report.to_string()) }
}

/// Prints a message on standard error. If that is closed, there is nobody left to tell.
pub fn report(level: &str, message: impl Display) {
    let _ = writeln!(io::stderr(), "{level}: {}", visible(&message.to_string()));
}
