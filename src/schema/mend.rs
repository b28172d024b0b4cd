//! Reads a call's arguments, and mends a value that has just one reading which loses nothing.

use std::{cell::Cell, collections::BTreeMap, ops::Range};

use schemars::Schema;
use serde_json::{Number, Value, value::RawValue};

use super::{
    bounds::whole,
    misfit::{Checker, Fit, for_item, misfit, prepared},
    simplify::{list, types},
};
use crate::{
    input::{is_blank, nests_too_deeply},
    trace::Note,
};

/// A type that holds itself could lead on for ever.
const MAX_FOLLOWED_REFERENCES: usize = 200;
const MAX_NOTES: usize = 8;
const MAX_NOTED_PATH_BYTES: usize = 80;

/// Arguments that fit their schema.
#[derive(Debug)]
pub(crate) struct Fitted {
    /// As it was sent, but for the mended values.
    pub text: String,
    /// Empty if nothing was mended.
    pub notes: Vec<Note>,
}

/// The `arguments` as the tool must get them, or else how they do not fit its `schema`.
///
/// The schema is taken as it was written. Blank arguments count as `{}`.
pub(crate) fn fit_arguments(schema: Schema, arguments: &str) -> Result<Fitted, String> {
    let mut text = if is_blank(arguments) { "{}" } else { arguments }.to_owned();
    let sent = serde_json::from_str(&text).ok().filter(Value::is_object);
    let sent = sent.ok_or("they are not one JSON object")?;
    let schema = prepared(schema)?;
    let mender = Mender { checker: Checker::new(&schema), followed: Cell::new(0) };
    let meant = mender.mend(&schema, sent.clone());
    if let Some(problem) = misfit(&schema, &meant, "arguments", Fit::Call) {
        return Err(problem);
    }
    let mut changes = Changes { text: &text, edits: Vec::new(), notes: Vec::new() };
    changes.find(&text, &sent, &meant, "arguments");
    let Changes { mut edits, mut notes, .. } = changes;
    edits.sort_by_key(|(place, _)| place.start);
    edits.into_iter().rev().for_each(|(place, new)| text.replace_range(place, &new));
    if !notes.is_empty() && nests_too_deeply(&text) {
        return Err("they nest too deeply".into());
    }
    notes.dedup();
    notes.truncate(MAX_NOTES);
    Ok(Fitted { text, notes })
}

struct Mender<'a> {
    checker: Checker<'a>,
    followed: Cell<usize>,
}

impl<'a> Mender<'a> {
    /// What cannot be mended stays as it is.
    fn mend(&self, schema: &'a Value, mut value: Value) -> Value {
        match &mut value {
            Value::Array(items) => {
                for (place, item) in items.iter_mut().enumerate() {
                    *item = self.mend_by_all(for_item(schema, place), item.take());
                }
            }
            Value::Object(fields) => {
                for (name, field) in fields {
                    *field = self.mend_by_all(self.checker.for_field(schema, name), field.take());
                }
            }
            // It fits as it is, but serde and `as_i64` would refuse it.
            Value::Number(number) if types(schema.get("type")).contains(&"integer") => {
                value = whole(number).map_or(value, Value::from);
            }
            Value::String(text) => {
                let text = text.clone();
                if !self.checker.takes(schema, &value) {
                    let fits = |reading: &Value| self.checker.takes(schema, reading);
                    value = only(readings(schema, &text).filter(fits)).unwrap_or(value);
                }
            }
            _ => {}
        }
        let target = self
            .checker
            .behind_reference(schema)
            .filter(|_| self.followed.replace(self.followed.get() + 1) < MAX_FOLLOWED_REFERENCES);
        let parts = list(schema.get("allOf")).unwrap_or_default().iter().chain(target);
        let value = self.mend_by_all(parts, value);
        let choices = ["anyOf", "oneOf"].into_iter().filter_map(|key| list(schema.get(key)));
        choices.fold(value, |value, branches| self.mend_by_one(branches, value))
    }

    fn mend_by_all(&self, schemas: impl IntoIterator<Item = &'a Value>, value: Value) -> Value {
        schemas.into_iter().fold(value, |value, schema| self.mend(schema, value))
    }

    fn mend_by_one(&self, branches: &'a [Value], value: Value) -> Value {
        if let Some(fitting) = branches.iter().find(|branch| self.checker.takes(branch, &value)) {
            return self.mend(fitting, value);
        }
        let readings = branches.iter().filter_map(|branch| {
            Some(self.mend(branch, value.clone())).filter(|meant| self.checker.takes(branch, meant))
        });
        only(readings).unwrap_or(value)
    }
}

/// What a text can stand for: a listed value in other capitals, or the value that it spells as JSON.
fn readings<'a>(schema: &'a Value, text: &str) -> impl Iterator<Item = Value> + use<'a> {
    let lower = text.to_lowercase();
    let listed = list(schema.get("enum")).unwrap_or_default().iter();
    let listed =
        listed.filter(move |each| each.as_str().is_some_and(|own| own.to_lowercase() == lower));
    let spelled = match serde_json::from_str(text) {
        Ok(Value::Number(_)) => exact_number(text).map(Value::from),
        Ok(Value::Null | Value::String(_)) | Err(_) => None,
        Ok(other) => Some(other),
    };
    // Alternatives are read one by one, so that two readings show.
    let is_described = schema.get("type").or(schema.get("enum")).is_some();
    listed.cloned().chain(spelled.filter(|_| is_described))
}

/// The number, if it gives all of its digits back.
fn exact_number(text: &str) -> Option<Number> {
    let digits =
        if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { text };
    let number: Number = digits.parse().ok()?;
    let back = if number.is_f64() { number.as_f64()?.to_string() } else { number.to_string() };
    (back == digits).then_some(number)
}

fn only(mut readings: impl Iterator<Item = Value>) -> Option<Value> {
    readings.next().filter(|first| readings.all(|other| other == *first))
}

/// Edits to the text. To write all of it anew would round long numbers.
struct Changes<'a> {
    text: &'a str,
    edits: Vec<(Range<usize>, String)>,
    notes: Vec<Note>,
}

impl Changes<'_> {
    /// `written` is the slice of the text that holds `sent`.
    fn find(&mut self, written: &str, sent: &Value, meant: &Value, path: &str) {
        if sent == meant {
            return;
        }
        if sent.is_object() {
            let fields: BTreeMap<String, &RawValue> =
                serde_json::from_str(written).unwrap_or_default();
            for (name, field) in fields {
                let path = format!("{path}.{}", name.escape_debug());
                self.find(field.get(), &sent[&name], &meant[&name], &path);
            }
        } else if sent.is_array() {
            let items: Vec<&RawValue> = serde_json::from_str(written).unwrap_or_default();
            for (place, item) in items.into_iter().enumerate() {
                self.find(item.get(), &sent[place], &meant[place], &format!("{path}[]"));
            }
        } else {
            let start = written.as_ptr().addr() - self.text.as_ptr().addr();
            let spelled = sent.as_str().filter(|_| meant.is_object() || meant.is_array());
            let is_same =
                |text: &&str| serde_json::from_str(text).is_ok_and(|own: Value| own == *meant);
            let new = spelled.filter(is_same).map_or_else(|| meant.to_string(), str::to_owned);
            self.edits.push((start..start + written.len(), new));
            self.notes.push(note(sent, meant, path));
        }
    }
}

fn note(sent: &Value, meant: &Value, path: &str) -> Note {
    // A field's name can be the model's text, which is quoted whole or not at all.
    let path = if path.len() > MAX_NOTED_PATH_BYTES { "arguments" } else { path };
    let (kind, slip) = match (sent, meant) {
        (_, Value::String(_)) => ("value_spelling", "in other capitals than its listed value"),
        (Value::String(_), _) => ("value_converted", "inside quotes"),
        _ => ("value_converted", "as a decimal, and not as an integer"),
    };
    Note::new(kind, format!("`{path}` was written {slip}"))
}
