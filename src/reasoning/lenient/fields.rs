//! Matches the model's keys to a tool's fields.

use serde_json::{Value, value::RawValue};

use super::{
    Problem,
    envelope::{self, BARE_KEY, Entries},
    fold, values,
};
use crate::{
    input::is_blank,
    schema::{Fit, misfit},
    tool::is_valid_name,
    trace::{NextAction, Note},
};

/// Parts of a key's name that say that it holds a thought.
const THOUGHT_WORDS: &[&str] =
    &["thought", "think", "reasoning", "reflect", "analysis", "rationale", "scratchpad", "idea"];
/// Keys that can hold a thought, but that other tools have too, beside a path or an id.
const TEXT_KEYS: &[&str] = &[BARE_KEY, "text", "content", "plan", "note", "notes"];
const MAX_KEYS_IN_A_NOTE: usize = 5;

/// The entries of a call that no field has taken yet, and the notes so far.
pub(in crate::reasoning) struct Fields {
    entries: Entries,
    known: Vec<String>,
    notes: Vec<Note>,
}

impl Fields {
    pub fn parse(arguments: &str, known: &[&str]) -> Result<Self, Problem> {
        let mut notes = Vec::new();
        let known: Vec<_> = known.iter().map(|field| fold(field)).collect();
        let entries = envelope::open(arguments, &known, &mut notes)?;
        Ok(Self { entries, known, notes })
    }

    /// An optional text. A blank one counts as absent.
    pub fn text(&mut self, field: &'static str) -> Option<String> {
        let value = self.take_unless_conflicting(field)?;
        self.read_text(field, &value)
    }

    /// A text that the schema asks for, but that a step can do without.
    pub fn expected_text(&mut self, field: &'static str) -> Option<String> {
        self.text(field).or_else(|| self.missing(field))
    }

    /// The text that the step is about, which may be under another key.
    pub fn main_text(&mut self, field: &'static str) -> Result<Option<String>, Problem> {
        if let Some(text) = self.take(field)?.and_then(|value| self.read_text(field, &value)) {
            return Ok(Some(text));
        }
        let came_alone =
            self.entries.iter().filter(|(key, _)| !self.known.contains(&fold(key))).count() == 1;
        let stand_in = self.take_stand_in(field, |key, value| {
            let key = fold(key);
            let can_be_a_thought = THOUGHT_WORDS.iter().any(|word| key.contains(word))
                || came_alone && TEXT_KEYS.contains(&key.as_str());
            // `thought_number` and `next_thought_needed` hold no text.
            let has_text = value.get().starts_with(['"', '[', '{']);
            can_be_a_thought && has_text && values::text(value).is_some_and(|text| !is_blank(&text))
        });
        Ok(stand_in.and_then(|value| self.read_text(field, &value)).or_else(|| self.missing(field)))
    }

    pub fn confidence(&mut self) -> Option<f64> {
        let value = self.take_unless_conflicting("confidence")?;
        let confidence = values::confidence(&value);
        match confidence {
            None => self.note("confidence_dropped", "`confidence` was unclear, and was dropped"),
            Some(read) if value.get().parse() != Ok(read) => {
                self.note(
                    "confidence_converted",
                    "`confidence` was converted to a number from 0 to 1",
                );
            }
            Some(_) => {}
        }
        confidence
    }

    pub fn next_action(&mut self) -> Result<NextAction, Problem> {
        let field = "next_action";
        let value = self.take(field)?;
        let value = value.or_else(|| {
            self.take_stand_in(field, |key, value| {
                let is_about_what_comes_next =
                    ["action", "next", "decision"].iter().any(|word| fold(key).contains(word));
                is_about_what_comes_next && values::next_action(value).is_some()
            })
        });
        let value = value.ok_or(Problem::UnclearNextAction)?;
        let next_action = values::next_action(&value).ok_or(Problem::UnclearNextAction)?;
        if serde_json::from_str::<String>(value.get()).ok() != Some(next_action.to_string()) {
            self.note("value_spelling", format!("`{field}` was read as {next_action}"));
        }
        Ok(next_action)
    }

    /// One of the user's own fields, which must fit its `schema`.
    pub fn own(&mut self, field: &str, schema: &Value) -> Result<Option<Value>, Problem> {
        let Some(raw) = self.take(field)? else { return Ok(None) };
        let problem = |value: &Value| misfit(schema, value, field, Fit::Call);
        let sent: Value = serde_json::from_str(raw.get()).map_err(|_| Problem::NotJson)?;
        if sent.as_str().is_some_and(is_blank) {
            return Ok(None);
        }
        let Some(complaint) = problem(&sent) else {
            return Ok(Some(values::whole_if_integer(sent, schema)));
        };
        let (kind, meant) = values::readings(&raw, schema)
            .into_iter()
            .find(|(_, value)| !value.is_null() && problem(value).is_none())
            .ok_or(Problem::OwnField(complaint))?;
        self.note(kind, format!("`{field}` was read as its schema has it"));
        Ok(Some(values::whole_if_integer(meant, schema)))
    }

    pub fn into_notes(mut self) -> Vec<Note> {
        if !self.entries.is_empty() {
            let keys = self.entries.iter().take(MAX_KEYS_IN_A_NOTE).map(|(key, _)| quoted(key));
            let more = (self.entries.len() > MAX_KEYS_IN_A_NOTE).then(|| "and more".to_owned());
            let keys = keys.chain(more).collect::<Vec<_>>().join(", ");
            self.note("unknown_field", format!("passed over {keys}"));
        }
        self.notes
    }

    /// The field's value, unless it is null. The exact spelling of a key wins over any other.
    fn take(&mut self, field: &str) -> Result<Option<Box<RawValue>>, Problem> {
        let mut found: Entries = self.entries.extract_if(.., |(key, _)| key == field).collect();
        if found.is_empty() {
            let folded = fold(field);
            found = self.entries.extract_if(.., |(key, _)| fold(key) == folded).collect();
            if let Some((key, _)) = found.first() {
                self.note("key_spelling", format!("{} was read as `{field}`", quoted(key)));
            }
        }
        let mut values =
            found.into_iter().map(|(_, value)| value).filter(|value| value.get() != "null");
        let Some(first) = values.next() else { return Ok(None) };
        if values.any(|other| other.get() != first.get()) {
            return Err(Problem::Conflicting(field.into()));
        }
        Ok(Some(first))
    }

    fn take_unless_conflicting(&mut self, field: &'static str) -> Option<Box<RawValue>> {
        self.take(field).unwrap_or_else(|_| {
            self.note(
                "conflicting_values",
                format!("`{field}` had several values, and was dropped"),
            );
            None
        })
    }

    /// The value of the one unknown key that `fits`. With two, there is no telling which was meant.
    fn take_stand_in(
        &mut self,
        field: &str,
        fits: impl Fn(&str, &RawValue) -> bool,
    ) -> Option<Box<RawValue>> {
        let mut candidates = self
            .entries
            .iter()
            .enumerate()
            .filter(|(_, (key, value))| !self.known.contains(&fold(key)) && fits(key, value));
        let (position, _) = candidates.next().filter(|_| candidates.next().is_none())?;
        let (key, value) = self.entries.remove(position);
        if !self.notes.iter().any(|note| note.kind() == "bare_text") {
            self.note("other_key", format!("{} was read as `{field}`", quoted(&key)));
        }
        Some(value)
    }

    fn read_text(&mut self, field: &str, value: &RawValue) -> Option<String> {
        if serde_json::from_str::<String>(value.get()).is_err() {
            self.note(
                "not_text",
                format!("`{field}` was not a valid string, and was read as text"),
            );
        }
        values::text(value).filter(|text| !is_blank(text))
    }

    fn missing(&mut self, field: &str) -> Option<String> {
        self.note("missing_field", format!("`{field}` was missing or blank"));
        None
    }

    fn note(&mut self, kind: &'static str, message: impl Into<String>) {
        self.notes.push(Note::new(kind, message));
    }
}

/// A key is the model's text, so a note names it only if it is short and plain.
fn quoted(key: &str) -> String {
    if is_valid_name(key) { format!("`{key}`") } else { "an odd key".into() }
}
