//! Rewrites the slips of syntax that have only one reading.
//!
//! A JSON5 parser would take most of them, but it drops a backslash that is no escape, and so
//! changes the text.

use super::{Problem, fold};
use crate::input::mend_surrogates;

/// The first value in `text` as JSON, and the text that follows it.
///
/// It mends raw control characters, a trailing comma, backslashes that are no escape, half a
/// character, single quotes, bare keys, and Python's `None`, `True` and `False`.
pub(super) fn first_value<'a>(
    text: &'a str,
    known: &[String],
) -> Result<(String, &'a str), Problem> {
    // Where the first key is proper, a later one that is not is text after a stray quote,
    // unless it names one of the `known` fields.
    let has_loose_keys =
        text.strip_prefix('{').is_some_and(|rest| !rest.trim_start().starts_with('"'));
    let (mut json, mut rest, mut depth) = (String::with_capacity(text.len()), text, 0_usize);
    loop {
        let first = rest.chars().next().ok_or(Problem::CutOff)?;
        let length = match first {
            '"' | '\'' => string_length(rest, first)?,
            _ if is_in_word(first) => rest.find(|next| !is_in_word(next)).unwrap_or(rest.len()),
            _ => first.len_utf8(),
        };
        let token;
        (token, rest) = rest.split_at(length);
        let next = (!first.is_whitespace()).then(|| rest.trim_start().chars().next()).flatten();
        let is_key = next == Some(':');
        match (first, token) {
            ('\'', _) if is_key && !has_loose_keys => return Err(Problem::StrayQuote),
            ('"' | '\'', _) if depth > 0 && next.is_some_and(|next| !",:}]".contains(next)) => {
                return Err(Problem::StrayQuote);
            }
            ('"' | '\'', _) => write_string(&token[1..length - 1], &mut json)?,
            _ if is_key
                && is_in_word(first)
                && (has_loose_keys || known.contains(&fold(token))) =>
            {
                json.extend(["\"", token, "\""])
            }
            (_, "None") => json.push_str("null"),
            (_, "True" | "False") => json.push_str(&token.to_lowercase()),
            (',', _) if matches!(next, Some('}' | ']')) => {}
            _ => json.push_str(token),
        }
        match first {
            '{' | '[' => depth += 1,
            '}' | ']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth == 0 {
            return Ok((
                String::from_utf8_lossy(&mend_surrogates(json.as_bytes())).into_owned(),
                rest,
            ));
        }
    }
}

fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// The bytes of the string that starts `text`, with both its quotes.
fn string_length(text: &str, quote: char) -> Result<usize, Problem> {
    let mut letters = text.char_indices().skip(1);
    while let Some((offset, letter)) = letters.next() {
        if letter == quote {
            return Ok(offset + 1);
        } else if letter == '\\' {
            letters.next();
        }
    }
    Err(Problem::CutOff)
}

fn write_string(content: &str, json: &mut String) -> Result<(), Problem> {
    let (mut has_escape, mut has_plain_backslash) = (false, false);
    let mut letters = content.chars();
    json.push('"');
    while let Some(letter) = letters.next() {
        let rest = letters.as_str();
        match letter {
            '\\' if rest.starts_with(['"', '\'']) => {}
            '\\' if starts_with_escape(rest) => {
                has_escape = true;
                json.push('\\');
                json.extend(letters.next());
            }
            '\\' => {
                has_plain_backslash = true;
                json.push_str(r"\\");
            }
            '"' => json.push_str(r#"\""#),
            '\0'..'\x20' => json.push_str(&format!("\\u{:04x}", u32::from(letter))),
            _ => json.push(letter),
        }
    }
    json.push('"');
    // Beside `\alpha`, `\nu` could be a line break or a Greek letter.
    if has_escape && has_plain_backslash { Err(Problem::UnclearBackslash) } else { Ok(()) }
}

fn starts_with_escape(text: &str) -> bool {
    let code = text.strip_prefix('u').and_then(|rest| rest.get(..4));
    text.starts_with(['\\', '/', 'b', 'f', 'n', 'r', 't'])
        || code.is_some_and(|hex| hex.bytes().all(|digit| digit.is_ascii_hexdigit()))
}
