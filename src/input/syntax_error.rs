//! Says what is wrong with a file in its author's terms, rather than the parser's.

use crate::error::{Error, ErrorKind};

/// The error in the JSON `text`, which starts at `first_line` of its file.
pub(crate) fn json_error(error: serde_json::Error, text: &str, first_line: usize) -> Error {
    let message = error.to_string();
    let position = format!(" at line {} column {}", error.line(), error.column());
    let message = message.strip_suffix(&position).unwrap_or(&message);
    let lines_before = error.line().saturating_sub(1);
    let message = if error.is_eof() {
        format!("the JSON is cut off ({message})")
    } else if error.is_syntax() {
        let line = text.lines().nth(lines_before).unwrap_or_default();
        let cause = stray_text(line).or_else(|| json_slip(line)).unwrap_or(message);
        format!("not valid JSON ({cause})")
    } else {
        message.to_owned()
    };
    Error::new(ErrorKind::Parse, message).at_line(first_line + lines_before).caused_by(error)
}

/// What copying from a chat or a web page leaves in a line.
pub(super) fn stray_text(line: &str) -> Option<&'static str> {
    if line.trim_start().starts_with("```") {
        return Some("remove the Markdown fence");
    }
    let mut outside_strings = line.split(['"', '\'']).step_by(2).flat_map(str::chars);
    outside_strings.find_map(|next| match next {
        '\u{a0}' => Some("replace the no-break space"),
        '“' | '”' => Some("replace the curly quotes"),
        _ => None,
    })
}

fn json_slip(line: &str) -> Option<&'static str> {
    let line = line.trim_start();
    ["//", "/*", "#"].iter().any(|mark| line.starts_with(mark)).then_some("JSON has no comments")
}
