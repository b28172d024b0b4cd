//! A place for LLM agents to reason.

// A module imports only from those above it.
mod error;

mod input;

mod trace;

mod tool;

mod format;

mod prompt;

mod reasoning;

pub use async_trait::async_trait;
pub use schemars;

pub use error::{Error, ErrorKind, Result};
pub use format::Format;
pub use prompt::{Example, Examples, Template};
pub use reasoning::{
    ReasoningOptions, ReasoningTool, ReplyMode, ThinkToolOptions, ThinkWhen,
    create_reasoning_tools, create_think_tool,
};
pub use tool::{
    Call, CallContext, FunctionTool, Reply, Tool, ToolError, Toolkit, ToolkitBuilder, create_tool,
};
#[cfg(feature = "tracing")]
pub use trace::tracing_sink;
pub use trace::{
    Detail, Event, EventKind, FilteredSink, LogFile, LogReader, NextAction, Note, Refusal, Signal,
    Sink, Step, StepKind, ToolCall,
};
