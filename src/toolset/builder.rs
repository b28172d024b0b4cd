//! Builds a toolset.

use std::{collections::BTreeSet, fmt, io, sync::Arc};

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::{Toolset, guards::Guards};
use crate::{
    error::Result,
    tool::{Roster, Tool, Toolkit, create_tool},
    trace::Sink,
};

/// Builds a [`Toolset`].
#[derive(Clone, Default)]
#[must_use]
pub struct ToolsetBuilder {
    /// Each tool, with the name of its toolkit.
    tools: Vec<(Arc<dyn Tool>, Option<String>)>,
    toolkits: Vec<Toolkit>,
    pub(crate) settings: Settings,
}

#[derive(Clone)]
pub(crate) struct Settings {
    pub agent_name: Option<String>,
    pub host_tools: BTreeSet<String>,
    pub defined_host_tools: Vec<Arc<dyn Tool>>,
    /// Those whose schema the host has shown, and that it offers itself.
    pub described_host_tools: Vec<Arc<dyn Tool>>,
    /// `None` until the user says which tools act.
    pub actions: Option<BTreeSet<String>>,
    pub guards: Guards,
    pub sinks: Vec<Arc<dyn Sink>>,
    pub on_sink_error: Arc<dyn Fn(&io::Error) + Send + Sync>,
    pub max_argument_bytes: usize,
    pub max_run_events: usize,
    pub max_run_bytes: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            agent_name: None,
            host_tools: BTreeSet::new(),
            defined_host_tools: Vec::new(),
            described_host_tools: Vec::new(),
            actions: None,
            guards: Guards::default(),
            sinks: Vec::new(),
            on_sink_error: Arc::new(|_| {}),
            max_argument_bytes: 1 << 20,
            max_run_events: 1000,
            max_run_bytes: 8 << 20,
        }
    }
}

impl ToolsetBuilder {
    /// Adds a toolkit's tools, instructions and examples.
    pub fn toolkit(mut self, toolkit: Toolkit) -> Self {
        let owned = |tool: &Arc<dyn Tool>| (tool.clone(), Some(toolkit.name().to_owned()));
        self.tools.extend(toolkit.tools().iter().map(owned));
        self.toolkits.push(toolkit);
        self
    }

    /// Adds one tool.
    pub fn tool(mut self, tool: impl Tool) -> Self {
        self.tools.push((Arc::new(tool), None));
        self
    }

    /// Names tools that the host runs itself, such as native rig tools, so that a
    /// [checkpoint](Guards::checkpoint) can cover them and no tool here takes their names.
    pub fn host_tools(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.settings.host_tools.extend(names.into_iter().map(Into::into));
        self
    }

    /// Like [`host_tools`](Self::host_tools), and also puts the tool into the
    /// [`definitions`](Toolset::definitions). In a [`Conversation`](crate::Conversation), a call
    /// whose arguments fit the type [waits for you](crate::Conversation::waiting_calls).
    pub fn host_tool<Arguments: DeserializeOwned + JsonSchema>(
        mut self,
        name: impl Into<String>,
        description: impl Into<String>,
    ) -> Self {
        let tool = create_tool(name, description, |_: Arguments| async { Ok(()) });
        self.settings.host_tools.insert(tool.name().into());
        self.settings.defined_host_tools.push(Arc::new(tool));
        self
    }

    /// Tells the rules for actions which arguments one of the `host_tools` takes.
    #[cfg(feature = "cli")]
    pub(crate) fn describe_host_tool(mut self, tool: impl Tool) -> Self {
        self.settings.described_host_tools.push(Arc::new(tool));
        self
    }

    /// Names the tools that change something. All others are look-ups. A later call adds to the list.
    ///
    /// - An action runs once with the same arguments, until the user speaks again. So leave out a
    ///   tool that is meant to be repeated, such as a click, and
    ///   [mark it](crate::FunctionTool::with_read_only_hint) as one that does not only read.
    /// - A record is read before it is changed. If a look-up requires only ids, and the action takes
    ///   them too, the model must have made that look-up for the same ids. Where several look-ups
    ///   take an id, one will do for that id. A look-up whose name starts with `list` or `search`
    ///   does not count. [`Toolset::explain_actions`] shows which ones do.
    /// - An argument such as `order_id` must come from the user, a result or the
    ///   [system prompt](crate::Run::set_system_prompt).
    ///
    /// A [`require`](Guards::require) for an action takes the place of the second rule. An empty one
    /// lifts the third too.
    ///
    /// ```
    /// # use reasoning_toolkit::*;
    /// # futures::executor::block_on(async {
    /// # let schema = schemars::json_schema!({ "type": "object" });
    /// # let send = create_dynamic_tool("send", "Sends a text.", schema, |_| async { Ok("Sent.") });
    /// let run = Toolset::builder().tool(send).actions(["send"]).build()?.start_run();
    /// run.record_user_message("Tell Ann that I am late.");
    /// assert_eq!(run.call("send", r#"{"to": "Ann"}"#).await.content(), "Sent.");
    /// assert!(run.call("send", r#"{"to": "Ann"}"#).await.is_error());
    /// # Ok::<(), Error>(()) }).unwrap();
    /// ```
    pub fn actions(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.settings.actions.get_or_insert_default().extend(names.into_iter().map(Into::into));
        self
    }

    /// Names the agent in every event.
    pub fn agent_name(mut self, name: impl Into<String>) -> Self {
        self.settings.agent_name = Some(name.into());
        self
    }

    /// Adds guards to those that the builder has, such as a [config file's](crate::Config).
    ///
    /// Every `require` and checkpoint stays. So does a switch that was turned on, such as
    /// `strict_checkpoint`. A limit stays unless `guards` sets another.
    /// To take one of a file's guards away, use [`Config::map_guards`](crate::Config::map_guards).
    pub fn guards(mut self, guards: Guards) -> Self {
        self.settings.guards.add(guards);
        self
    }

    /// Sends the events of every run to `sink` too. Without one, nothing leaves the run's memory.
    pub fn sink(mut self, sink: impl Sink) -> Self {
        self.settings.sinks.push(Arc::new(sink));
        self
    }

    /// Calls `report` whenever a sink fails, as on a full disk. The agent goes on either way, and
    /// [`Run::sink_errors`](crate::Run::sink_errors) counts the failures.
    pub fn on_sink_error(mut self, report: impl Fn(&io::Error) + Send + Sync + 'static) -> Self {
        self.settings.on_sink_error = Arc::new(report);
        self
    }

    /// Refuses calls whose arguments are longer than this. The default is 1 MiB.
    pub fn max_argument_bytes(mut self, bytes: usize) -> Self {
        self.settings.max_argument_bytes = bytes;
        self
    }

    /// How many events a run keeps in memory before it drops the oldest. The default is 1,000.
    pub fn max_run_events(mut self, events: usize) -> Self {
        self.settings.max_run_events = events;
        self
    }

    /// How many bytes of events a run keeps before it drops the oldest. The default is 8 MiB.
    pub fn max_run_bytes(mut self, bytes: usize) -> Self {
        self.settings.max_run_bytes = bytes;
        self
    }

    /// Fails if a tool is unusable, two tools share a name, or an action, a checkpoint, a
    /// [`require`](Guards::require) or a [`think_after`](crate::ReasoningOptions::think_after) could not work.
    pub fn build(self) -> Result<Toolset> {
        let mut roster = Roster::default();
        for (position, (tool, toolkit)) in (1..).zip(&self.tools) {
            let owner = match toolkit {
                Some(toolkit) => format!("one in toolkit `{toolkit}`"),
                None => {
                    Roster::check(tool.as_ref())?;
                    format!("tool {position} of the toolset")
                }
            };
            roster.claim(tool.name(), owner)?;
        }
        let mut defined = Roster::default();
        for tool in &self.settings.defined_host_tools {
            Roster::check(tool.as_ref())?;
            defined.claim(tool.name(), "one of the host's tools".into())?;
        }
        for name in &self.settings.host_tools {
            roster.claim(name, "one of the host's tools".into())?;
        }

        let tools = self.tools.into_iter().map(|(tool, _)| tool).collect();
        let toolset = Toolset::new(tools, self.toolkits, self.settings);
        toolset.check_rules()?;
        Ok(toolset)
    }
}

impl fmt::Debug for ToolsetBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ToolsetBuilder")
            .field("tools", &self.tools)
            .field("guards", &self.settings.guards)
            .finish_non_exhaustive()
    }
}
