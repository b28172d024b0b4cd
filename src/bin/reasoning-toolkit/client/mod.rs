//! The model client that `run`, `eval` and `tune` share: a conversation, and a POST.

mod agent;
mod endpoint;
mod failure;
mod http;
mod meter;
mod model;
mod provider;
mod retry;

pub use self::{
    agent::Agent,
    failure::Failure,
    model::{Model, ModelFlags},
    provider::key_variables,
};
