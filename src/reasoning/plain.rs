//! The plain think tool, with its one parameter.

use std::{collections::BTreeMap, sync::LazyLock};

use schemars::{JsonSchema, Schema, schema_for};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    lenient::{Fields, Problem},
    reply_mode::{Replies, ReplyMode},
    tool::{Arguments, ReasoningTool},
};
use crate::{error::Result, input::is_blank, prompt::Template, tool::Roster, trace::Step};

/// Makes a think tool with the one parameter `thought`, and no instructions.
///
/// It fails if the name is not a letter followed by letters, digits or `_`, or if the description
/// does not render. Several can live in one agent under different names.
///
/// ```
/// use reasoning_toolkit::{CallContext, ThinkToolOptions, Tool, create_think_tool};
/// # futures::executor::block_on(async {
///
/// let options = ThinkToolOptions::default()
///     .name("check_policy")
///     .description("Check the request against the rules of {{airline}}.")
///     .variable("airline", "Fjord Air");
/// let tool = create_think_tool(options)?;
/// assert_eq!(tool.description(), "Check the request against the rules of Fjord Air.");
///
/// let reply = tool.call(r#"{"thought":"No bags on this fare."}"#, &CallContext::default()).await;
/// assert_eq!(reply.content(), "No bags on this fare.");
/// # Ok::<(), reasoning_toolkit::Error>(()) }).unwrap();
/// ```
pub fn create_think_tool(options: ThinkToolOptions) -> Result<ReasoningTool> {
    let (preset_name, preset_description) = options.preset.name_and_description();
    let name = options.name.as_deref().unwrap_or(preset_name);
    let mut warnings = Vec::new();
    let description = match &options.description {
        Some(template) => &template.render(
            &format!("description of `{name}`"),
            &json!(options.variables),
            &mut warnings,
        )?,
        None => preset_description,
    };
    let replies = Replies::new(options.reply_mode.unwrap_or(ReplyMode::Echo));
    let mut tool =
        ReasoningTool::new::<Plain>(name, description, replies, options.strict_arguments)?;
    tool.warnings = warnings;
    Roster::check(&tool)?;
    Ok(tool)
}

/// The options of [`create_think_tool`].
///
/// They also load through serde: `preset` (`planning`, `calculation` or `decision`), `name`,
/// `description`, `variables`, `reply_mode` and `strict_arguments`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "an object of options")]
#[must_use]
pub struct ThinkToolOptions {
    #[serde(skip_serializing_if = "Preset::is_general")]
    preset: Preset,
    name: Option<String>,
    description: Option<Template>,
    variables: BTreeMap<String, Value>,
    #[serde(alias = "replyMode")]
    reply_mode: Option<ReplyMode>,
    #[serde(alias = "strictArguments")]
    strict_arguments: bool,
}

impl ThinkToolOptions {
    /// A tool named `plan`, for laying out the steps of a task.
    pub fn planning() -> Self {
        Self { preset: Preset::Planning, ..Self::default() }
    }

    /// A tool named `calculate`, for working through numbers.
    pub fn calculation() -> Self {
        Self { preset: Preset::Calculation, ..Self::default() }
    }

    /// A tool named `decide`, for choosing between options.
    pub fn decision() -> Self {
        Self { preset: Preset::Decision, ..Self::default() }
    }

    /// Sets the name. The default is `think`.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.name = Some(name.into());
        self
    }

    /// Replaces the description with a template over the [variables](Self::variable).
    pub fn description(mut self, description: impl Into<Template>) -> Self {
        self.description = Some(description.into());
        self
    }

    /// Gives the description a variable.
    pub fn variable(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.variables.insert(name.into(), value.into());
        self
    }

    /// What the tool says back. By default, the thought as it was sent.
    pub fn reply_mode(mut self, mode: ReplyMode) -> Self {
        self.reply_mode = Some(mode);
        self
    }

    /// Refuses arguments that break the schema, rather than reading what the model meant.
    pub fn strict_arguments(mut self, strict: bool) -> Self {
        self.strict_arguments = strict;
        self
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Preset {
    #[default]
    #[serde(skip_deserializing)]
    General,
    Planning,
    Calculation,
    Decision,
}

impl Preset {
    fn is_general(&self) -> bool {
        *self == Self::General
    }

    fn name_and_description(self) -> (&'static str, &'static str) {
        match self {
            Self::General => (
                "think",
                "Think something through before you act or answer, such as what a result means or \
                 whether a rule allows an action. It fetches nothing and changes nothing.",
            ),
            Self::Planning => (
                "plan",
                "Lay out a task before you start: the goal, the steps in order, and what each one \
                 needs. Plan again when a result surprises you. It fetches nothing and changes nothing.",
            ),
            Self::Calculation => (
                "calculate",
                "Work through a calculation yourself, one operation at a time and with units, then \
                 check the outcome another way. It computes nothing for you.",
            ),
            Self::Decision => (
                "decide",
                "Choose between options: name each, test it against the rules and the user's wishes, \
                 and say which wins and why. It fetches nothing and changes nothing.",
            ),
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Plain {
    /// Your reasoning
    thought: String,
}

impl Arguments for Plain {
    const FIELDS: &[&str] = &["thought"];
    const HOW_TO_CALL: &str = r#"Call again with JSON like {"thought": "…"}."#;

    fn schema() -> Schema {
        static SCHEMA: LazyLock<Schema> = LazyLock::new(|| schema_for!(Plain));
        SCHEMA.clone()
    }

    fn into_step(self) -> Option<Step> {
        (!is_blank(&self.thought)).then(|| Step::think(None, self.thought, None, None))
    }

    fn interpret(fields: &mut Fields) -> Result<Step, Problem> {
        let thought = fields.main_text("thought")?.ok_or(Problem::Missing("thought"))?;
        Ok(Step::think(None, thought, None, None))
    }
}
