//! The runs that clients have named.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, Weak},
};

use crate::{
    run::Run,
    toolset::{Guards, Toolset},
    trace::lock,
};

const MAX_RUNS: usize = 128;

pub(super) struct Runs {
    named: Toolset,
    anonymous: Toolset,
    /// Each with the name of the response whose calls are under way.
    last_used_first: Mutex<VecDeque<(Run, Weak<String>)>>,
}

impl Runs {
    pub fn new(tools: Toolset) -> Self {
        // The server cannot see the client's other tools, so all its steps seem to come in a row.
        let guards = tools.settings().guards.clone();
        let limit = guards.max_in_a_row.unwrap_or(usize::MAX);
        Self {
            anonymous: tools.with_loop_guards(Guards::off()),
            named: tools.with_loop_guards(guards.max_in_a_row(limit)),
            last_used_first: Mutex::default(),
        }
    }

    /// The run, and a name for the call's response. Keep that until the call ends: MCP does not say
    /// which calls came together, but those that overlap have not seen each other's results.
    pub fn get(&self, id: Option<&str>) -> (Run, Arc<String>) {
        let Some(id) = id else { return (self.anonymous.start_run(), Arc::default()) };
        let mut runs = lock(&self.last_used_first);
        let known = runs.iter().position(|(run, _)| run.id() == id);
        let (run, response) = known
            .and_then(|position| runs.remove(position))
            .unwrap_or_else(|| (self.named.start_run_with_id(id), Weak::new()));
        let response =
            response.upgrade().unwrap_or_else(|| uuid::Uuid::new_v4().simple().to_string().into());
        runs.push_front((run.clone(), Arc::downgrade(&response)));
        runs.truncate(MAX_RUNS);
        (run, response)
    }
}
