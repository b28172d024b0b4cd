//! Few-shot examples, and the templates that turn them into a prompt.

mod conditions;
mod example;
mod example_files;
mod example_step;
mod examples;
mod limits;
mod section;
mod template;
mod view;

pub use example::Example;
pub use examples::Examples;
pub use template::Template;

pub use example_step::ExampleStep;
pub(crate) use examples::{Content, Entry};
pub(crate) use section::{Section, closes_a_section, escape_closing_tags};
pub(crate) use template::BuiltIn;
pub(crate) use view::{ExampleView, UserVariables, Variables};
