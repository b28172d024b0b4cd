//! Tells whether an id was given to the model, or was made up.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, value::RawValue};

use super::repeats::Repeats;
use crate::{
    input::{comparable, stable_hash},
    toolset::is_named_as_id,
};

/// The words of some texts, and each two that follow each other, joined. So `#A-17` is `a17`, and
/// `A1` is not.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Mentions(Repeats<200_000>);

impl Mentions {
    pub fn add(&mut self, text: &str) {
        self.add_words(text);
        // In a JSON result, the escape before an id would pass for its start.
        if text.contains('\\')
            && let Ok(json) = serde_json::from_str(text)
        {
            leaves(&json, "", &mut |_, leaf| self.add_words(leaf));
        }
    }

    fn add_words(&mut self, text: &str) {
        let words = words(text);
        self.0.count_all(words.chunks(1).chain(words.windows(2)).map(fingerprint));
    }

    pub fn add_all(&mut self, other: Self) {
        self.0.add_all(other.0);
    }

    /// An id with no letter or digit of ASCII cannot be told from prose, so it passes.
    pub fn has(&self, id: &str) -> bool {
        let words = words(id);
        let has = |words: &[String]| self.0.has(fingerprint(words));
        has(&words) || words.len() != 1 && words.windows(2).all(has)
    }
}

/// The name of the first id in `json`, at any depth, that is not `known`. `name` is that of its field.
///
/// It goes by the text, as a parse would round long numbers.
pub(super) fn unknown_id(name: &str, json: &str, known: &impl Fn(&str) -> bool) -> Option<String> {
    if let Ok(fields) = serde_json::from_str::<BTreeMap<String, &RawValue>>(json) {
        fields.iter().find_map(|(name, field)| unknown_id(name, field.get(), known))
    } else if let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(json) {
        items.iter().find_map(|item| unknown_id(name, item.get(), known))
    } else {
        let is_id = is_named_as_id(name) && !["null", "true", "false"].contains(&json);
        (is_id && !known(&comparable(json))).then(|| name.into())
    }
}

/// The values that a tool's `schema` offers itself. A description only shows their form.
pub(super) fn offered_in(schema: &Value) -> Mentions {
    let mut offered = Mentions::default();
    leaves(schema, "", &mut |keyword, value| {
        if ["enum", "const", "default"].contains(&keyword) {
            offered.add_words(value);
        }
    });
    offered
}

/// Visits each text and number, with the name of its field.
fn leaves(value: &Value, name: &str, visit: &mut impl FnMut(&str, &str)) {
    match value {
        Value::String(text) => visit(name, text),
        Value::Number(number) => visit(name, &number.to_string()),
        Value::Array(items) => items.iter().for_each(|item| leaves(item, name, visit)),
        Value::Object(fields) => fields.iter().for_each(|(name, field)| leaves(field, name, visit)),
        Value::Null | Value::Bool(_) => {}
    }
}

fn words(text: &str) -> Vec<String> {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric());
    words.filter(|word| !word.is_empty()).map(str::to_ascii_lowercase).collect()
}

fn fingerprint(words: &[String]) -> u64 {
    stable_hash([words.concat().as_str()])
}
