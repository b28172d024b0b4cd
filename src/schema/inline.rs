//! Replaces `$ref` with what it points to, because several providers refuse or drop it.

use percent_encoding::percent_decode_str;
use schemars::{Schema, transform::Transform};
use serde_json::{Map, Value, json};

use super::subschemas::transform_inner;

const MAX_EXPANSIONS: usize = 10_000;
const MAX_NESTED_EXPANSIONS: usize = 64;

/// Leaves `$ref` and `$defs` only where a type contains itself.
pub(crate) fn inline(schema: &mut Schema) -> Result<(), String> {
    let mut inliner = Inliner {
        root: schema.as_value().clone(),
        expanding: vec!["#".into()],
        recursive: Vec::new(),
        expansions: 0,
        problem: None,
    };
    schema.ensure_object().retain(|key, _| key != "$defs" && key != "definitions");
    inliner.transform(schema);

    let mut kept = Map::new();
    while let Some(reference) = inliner.recursive.get(kept.len()).cloned() {
        let definition = inliner.expand(&reference).unwrap_or_default();
        kept.insert(definition_name(kept.len()), definition.into());
    }
    if !kept.is_empty() {
        schema.insert("$defs".into(), kept.into());
    }
    inliner.problem.map_or(Ok(()), Err)
}

struct Inliner {
    root: Value,
    expanding: Vec<String>,
    recursive: Vec<String>,
    expansions: usize,
    problem: Option<String>,
}

impl Transform for Inliner {
    fn transform(&mut self, schema: &mut Schema) {
        transform_inner(self, schema);
        let Some(reference) = schema.get("$ref").and_then(Value::as_str).map(str::to_owned) else {
            return;
        };
        // Types that contain each other would otherwise be inlined along every path between them.
        if self.expanding.contains(&reference) || self.recursive.contains(&reference) {
            schema.insert("$ref".into(), self.keep(reference).into());
        } else if let Some(target) = self.expand(&reference) {
            let own = schema.ensure_object();
            own.shift_remove("$ref");
            *own = merge(own, &target)
                .unwrap_or_else(|| Map::from_iter([("allOf".into(), json!([own, target]))]));
        }
    }
}

impl Inliner {
    fn expand(&mut self, reference: &str) -> Option<Map<String, Value>> {
        self.expansions += 1;
        if self.expansions > MAX_EXPANSIONS || self.expanding.len() > MAX_NESTED_EXPANSIONS {
            self.problem = Some("its references expand to too large a schema".into());
            return None;
        }
        // A reference is a URI fragment, so schemars escapes a type name such as `Größe`.
        let decoded = percent_decode_str(reference).decode_utf8_lossy();
        let target = decoded.strip_prefix('#').and_then(|path| self.root.pointer(path));
        let Some(Ok(mut target)) = target.cloned().map(Schema::try_from) else {
            self.problem =
                Some(format!("`$ref` points to {reference:?}, which is not in the schema"));
            return None;
        };
        self.expanding.push(reference.into());
        self.transform(&mut target);
        self.expanding.pop();
        Some(std::mem::take(target.ensure_object()))
    }

    /// The reference under which a recursive type is kept.
    fn keep(&mut self, reference: String) -> String {
        if reference == "#" {
            return reference;
        }
        let position =
            self.recursive.iter().position(|kept| *kept == reference).unwrap_or_else(|| {
                self.recursive.push(reference);
                self.recursive.len() - 1
            });
        format!("#/$defs/{}", definition_name(position))
    }
}

fn definition_name(position: usize) -> String {
    format!("Type{}", position + 1)
}

/// One schema that says what both say, unless they say different things under one keyword.
pub(super) fn merge(
    own: &Map<String, Value>,
    other: &Map<String, Value>,
) -> Option<Map<String, Value>> {
    let mut merged = own.clone();
    for (key, theirs) in other {
        match (key.as_str(), merged.entry(key).or_insert_with(|| theirs.clone()), theirs) {
            (_, ours, theirs) if ours == theirs => {}
            ("description", Value::String(ours), Value::String(theirs)) => {
                *ours = format!("{ours}\n{theirs}");
            }
            ("title" | "default" | "examples", ..) => {}
            ("required", Value::Array(ours), Value::Array(theirs)) => {
                ours.retain(|name| !theirs.contains(name));
                ours.extend(theirs.iter().cloned());
            }
            ("properties", Value::Object(ours), Value::Object(theirs))
                if theirs.keys().all(|name| !ours.contains_key(name)) =>
            {
                ours.extend(theirs.clone());
            }
            _ => return None,
        }
    }
    Some(merged)
}
