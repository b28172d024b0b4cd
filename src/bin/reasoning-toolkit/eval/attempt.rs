//! One run of one task, from its first message to its outcome.

use std::sync::{Arc, PoisonError, atomic::Ordering, mpsc};

use anyhow::{Context, Result, bail};
use indicatif::ProgressBar;
use reasoning_toolkit::{Conversation, Event, EventKind, FailureKind, Outcome, Run, Sink};
use serde_json::json;

use super::{
    check::Checks, numbering::record_from_here, server::Server, setup::Setup, tools::Workbench,
};
use crate::{
    client::{Agent, Failure, Model},
    suite::{Score, Suite, Task},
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

    /// Records all of it in the `sinks`, the outcome last.
    pub async fn make(
        self,
        run: Run,
        sinks: &[Arc<dyn Sink>],
        model: &Model,
        progress: &ProgressBar,
    ) -> Outcome {
        let (setup, task) = (&self.setup.name, &self.task.id);
        let system = self.suite.agent.system.as_deref();
        let chat = model.flags.conversation_after(&self.task.history, &run, system);
        // The guards know the history, but nothing in it is this model's doing.
        record_from_here(&run, sinks);
        let score = async { self.score(&run, chat?, model, progress).await };
        let outcome = match score.await {
            Ok(score) => scored(setup, task, &score),
            Err(error) => Outcome::unscored(setup, task).with_reason(format!("{error:#}")),
        };
        let outcome =
            outcome.with_trial(self.trial).with_fingerprint(self.setup.fingerprints.of(self.task));
        run.record_outcome(outcome.clone());
        outcome
    }

    /// Where the model fell short. An error is somebody else's fault.
    async fn score(
        &self,
        run: &Run,
        chat: Conversation,
        model: &Model,
        progress: &ProgressBar,
    ) -> Result<Score> {
        if let Some(flaw) = self.flaw {
            bail!("{flaw}");
        }
        // A run's own memory may drop events.
        let (sender, events) = mpsc::channel();
        record_from_here(run, &[Arc::new(move |event: &Event| drop(sender.send(event.clone())))]);
        let (is_over, breakdown) = Default::default();
        let servers = Server::start_all(self.suite).await?;
        let run = run.clone().with_state(Workbench {
            task: self.task.clone(),
            servers,
            is_over,
            breakdown,
        });
        let bench = run.state::<Workbench>().context("the run has lost its state")?;

        let mut answers = Vec::new();
        let ending = self.converse(Agent::new(model, chat, progress), &bench, &mut answers).await;
        for server in bench.servers.values() {
            server.stop().await;
        }
        if let Some(breakdown) =
            bench.breakdown.lock().unwrap_or_else(PoisonError::into_inner).take()
        {
            bail!(breakdown);
        }
        let events: Vec<_> = events.try_iter().collect();
        if !matches!(ending, Ok(Ending::Answered)) {
            answers.push(last_remark(&events));
        }
        let actions = self.suite.actions_in(std::slice::from_ref(self.task));
        let mut score = Score::of(self.task, &actions, &events, &answers);
        match ending {
            Ok(_) => {}
            Err(Failure::Model(kind, reason)) => score.misses.push((kind, reason)),
            Err(provider) => return Err(provider.into()),
        }
        if let Some(check) = self
            .task
            .check
            .as_ref()
            .or(self.suite.agent.check.as_ref())
            .filter(|_| score.misses.is_empty())
        {
            let (setup, task) = (&self.setup.name, self.task);
            let input = json!({ "setup": setup, "task": task.id, "trial": self.trial, "data": task.data, "answer": answers.last(), "events": events });
            let show = |stderr: &str| {
                let level = format!("the check of {} wrote", terminal::visible_line(&self.name()));
                progress.suspend(|| {
                    terminal::report(&level, format!("\n{stderr}").replace('\n', "\n  │ "))
                });
            };
            let objection = self
                .checks
                .objection(check, &self.suite.folder, &input, model.timeout, show)
                .await?;
            score.misses.extend(objection.map(|reason| (FailureKind::FailedCheck, reason)));
        }
        Ok(score)
    }

    /// Sends each message, and adds the model's answer to `answers`.
    async fn converse(
        &self,
        mut agent: Agent<'_>,
        bench: &Workbench,
        answers: &mut Vec<String>,
    ) -> Result<Ending, Failure> {
        for message in self.task.user.as_slice() {
            match agent.ask(&message.say, || bench.is_over.load(Ordering::Relaxed)).await? {
                Some(answer) => answers.push(answer),
                None => return Ok(Ending::ByTool),
            }
        }
        Ok(Ending::Answered)
    }
}

enum Ending {
    Answered,
    ByTool,
}

fn scored(setup: &str, task: &str, score: &Score) -> Outcome {
    let outcome = Outcome::new(setup, task, score.misses.is_empty()).with_reason(score.reason());
    let outcome = score.failure().into_iter().fold(outcome, Outcome::with_failure);
    score.wrong_actions.into_iter().fold(outcome, Outcome::with_wrong_actions)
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
