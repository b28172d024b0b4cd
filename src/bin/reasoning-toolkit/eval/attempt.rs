//! One run of one task, from its first message to its outcome.

use std::sync::{PoisonError, atomic::Ordering, mpsc};

use anyhow::{Context, Result, bail};
use indicatif::ProgressBar;
use reasoning_toolkit::{Event, EventKind, Outcome, Run};
use serde_json::json;

use super::{check::Checks, server::Server, setup::Setup, tools::Workbench};
use crate::{
    client::{Agent, Failure, Model},
    suite::{MadeCall, Suite, Task},
    terminal,
};

pub struct Attempt<'a> {
    pub suite: &'a Suite,
    pub checks: &'a Checks,
    pub setup: &'a Setup,
    pub task: &'a Task,
    pub trial: u64,
    /// Why the task cannot be scored, whatever the model does.
    pub flaw: Option<&'a str>,
}

impl Attempt<'_> {
    pub fn name(&self) -> String {
        format!("{}/{}/{}", self.setup.name, self.task.id, self.trial)
    }

    /// Records all of it in `run`, the outcome last.
    pub async fn make(self, run: Run, model: &Model, progress: &ProgressBar) -> Outcome {
        let (setup, task) = (&self.setup.name, &self.task.id);
        let outcome = match self.misses(&run, model, progress).await {
            Ok(misses) => {
                Outcome::new(setup, task, misses.is_empty()).with_reason(misses.join("; "))
            }
            Err(error) => Outcome::unscored(setup, task).with_reason(format!("{error:#}")),
        };
        let outcome =
            outcome.with_trial(self.trial).with_fingerprint(self.setup.fingerprints.of(self.task));
        run.record_outcome(outcome.clone());
        outcome
    }

    /// Where the model fell short. An error is somebody else's fault.
    async fn misses(
        &self,
        run: &Run,
        model: &Model,
        progress: &ProgressBar,
    ) -> Result<Vec<String>> {
        if let Some(flaw) = self.flaw {
            bail!("{flaw}");
        }
        // A run's own memory may drop events.
        let (sender, events) = mpsc::channel();
        run.add_sink(move |event: &Event| drop(sender.send(event.clone())));
        let (is_over, breakdown) = Default::default();
        let servers = Server::start_all(self.suite).await?;
        let run = run.clone().with_state(Workbench {
            task: self.task.clone(),
            servers,
            is_over,
            breakdown,
        });
        let bench = run.state::<Workbench>().context("the run has lost its state")?;

        let ending = self.converse(&run, &bench, model, progress).await;
        for server in bench.servers.values() {
            server.stop().await;
        }
        if let Some(breakdown) =
            bench.breakdown.lock().unwrap_or_else(PoisonError::into_inner).take()
        {
            bail!(breakdown);
        }
        let events: Vec<_> = events.try_iter().collect();
        let (answer, model_failure) = match ending {
            Ok(answer) => (answer.unwrap_or_else(|| last_remark(&events)), None),
            Err(Failure::Model(failure)) => (last_remark(&events), Some(failure)),
            Err(provider) => return Err(provider.into()),
        };

        let mut misses =
            self.task.expect.misses(&MadeCall::all_in(&events, &self.task.results), &answer);
        misses.extend(model_failure);
        if let Some(check) = self
            .task
            .check
            .as_ref()
            .or(self.suite.agent.check.as_ref())
            .filter(|_| misses.is_empty())
        {
            let (setup, task) = (&self.setup.name, self.task);
            let input = json!({ "setup": setup, "task": task.id, "trial": self.trial, "data": task.data, "answer": answer, "events": events });
            let show = |stderr: &str| {
                let level = format!("the check of {} wrote", terminal::visible_line(&self.name()));
                progress.suspend(|| {
                    terminal::report(&level, format!("\n{stderr}").replace('\n', "\n  │ "))
                });
            };
            misses.extend(
                self.checks
                    .objection(check, &self.suite.folder, &input, model.timeout, show)
                    .await?,
            );
        }
        Ok(misses)
    }

    /// The answer to the last message, or `None` if a tool ended the run.
    async fn converse(
        &self,
        run: &Run,
        bench: &Workbench,
        model: &Model,
        progress: &ProgressBar,
    ) -> Result<Option<String>, Failure> {
        let mut agent = Agent::new(model, run, self.suite.agent.system.as_deref(), progress);
        let mut last = None;
        for text in self.task.user.as_slice() {
            last = agent.ask(text, || bench.is_over.load(Ordering::Relaxed)).await?;
            if last.is_none() {
                break;
            }
        }
        Ok(last)
    }
}

/// What the model last said since the user spoke, such as its words beside a closing call.
fn last_remark(events: &[Event]) -> String {
    let remark = events.iter().rev().find_map(|event| match event.kind() {
        EventKind::Answer(text) => Some(text.as_str()),
        EventKind::UserMessage(_) => Some(""),
        _ => None,
    });
    remark.unwrap_or_default().into()
}
