//! Asks the upstream again and again, until there is something for the client.

use axum::{http::HeaderMap, response::sse::Event};
use reasoning_toolkit::{Run, Signal};
use reqwest::Response;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::{
    Gateway,
    error::{ApiError, Result},
    events,
    fields::list,
    history,
    hosted::Hosted,
    log::RunLog,
    output::Output,
    request::{UpstreamRequest, take_input},
    turn::Turn,
    upstream::{Upstream, reply_headers},
};

/// Keys of a response's `metadata`.
const FORCED_BY: &str = "reasoning_toolkit_forced_by";
const NO_ANSWER: &str = "reasoning_toolkit_no_answer";

pub struct Conversation {
    upstream: Upstream,
    request: UpstreamRequest,
    hosted: Hosted,
    run: Run,
    log: RunLog,
    output: Output,
    max_turns: u16,
    /// The number of the next turn, from 1.
    turn: u16,
    signal: Option<Signal>,
    /// The client's `max_tool_calls` is used up.
    is_out_of_calls: bool,
    /// Those of the upstream's latest reply that go on to the client.
    pub headers: HeaderMap,
}

impl Conversation {
    pub fn new(gateway: &Gateway, upstream: Upstream, mut body: Value) -> Result<Self> {
        let hosted = Hosted::new(list(&body["tools"]), &gateway.config)?;
        let run = hosted.tools.start_run();
        let output = Output::new(run.id(), &body);
        let mut input = take_input(&mut body)?;
        run.set_system_prompt(&history::instructions(&body, &input));
        let (log, signal) = history::replay(&run, &mut input, gateway.log.as_ref());
        let mut conversation = Self {
            upstream,
            request: UpstreamRequest::new(body, &input, &hosted)?,
            hosted,
            run,
            log,
            output,
            max_turns: gateway.max_turns,
            turn: 1,
            signal: None,
            is_out_of_calls: false,
            headers: HeaderMap::new(),
        };
        conversation.apply_limits(signal);
        Ok(conversation)
    }

    pub async fn ask(&mut self) -> Result<Response> {
        self.headers.clear();
        let reply = self.upstream.send(self.request.to_json()).await?;
        self.headers = reply_headers(&reply);
        Ok(reply)
    }

    /// Carries on from the upstream's `reply` to the first request, and returns the whole response.
    pub async fn finish(&mut self, mut reply: Response) -> Result<Value> {
        loop {
            let start = self.output.items().len();
            let must_answer = self.why_last_turn().is_some();
            let turn = Turn {
                run: &self.run,
                hosted: &self.hosted,
                log: &self.log,
                choice: self.request.clients_choice(),
                output: &mut self.output,
                must_answer,
                calls_left: if self.is_out_of_calls { Some(0) } else { self.request.calls_left() },
            };
            let outcome = turn.relay(events::read(reply)).await?;
            if outcome.lacks_answer {
                self.output.remark(NO_ANSWER, "true".into());
            }
            if outcome.is_last {
                break;
            }
            if let Some(why) = self.why_last_turn() {
                return Err(ApiError::no_answer(&why));
            }
            self.turn += 1;

            let items = &self.output.items()[start..];
            self.request.go_on_after(items, &self.hosted, outcome.was_held_back);
            self.request.deduct_calls(outcome.built_in_calls);
            if !self.request.deduct_output_tokens(self.output.output_tokens()) {
                let details = json!({ "reason": "max_output_tokens" });
                self.output
                    .update(&json!({ "status": "incomplete", "incomplete_details": details }));
                break;
            }
            self.apply_limits(outcome.signal);
            reply = self.ask().await?;
        }
        Ok(self.output.finish().await)
    }

    /// Makes the next turn the last one, if a limit has been reached.
    fn apply_limits(&mut self, signal: Option<Signal>) {
        self.signal = signal;
        self.is_out_of_calls = self.request.calls_left() == Some(0);
        if self.is_out_of_calls {
            self.request.withdraw_built_in_tools(&self.hosted);
        }
        let name = match signal {
            Some(signal) => json!(signal),
            // The client's own tools may still be called.
            _ if self.is_out_of_calls => {
                return self.output.remark(FORCED_BY, "max_tool_calls".into());
            }
            None if self.turn >= self.max_turns => "max_turns".into(),
            None => return,
        };
        self.request.force_answer(&self.hosted);
        self.output.remark(FORCED_BY, name);
    }

    /// Set if the turn that is due must answer.
    fn why_last_turn(&self) -> Option<String> {
        match self.signal {
            Some(signal) => Some(signal.to_string()),
            None if self.is_out_of_calls => {
                Some("the limit of `max_tool_calls` was reached".into())
            }
            None => (self.turn >= self.max_turns)
                .then(|| format!("the limit of {} turns was reached", self.turn)),
        }
    }

    /// The same as a stream of events. It stops as soon as nobody listens.
    pub async fn stream(mut self, reply: Response, events: mpsc::Sender<Event>) {
        self.output.stream_to(events.clone());
        let work = async {
            // No SDK retries a stream that has begun, so its input can go into the log now.
            self.log.write().await?;
            self.finish(reply).await
        };
        tokio::select! {
            biased;
            finished = work => if let Err(error) = finished {
                self.output.fail(&error).await;
            },
            () = events.closed() => {}
        }
    }
}
