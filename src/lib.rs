//! A place for LLM agents to reason.

// A module imports only from those above it.
mod error;

mod input;

mod trace;

pub use async_trait::async_trait;
pub use schemars;

pub use error::{Error, ErrorKind, Result};
#[cfg(feature = "tracing")]
pub use trace::tracing_sink;
pub use trace::{
    Detail, Event, EventKind, FilteredSink, LogFile, LogReader, NextAction, Note, Refusal, Signal,
    Sink, Step, StepKind, ToolCall,
};
