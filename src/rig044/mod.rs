//! Adds a toolkit or toolset to an agent of rig 0.44.
//!
//! ```no_run
//! use reasoning_toolkit::rig044::{AgentBuilderExt, AgentRunnerExt};
//! use reasoning_toolkit::{ReasoningOptions, Toolset, create_reasoning_tools};
//! use rig_agent::AgentBuilder;
//!
//! # async fn example(model: rig_core::DynModel<rig_core::operation::Completion>) -> Result<(), Box<dyn std::error::Error>> {
//! let tools = Toolset::from(create_reasoning_tools(ReasoningOptions::default())?);
//! let agent = AgentBuilder::new(model).preamble("You are a support agent.").toolset(&tools).build();
//!
//! // Each prompt gets a run of its own. To read its steps, hand it one.
//! let run = tools.start_run();
//! let response = agent.prompt("Can I return order A17?").in_run(&run).await?;
//! println!("{} ({} steps)", response.output(), run.steps().len());
//! # Ok(()) }
//! ```
//!
//! The agent's native tools are recorded in the run, and obey its checkpoints once they are named
//! in [`host_tools`](crate::ToolsetBuilder::host_tools). In the last turn, and after a guard's [`Signal`], the request
//! forbids tool calls. If the model still does not answer, the prompt fails; see [`stopped_by`].
//!
//! # What is recorded
//!
//! - rig has its own `execute_tool` spans. `tracing_sink()` adds its attributes to each in a child
//!   span, `tool_details`, so no call counts twice.
//! - Events carry only the call ids that the provider sent.
//! - Each request's tokens are recorded. rig shows those of a response with an invalid call only at
//!   the end of a prompt that succeeds, so they come late or not at all.
//! - If a thought's arguments are not JSON, rig marks our reply as an error, even when we could read them.

mod dispatches;
mod hook;
mod meter;
mod prompt;
mod request;
mod response;
mod stream;
mod text;
mod tools;

use std::sync::Arc;

use rig_agent::{
    AgentBuilder, AgentRunner,
    agent::{NoToolConfig, WithBuilderTools},
    completion::PromptError,
};

use self::hook::{InRun, ToolsetHook};
pub use self::{
    stream::{without_reasoning, without_tagged_reasoning},
    text::answer_in,
};
use crate::{
    run::{MAX_TURNS, Run},
    toolset::Toolset,
    trace::Signal,
};

mod sealed {
    pub trait Sealed {}
    impl<Tools> Sealed for rig_agent::AgentBuilder<Tools> {}
    impl<Output> Sealed for rig_agent::AgentRunner<Output> {}
}

/// Gives rig's [`AgentBuilder`] the method [`toolset`](Self::toolset).
pub trait AgentBuilderExt: sealed::Sealed + Sized {
    /// Adds the tools, instructions and examples of a [`Toolset`] or a [`Toolkit`](crate::Toolkit).
    ///
    /// The instructions follow the preamble, whichever is set first. The model gets 32
    /// responses for each prompt, and must answer in the last. An agent takes one toolset.
    fn toolset(self, tools: impl Into<Toolset>) -> AgentBuilder<WithBuilderTools> {
        self.toolset_with_max_turns(tools, MAX_TURNS)
    }

    /// The same with another limit. Use it in place of rig's `default_max_turns`, which rig shows to
    /// no hook, so that the toolset knows which turn is the last.
    fn toolset_with_max_turns(
        self,
        tools: impl Into<Toolset>,
        turns: usize,
    ) -> AgentBuilder<WithBuilderTools>;
}

impl AgentBuilderExt for AgentBuilder<NoToolConfig> {
    fn toolset_with_max_turns(
        self,
        tools: impl Into<Toolset>,
        turns: usize,
    ) -> AgentBuilder<WithBuilderTools> {
        self.dynamic_tools(Vec::new()).toolset_with_max_turns(tools, turns)
    }
}

impl AgentBuilderExt for AgentBuilder<WithBuilderTools> {
    fn toolset_with_max_turns(self, tools: impl Into<Toolset>, max_turns: usize) -> Self {
        let (toolset, dispatches) = (tools.into(), Arc::default());
        self.dynamic_tools(tools::for_rig(&toolset, &dispatches))
            .add_hook(ToolsetHook { toolset, dispatches, max_turns })
            .default_max_turns(max_turns)
    }
}

/// Gives a rig prompt the method [`in_run`](Self::in_run).
pub trait AgentRunnerExt: sealed::Sealed {
    /// Records this prompt in `run`, whose [state](Run::with_state) the toolset's tools then see.
    /// The prompt fails if the run comes from another toolset than the agent's.
    ///
    /// Read its steps afterwards, or watch them with [`Run::add_sink`]. The prompts of one
    /// conversation can share a run, one after another.
    #[must_use]
    fn in_run(self, run: &Run) -> Self;
}

impl<Output> AgentRunnerExt for AgentRunner<Output> {
    fn in_run(self, run: &Run) -> Self {
        self.add_hook(InRun(run.clone()))
    }
}

/// The guard that ended a prompt, if one did.
pub fn stopped_by(error: &PromptError) -> Option<Signal> {
    // A hook can only stop a run with text.
    let PromptError::Cancelled { reason, .. } = error else { return None };
    let signals = [
        Signal::TooManyInARow,
        Signal::RepeatedThought,
        Signal::BudgetSpent,
        Signal::FailingCall,
        Signal::RefusedCalls,
        Signal::RepeatedCall,
    ];
    signals.into_iter().find(|signal| signal.to_string() == *reason)
}
