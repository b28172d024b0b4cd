//! The model client that `run`, `eval` and `tune` share, on rig's providers.

mod ask;
mod failure;
mod http;
mod meter;
mod model;
mod provider;
mod retry;

use indicatif::ProgressBar;

pub use self::{
    ask::{Answer, Question, ask},
    failure::Failure,
    model::{Model, ModelFlags},
};
use crate::terminal;

pub fn warnings(spinner: ProgressBar) -> impl Fn(&str) + Send + Sync {
    move |warning| spinner.suspend(|| terminal::report("warning", warning))
}
