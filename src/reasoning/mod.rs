//! The reasoning tools, their options, and how they read a model's arguments.

mod analyze;
mod few_shot;
mod guided;
mod lenient;
mod options;
mod own_fields;
mod plain;
mod reply_mode;
mod review;
mod think;
mod tool;
mod toolkit;

pub use options::{ReasoningOptions, ThinkWhen};
pub use plain::{ThinkToolOptions, create_think_tool};
pub use reply_mode::ReplyMode;
pub use tool::ReasoningTool;
pub use toolkit::create_reasoning_tools;
