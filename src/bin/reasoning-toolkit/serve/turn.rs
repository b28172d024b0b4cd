//! Relays one upstream turn: answers the calls that are the gateway's, and passes on the rest.

use futures_util::{Stream, TryStreamExt};
use reasoning_toolkit::{Call, EventKind, Reply, Run, Signal, internal::reasoning_tool};
use serde_json::Value;

use super::{
    assembly::{Assembled, Assembly, is_cut_short},
    choice,
    error::{ApiError, Result},
    fields::{text, words},
    history,
    hosted::Hosted,
    items::{self, can_be_answered},
    log::RunLog,
    output::Output,
};

#[derive(Default)]
pub struct Outcome {
    /// There is something for the client, or nothing more to ask for.
    pub is_last: bool,
    /// The model is done, and gave neither text nor a call for the client.
    pub lacks_answer: bool,
    /// A call of the client's was refused, and the model must reason before it calls again.
    pub was_held_back: bool,
    /// The calls that count against `max_tool_calls`: reasoning, and those that the upstream ran.
    pub built_in_calls: u64,
    pub signal: Option<Signal>,
}

pub struct Turn<'a> {
    pub run: &'a Run,
    pub hosted: &'a Hosted,
    pub log: &'a RunLog,
    pub output: &'a mut Output,
    /// Text is then the answer, even beside a step.
    pub must_answer: bool,
    pub calls_left: Option<u64>,
    /// The client's `tool_choice`.
    pub choice: &'a Value,
}

impl Turn<'_> {
    pub async fn relay(
        mut self,
        events: impl Stream<Item = Result<Value>> + Unpin,
    ) -> Result<Outcome> {
        let mut assembly = Assembly::new(self.output.items().len());
        let closing = self.read(events, &mut assembly).await;
        let mut finished = assembly.finish(closing.as_ref().ok());
        // The upstream's last word on the turn.
        if let Ok(response) = &closing {
            self.output.update(response);
            self.output.add_usage(&response["usage"]);
            let count = |key| response["usage"][key].as_u64();
            if let Some((input, output)) = count("input_tokens").zip(count("output_tokens")) {
                self.run.record_usage(input, output);
            }
        }

        let mut outcome = self.answer_calls(&mut finished.items).await;
        let was_cut_short = closing.as_ref().map_or(true, is_cut_short);
        self.conclude(&mut finished.items, &mut outcome, was_cut_short);
        // The client is given no step that the log lacks.
        if closing.is_ok() || !finished.items.is_empty() {
            self.log.write().await?;
        }
        for item in finished.items {
            self.output.add(item).await;
        }

        closing?;
        if finished.has_lost_call && !was_cut_short {
            return Err(ApiError::bad_upstream(
                "The upstream began a call, and never finished it.",
            ));
        }
        Ok(outcome)
    }

    /// Passes on what can go at once, and returns the response that closes the turn.
    async fn read(
        &mut self,
        mut events: impl Stream<Item = Result<Value>> + Unpin,
        assembly: &mut Assembly,
    ) -> Result<Value> {
        while let Some(mut event) = events.try_next().await? {
            match text(&event["type"]).as_str() {
                "response.created" | "response.queued" | "response.in_progress" => {
                    self.output.update(&event["response"]);
                    self.output.begin().await;
                }
                "response.completed" | "response.incomplete" | "response.failed" => {
                    return Ok(event["response"].take());
                }
                kind if kind == "error" || event["error"].is_object() => {
                    return Err(ApiError::reported_in(&event));
                }
                _ => {
                    if let Some(event) = assembly.push(event) {
                        self.output.send(event).await;
                    }
                }
            }
        }
        Err(ApiError::bad_upstream("The upstream's stream ended before its response did."))
    }

    /// Records the items in order, and turns the gateway's calls into steps.
    async fn answer_calls(&self, items: &mut [Assembled]) -> Outcome {
        let mut outcome = Outcome::default();
        let answerable = items.iter().map(|each| &each.item).filter(|item| can_be_answered(item));
        let response = items::read(&answerable.cloned().collect::<Vec<_>>());
        let mut calls = response.iter().flat_map(|response| response.calls());
        for Assembled { item, .. } in items {
            let Some(call) = can_be_answered(item).then(|| calls.next()).flatten() else {
                items::record(self.run, item);
                outcome.built_in_calls += u64::from(items::was_run_by_upstream(item));
                continue;
            };
            let reply =
                if self.hosted.tools.is_reasoning(call.name()) && item["namespace"].is_null() {
                    self.reason(call, &mut outcome.built_in_calls).await
                } else {
                    // A call that goes through is recorded when its output comes back.
                    let refusal = self.run.check_tool_call(self.hosted.fit_to_log(call)).err();
                    outcome.was_held_back |= refusal.is_some();
                    refusal
                };
            if let Some(reply) = reply {
                outcome.signal = outcome.signal.or(reply.signal());
                // The upstream would get them again with every later request.
                let is_too_large = reply.is_error() && self.was_refused_for_size();
                let call = if is_too_large { Call::new(call.name(), "{}") } else { call };
                *item = history::to_step(item.take(), call, &reply);
            }
        }
        outcome
    }

    fn was_refused_for_size(&self) -> bool {
        let latest = self.run.events().into_iter().rev().find_map(|event| match event.kind() {
            EventKind::Refusal(refusal) => Some(refusal.reason() == "too_large"),
            _ => None,
        });
        latest.unwrap_or(false)
    }

    async fn reason(&self, call: Call<'_>, calls_made: &mut u64) -> Option<Reply> {
        if !choice::allows(self.choice, reasoning_tool(&self.hosted.tools, call.name())?.name()) {
            return Some(Reply::error("Not run. This tool is not allowed here."));
        }
        if self.calls_left.is_some_and(|left| *calls_made >= left) {
            return Some(Reply::error("Not run. The limit of tool calls has been reached."));
        }
        *calls_made += 1;
        self.run.call_all([call]).await.pop()
    }

    /// Decides whether the response goes on, and marks the items to match.
    fn conclude(&self, assembled: &mut [Assembled], outcome: &mut Outcome, was_cut_short: bool) {
        let items: Vec<_> = assembled.iter().map(|each| each.item.clone()).collect();
        let has_steps = items.iter().any(history::is_step);
        let has_client_call = items::read(&items).is_some_and(|read| read.calls().len() > 0);
        let has_text = items
            .iter()
            .any(|item| item["type"] == "message" && !words(&item["content"]).trim().is_empty());

        let is_answered = if self.must_answer { has_text } else { !has_steps };
        outcome.is_last = is_answered || has_client_call || was_cut_short;
        outcome.lacks_answer = is_answered && !has_text && !has_client_call && !was_cut_short;

        if has_steps && !is_answered {
            let messages = assembled.iter_mut().filter(|each| each.item["type"] == "message");
            messages.for_each(|message| message.item["phase"] = "commentary".into());
        }
        if !has_client_call
            && let Some(last) = assembled.iter_mut().rfind(|each| history::is_step(&each.item))
        {
            last.item[history::ENDS_TURN] = true.into();
        }
    }
}

#[cfg(test)]
mod tests;
