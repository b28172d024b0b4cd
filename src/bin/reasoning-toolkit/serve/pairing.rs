//! Finds a stream's items again in the list that closes it.
//!
//! Servers change ids, leave items out and reformat arguments between the two. An item that was
//! not recognised would be delivered twice, so anything of the same type and name is the same item
//! if nothing fits better.

use std::collections::{HashMap, VecDeque};

use serde_json::Value;

use super::fields::{text, words};

/// What two items must share beside their type, from the surest sign to the weakest.
const SIGNS: &[&[&str]] = &[
    &["name", "arguments", "input", "content", "id", "call_id"],
    &["name", "arguments", "input", "content"],
    &["name", "id", "call_id"],
    &["name", "call_id"],
    &["name"],
    &["call_id"],
];

/// For each of the `listed` items, its place among the `streamed` ones. No place is given twice.
pub fn pair(streamed: &[&Value], listed: &[Value]) -> Vec<Option<usize>> {
    let mut places = vec![None; listed.len()];
    let mut is_taken = vec![false; streamed.len()];
    for fields in SIGNS {
        let mut free = HashMap::<_, VecDeque<_>>::new();
        for (place, item) in streamed.iter().enumerate().filter(|(place, _)| !is_taken[*place]) {
            free.entry(sign(item, fields)).or_default().push_back(place);
        }
        if free.is_empty() {
            break;
        }
        for (item, place) in listed.iter().zip(&mut places).filter(|(_, place)| place.is_none()) {
            // Two calls that both lack an id have nothing in common.
            let sign = sign(item, fields);
            let is_blank = *fields == ["call_id"] && text(&item["call_id"]).is_empty();
            *place = free.get_mut(&sign).filter(|_| !is_blank).and_then(VecDeque::pop_front);
            place.iter().for_each(|&place| is_taken[place] = true);
        }
    }
    places
}

fn sign(item: &Value, fields: &[&str]) -> Vec<String> {
    let read = |field: &&str| match *field {
        "arguments" => normalized(text(&item["arguments"])),
        "content" => words(&item["content"]),
        field => text(&item[field]),
    };
    ["type"].iter().chain(fields).map(read).collect()
}

fn normalized(arguments: String) -> String {
    let Ok(mut parsed) = serde_json::from_str::<Value>(&arguments) else { return arguments };
    parsed.sort_all_objects();
    parsed.to_string()
}
