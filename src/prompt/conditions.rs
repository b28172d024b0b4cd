//! Finds conditions on variables that do not exist. Even in strict mode they are just false.

use handlebars::{
    Template,
    template::{BlockParam, HelperTemplate, Parameter, TemplateElement},
};
use serde_json::Value;

/// The values that `this` can stand for. With none, as in a loop over an empty list, nothing is known.
type Scope<'a> = Vec<&'a Value>;

/// Each such variable with its line, also in branches that these `variables` do not reach.
pub(super) fn unknown_conditions(template: &Template, variables: &Value) -> Vec<(usize, String)> {
    let mut walk =
        Walk { scopes: vec![vec![variables]], block_params: Vec::new(), found: Vec::new() };
    walk.visit(template, 1);
    walk.found
}

struct Walk<'a> {
    scopes: Vec<Scope<'a>>,
    block_params: Vec<&'a str>,
    found: Vec<(usize, String)>,
}

impl<'a> Walk<'a> {
    fn visit(&mut self, template: &'a Template, outer_line: usize) {
        for (position, element) in template.elements.iter().enumerate() {
            if let TemplateElement::HelperBlock(block) = element {
                let line = template.mapping.get(position).map_or(outer_line, |place| place.0);
                self.visit_block(block, line);
            }
        }
    }

    fn visit_block(&mut self, block: &'a HelperTemplate, line: usize) {
        block.params.iter().for_each(|param| self.check(param, line));
        let (scopes, block_params) = (self.scopes.len(), self.block_params.len());
        let subject = block.params.first().and_then(Parameter::as_name);
        let subject = subject.and_then(|path| self.resolve(path)).unwrap_or_default();
        match block.name.as_name() {
            Some("each") => self.scopes.push(subject.into_iter().flat_map(children).collect()),
            Some("with") => self.scopes.push(subject),
            _ => {}
        }
        let names = match &block.block_param {
            Some(BlockParam::Single(name)) => vec![name],
            Some(BlockParam::Pair((name, key))) => vec![name, key],
            _ => Vec::new(),
        };
        self.block_params.extend(names.into_iter().filter_map(Parameter::as_name));
        block.template.iter().for_each(|body| self.visit(body, line));
        self.scopes.truncate(scopes);
        self.block_params.truncate(block_params);
        block.inverse.iter().for_each(|otherwise| self.visit(otherwise, line));
    }

    fn check(&mut self, param: &Parameter, line: usize) {
        if let Parameter::Subexpression(inner) = param
            && let TemplateElement::Expression(call) = inner.as_element()
        {
            call.params.iter().for_each(|param| self.check(param, line));
        } else if let Some(path) = param.as_name().filter(|path| self.resolve(path).is_none()) {
            self.found.push((line, path.to_owned()));
        }
    }

    /// `None` if `path` is sure to name nothing.
    fn resolve(&self, path: &str) -> Option<Scope<'a>> {
        let inner = path.trim_start_matches("../");
        let levels_up = (path.len() - inner.len()) / "../".len();
        let mut keys =
            inner.split(['.', '/']).filter(|key| !matches!(*key, "" | "this")).peekable();
        let mut scope = match keys.peek() {
            Some(&"@root") => keys.next().and(self.scopes.first()).cloned()?,
            Some(key) if key.starts_with('@') || self.block_params.contains(key) => Scope::new(),
            _ => self.scopes.iter().rev().nth(levels_up).cloned().unwrap_or_default(),
        };
        for key in keys {
            // Whether a list has a given place is a fair question.
            if scope.is_empty() || key.contains(['[', ']']) || key.parse::<usize>().is_ok() {
                return Some(Scope::new());
            }
            scope = scope.iter().filter_map(|value| value.get(key)).collect();
            scope.first()?;
        }
        Some(scope)
    }
}

fn children(value: &Value) -> Scope<'_> {
    match value {
        Value::Array(items) => items.iter().collect(),
        Value::Object(fields) => fields.values().collect(),
        _ => Scope::new(),
    }
}
