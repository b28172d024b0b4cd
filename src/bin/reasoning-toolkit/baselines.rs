//! The names of the setups that the others are judged against.

/// The agent with no toolkit.
pub const NONE: &str = "none";
/// The agent with the toolkit's rules and examples, but no reasoning tool.
pub const CONTROL: &str = "control";
