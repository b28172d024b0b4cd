//! Everything that one agent has.

mod actions;
mod answer;
mod builder;
mod cues;
mod example_turns;
mod explain;
mod guards;
mod guided;
mod names;
mod narration;
mod order;
mod own_words;
mod requirement;
mod rules;
mod signature;
mod warnings;

use std::{
    fmt,
    sync::{Arc, OnceLock},
};

use serde_json::Value;

#[cfg(feature = "cli")]
pub use self::actions::is_named_as_lookup;
pub(crate) use self::{
    actions::{Action, Actions, Record, is_named_as_id},
    answer::{AnswerForm, AnswerType},
    guided::users_line,
    order::{Arguments, Order, Rule},
    own_words::Origin,
};
use self::{builder::Settings, signature::Signature};
pub use self::{builder::ToolsetBuilder, guards::Guards, requirement::Requirement};
use crate::{
    error::Result,
    input::is_blank,
    provider::{self, Format},
    tool::{Tool, Toolkit},
};

/// Everything that one agent has: tools, instructions, guards and sinks.
///
/// It never changes, is cheap to clone, and can be shared between threads. The state of a
/// conversation lives in a [`Run`](crate::Run). A lone [`Toolkit`] converts into one.
///
/// ```
/// use reasoning_toolkit::{Format, ReasoningOptions, Toolset, create_reasoning_tools};
/// use serde_json::json;
///
/// let reasoning = create_reasoning_tools(ReasoningOptions::default())?;
/// let tools = Toolset::builder().agent_name("support").toolkit(reasoning).build()?;
///
/// let request = json!({
///     "system": tools.system_prompt("You are a support agent."),
///     "tools": tools.definitions(Format::Anthropic)?,
/// });
/// assert_eq!(request["tools"][0]["name"], "think");
/// # Ok::<(), reasoning_toolkit::Error>(())
/// ```
#[derive(Clone)]
pub struct Toolset(Arc<Parts>);

#[derive(Clone)]
struct Parts {
    tools: Vec<Arc<dyn Tool>>,
    toolkits: Vec<Toolkit>,
    settings: Settings,
    order: Order,
    actions: Actions,
    stand_in: OnceLock<Option<Toolset>>,
}

impl Toolset {
    /// Starts an empty toolset.
    pub fn builder() -> ToolsetBuilder {
        ToolsetBuilder::default()
    }

    fn new(mut tools: Vec<Arc<dyn Tool>>, toolkits: Vec<Toolkit>, settings: Settings) -> Self {
        tools.sort_by_key(|tool| !tool.is_reasoning());
        let order = Order::new(&settings.guards, |name| {
            let mut all = tools.iter().chain(&settings.defined_host_tools);
            Signature::of(all.find(|tool| tool.name() == name)?.as_ref())
        });
        let all = settings.described_host_tools.iter().chain(&settings.defined_host_tools);
        let all = all.chain(&tools).map(Arc::as_ref);
        let actions = Actions::new(all, &settings);
        Self(Arc::new(Parts {
            tools,
            toolkits,
            settings,
            order,
            actions,
            stand_in: OnceLock::new(),
        }))
    }

    /// The tools: first those for reasoning, then the others in the order in which they were added.
    pub fn tools(&self) -> &[Arc<dyn Tool>] {
        &self.0.tools
    }

    /// `base`, then each toolkit's instructions. Instructions that are already there are not added again.
    pub fn system_prompt(&self, base: &str) -> String {
        // A form that cannot be written has failed the build.
        self.system_prompt_with(base, &self.form_prompt(&AnswerForm::default()).unwrap_or_default())
    }

    pub(crate) fn system_prompt_with(&self, base: &str, form: &str) -> String {
        let (mut prompt, note) = (base.to_owned(), self.note_on_lookups());
        let last = note.as_deref().or(Some(form).filter(|form| !form.is_empty()));
        for instructions in self.0.toolkits.iter().filter_map(Toolkit::instructions).chain(last) {
            if is_blank(&prompt) {
                prompt = instructions.to_owned();
            } else if !has_whole_lines(&prompt, instructions) {
                prompt.extend(["\n\n", instructions]);
            }
        }
        prompt
    }

    /// The request's `tools` array (for Bedrock, `toolConfig.tools`).
    ///
    /// It fails, naming the tool, if a schema's references are broken. The result is the same every time, so keep it.
    pub fn definitions(&self, format: Format) -> Result<Vec<Value>> {
        self.definitions_without(&[], None, format)
    }

    pub(crate) fn definitions_without(
        &self,
        names: &[String],
        answer: Option<Arc<dyn Tool>>,
        format: Format,
    ) -> Result<Vec<Value>> {
        let listed = self.all_defined().filter(|tool| names.iter().all(|name| name != tool.name()));
        provider::definitions(&listed.cloned().chain(answer).collect::<Vec<_>>(), format)
    }

    /// The toolset's tools, and those that the host has defined.
    pub(crate) fn all_defined(&self) -> impl Iterator<Item = &Arc<dyn Tool>> {
        self.tools().iter().chain(&self.0.settings.defined_host_tools)
    }

    /// The messages that go between the system prompt and the user's first message. Empty unless
    /// [`few_shot_as_turns`](crate::ReasoningOptions::few_shot_as_turns) is on.
    pub fn few_shot_turns(&self, format: Format) -> Result<Vec<Value>> {
        provider::few_shot_messages(self.few_shot(), format)
    }

    pub(crate) fn tool(&self, name: &str) -> Option<&dyn Tool> {
        self.tools().iter().map(Arc::as_ref).find(|tool| tool.name() == name)
    }

    /// The tool of this name, whoever runs it, unless the host has only named it.
    pub(crate) fn defined(&self, name: &str) -> Option<&dyn Tool> {
        self.tool(name).or_else(|| self.defined_host_tool(name))
    }

    /// The same, or else one that the host has described.
    pub(crate) fn with_schema(&self, name: &str) -> Option<&dyn Tool> {
        let mut described = self.0.settings.described_host_tools.iter().map(Arc::as_ref);
        self.defined(name).or_else(|| described.find(|tool| tool.name() == name))
    }

    /// It has no effect but to refuse arguments that do not fit.
    pub(crate) fn defined_host_tool(&self, name: &str) -> Option<&dyn Tool> {
        self.0.settings.defined_host_tools.iter().map(Arc::as_ref).find(|tool| tool.name() == name)
    }

    #[cfg(feature = "rig044")]
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Takes only the loop guards of `guards`. The rules of order stay.
    #[cfg(feature = "mcp")]
    pub(crate) fn with_loop_guards(&self, guards: Guards) -> Self {
        let mut parts = (*self.0).clone();
        parts.settings.guards = guards;
        Self(Arc::new(parts))
    }

    pub(crate) fn order(&self) -> &Order {
        &self.0.order
    }

    pub(crate) fn actions(&self) -> &Actions {
        &self.0.actions
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.0.settings
    }
}

fn has_whole_lines(text: &str, lines: &str) -> bool {
    format!("\n{text}\n").contains(&format!("\n{lines}\n"))
}

impl From<Toolkit> for Toolset {
    fn from(toolkit: Toolkit) -> Self {
        Self::new(toolkit.tools().to_vec(), vec![toolkit], Settings::default())
    }
}

impl From<&Toolset> for Toolset {
    fn from(toolset: &Toolset) -> Self {
        toolset.clone()
    }
}

impl fmt::Debug for Toolset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Toolset").field("tools", &self.tools()).finish_non_exhaustive()
    }
}
