//! Questions about JSON that a plain parse would not answer.

use std::{borrow::Cow, collections::BTreeMap};

use serde_json::{Value, value::RawValue};

/// How deeply a call's arguments may nest.
pub(crate) const MAX_DEPTH: usize = 64;
/// JSON lets these stand in a string as they are.
const UNESCAPED_LINE_ENDS: [char; 3] = ['\u{85}', '\u{2028}', '\u{2029}'];

/// Follows JSON text one character at a time, and knows how deep it is and whether in a string.
#[derive(Default)]
pub(crate) struct Scanner {
    pub depth: usize,
    in_string: bool,
    escaped: bool,
}

impl Scanner {
    pub fn is_in_string(&self) -> bool {
        self.in_string
    }

    /// Moves past `next`, and says whether it belongs to a string.
    pub fn advance(&mut self, next: char) -> bool {
        let was_in_string = self.in_string;
        match (was_in_string, next) {
            (true, _) if self.escaped => self.escaped = false,
            (true, '\\') => self.escaped = true,
            (_, '"') => self.in_string = !was_in_string,
            (false, '{' | '[') => self.depth += 1,
            (false, '}' | ']') => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
        was_in_string || self.in_string
    }
}

pub(crate) fn nests_too_deeply(json: &str) -> bool {
    let mut scanner = Scanner::default();
    json.chars().any(|next| {
        scanner.advance(next);
        scanner.depth > MAX_DEPTH
    })
}

/// Drops the white space between tokens. Unlike a parse, this keeps numbers as they were written.
pub(crate) fn compact(json: &str) -> String {
    let mut scanner = Scanner::default();
    json.chars().filter(|&next| scanner.advance(next) || !next.is_whitespace()).collect()
}

/// The fields of a JSON object that are not null, each in a form that is the same for equal values.
///
/// A parse would round long numbers, so they stay as they were written. `7` equals `"7"`.
pub(crate) fn comparable_fields(json: &str) -> Option<BTreeMap<String, String>> {
    let fields: BTreeMap<String, &RawValue> = serde_json::from_str(json).ok()?;
    let given = fields.into_iter().filter(|(_, value)| value.get() != "null");
    Some(given.map(|(name, value)| (name, comparable(value.get()))).collect())
}

/// The same for any value. What is no JSON, or nests too deeply, stays as it is.
pub(crate) fn comparable(json: &str) -> String {
    if nests_too_deeply(json) {
        return json.into();
    }
    if let Some(fields) = comparable_fields(json) {
        format!("{{{}}}", delimited(fields.into_iter().flat_map(|(name, value)| [name, value])))
    } else if let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(json) {
        format!("[{}]", delimited(items.iter().map(|item| comparable(item.get()))))
    } else {
        serde_json::from_str(json).unwrap_or_else(|_| json.trim_end_matches(".0").into())
    }
}

/// Lengths keep the texts apart. Quotes would double their escapes at each level.
fn delimited(texts: impl Iterator<Item = String>) -> String {
    texts.map(|text| format!("{}:{text}", text.len())).collect()
}

/// How many lists and objects lie around the innermost value.
pub(crate) fn depth_of(value: &Value) -> usize {
    let inner = match value {
        Value::Array(items) => items.iter().map(depth_of).max(),
        Value::Object(fields) => fields.values().map(depth_of).max(),
        _ => return 0,
    };
    1 + inner.unwrap_or(0)
}

/// Replaces each escape of half a character (a lone surrogate) with that of U+FFFD.
///
/// They are left where text was cut inside an emoji, and a strict parser refuses the whole for one.
pub(crate) fn mend_surrogates(json: &[u8]) -> Cow<'_, [u8]> {
    let unit_at = |at: usize| {
        let hex = json.get(at..at + 6)?.strip_prefix(br"\u")?;
        u16::from_str_radix(str::from_utf8(hex).ok()?, 16).ok()
    };
    let (mut mended, mut at) = (Cow::Borrowed(json), 0);
    while let Some(skipped) =
        json.get(at..).and_then(|rest| rest.iter().position(|&byte| byte == b'\\'))
    {
        at += skipped;
        match (unit_at(at), unit_at(at + 6)) {
            (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => at += 6,
            (Some(0xD800..0xE000), _) => mended.to_mut()[at..at + 6].copy_from_slice(br"\ufffd"),
            _ => {}
        }
        at += 2;
    }
    mended
}

/// The `text` without white space around it, and without a Markdown code fence if it stands in one.
pub(crate) fn unfenced(text: &str) -> &str {
    let text = text.trim();
    let Some(mark) = text.chars().next().filter(|mark| matches!(mark, '`' | '~')) else {
        return text;
    };
    let inner = text.trim_matches(mark);
    let after_language = inner.trim_start_matches(|letter: char| letter.is_ascii_alphanumeric());
    // A lone word, such as `true`, is the value and names no language.
    if after_language.trim().is_empty() { inner.trim() } else { after_language.trim() }
}

/// The `text` as a JSON string, which nothing inside it can end or take to a new line.
pub(crate) fn quote(text: &str) -> String {
    let escaped = |letter: char| format!("\\u{:04x}", u32::from(letter));
    UNESCAPED_LINE_ENDS
        .into_iter()
        .fold(Value::from(text).to_string(), |json, end| json.replace(end, &escaped(end)))
}

/// The same, but a JSON object or list stays one, on one line.
pub(crate) fn quote_unless_json(text: &str) -> String {
    let is_json = text.starts_with(['{', '[']) && serde_json::from_str::<&RawValue>(text).is_ok();
    match is_json && !text.contains(UNESCAPED_LINE_ENDS) {
        true if text.contains(['\n', '\r']) => compact(text),
        true => text.into(),
        false => quote(text),
    }
}
