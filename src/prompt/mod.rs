//! Few-shot examples, and the templates that turn them into a prompt.

mod example;
mod example_step;
mod examples;
mod template;
mod view;

pub use example::Example;
pub use examples::Examples;
pub use template::Template;

pub(crate) use example_step::ExampleStep;
pub(crate) use examples::Content;
pub(crate) use template::BuiltIn;
pub(crate) use view::{ExampleView, Variables};
