//! A place for LLM agents to reason.

// A module imports only from those above it.
mod error;

mod input;

pub use async_trait::async_trait;
pub use schemars;

pub use error::{Error, ErrorKind, Result};
