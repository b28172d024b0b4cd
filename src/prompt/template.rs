//! Handlebars templates: strict, and without HTML escaping.

use std::{path::Path, sync::LazyLock};

use handlebars::{Handlebars, RenderError, RenderErrorReason};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Value, json};

use super::{
    conditions::unknown_conditions,
    limits::{LimitedOutput, check_source, limit_loops},
    section::escape_closing_tags,
    view::{UserVariables, Variables},
};
use crate::{
    error::{Error, ErrorKind, Result},
    input::{BYTE_ORDER_MARK, Document},
    tool::Warning,
};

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
    pub(crate) fn render(
        &self,
        name: &str,
        variables: &Value,
        warnings: &mut Vec<Warning>,
    ) -> Result<String> {
        let name = self.file.as_deref().unwrap_or(name);
        let mut template = compile(&self.source).map_err(|error| error.in_file(name))?;
        for (line, variable) in unknown_conditions(&template, variables) {
            let message = format!(
                "{name}:{line}: there is no variable `{variable}` here, so the condition never changes"
            );
            warnings.push(Warning::new(message));
        }

        let (mut registry, mut output) = (registry(), LimitedOutput::default());
        limit_loops(&mut registry, &mut template);
        registry.register_template(name, template);
        let rendered = registry.render_to_write(name, variables, &mut output);
        rendered.map_err(|error| render_error(error).in_file(name))?;
        Ok(String::from_utf8_lossy(&output.0).into_owned())
    }
}

impl Serialize for Template {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.source.serialize(serializer)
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
    Cue,
    Guided,
}

impl BuiltIn {
    /// The option that replaces this template.
    fn name(self) -> &'static str {
        match self {
            Self::Instructions => "instructions_template",
            Self::Examples => "examples_template",
            Self::Cue => "think_after_template",
            Self::Guided => "guided_template",
        }
    }

    /// The variable under which a replacement gets this template's text.
    fn variable(self) -> &'static str {
        match self {
            Self::Instructions => "default_instructions",
            Self::Examples => "default_examples",
            Self::Cue => "default_cue",
            Self::Guided => "default_guided",
        }
    }

    /// Renders the user's `replacement`, or else this template.
    pub fn render(
        self,
        replacement: Option<&Template>,
        variables: &Variables<'_>,
        user_variables: &UserVariables,
        warnings: &mut Vec<Warning>,
    ) -> Result<String> {
        static COMPILED: LazyLock<Handlebars<'static>> = LazyLock::new(|| {
            let mut registry = registry();
            for (template, source) in [
                (BuiltIn::Instructions, include_str!("../../templates/instructions.hbs")),
                (BuiltIn::Examples, include_str!("../../templates/examples.hbs")),
                (BuiltIn::Cue, include_str!("../../templates/think_after.hbs")),
                (BuiltIn::Guided, include_str!("../../templates/guided.hbs")),
            ] {
                let compiled = compile(source).expect("the tests render every embedded template");
                registry.register_template(template.name(), compiled);
            }
            registry
        });
        let mut text = COMPILED.render(self.name(), variables).map_err(render_error)?;
        if let Some(template) = replacement {
            let mut all = json!(variables);
            all[self.variable()] = text.trim().into();
            // The user's win, so that a variable of a later release can break no template.
            user_variables.iter().for_each(|(name, value)| all[name] = value.clone());
            text = template.render(self.name(), &all, warnings)?;
        }
        Ok(escape_closing_tags(text.trim()))
    }
}

fn registry() -> Handlebars<'static> {
    let mut registry = Handlebars::new();
    registry.set_strict_mode(true);
    registry.register_escape_fn(handlebars::no_escape);
    registry
}

fn compile(source: &str) -> Result<handlebars::Template> {
    check_source(source)?;
    let source = source.trim_start_matches(BYTE_ORDER_MARK).replace("\r\n", "\n");
    handlebars::Template::compile(&source).map_err(|error| {
        Error::new(ErrorKind::Template, error.reason().to_string())
            .at_line(error.pos().map(|(line, _)| line))
            .caused_by(error)
    })
}

fn render_error(error: RenderError) -> Error {
    let message = match error.reason() {
        RenderErrorReason::MissingVariable(Some(name)) => {
            format!("there is no variable `{name}`")
        }
        RenderErrorReason::IOError(limit) => limit.to_string(),
        other => other.to_string(),
    };
    Error::new(ErrorKind::Template, message).at_line(error.line_no).caused_by(error)
}
