//! A place for LLM agents to reason.
//!
//! [`create_reasoning_tools`] gives a model two tools that fetch nothing and change nothing:
//! `think`, to plan before it acts, and `analyze`, to weigh a result. It also writes the
//! instructions and examples that teach their use. Your program gets each thought as a typed [`Step`].
//!
//! ```
//! use reasoning_toolkit::{Format, ReasoningOptions, Toolset, create_reasoning_tools, create_tool};
//! # use serde_json::{Value, json};
//! # async fn post(_: Value) -> std::io::Result<Value> { Ok(json!({ "choices": [{ "message": { "content": "On its way." } }] })) }
//!
//! #[derive(serde::Deserialize, schemars::JsonSchema)]
//! struct Lookup {
//!     order_id: String,
//! }
//!
//! # futures::executor::block_on(async {
//! let lookup_order = create_tool("lookup_order", "Finds an order.", |lookup: Lookup| async move {
//!     Ok(format!("{} shipped on Monday", lookup.order_id))
//! });
//! let reasoning = create_reasoning_tools(ReasoningOptions::default())?;
//! let tools = Toolset::builder().toolkit(reasoning).tool(lookup_order).build()?;
//!
//! let mut chat = tools.start_run().conversation(Format::OpenAiChat).with_system("You are a support agent.");
//! chat.say("Where is order A17?");
//! let answer = loop {
//!     let mut request = chat.request()?;
//!     request["model"] = "qwen3".into();
//!     let turn = chat.respond(&post(request).await?).await?; // `post` is your own client
//!     if let Some(answer) = turn.answer() { break answer.to_owned() }
//! };
//! # assert_eq!(answer, "On its way.");
//! # Ok::<(), Box<dyn std::error::Error>>(()) }).unwrap();
//! ```
//!
//! That takes five names: [`create_reasoning_tools`], [`ReasoningOptions`], [`create_tool`],
//! [`Toolset`] and [`Format`]. The crate has no model client.
//!
//! # Six ideas
//!
//! | Type | Job |
//! |---|---|
//! | [`Tool`] | A name, a description, a schema and an async call. [`create_tool`] makes one from a closure. |
//! | [`Toolkit`] | Named tools with shared instructions. |
//! | [`Toolset`] | Everything that one agent has. It never changes, and threads can share it. |
//! | [`Run`] | What happened in one conversation: its [`Event`]s and [`Guards`]. |
//! | [`Conversation`] | A run with one provider's messages. It writes requests and takes responses. |
//! | [`Sink`] | Where events also go: a callback, a [`LogFile`], or spans. |
//!
//! # The rest, by job
//!
//! | To | Use |
//! |---|---|
//! | Teach the model your domain | [`Example`], [`Examples`], [`ExampleStep`], [`Template`], and [`Warning`]s about them |
//! | Set the toolkit up | [`ThinkWhen`], [`ReplyMode`], [`Config`], [`ToolsetBuilder`], [`ToolkitBuilder`] |
//! | Have a think tool with one parameter | [`create_think_tool`], [`ThinkToolOptions`], [`ReasoningTool`] |
//! | Write tools | [`create_dynamic_tool`], [`create_tool_with_context`], [`CallContext`], [`Reply`], [`ToolError`], [`InDoubt`], [`FunctionTool`] |
//! | Stream, wait for a person, or change provider | [`Turn`], [`ResponseStream`], [`WaitingCall`], [`IntoFormatError`] |
//! | Say which tools change something | [`ToolsetBuilder::actions`], [`Toolset::explain_actions`] |
//! | Keep the order of calls, and stop loops | [`Guards`], [`Requirement`], [`Signal`], [`ReasoningOptions::think_after`], [`ReasoningOptions::guided`] |
//! | Read what happened | [`Event`], [`EventKind`], [`Step`], [`StepKind`], [`NextAction`], [`ToolCall`], [`Refusal`], [`Note`], [`Usage`] |
//! | Store it, and read it back | [`LogFile`], [`LogReader`], [`Detail`], [`FilteredSink`], [`Import`] |
//! | Tell whether it helps | [`Outcome`], [`FailureKind`], and the feature `compare` |
//! | Keep the messages yourself | [`ModelResponse`], [`Call`] |
//! | Handle failure | [`Error`], [`ErrorKind`], [`Result`] |
//!
//! # Features
//!
//! | Feature | Adds |
//! |---|---|
//! | `pure-rust` | The only default. It holds `pest` below 2.9.3, from which that needs a C compiler. In a library, switch it off. |
//! | `rig044` | The module `rig044`: one call adds a toolset to an agent of rig 0.44. |
//! | `mcp` | The module `mcp`: serves a toolset over the Model Context Protocol, and uses a server's tools. |
//! | `compare` | The module `compare`: tells from [`Outcome`]s whether one setup beats another. |
//! | `tracing` | `tracing_sink`: spans after OpenTelemetry's conventions. |
//! | `toml`, `yaml` | Examples and configuration in TOML or YAML. |
//! | `cli` | The `reasoning-toolkit` binary. |

// A module imports only from those above it.
mod error;

mod input;

mod trace;

mod schema;

mod tool;

mod provider;

mod prompt;

mod reasoning;

mod toolset;

mod run;

mod conversation;

mod config;

mod import;

#[cfg(feature = "compare")]
pub mod compare;
#[cfg(feature = "mcp")]
pub mod mcp;
#[cfg(feature = "rig044")]
pub mod rig044;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod internal;

// The manual's code runs as doctests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../README.md")]
    mod readme {}
    #[doc = include_str!("../docs/actions.md")]
    mod actions {}
    #[cfg(all(feature = "mcp", feature = "rig044"))]
    #[doc = include_str!("../docs/agents.md")]
    mod agents {}
    #[doc = include_str!("../docs/asking.md")]
    mod asking {}
    #[doc = include_str!("../docs/audit-trail.md")]
    mod audit_trail {}
    #[doc = include_str!("../docs/conversations.md")]
    mod conversations {}
    #[doc = include_str!("../docs/evaluating.md")]
    mod evaluating {}
    #[doc = include_str!("../docs/few-shot.md")]
    mod few_shot {}
    #[doc = include_str!("../docs/guided.md")]
    mod guided {}
    #[doc = include_str!("../docs/measuring.md")]
    mod measuring {}
    #[cfg(all(feature = "compare", feature = "mcp", feature = "rig044"))]
    #[doc = include_str!("../tests/manual_names.md")]
    mod names {}
    #[doc = include_str!("../docs/options.md")]
    mod options {}
    #[doc = include_str!("../docs/order.md")]
    mod order {}
    #[doc = include_str!("../docs/when-it-helps.md")]
    mod when_it_helps {}
}

pub use async_trait::async_trait;
pub use schemars;

pub use config::Config;
pub use conversation::{Conversation, IntoFormatError, ResponseStream, Turn, WaitingCall};
pub use error::{Error, ErrorKind, Result};
pub use import::Import;

pub use prompt::{Example, ExampleStep, Examples, Template};
pub use provider::{Format, ModelResponse};
pub use reasoning::{
    ReasoningOptions, ReasoningTool, ReplyMode, ThinkToolOptions, ThinkWhen,
    create_reasoning_tools, create_think_tool,
};
pub use run::Run;
pub use tool::{
    Call, CallContext, FunctionTool, InDoubt, Reply, Tool, ToolError, Toolkit, ToolkitBuilder,
    Warning, create_dynamic_tool, create_tool, create_tool_with_context,
};
pub use toolset::{Guards, Requirement, Toolset, ToolsetBuilder};
#[cfg(feature = "tracing")]
pub use trace::tracing_sink;
pub use trace::{
    Detail, Event, EventKind, FailureKind, FilteredSink, LogFile, LogReader, NextAction, Note,
    Outcome, Refusal, Signal, Sink, Step, StepKind, ToolCall, Usage,
};
