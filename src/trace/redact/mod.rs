//! Carries a user's redaction through the escapes and the JSON in a text.

mod edits;
mod escapes;
mod json;

use self::{edits::Edit, escapes::Unescaped};

/// JSON inside a string has two layers of escapes. Real text has three or four at most.
const MAX_ESCAPE_LAYERS: usize = 8;

/// What `change` makes of `text`, also where escapes hide what it looks for.
///
/// The rest of the text stays byte for byte, and a JSON object or array stays one.
pub(super) fn redact(text: &str, change: &dyn Fn(&str) -> String) -> String {
    json::keep_valid(text, through_escapes(text, change, MAX_ESCAPE_LAYERS))
}

/// The innermost layer goes first: an outer one can show half of a secret, up to an escape.
fn through_escapes(text: &str, change: &dyn Fn(&str) -> String, layers: usize) -> String {
    let Some(inner) = Unescaped::new(text).filter(|_| layers > 0) else { return change(text) };
    let changed = through_escapes(&inner.text, change, layers - 1);
    let edits = edits::between(&inner.text, &changed).into_iter();
    let edits: Vec<Edit> = edits.map(|edit| inner.in_the_original(edit)).collect();
    change(&edits::apply(text, &edits))
}
