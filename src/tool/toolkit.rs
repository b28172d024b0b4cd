//! Named tools with shared instructions.

use std::{fmt, sync::Arc};

use super::{Finding, Guide, Part, Roster, Tool};
use crate::{error::Result, input::is_blank};

/// Marks the schema of a tool whose toolkit has example turns. A wrapper passes a schema on, so a
/// toolset can tell that those were lost. No provider sees it.
pub(crate) const HAS_EXAMPLE_TURNS: &str = "x-has-example-turns";

/// Named tools with shared instructions. Cloning is cheap.
///
/// [`create_reasoning_tools`](crate::create_reasoning_tools) makes one, and you can build your own.
///
/// ```
/// use reasoning_toolkit::{Toolkit, Toolset, create_tool};
/// # #[derive(serde::Deserialize, schemars::JsonSchema)]
/// # struct Lookup {}
/// # let lookup_order = create_tool("lookup_order", "Finds an order.", |_: Lookup| async { Ok("") });
///
/// let orders = Toolkit::builder("orders")
///     .tool(lookup_order)
///     .instructions("Look an order up before you speak of it.")
///     .build()?;
///
/// let prompt = Toolset::from(orders).system_prompt("You are a support agent.");
/// assert_eq!(prompt, "You are a support agent.\n\nLook an order up before you speak of it.");
/// # Ok::<(), reasoning_toolkit::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Toolkit(Arc<ToolkitBuilder>);

impl Toolkit {
    /// Starts a toolkit called `name`.
    pub fn builder(name: impl Into<String>) -> ToolkitBuilder {
        ToolkitBuilder {
            name: name.into(),
            tools: Vec::new(),
            instructions: String::new(),
            add_instructions: true,
            few_shot: Vec::new(),
            cues: Vec::new(),
            guide: None,
            stand_in: None,
            findings: Vec::new(),
        }
    }

    /// The toolkit's name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The tools, in the order in which they were added.
    pub fn tools(&self) -> &[Arc<dyn Tool>] {
        &self.0.tools
    }

    /// What the toolkit adds to a system prompt, if anything.
    pub fn instructions(&self) -> Option<&str> {
        Some(self.0.instructions.as_str()).filter(|text| self.0.add_instructions && !is_blank(text))
    }

    /// The same toolkit with each tool replaced, as by a wrapper. Its instructions and examples stay.
    ///
    /// It fails as [`ToolkitBuilder::build`] does.
    pub fn map_tools(&self, wrap: impl FnMut(Arc<dyn Tool>) -> Arc<dyn Tool>) -> Result<Self> {
        ToolkitBuilder {
            tools: self.tools().iter().cloned().map(wrap).collect(),
            ..(*self.0).clone()
        }
        .build()
    }

    pub(crate) fn few_shot(&self) -> &[Part] {
        &self.0.few_shot
    }

    pub(crate) fn cues(&self) -> &[(String, Arc<str>)] {
        &self.0.cues
    }

    pub(crate) fn guide(&self) -> Option<&Guide> {
        self.0.guide.as_ref()
    }

    /// The same guided toolkit, where the reasoning tools had these `names`.
    pub(crate) fn replacing(self, names: [String; 2]) -> Self {
        let guide = self.0.guide.clone().map(|guide| Guide { replaced_tools: names, ..guide });
        Self(Arc::new(ToolkitBuilder { guide, ..(*self.0).clone() }))
    }

    pub(crate) fn stand_in(&self) -> Option<&StandIn> {
        self.0.stand_in.as_ref()
    }

    pub(crate) fn findings(&self) -> &[Finding] {
        &self.0.findings
    }
}

/// Makes the guided toolkit that takes this one's place for a model that makes no calls.
#[derive(Clone)]
pub(crate) struct StandIn(pub Arc<dyn Fn() -> Option<Toolkit> + Send + Sync>);

impl fmt::Debug for StandIn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StandIn").finish_non_exhaustive()
    }
}

/// Builds a [`Toolkit`].
#[derive(Clone, Debug)]
#[must_use]
pub struct ToolkitBuilder {
    name: String,
    tools: Vec<Arc<dyn Tool>>,
    instructions: String,
    add_instructions: bool,
    /// The examples that go before the conversation as messages.
    few_shot: Vec<Part>,
    /// Each tool after which the host asks for a thought, and the words with which it does.
    cues: Vec<(String, Arc<str>)>,
    pub(crate) guide: Option<Guide>,
    pub(crate) stand_in: Option<StandIn>,
    findings: Vec<Finding>,
}

impl ToolkitBuilder {
    /// Adds a tool.
    pub fn tool(mut self, tool: impl Tool) -> Self {
        self.tools.push(Arc::new(tool));
        self
    }

    /// Sets the text that tells the model how to use the tools. It is not a template.
    pub fn instructions(mut self, instructions: impl Into<String>) -> Self {
        self.instructions = instructions.into();
        self
    }

    /// Whether the instructions go into the system prompt. On by default.
    pub fn add_instructions(mut self, add: bool) -> Self {
        self.add_instructions = add;
        self
    }

    pub(crate) fn few_shot(mut self, parts: Vec<Part>) -> Self {
        self.few_shot = parts;
        self
    }

    pub(crate) fn cue(mut self, tools: &[String], cue: Arc<str>) -> Self {
        self.cues.extend(tools.iter().map(|tool| (tool.clone(), cue.clone())));
        self
    }

    pub(crate) fn findings(mut self, findings: Vec<Finding>) -> Self {
        self.findings = findings;
        self
    }

    /// Fails if a tool's name, description or schema is unusable, or two tools share a name.
    pub fn build(self) -> Result<Toolkit> {
        let mut roster = Roster::default();
        for (position, tool) in (1..).zip(&self.tools) {
            Roster::check(tool.as_ref())?;
            roster.claim(tool.name(), format!("tool {position} of toolkit `{}`", self.name))?;
        }
        Ok(Toolkit(Arc::new(self)))
    }
}
