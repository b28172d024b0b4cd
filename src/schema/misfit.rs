//! Says how a value fails a schema. As in the standard, `format` only describes a value.

use std::{cell::RefCell, collections::HashMap, ptr, slice};

use fancy_regex::Regex;
use schemars::Schema;
use serde_json::{Map, Value};

use super::{
    bounds::{broken_bound, has_type, is_among},
    dialect::in_words,
    inline::inline,
    simplify::{entries, list, simplify, types},
};
use crate::input::shorten;

/// How closely a value must follow its schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
pub enum Fit {
    /// A tool may ignore an unknown field, but an example that has one teaches a mistake.
    Example,
    /// As most tools take it: with unknown fields unless they are forbidden, and null for an absent one.
    Call,
    /// The same for some of a call's fields.
    Part,
}

/// Like `misfit`, for a tool's schema as it was written.
#[cfg(feature = "cli")]
pub fn misfit_of_arguments(
    schema: &Map<String, Value>,
    arguments: &Map<String, Value>,
    fit: Fit,
) -> Option<String> {
    prepared(schema.clone().into())
        .map_or_else(Some, |schema| misfit(&schema, &arguments.clone().into(), "arguments", fit))
}

/// The first way in which `value` does not fit. The schema must be inlined and simplified.
pub(crate) fn misfit(schema: &Value, value: &Value, path: &str, fit: Fit) -> Option<String> {
    Checker::new(schema).misfit(schema, value, path, fit)
}

/// The schema inlined and simplified, or else why no arguments can fit it.
pub(super) fn prepared(mut schema: Schema) -> Result<Value, String> {
    inline(&mut schema).map_err(|problem| {
        format!("they cannot be checked, as the tool's schema is broken ({problem})")
    })?;
    simplify(&mut schema);
    Ok(schema.into())
}

/// A schema that a reference leads to, and a value, each by its address.
type Visit = (*const Value, *const Value, Fit);

pub(super) struct Checker<'a> {
    root: &'a Value,
    patterns: RefCell<HashMap<&'a str, Option<Regex>>>,
    /// Without these, a type that holds itself could take for ever.
    verdicts: RefCell<HashMap<Visit, Option<String>>>,
}

impl<'a> Checker<'a> {
    pub fn new(root: &'a Value) -> Self {
        Self { root, patterns: RefCell::default(), verdicts: RefCell::default() }
    }

    /// For a value of the caller's, which may lie where an earlier one did.
    pub fn takes(&self, schema: &'a Value, value: &Value) -> bool {
        let outer = self.verdicts.take();
        let fits = self.fits(schema, value);
        self.verdicts.replace(outer);
        fits
    }

    fn fits(&self, schema: &'a Value, value: &Value) -> bool {
        self.problem(schema, value, "", Fit::Call).is_none()
    }

    fn misfit(&self, schema: &'a Value, value: &Value, path: &str, fit: Fit) -> Option<String> {
        let unknown = (fit == Fit::Example).then(|| self.unknown_field(schema, value, path));
        unknown.flatten().or_else(|| self.problem(schema, value, path, fit))
    }

    fn unknown_field(&self, schema: &'a Value, value: &Value, path: &str) -> Option<String> {
        let all = self.all_that_apply(schema, value);
        all.iter().find(|each| each["properties"].is_object())?;
        let name = value.as_object()?.keys().find(|name| !self.is_known(&all, name))?;
        Some(format!("`{path}.{}` is not one of its fields", name.escape_debug()))
    }

    fn problem(&self, schema: &'a Value, value: &Value, path: &str, fit: Fit) -> Option<String> {
        if value.is_null() && schema["nullable"] == true {
            return None;
        }
        if let Some(problem) = self.own_problem(schema, value, fit) {
            return Some(format!("`{path}` {problem}"));
        }
        let inner = match value {
            Value::Array(items) => self.item_problem(schema, value, items, path, fit),
            Value::Object(fields) => self.field_problem(schema, value, fields, path, fit),
            _ => None,
        };
        let in_parts = || {
            let mut parts = self.parts(schema, value, fit).into_iter();
            parts.find_map(|part| self.problem(part, value, path, fit))
        };
        inner
            .or_else(in_parts)
            .or_else(|| self.problem_behind_reference(schema, value, path, fit))
            .or_else(|| Some(format!("`{path}` {}", self.choice_problem(schema, value, fit)?)))
    }

    fn own_problem(&self, schema: &'a Value, value: &Value, fit: Fit) -> Option<String> {
        let kinds = types(schema.get("type"));
        let choices = list(schema.get("enum")).or(schema.get("const").map(slice::from_ref));
        let bound = broken_bound(schema, value)
            .filter(|&keyword| fit != Fit::Part || keyword != "minProperties");
        let pattern = schema["pattern"].as_str().zip(value.as_str());
        Some(if schema == false {
            "is not allowed".into()
        } else if !kinds.is_empty() && !kinds.iter().any(|kind| has_type(value, kind)) {
            format!("must be of the type {}", kinds.join(" or "))
        } else if let Some(choices) = choices.filter(|all| !all.is_empty() && !is_among(value, all))
        {
            format!("must be one of {}", shorten(&Value::from(choices).to_string(), 200))
        } else if let Some(keyword) = bound {
            let words = in_words(keyword, &schema[keyword])?;
            format!("is outside its bounds. {}", words.trim_end_matches('.'))
        } else if pattern.is_some_and(|(pattern, text)| self.matches(pattern, text) == Some(false))
        {
            "does not match its pattern".into()
        } else {
            return None;
        })
    }

    /// `None` if the pattern is no regular expression. A search that takes too long finds nothing.
    fn matches(&self, pattern: &'a str, text: &str) -> Option<bool> {
        let mut patterns = self.patterns.borrow_mut();
        let regex = patterns.entry(pattern).or_insert_with(|| Regex::new(pattern).ok());
        Some(regex.as_ref()?.is_match(text).unwrap_or(false))
    }

    fn choice_problem(&self, schema: &'a Value, value: &Value, fit: Fit) -> Option<&'static str> {
        let fitting = |keyword, enough| {
            let branches = list(schema.get(keyword)).filter(|branches| !branches.is_empty())?;
            let fits = |branch: &&'a Value| self.problem(branch, value, "", fit).is_none();
            Some(branches.iter().filter(fits).take(enough).count())
        };
        let is_whole = fit != Fit::Part || !value.is_object();
        match (fitting("anyOf", 1), fitting("oneOf", 2)) {
            (Some(0), _) | (_, Some(0)) => Some("fits none of its alternatives"),
            (_, Some(2)) if is_whole => Some("fits more than one of its alternatives"),
            _ => (is_whole && self.fits(schema.get("not")?, value))
                .then_some("is what its schema rules out"),
        }
    }

    /// The further schemas that the value itself must fit.
    fn parts(&self, schema: &'a Value, value: &Value, fit: Fit) -> Vec<&'a Value> {
        let condition = schema.get("if").filter(|_| fit != Fit::Part || !value.is_object());
        let outcome = condition
            .and_then(|test| schema.get(if self.fits(test, value) { "then" } else { "else" }));
        let dependent =
            entries(schema, "dependentSchemas").filter(|(name, _)| !value[name].is_null());
        let all = list(schema.get("allOf")).unwrap_or_default().iter();
        all.chain(outcome).chain(dependent.map(|(_, part)| part)).collect()
    }

    pub fn behind_reference(&self, schema: &Value) -> Option<&'a Value> {
        self.root.pointer(schema["$ref"].as_str()?.strip_prefix('#')?)
    }

    fn problem_behind_reference(
        &self,
        schema: &Value,
        value: &Value,
        path: &str,
        fit: Fit,
    ) -> Option<String> {
        let target = self.behind_reference(schema)?;
        let visit = (ptr::from_ref(target), ptr::from_ref(value), fit);
        // A verdict has no path of its own, as one value is met under an empty path too.
        let known = self.verdicts.borrow().get(&visit).cloned();
        let verdict = known.unwrap_or_else(|| {
            self.verdicts.borrow_mut().insert(visit, None);
            let verdict = self.problem(target, value, "", fit);
            self.verdicts.borrow_mut().insert(visit, verdict.clone());
            verdict
        });
        Some(verdict?.replacen('`', &format!("`{path}"), 1))
    }

    /// The schema, and each within it that describes this same value.
    fn all_that_apply(&self, schema: &'a Value, value: &Value) -> Vec<&'a Value> {
        let (mut all, mut next) = (vec![schema], 0);
        while let Some(&each) = all.get(next) {
            let branches = ["anyOf", "oneOf"].map(|key| list(each.get(key)).unwrap_or_default());
            let chosen = branches.into_iter().flatten().chain(each.get("if"));
            all.extend(chosen.filter(|branch| self.fits(branch, value)));
            all.extend(self.parts(each, value, Fit::Call));
            let is_new = |target: &&Value| !all.iter().any(|old| ptr::eq(*old, *target));
            let target = self.behind_reference(each).filter(is_new);
            all.extend(target);
            next += 1;
        }
        all
    }

    fn item_problem(
        &self,
        schema: &'a Value,
        value: &Value,
        items: &[Value],
        path: &str,
        fit: Fit,
    ) -> Option<String> {
        if let Some(wanted) = schema.get("contains") {
            let found = items.iter().filter(|item| self.fits(wanted, item)).count() as u64;
            let bound = |keyword: &str, otherwise| schema[keyword].as_u64().unwrap_or(otherwise);
            if !(bound("minContains", 1)..=bound("maxContains", u64::MAX)).contains(&found) {
                return Some(format!("`{path}` has {found} of the items that it must contain"));
            }
        }
        let rest = schema.get("unevaluatedItems");
        let rest = rest.map(|rest| (rest, self.all_that_apply(schema, value)));
        let path = format!("{path}[]");
        items.iter().enumerate().find_map(|(place, item)| {
            let knows = |each: &&'a Value| {
                for_item(each, place).is_some()
                    || each.get("contains").is_some_and(|wanted| self.fits(wanted, item))
            };
            let rest = rest.as_ref().filter(|(_, all)| !all.iter().any(knows));
            self.misfit(for_item(schema, place).or(rest.map(|(rest, _)| *rest))?, item, &path, fit)
        })
    }

    fn field_problem(
        &self,
        schema: &'a Value,
        value: &Value,
        fields: &Map<String, Value>,
        path: &str,
        fit: Fit,
    ) -> Option<String> {
        let mut required = names(schema.get("required"));
        for (_, others) in
            entries(schema, "dependentRequired").filter(|(name, _)| !value[name].is_null())
        {
            required.extend(names(Some(others)));
        }
        required.retain(|_| fit != Fit::Part);
        // Null stands for an absent field, unless the schema both wants and describes that field.
        let is_given = |name: &str, field: &Value| {
            !field.is_null()
                || fit == Fit::Example
                || required.contains(&name) && !self.for_field(schema, name).is_empty()
        };
        let rest = schema.get("unevaluatedProperties");
        let rest = rest.map(|rest| (rest, self.all_that_apply(schema, value)));
        let mut given = fields.iter().filter(|(name, field)| is_given(name, field));
        let wrong = given.find_map(|(name, field)| {
            let path = format!("{path}.{}", name.escape_debug());
            let mut own = self.for_field(schema, name);
            let rest = rest.as_ref().filter(|(_, all)| !self.is_known(all, name));
            own.extend(rest.map(|(rest, _)| *rest));
            let names = schema.get("propertyNames");
            if own.iter().any(|each| *each == false)
                || names.is_some_and(|names| !self.takes(names, &name.as_str().into()))
            {
                return Some(format!("`{path}` is not one of its fields"));
            }
            own.into_iter().find_map(|each| self.misfit(each, field, &path, fit))
        });
        let is_missing =
            |name: &&&str| fields.get(**name).is_none_or(|field| !is_given(name, field));
        wrong.or_else(|| Some(format!("`{path}.{}` is missing", required.iter().find(is_missing)?)))
    }

    fn is_known(&self, all: &[&'a Value], name: &str) -> bool {
        all.iter().any(|each| !self.for_field(each, name).is_empty())
    }

    /// The schemas that an object's field must fit.
    pub fn for_field(&self, schema: &'a Value, name: &str) -> Vec<&'a Value> {
        let mut own = Vec::from_iter(schema["properties"].get(name));
        for (pattern, field) in entries(schema, "patternProperties") {
            match self.matches(pattern, name) {
                Some(true) => own.push(field),
                Some(false) => {}
                None => own.push(&Value::Bool(true)),
            }
        }
        if own.is_empty() { Vec::from_iter(schema.get("additionalProperties")) } else { own }
    }
}

/// The schema that a list's item must fit.
pub(super) fn for_item(schema: &Value, place: usize) -> Option<&Value> {
    schema["prefixItems"].get(place).or(schema.get("items"))
}

fn names(listed: Option<&Value>) -> Vec<&str> {
    list(listed).unwrap_or_default().iter().filter_map(Value::as_str).collect()
}
