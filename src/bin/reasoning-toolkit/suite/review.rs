//! Finds the mistakes in a suite that its syntax lets through.

use std::collections::HashSet;

use anyhow::Result;
use reasoning_toolkit::internal::{Fit, misfit_of_arguments};
use serde_json::Value;

use super::{Expect, Suite, Task, Texts, ToolSpec, messages::Messages, pattern::Arguments};

impl Suite {
    pub fn error_at(&self, path: &str, message: impl ToString) -> anyhow::Error {
        self.file.error_at(path, message.to_string()).into()
    }

    pub(super) fn review(&self) -> Result<()> {
        if self.tasks.is_empty() {
            return Err(self.error_at("tasks", "the suite has no task"));
        }
        if self.agent.check.as_ref().is_some_and(|check| check.command().has_blank()) {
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
        let is_unchecked = task.expect.is_empty()
            && !task.judges_messages()
            && !self.agent.has_marks
            && task.check.is_none()
            && self.agent.check.is_none();
        let problems = [
            (task.id.trim().is_empty(), "id", "the id is blank"),
            (task.user.has_blank(), "user", "a message of the user's is blank"),
            (
                task.check.as_ref().is_some_and(|check| check.command().has_blank()),
                "check",
                "`check` is blank",
            ),
            (
                is_unchecked,
                "id",
                "it has neither `expect` nor `check`, and so could not fail; to expect that nothing is done, mark the tools that act with `acts`",
            ),
        ];
        if let Some((_, place, problem)) = problems.into_iter().find(|(is_there, ..)| *is_there) {
            return Some((place.into(), problem));
        }
        for (message, expect) in task.expectations() {
            if let Some((key, problem)) = problem_in_expect(expect) {
                return Some((format!("{}/{key}", place_of_expect(task, message)), problem));
            }
        }
        let unclear =
            task.results.iter().position(|mock| mock.result.is_some() == mock.error.is_some())?;
        Some((format!("results/{unclear}/tool"), "a result needs either `result` or `error`"))
    }

    /// Checks the task at `position` against its `tools`. A misspelt name under `never` would always pass.
    ///
    /// So would a value that does not fit its tool. Stored suites have those, and must open, so the
    /// first one is given back as the reason why this task alone cannot be scored.
    pub fn review_calls(&self, position: usize, tools: &[&ToolSpec]) -> Result<Option<String>> {
        let task = &self.tasks[position];
        let none = Arguments::new();
        let mut calls = Vec::new();
        for (index, mock) in task.results.iter().enumerate() {
            // A call that does not fit gets an error in any case.
            let must_fit = mock.error.is_none();
            calls.push((format!("results/{index}"), &mock.tool, &mock.arguments, must_fit));
        }
        let lists = task.expectations().flat_map(|(message, expect)| {
            let place = place_of_expect(task, message);
            [(format!("{place}/calls"), &expect.calls), (format!("{place}/never"), &expect.never)]
        });
        for (list, patterns) in lists {
            for (index, pattern) in patterns.iter().enumerate() {
                let place = format!("{list}/{index}");
                calls.extend(
                    pattern
                        .after()
                        .iter()
                        .map(|name| (format!("{place}/after"), name, &none, false)),
                );
                calls.push((place, &pattern.tool, &pattern.arguments, true));
            }
        }
        let mut flaw = None;
        for (place, name, arguments, must_fit) in calls {
            let tool = find_tool(tools, name, arguments)
                .map_err(|problem| self.task_error(position, &place, &problem))?;
            let misfit = misfit_of_arguments(&tool.parameters, arguments, Fit::Part);
            if let Some(problem) = misfit.filter(|_| must_fit) {
                let problem = format!("no call that fits `{name}` has these values, as {problem}");
                flaw.get_or_insert(self.task_error(position, &place, &problem).to_string());
            }
        }
        Ok(flaw)
    }

    /// Checks the marks on a `server` against its `tools`. A misspelt one would let its action pass.
    pub fn review_marks(&self, server: &str, tools: &[ToolSpec]) -> Result<()> {
        let tools: Vec<_> = tools.iter().collect();
        for name in self.agent.servers.get(server).into_iter().flat_map(|spec| spec.actions()) {
            find_tool(&tools, name, &Arguments::new()).map_err(|problem| {
                let problem = format!("under `acts` of the MCP server `{server}`, {problem}");
                self.error_at(&format!("mcpServers/{server}/acts"), problem)
            })?;
        }
        Ok(())
    }

    pub fn task_error(&self, position: usize, place: &str, problem: &str) -> anyhow::Error {
        let id = &self.tasks[position].id;
        self.error_at(&format!("tasks/{position}/{place}"), format!("task {id:?}: {problem}"))
    }
}

fn problem_in_expect(expect: &Expect) -> Option<(&'static str, &'static str)> {
    let is_blank = |texts: &Option<Texts>| texts.as_ref().is_some_and(Texts::has_blank);
    if is_blank(&expect.answer) {
        Some(("answer", "the expected answer is blank"))
    } else if is_blank(&expect.answer_lacks) {
        Some(("answer_lacks", "`answer_lacks` is blank"))
    } else if expect.never.iter().any(|call| call.after.is_some() || call.times.is_some()) {
        Some(("never", "`after` and `times` belong under `calls`"))
    } else {
        None
    }
}

fn place_of_expect(task: &Task, message: Option<usize>) -> String {
    match (message, &task.user) {
        (None, _) => "expect".into(),
        (Some(_), Messages::One(_)) => "user/expect".into(),
        (Some(position), Messages::Several(_)) => format!("user/{position}/expect"),
    }
}

fn find_tool<'a>(
    tools: &[&'a ToolSpec],
    name: &str,
    arguments: &Arguments,
) -> Result<&'a ToolSpec, String> {
    let Some(tool) = tools.iter().find(|tool| tool.name == name) else {
        let nearest = tools.iter().min_by_key(|tool| strsim::osa_distance(&tool.name, name));
        let hint =
            nearest.map(|tool| format!("; the nearest is `{}`", tool.name)).unwrap_or_default();
        return Err(format!("there is no tool `{name}`{hint}"));
    };
    let takes_others = ["anyOf", "oneOf", "allOf", "patternProperties", "additionalProperties"]
        .iter()
        .any(|key| tool.parameters.get(*key).is_some_and(|value| value != false));
    let known =
        tool.parameters.get("properties").and_then(Value::as_object).filter(|_| !takes_others);
    match known.and_then(|known| arguments.keys().find(|key| !known.contains_key(*key))) {
        Some(unknown) => Err(format!("`{name}` has no parameter `{unknown}`")),
        None => Ok(tool),
    }
}
