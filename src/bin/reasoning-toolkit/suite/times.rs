//! How often an expected call may be made.

use std::num::NonZeroU8;

use serde::{Deserialize, Serialize};

/// A tool whose name starts with one of these words only reads.
const READING: [&str; 12] = [
    "calculate",
    "describe",
    "fetch",
    "find",
    "get",
    "list",
    "look",
    "lookup",
    "read",
    "search",
    "show",
    "view",
];

#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(
    untagged,
    expecting = "`times` is a number from 1 to 255, or \"any\"; a call that must not be made goes under `never`"
)]
pub enum Times {
    Exactly(NonZeroU8),
    Any(Any),
}

#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Any {
    Any,
}

/// In doubt a tool acts: a run that fails wrongly says why, and one that passes wrongly says nothing.
pub fn is_named_as_lookup(tool: &str) -> bool {
    let (mut spaced, mut is_in_word) = (String::new(), false);
    for letter in tool.chars() {
        if is_in_word && letter.is_uppercase() {
            spaced.push(' ');
        }
        is_in_word = letter.is_lowercase();
        spaced.push(letter.to_ascii_lowercase());
    }
    let mut words = spaced.split([' ', '_', '-']);
    // `get_or_create` acts.
    words.next().is_some_and(|first| READING.contains(&first))
        && !words.any(|word| ["and", "or"].contains(&word))
}

#[cfg(test)]
mod tests {
    use super::is_named_as_lookup;

    #[test]
    fn only_a_name_that_starts_with_a_word_for_reading_is_a_look_ups() {
        for name in ["lookup", "get_order", "getOrder", "GetOrder", "LIST-ORDERS"] {
            assert!(is_named_as_lookup(name), "{name}");
        }
        for name in ["refund", "add_to_list", "listen", "get_or_create", "findAndReplace", ""] {
            assert!(!is_named_as_lookup(name), "{name}");
        }
    }
}
