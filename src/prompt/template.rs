//! Handlebars templates: strict, and without HTML escaping.

use std::{path::Path, sync::LazyLock};

use handlebars::{Handlebars, RenderError};
use serde::{Deserialize, Serialize};

use crate::{
    error::{Error, ErrorKind, Result},
    input::{BYTE_ORDER_MARK, Document},
};

const MAX_KIBIBYTES: usize = 256;
const MAX_NESTING: usize = 24;

/// The source of a Handlebars template. A string converts into one.
///
/// A variable that does not exist is an error, nothing is HTML-escaped, and partials are not
/// available. Errors name the template and the line.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(from = "String")]
pub struct Template {
    file: Option<String>,
    source: String,
}

impl Template {
    /// Reads a template from a file.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        let Document { name, text, .. } = Document::read(path.as_ref())?;
        Ok(Self { file: Some(name), source: text })
    }

    /// `name` stands for the template in errors, unless it came from a file.
    pub(crate) fn render(&self, name: &str, variables: &impl Serialize) -> Result<String> {
        let name = self.file.as_deref().unwrap_or(name);
        let mut registry = registry();
        compile(&mut registry, name, &self.source)
            .and_then(|()| registry.render(name, variables).map_err(render_error))
            .map_err(|error| error.in_file(name))
    }
}

impl From<&str> for Template {
    fn from(source: &str) -> Self {
        source.to_owned().into()
    }
}

impl From<String> for Template {
    fn from(source: String) -> Self {
        Self { file: None, source }
    }
}

/// The templates that ship with the crate. They are compiled once.
#[derive(Clone, Copy)]
pub(crate) enum BuiltIn {
    Instructions,
    Examples,
}

impl BuiltIn {
    /// The option that replaces this template.
    fn name(self) -> &'static str {
        match self {
            Self::Instructions => "instructions_template",
            Self::Examples => "examples_template",
        }
    }

    /// Renders the user's `replacement`, or else this template.
    pub fn render(
        self,
        replacement: Option<&Template>,
        variables: &impl Serialize,
    ) -> Result<String> {
        static COMPILED: LazyLock<Handlebars<'static>> = LazyLock::new(|| {
            let mut registry = registry();
            for (template, source) in [
                (BuiltIn::Instructions, include_str!("../../templates/instructions.hbs")),
                (BuiltIn::Examples, include_str!("../../templates/examples.hbs")),
            ] {
                compile(&mut registry, template.name(), source)
                    .expect("the tests render every embedded template");
            }
            registry
        });
        let text = match replacement {
            Some(template) => template.render(self.name(), variables)?,
            None => COMPILED.render(self.name(), variables).map_err(render_error)?,
        };
        Ok(text.trim().to_owned())
    }
}

fn registry() -> Handlebars<'static> {
    let mut registry = Handlebars::new();
    registry.set_strict_mode(true);
    registry.register_escape_fn(handlebars::no_escape);
    registry
}

fn compile(registry: &mut Handlebars<'_>, name: &str, source: &str) -> Result<()> {
    check_bounds(source)?;
    let source = source.trim_start_matches(BYTE_ORDER_MARK).replace("\r\n", "\n");
    registry.register_template_string(name, source).map_err(|error| {
        Error::new(ErrorKind::Template, error.reason().to_string())
            .at_line(error.pos().map(|(line, _)| line))
            .caused_by(error)
    })
}

fn render_error(error: RenderError) -> Error {
    let message = match error.reason() {
        handlebars::RenderErrorReason::MissingVariable(Some(name)) => {
            format!("there is no variable `{name}`")
        }
        other => other.to_string(),
    };
    Error::new(ErrorKind::Template, message).at_line(error.line_no).caused_by(error)
}

/// Handlebars recurses without limit, so deep nesting or a partial could overflow the stack.
fn check_bounds(source: &str) -> Result<()> {
    if source.len() > MAX_KIBIBYTES << 10 {
        let message = format!("the template is larger than {MAX_KIBIBYTES} KiB");
        return Err(Error::new(ErrorKind::Template, message));
    }
    // The depth outside each open block. Every `else if` nests one deeper until its block ends.
    let mut open_blocks = Vec::new();
    let (mut depth, mut line) = (0, 1);
    for (position, piece) in source.split("{{").enumerate() {
        let tag = if position == 0 { "" } else { piece.split("}}").next().unwrap_or_default() };
        let tag = tag.trim_start_matches(|next: char| next.is_whitespace() || next == '~');
        if tag.starts_with(['#', '^']) {
            open_blocks.push(depth);
            depth += 1;
        } else if tag.starts_with("else") {
            depth += 1;
        } else if tag.starts_with('/') {
            depth = open_blocks.pop().unwrap_or_default();
        }
        let brackets = if tag.starts_with('!') { 0 } else { tag.matches(['(', '[', '{']).count() };
        let problem = if tag.trim_start_matches('#').trim_start().starts_with(['>', '*']) {
            "partials and decorators are not available".to_owned()
        } else if depth + brackets > MAX_NESTING {
            format!("the template nests deeper than {MAX_NESTING} levels")
        } else {
            line += piece.matches('\n').count();
            continue;
        };
        return Err(Error::new(ErrorKind::Template, problem).at_line(line));
    }
    Ok(())
}
