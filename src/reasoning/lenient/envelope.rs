//! Finds the object of arguments inside whatever the model put around it.

use std::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor},
};
use serde_json::value::RawValue;

use super::{Problem, fold, syntax};
use crate::{
    input::{BYTE_ORDER_MARK, is_blank, mend_surrogates},
    trace::Note,
};

const MAX_LAYERS: usize = 4;

/// The key under which a value that came with no key is filed.
pub(super) const BARE_KEY: &str = "input";

/// An object's entries. Unlike a map, this keeps both values of a repeated key.
pub(super) type Entries = Vec<(String, Box<RawValue>)>;

/// `known` holds the tool's field names, folded.
pub(super) fn open(
    text: &str,
    known: &[String],
    notes: &mut Vec<Note>,
) -> Result<Entries, Problem> {
    if is_blank(text) {
        return Ok(Entries::new());
    }
    let mut value = find_value(text, known, notes)?;
    for _ in 0..MAX_LAYERS {
        let Some(inner) = peel(&value, known, notes)? else { break };
        value = inner;
    }
    if let Some(entries) = entries(&value) {
        return Ok(entries);
    }
    let is_text = |json| serde_json::from_str::<String>(json).is_ok();
    if is_text(value.get()) || serde_json::from_str::<Vec<String>>(value.get()).is_ok() {
        notes.push(Note::new("bare_text", "the arguments were text, not an object"));
        return Ok(vec![(BARE_KEY.into(), value)]);
    }
    Err(Problem::NotJson)
}

/// The JSON value in `text`, without the fence or prose around it.
fn find_value(
    text: &str,
    known: &[String],
    notes: &mut Vec<Note>,
) -> Result<Box<RawValue>, Problem> {
    let mut text = text.trim_start_matches(BYTE_ORDER_MARK).trim();
    if let Some(fenced) = text.strip_prefix("```") {
        notes.push(Note::new("code_fence", "the arguments were in a code fence"));
        let body = fenced.trim_start_matches(char::is_alphanumeric);
        text = body.strip_suffix("```").unwrap_or(body).trim();
    }
    let start =
        if text.starts_with(['"', '[']) { 0 } else { text.find('{').ok_or(Problem::NotJson)? };

    // An object in the middle of a sentence is part of the prose, and not the arguments.
    let lead_in = text[..start].rsplit('\n').next().unwrap_or_default().trim();
    if !(lead_in.is_empty() || lead_in.ends_with(':') || lead_in.starts_with("```")) {
        return Err(Problem::NotJson);
    }

    // A stream can send an empty object first, and then the whole one more than once.
    let source = text[start..].strip_prefix("{}").filter(|rest| rest.trim_start().starts_with('{'));
    let source = source.map_or(&text[start..], str::trim_start);
    let (json, mut after) = syntax::first_value(source, known)?;
    let written = &source[..source.len() - after.len()];
    while let Some(rest) = after.trim_start().strip_prefix(written) {
        after = rest;
    }
    if written.len() + after.len() < text.len() - start {
        notes.push(Note::new("json_repeated", "an empty object or a copy was passed over"));
    }
    if json != written {
        notes.push(Note::new("json_repaired", "the syntax was mended"));
    }
    let value = RawValue::from_string(json).map_err(|_| Problem::NotJson)?;

    if start > 0 || !is_blank(after) {
        let is_more_json = after.trim_start().starts_with([',', '{', '[']);
        if is_more_json || !(has_known_key(&value, known) || is_wrapper(&value, known)) {
            return Err(Problem::NotJson);
        }
        if could_go_on(written, after) {
            return Err(Problem::StrayQuote);
        }
        notes.push(Note::new("surrounding_text", "text around the JSON was passed over"));
    }
    Ok(value)
}

/// Whether what comes `after` an object could be the rest of a text that had a quote and a brace in it.
fn could_go_on(object: &str, after: &str) -> bool {
    let inside = object.trim_end_matches(|next: char| next.is_whitespace() || "}],".contains(next));
    let closes_again = |quote| {
        after.split(quote).skip(1).any(|rest| rest.trim_start().starts_with(['}', ']', ',']))
    };
    if closes_again('"')
        || after.matches('"').count() % 2 == 1
        || object.contains('\'') && closes_again('\'')
    {
        return true;
    }
    let Some(text) = inside.strip_suffix(['"', '\'']) else { return false };
    let is_prose = |next: char| next.is_alphanumeric();
    let has_prose =
        after.split(['<', '>']).step_by(2).any(|outside_tags| outside_tags.contains(is_prose));
    let looks_like_an_opening_quote =
        text.ends_with(|last: char| last.is_whitespace() || "([{=:,`".contains(last));
    has_prose
        && (looks_like_an_opening_quote
            || after.trim_start_matches(' ').starts_with(char::is_lowercase))
}

/// Takes off one layer: a string, a list or an object that holds nothing but the arguments.
fn peel(
    value: &RawValue,
    known: &[String],
    notes: &mut Vec<Note>,
) -> Result<Option<Box<RawValue>>, Problem> {
    if let Ok(text) = serde_json::from_str::<String>(value.get()) {
        let inner = match serde_json::from_slice::<Box<RawValue>>(&mend_surrogates(text.as_bytes()))
        {
            Ok(inner) if inner.get().starts_with(['{', '"']) => inner,
            Err(error) if error.is_eof() && text.trim_start().starts_with('{') => {
                return Err(Problem::CutOff);
            }
            _ => return Ok(None),
        };
        notes.push(Note::new("double_encoded", "the arguments were JSON inside a string"));
        return Ok(Some(inner));
    }
    let inner = unwrapped(value, known);
    if inner.is_some() {
        notes.push(Note::new("wrapped", "the arguments were inside another object or list"));
    }
    Ok(inner)
}

fn unwrapped(value: &RawValue, known: &[String]) -> Option<Box<RawValue>> {
    let mut inner: Vec<Box<RawValue>> = match entries(value) {
        Some(_) if has_known_key(value, known) => return None,
        Some(entries) => entries.into_iter().map(|(_, inner)| inner).collect(),
        None => serde_json::from_str(value.get()).ok().filter(|items: &Vec<_>| items.len() == 1)?,
    };
    inner.retain(|inner| {
        let decoded = serde_json::from_str::<String>(inner.get()).ok();
        let decoded = decoded.and_then(|text| RawValue::from_string(text).ok());
        has_known_key(decoded.as_ref().unwrap_or(inner), known)
    });
    inner.pop().filter(|_| inner.is_empty())
}

fn is_wrapper(value: &RawValue, known: &[String]) -> bool {
    unwrapped(value, known).is_some()
}

fn has_known_key(value: &RawValue, known: &[String]) -> bool {
    entries(value).is_some_and(|entries| entries.iter().any(|(key, _)| known.contains(&fold(key))))
}

fn entries(value: &RawValue) -> Option<Entries> {
    serde_json::from_str(value.get()).ok().map(|Object(entries)| entries)
}

struct Object(Entries);

impl<'de> Deserialize<'de> for Object {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Entries::new()))
    }
}

impl<'de> Visitor<'de> for Object {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}
