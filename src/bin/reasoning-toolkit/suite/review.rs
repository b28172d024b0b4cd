//! Finds the mistakes in a suite that its syntax lets through.

use std::collections::HashSet;

use anyhow::Result;
use serde_json::Value;

use super::{Suite, Task, Texts, ToolSpec, pattern::Arguments};

impl Suite {
    pub fn error_at(&self, path: &str, message: impl ToString) -> anyhow::Error {
        self.file.error_at(path, message.to_string()).into()
    }

    pub(super) fn review(&self) -> Result<()> {
        if self.tasks.is_empty() {
            return Err(self.error_at("tasks", "the suite has no task"));
        }
        if self.agent.check.as_ref().is_some_and(Texts::has_blank) {
            return Err(self.error_at("check", "`check` is blank"));
        }
        let mut ids = HashSet::new();
        for (position, task) in self.tasks.iter().enumerate() {
            let repeat = (!ids.insert(&task.id)).then(|| ("id".into(), "another task has this id"));
            if let Some((place, problem)) = repeat.or_else(|| self.problem_in(task)) {
                return Err(self.task_error(position, &place, problem));
            }
        }
        Ok(())
    }

    fn problem_in(&self, task: &Task) -> Option<(String, &'static str)> {
        let is_blank = |texts: &Option<Texts>| texts.as_ref().is_some_and(Texts::has_blank);
        let is_unchecked =
            task.expect.is_empty() && task.check.is_none() && self.agent.check.is_none();
        let problems = [
            (task.id.trim().is_empty(), "id", "the id is blank"),
            (task.user.has_blank(), "user", "a message of the user's is blank"),
            (is_blank(&task.expect.answer), "expect/answer", "the expected answer is blank"),
            (is_blank(&task.check), "check", "`check` is blank"),
            (is_unchecked, "id", "it has neither `expect` nor `check`, and so could not fail"),
        ];
        if let Some((_, place, problem)) = problems.into_iter().find(|(is_there, ..)| *is_there) {
            return Some((place.into(), problem));
        }
        let unclear =
            task.results.iter().position(|mock| mock.result.is_some() == mock.error.is_some())?;
        Some((format!("results/{unclear}/tool"), "a result needs either `result` or `error`"))
    }

    /// Checks the tasks against all the `tools`. A misspelt name under `never` would always pass.
    pub fn review_calls(&self, tools: &[&ToolSpec]) -> Result<()> {
        for (position, task) in self.tasks.iter().enumerate() {
            let mocks = task.results.iter().map(|mock| (&mock.tool, &mock.arguments));
            let [calls, never] = [&task.expect.calls, &task.expect.never].map(|patterns| {
                patterns.iter().map(|pattern| (&pattern.tool, &pattern.arguments)).collect()
            });
            let lists: [(&str, Vec<_>); 3] =
                [("results", mocks.collect()), ("expect/calls", calls), ("expect/never", never)];
            for (list, calls) in lists {
                for (index, (name, arguments)) in calls.into_iter().enumerate() {
                    if let Some(problem) = call_problem(tools, name, arguments) {
                        return Err(self.task_error(
                            position,
                            &format!("{list}/{index}"),
                            &problem,
                        ));
                    }
                }
            }
        }
        Ok(())
    }

    fn task_error(&self, position: usize, place: &str, problem: &str) -> anyhow::Error {
        let id = &self.tasks[position].id;
        self.error_at(&format!("tasks/{position}/{place}"), format!("task {id:?}: {problem}"))
    }
}

fn call_problem(tools: &[&ToolSpec], name: &str, arguments: &Arguments) -> Option<String> {
    let Some(tool) = tools.iter().find(|tool| tool.name == name) else {
        let nearest = tools.iter().min_by_key(|tool| strsim::osa_distance(&tool.name, name));
        let hint =
            nearest.map(|tool| format!("; the nearest is `{}`", tool.name)).unwrap_or_default();
        return Some(format!("there is no tool `{name}`{hint}"));
    };
    let takes_others = ["anyOf", "oneOf", "allOf", "patternProperties", "additionalProperties"]
        .iter()
        .any(|key| tool.parameters.get(*key).is_some_and(|value| value != false));
    let known =
        tool.parameters.get("properties").and_then(Value::as_object).filter(|_| !takes_others)?;
    let unknown = arguments.keys().find(|key| !known.contains_key(*key))?;
    Some(format!("`{name}` has no parameter `{unknown}`"))
}
