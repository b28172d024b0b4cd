//! Text that comes from outside: its encodings, its JSON and its size.

#[cfg(feature = "cli")]
mod data_file;
mod decode;
mod document;
mod hash;
mod json_text;
mod records;
mod syntax_error;

#[cfg(feature = "cli")]
pub use data_file::DataFile;
pub(crate) use decode::BYTE_ORDER_MARK;
pub(crate) use document::{Document, Syntax};
pub(crate) use hash::stable_hash;
pub(crate) use json_text::{
    MAX_DEPTH, Scanner, compact, comparable, comparable_fields, depth_of, mend_surrogates,
    nests_too_deeply, quote, quote_unless_json, unfenced,
};
pub(crate) use records::Records;
pub(crate) use syntax_error::json_error;

pub(crate) fn is_blank(text: &str) -> bool {
    text.trim_start().is_empty()
}

/// Cuts `text` to at most `max_chars` characters, of which the last is then an ellipsis.
pub(crate) fn shorten(text: &str, max_chars: usize) -> String {
    if text.chars().nth(max_chars).is_none() {
        return text.to_owned();
    }
    text.chars().take(max_chars.saturating_sub(1)).chain(['…']).take(max_chars).collect()
}

/// The words of a name such as `getOrder` or `order_id`, in lower case.
pub(crate) fn words_of_name(name: &str) -> Vec<String> {
    let (mut spaced, mut is_in_word) = (String::new(), false);
    for letter in name.chars() {
        if is_in_word && letter.is_uppercase() {
            spaced.push(' ');
        }
        is_in_word = letter.is_lowercase();
        spaced.push(letter.to_ascii_lowercase());
    }
    spaced.split([' ', '_', '-']).map(str::to_owned).collect()
}
