//! Checks the settings that name tools. A misspelt name would leave its tool unguarded without a word.

use std::collections::BTreeSet;

use super::{Requirement, Toolset, signature::Signature};
use crate::{
    error::{Error, ErrorKind, Result},
    tool::Tool,
};

impl Toolset {
    pub(super) fn check_rules(&self) -> Result<()> {
        let guards = &self.settings().guards;
        let fail = |message| Err(Error::new(ErrorKind::Options, message));
        self.form_prompt(&super::AnswerForm::default())?;
        let can_think =
            self.tools().iter().any(|tool| tool.is_reasoning()) || self.all_cues().next().is_some();
        for name in self.actions().named().keys() {
            if let Some(problem) = self.problem_with(name) {
                return fail(format!("`actions` cannot name `{name}`: {problem}"));
            }
        }
        for name in &guards.checkpoint {
            let no_way = (!can_think).then_some("there is no reasoning tool with which to pass it");
            if let Some(problem) = self.problem_with(name).or(no_way) {
                return fail(format!("`{name}` cannot have a checkpoint: {problem}"));
            }
        }
        for (name, _) in self.cues() {
            if let Some(problem) = self.problem_with(name) {
                return fail(format!("`think_after` cannot name `{name}`: {problem}"));
            }
        }
        for (name, lookups) in &guards.require {
            for named in lookups.iter().map(|lookup| &lookup.tool).chain([name]) {
                if let Some(problem) = self.problem_with(named) {
                    return fail(format!("`require` cannot name `{named}`: {problem}"));
                }
            }
            if let Some((tool, argument)) =
                lookups.iter().find_map(|lookup| self.unknown_argument(name, lookup))
            {
                return fail(format!(
                    "`require` compares `{argument}`, which is no argument of `{tool}`"
                ));
            }
            if let Some(problem) = lookups.iter().find_map(|lookup| self.unrelated(name, lookup)) {
                return fail(problem);
            }
        }
        match &self.never_ready()[..] {
            [] => Ok(()),
            stuck => fail(format!(
                "`require` goes in a circle, so these could never run: {}",
                stuck.join(", ")
            )),
        }
    }

    /// Fails if an option is on that needs a hand in each request, such as `think_after`. Ask this
    /// before you drive a [`Run`](crate::Run) without a [`Conversation`](crate::Conversation).
    pub fn check_for_bare_run(&self) -> Result<()> {
        self.check_unguided()?;
        let option = if self.cues().next().is_some() {
            "think_after"
        } else if self.note_on_lookups().is_some() {
            "offer_when_ready"
        } else {
            return Ok(());
        };
        let message = format!(
            "`{option}` changes the requests, which cannot be done here; it works in a `Conversation`, under rig, and in `run` and `eval`"
        );
        Err(Error::new(ErrorKind::Options, message))
    }

    pub(crate) fn check_unguided(&self) -> Result<()> {
        let message = "`guided` gives each request a schema, which cannot be done here; it works in a `Conversation`, and in `run` and `eval`";
        self.guide().map_or(Ok(()), |_| Err(Error::new(ErrorKind::Options, message)))
    }

    /// Whether the tool is an action, has a [checkpoint](crate::Guards::checkpoint), or
    /// [requires](crate::Guards::require) a look-up.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub(crate) fn is_guarded(&self, tool: &str) -> bool {
        self.actions().named().contains_key(tool)
            || self.order().has_checkpoint(tool)
            || !self.order().required_by(tool).is_empty()
    }

    /// Whether a guard has to see the tool's calls, each in its run.
    #[cfg(feature = "mcp")]
    pub(crate) fn is_followed(&self, tool: &str) -> bool {
        self.is_guarded(tool)
            || self.actions().is_reader(tool)
            || self.order().rules().any(|rule| rule.lookup == tool)
    }

    /// Fails if a tool's calls must wait, which they cannot `here`.
    #[cfg(any(feature = "mcp", feature = "rig044"))]
    pub(crate) fn check_none_must_wait(&self, here: &str) -> Result<()> {
        let Some(tool) = self.settings().defined_host_tools.first() else { return Ok(()) };
        let message = format!(
            "`{}` is a `host_tool`, whose calls cannot wait {here}; that takes a `Conversation`",
            tool.name()
        );
        Err(Error::new(ErrorKind::Options, message))
    }

    fn problem_with(&self, name: &str) -> Option<&'static str> {
        if self.names().all(|known| known != name) {
            return Some("there is no such tool; if the host runs it, name it in `host_tools`");
        }
        self.tool(name).is_some_and(Tool::is_reasoning).then_some("it is a reasoning tool itself")
    }

    fn signature(&self, tool: &str) -> Option<Signature> {
        Signature::of(self.defined(tool)?)
    }

    /// What to say of a rule under which a look-up of one thing would admit a call for another.
    fn unrelated(&self, guarded: &str, Requirement { tool, same }: &Requirement) -> Option<String> {
        let (own, theirs) = (self.signature(guarded)?, self.signature(tool)?);
        (same.is_none() && !theirs.can_vouch_for(&own)).then(|| {
            format!(
                "`{guarded}{own}` requires `{tool}{theirs}`, but no argument of one name says that both calls are about the same thing. {}",
                Requirement::remedies(tool)
            )
        })
    }

    fn unknown_argument<'a>(
        &self,
        guarded: &'a str,
        lookup: &'a Requirement,
    ) -> Option<(&'a str, &'a str)> {
        let lacks = |(tool, argument): &(&str, &str)| {
            self.signature(tool).is_some_and(|Signature { names, .. }| {
                !names.is_empty() && !names.contains(*argument)
            })
        };
        lookup
            .same
            .iter()
            .flatten()
            .flat_map(|(own, theirs)| {
                [(guarded, own.as_str()), (lookup.tool.as_str(), theirs.as_str())]
            })
            .find(lacks)
    }

    fn never_ready(&self) -> Vec<&str> {
        let guards = &self.settings().guards;
        let mut waiting: BTreeSet<_> = guards.require.keys().map(String::as_str).collect();
        loop {
            let must_wait = |tool: &&str| {
                guards.required_by(tool).iter().any(|lookup| waiting.contains(lookup.tool.as_str()))
            };
            let still: BTreeSet<_> = waiting.iter().copied().filter(must_wait).collect();
            if still.len() == waiting.len() {
                return still.into_iter().collect();
            }
            waiting = still;
        }
    }
}
