//! Keeps redacted JSON readable, without parsing it into values, which would round its numbers.

use std::{collections::HashMap, ops::Range};

use serde::de::IgnoredAny;

use super::{
    edits::{self, Edit},
    escapes::escape,
};
use crate::input::Scanner;

/// For the further values that one replacement spans.
const COVER: &str = "[redacted]";

/// `redacted`, with as many keys and values as `original` if that is a JSON object or array.
pub(super) fn keep_valid(original: &str, redacted: String) -> String {
    if redacted == original || !original.trim_start().starts_with(['{', '[']) || !is_json(original)
    {
        return redacted;
    }
    number_equal_keys(&if is_json(&redacted) { redacted } else { by_value(original, &redacted) })
}

fn is_json(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(text).is_ok()
}

/// Makes the changes inside keys and values alone. A number that changes becomes a string.
fn by_value(original: &str, redacted: &str) -> String {
    let changes = edits::between(original, redacted);
    let mut has_been_placed = vec![false; changes.len()];
    let edits = tokens(original).into_iter().filter_map(|token| {
        let inside = match original.as_bytes()[token.start] {
            b'"' => token.start + 1..token.end - 1,
            byte if is_punctuation(byte.into()) => return None,
            _ => token.clone(),
        };
        let first = changes.partition_point(|change| change.range.end <= inside.start);
        let overlapping = changes.iter().zip(&mut has_been_placed).skip(first);
        let within: Vec<_> = overlapping
            .take_while(|(change, _)| change.range.start < inside.end)
            .map(|(change, has_been_placed)| {
                let place = |at: usize| at.clamp(inside.start, inside.end) - inside.start;
                let is_further = std::mem::replace(has_been_placed, true);
                Edit {
                    range: place(change.range.start)..place(change.range.end),
                    replacement: escape(if is_further { COVER } else { &change.replacement }),
                }
            })
            .collect();
        (!within.is_empty()).then(|| {
            let string = format!("\"{}\"", edits::apply(&original[inside], &within));
            // A change can end in the middle of an escape.
            let replacement = if is_json(&string) { string } else { format!("\"{COVER}\"") };
            Edit { range: token, replacement }
        })
    });
    edits::apply(original, &edits.collect::<Vec<_>>())
}

/// Readers keep one value for each key, so the second `"***"` of an object becomes `"*** (2)"`.
fn number_equal_keys(json: &str) -> String {
    let (mut objects, mut edits) = (Vec::<HashMap<&str, usize>>::new(), Vec::new());
    let mut previous = 0..0;
    for token in tokens(json) {
        match (&json[token.clone()], objects.last_mut()) {
            ("{", _) => objects.push(HashMap::new()),
            ("}", _) => drop(objects.pop()),
            (":", Some(keys)) => {
                let count = keys.entry(&json[previous.clone()]).or_default();
                *count += 1;
                if *count > 1 {
                    let end = previous.end - 1;
                    edits.push(Edit { range: end..end, replacement: format!(" ({count})") });
                }
            }
            _ => {}
        }
        previous = token;
    }
    edits::apply(json, &edits)
}

/// The strings, bare values and punctuation marks of valid JSON.
fn tokens(json: &str) -> Vec<Range<usize>> {
    let (mut tokens, mut scanner) = (Vec::<Range<usize>>::new(), Scanner::default());
    let mut is_in_value = false;
    for (at, next) in json.char_indices() {
        let was_in_value = is_in_value;
        is_in_value = scanner.advance(next) || !(is_punctuation(next) || next.is_whitespace());
        match tokens.last_mut() {
            Some(value) if was_in_value && is_in_value => value.end += next.len_utf8(),
            _ if is_in_value || is_punctuation(next) => tokens.push(at..at + next.len_utf8()),
            _ => {}
        }
    }
    tokens
}

fn is_punctuation(next: char) -> bool {
    matches!(next, '{' | '}' | '[' | ']' | ':' | ',')
}
