//! An agent's tools, and one conversation with them.

mod builder;
mod config;
mod conversation;
mod guard_state;
mod guards;
mod import;
mod journal;
mod toolset;
mod transcript;

pub use builder::ToolsetBuilder;
pub use config::Config;
pub use conversation::Run;
pub use guards::Guards;
pub use import::Import;
pub use toolset::Toolset;

#[cfg(feature = "rig044")]
pub(crate) use conversation::call_without_panic;
