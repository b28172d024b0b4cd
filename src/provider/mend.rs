//! Makes a model's calls fit to be sent back.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::fields::plain;
use crate::{
    input::{MAX_DEPTH, depth_of, is_blank, nests_too_deeply},
    tool::is_example_id,
};

/// Mends the ids and names of one response's calls.
pub(super) struct Mender<'a> {
    ids: HashSet<String>,
    /// The ids in the history, if that is known.
    earlier_ids: Option<&'a HashSet<String>>,
    rename: &'a dyn Fn(&str) -> String,
}

impl<'a> Mender<'a> {
    pub fn new(
        earlier_ids: Option<&'a HashSet<String>>,
        rename: &'a dyn Fn(&str) -> String,
    ) -> Self {
        Self { ids: HashSet::new(), earlier_ids, rename }
    }

    /// Replaces an id that is missing, empty or taken, since no result could name its call.
    pub fn id(&mut self, id: &mut Value) {
        let given = id.as_str().unwrap_or_default();
        let first = self.ids.len() + self.earlier_ids.map_or(0, HashSet::len);
        let others = (first..).map(|number| match (given.rsplit_once(':'), self.earlier_ids) {
            // Kimi copies the form of the ids in its history, and needs its own: `functions.NAME:N`.
            (Some((name, _)), _) => format!("{name}:{number}"),
            (None, Some(_)) => numbered_id(number),
            (None, None) => uuid::Uuid::new_v4().simple().to_string()[..9].into(),
        });
        let is_free = |id: &String| {
            let is_taken =
                self.ids.contains(id) || self.earlier_ids.is_some_and(|ids| ids.contains(id));
            !id.is_empty() && !is_example_id(id) && !is_taken
        };
        let free = [given.to_owned()].into_iter().chain(others).find(is_free).unwrap_or_default();
        self.ids.insert(free.clone());
        *id = free.into();
    }

    pub fn name(&self, call: &mut Value) {
        if let Some(Value::String(name)) = call.get_mut("name") {
            *name = (self.rename)(name);
        }
    }
}

/// Nine letters and digits, which is the strictest rule among providers (Mistral's).
pub(super) fn numbered_id(number: usize) -> String {
    format!("id{number:07}")
}

/// For forms that hold arguments as an object. What is none is kept under the key `input`.
///
/// Some servers refuse every later request once broken arguments are in the history.
pub(super) fn mend_object(arguments: &mut Value) {
    if !arguments.is_object() || depth_of(arguments) > MAX_DEPTH {
        *arguments = to_object(&plain(arguments));
    }
}

/// The same for forms that hold arguments as JSON text.
pub(super) fn mend_text(arguments: &mut Value) {
    if arguments.as_str().and_then(parse_object).is_none() {
        *arguments = to_object(&plain(arguments)).to_string().into();
    }
}

pub(super) fn to_object(arguments: &str) -> Value {
    let wrapped = || if is_blank(arguments) { json!({}) } else { json!({ "input": arguments }) };
    parse_object(arguments).unwrap_or_else(wrapped)
}

fn parse_object(text: &str) -> Option<Value> {
    serde_json::from_str(text).ok().map(Value::Object).filter(|_| !nests_too_deeply(text))
}

/// For providers that refuse an empty result.
pub(super) fn never_blank(content: &str) -> &str {
    if is_blank(content) { "(no output)" } else { content }
}

/// For providers that send a blank text beside a call, and refuse one in the history.
pub(super) fn drop_blank_texts(message: &mut Value) {
    if let Some(Value::Array(blocks)) = message.get_mut("content") {
        blocks.retain(|block| !block["text"].as_str().is_some_and(is_blank));
    }
}
