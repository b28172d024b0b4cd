//! The runs that clients have named.

use std::{collections::VecDeque, sync::Mutex};

use crate::{
    run::Run,
    toolset::{Guards, Toolset},
    trace::lock,
};

const MAX_RUNS: usize = 128;

pub(super) struct Runs {
    guarded: Toolset,
    unguarded: Toolset,
    last_used_first: Mutex<VecDeque<Run>>,
}

impl Runs {
    pub fn new(tools: Toolset) -> Self {
        // The server cannot see the client's other tools, so all its steps seem to come in a row.
        let guards = tools.settings().guards.clone();
        let limit = guards.max_in_a_row.unwrap_or(usize::MAX);
        Self {
            unguarded: tools.with_guards(Guards::off()),
            guarded: tools.with_guards(guards.max_in_a_row(limit)),
            last_used_first: Mutex::default(),
        }
    }

    pub fn get(&self, id: Option<&str>) -> Run {
        let Some(id) = id else { return self.unguarded.start_run() };
        let mut runs = lock(&self.last_used_first);
        let known =
            runs.iter().position(|run| run.id() == id).and_then(|position| runs.remove(position));
        let run = known.unwrap_or_else(|| self.guarded.start_run_with_id(id));
        runs.push_front(run.clone());
        runs.truncate(MAX_RUNS);
        run
    }
}
