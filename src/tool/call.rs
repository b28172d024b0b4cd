//! A model's request to run a tool, and what the tool may know about it.

use std::sync::{Arc, Mutex};

use super::State;
use crate::{
    input::{comparable, is_blank},
    trace::{Memory, Origin, Step, lock},
};

/// One tool call, as a provider delivered it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Call<'a> {
    pub(crate) name: &'a str,
    pub(crate) arguments: &'a str,
    pub(crate) id: Option<&'a str>,
    /// Its place among the calls of the model's response, from 0.
    pub(crate) position: usize,
    pub(crate) response: Option<&'a str>,
}

impl<'a> Call<'a> {
    /// A call to the tool `name`, with the arguments as JSON text.
    pub fn new(name: &'a str, arguments: &'a str) -> Self {
        Self { name, arguments, id: None, position: 0, response: None }
    }

    /// Adds the provider's id for the call, which its event then carries.
    #[must_use]
    pub fn id(mut self, id: &'a str) -> Self {
        self.id = Some(id).filter(|id| !id.is_empty());
        self
    }

    /// Names the model's response in which the call came, for a host that takes calls one by one.
    ///
    /// Calls under one name have seen none of each other's results, and none of them runs twice.
    /// The calls of a [`ModelResponse`](crate::ModelResponse) need no name.
    #[must_use]
    pub fn in_response(mut self, name: &'a str) -> Self {
        self.response = Some(name).filter(|name| !name.is_empty());
        self
    }

    /// The same for two calls that differ only in how their JSON is written.
    pub(crate) fn identity(&self) -> String {
        let arguments = if is_blank(self.arguments) { "{}" } else { self.arguments };
        format!("{} {}", self.name, comparable(arguments))
    }

    /// Marks the call as the one at `position` in its response, counted from 0.
    pub(crate) fn at(self, position: usize) -> Self {
        Self { position: self.position.max(position), ..self }
    }

    /// The tool's name, as the model wrote it.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// The arguments as text, which may not be valid JSON.
    pub fn arguments(&self) -> &'a str {
        self.arguments
    }

    /// The provider's id for the call, if it gave one.
    pub fn call_id(&self) -> Option<&'a str> {
        self.id
    }
}

/// A [`Call`] that owns its text. An empty id is none.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct OwnedCall {
    pub id: String,
    pub name: String,
    pub arguments: String,
}

impl OwnedCall {
    pub fn as_call(&self) -> Call<'_> {
        Call::new(&self.name, &self.arguments).id(&self.id)
    }
}

/// What a [`Tool`](crate::Tool) may know about the run that calls it.
///
/// To call a tool outside any run, pass `&CallContext::default()`.
#[derive(Clone, Copy, Debug, Default)]
pub struct CallContext<'a> {
    pub(crate) origin: Option<&'a Origin>,
    pub(crate) call_id: Option<&'a str>,
    pub(crate) memory: Option<&'a Mutex<Memory>>,
    pub(crate) state: Option<&'a State>,
}

impl CallContext<'_> {
    /// The run's id.
    pub fn run_id(&self) -> Option<&str> {
        Some(&self.origin?.run_id)
    }

    /// The agent's name.
    pub fn agent_name(&self) -> Option<&str> {
        self.origin?.agent_name.as_deref()
    }

    /// The provider's id for this call.
    pub fn call_id(&self) -> Option<&str> {
        self.call_id
    }

    /// The value of this type that the host gave the run [`with_state`](crate::Run::with_state).
    pub fn state<T: Send + Sync + 'static>(&self) -> Option<Arc<T>> {
        self.state?.get()
    }

    /// Up to `count` of the run's steps, newest first.
    pub(crate) fn newest_steps(&self, count: usize) -> Vec<Step> {
        let newest = |memory| lock::<Memory>(memory).steps().rev().take(count).cloned().collect();
        self.memory.map(newest).unwrap_or_default()
    }

    /// Whether the run shows that no tool has been called for the user's latest message.
    pub(crate) fn is_before_any_tool(&self) -> bool {
        self.memory.is_some_and(|memory| lock(memory).is_before_any_tool())
    }
}
