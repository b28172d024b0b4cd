//! Asks the upstream again and again, until there is something for the client.

use axum::{http::HeaderMap, response::sse::Event};
use reasoning_toolkit::{Run, SignalPolicy, Toolset};
use reqwest::Response;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::{
    Gateway,
    error::{ApiError, Result},
    fields::list,
    history, hosted, items,
    output::Output,
    request::{UpstreamRequest, take_input},
    turn::Turn,
    upstream::Upstream,
};

pub struct Conversation {
    upstream: Upstream,
    headers: HeaderMap,
    request: UpstreamRequest,
    tools: Toolset,
    run: Run,
    output: Output,
    policy: SignalPolicy,
    max_turns: u16,
}

impl Conversation {
    pub fn new(
        gateway: &Gateway,
        upstream: Upstream,
        headers: HeaderMap,
        mut body: Value,
    ) -> Result<Self> {
        let tools = hosted::toolset(list(&body["tools"]), &gateway.config)?;
        let run = tools.start_run();
        let output = Output::new(run.id(), &body);
        let mut input = take_input(&mut body)?;
        let signal = history::replay(&run, &mut input, gateway.log.clone());
        let mut request = UpstreamRequest::new(body, &input, &tools)?;
        let mut policy = SignalPolicy::default();
        if policy.go_on(signal).is_ok() && policy.must_answer() {
            request.force_answer();
        }
        Ok(Self {
            upstream,
            headers,
            request,
            tools,
            run,
            output,
            policy,
            max_turns: gateway.max_turns,
        })
    }

    pub async fn ask(&self) -> Result<Response> {
        self.upstream.send(&self.headers, self.request.to_json()).await
    }

    /// Carries on from the upstream's `reply` to the first request, and returns the whole response.
    pub async fn finish(&mut self, mut reply: Response) -> Result<Value> {
        let mut policy = self.policy.clone();
        for turn in 1..=self.max_turns {
            let start = self.output.items().len();
            let outcome = Turn::new(&self.run, &self.tools, &mut self.output).relay(reply).await?;
            let items = &self.output.items()[start..];
            let has_client_call = items::read(items).is_some_and(|read| read.calls().len() > 0);
            let had_to_answer = policy.must_answer() || turn == self.max_turns;
            let is_over = if had_to_answer { outcome.has_text } else { !outcome.has_steps };
            if is_over || has_client_call || outcome.was_cut_short {
                break;
            }
            policy
                .go_on(outcome.signal)
                .map_err(|signal| ApiError::no_answer(&signal.to_string()))?;
            if turn == self.max_turns {
                return Err(ApiError::no_answer(&format!("the limit of {turn} turns was reached")));
            }

            self.request.go_on_after(items, &self.tools);
            if !self.request.deduct_output_tokens(self.output.output_tokens()) {
                let details = json!({ "reason": "max_output_tokens" });
                self.output
                    .update(&json!({ "status": "incomplete", "incomplete_details": details }));
                break;
            }
            if policy.must_answer() || turn + 1 == self.max_turns {
                self.request.force_answer();
            }
            reply = self.ask().await?;
        }
        Ok(self.output.finish().await)
    }

    /// The same as a stream of events. It stops as soon as nobody listens.
    pub async fn stream(mut self, reply: Response, events: mpsc::Sender<Event>) {
        self.output.stream_to(events.clone());
        tokio::select! {
            () = events.closed() => {}
            finished = self.finish(reply) => if let Err(error) = finished {
                self.output.fail(&error).await;
            }
        }
    }
}
