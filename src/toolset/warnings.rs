//! Checks the examples against the tools that the agent has.

use serde_json::Value;

use super::Toolset;
use crate::{
    provider::{Format, parameters},
    schema::{Fit, misfit},
    tool::{Finding, HAS_EXAMPLE_TURNS, Toolkit, Warning},
};

impl Toolset {
    /// What in the examples, rules and templates is likely to mislead the model.
    ///
    /// - An example calls a tool that the agent lacks, or with arguments that do not fit it. An
    ///   agent with no tool but for reasoning, and no [`host_tools`](crate::ToolsetBuilder::host_tools),
    ///   is taken to have its tools elsewhere.
    /// - An example or a rule tells the model to use a reasoning tool that is off.
    /// - A template has a condition on a variable that does not exist.
    /// - A plain-text example closes a section of the prompt.
    /// - No example holds a thought, or a thought's own fields do not fit.
    /// - A reasoning tool was taken out of its toolkit, whose example turns are then lost.
    ///   [`Toolkit::map_tools`] keeps them.
    /// - A folder of examples holds something else, such as a subfolder or `refund.json.bak`.
    ///   Hidden files are left out quietly.
    ///
    /// ```
    /// use reasoning_toolkit::{Example, ReasoningOptions, Toolset, create_reasoning_tools};
    ///
    /// let example = Example::new("Refund it.").tool_call("refnud", serde_json::json!({}), "done");
    /// let reasoning = create_reasoning_tools(ReasoningOptions::default().few_shot_examples(example))?;
    /// let tools = Toolset::builder().toolkit(reasoning).host_tools(["refund"]).build()?;
    /// assert!(tools.warnings()[0].to_string().contains("the nearest is `refund`"));
    /// # Ok::<(), reasoning_toolkit::Error>(())
    /// ```
    pub fn warnings(&self) -> Vec<Warning> {
        let findings = self.0.toolkits.iter().flat_map(Toolkit::findings);
        let from_toolkits = findings.filter_map(|finding| match finding {
            Finding::Warning(warning) => Some(warning.clone()),
            Finding::Call { place, name, arguments } => {
                Some(Warning::new(format!("{place} {}", self.call_problem(name, arguments)?)))
            }
            Finding::OffTool { place, name } => {
                self.names().all(|known| known != name).then(|| {
                    Warning::new(format!("{place} tells the model to use `{name}`, which is off"))
                })
            }
        });
        let from_tools = self.tools().iter().flat_map(|tool| tool.warnings()).cloned();
        let mut warnings: Vec<_> =
            from_toolkits.chain(from_tools).chain(self.lost_example_turns()).collect();
        warnings.dedup();
        warnings
    }

    fn lost_example_turns(&self) -> Option<Warning> {
        let tool =
            self.tools().iter().find(|tool| tool.schema().get(HAS_EXAMPLE_TURNS).is_some())?;
        self.few_shot().is_empty().then(|| Warning::new(format!("`{}` has left its toolkit's example turns behind; to wrap it, use `Toolkit::map_tools`", tool.name())))
    }

    fn call_problem(&self, name: &str, arguments: &Value) -> Option<String> {
        if let Some(tool) = self.defined(name) {
            let schema = parameters(tool, Format::Mcp).ok()?;
            let problem = misfit(schema.as_value(), arguments, "arguments", Fit::Example)?;
            return Some(format!("does not fit `{name}`: {problem}"));
        }
        if self.names().any(|known| known == name) {
            return None;
        }
        let others = self.names().filter(|known| !self.is_reasoning(known));
        let nearest = others.min_by_key(|known| strsim::osa_distance(known, name))?;
        Some(format!(
            "calls `{}`, which the agent lacks; the nearest is `{nearest}`",
            name.escape_debug()
        ))
    }
}
