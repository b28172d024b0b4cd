//! Asks the upstream again and again, until there is something for the client.

use axum::{http::HeaderMap, response::sse::Event};
use reasoning_toolkit::{Run, Toolset};
use reqwest::Response;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::{
    Gateway,
    error::{ApiError, Result},
    fields::{list, words},
    history, hosted,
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
    max_turns: u16,
}

impl Conversation {
    pub async fn new(
        gateway: &Gateway,
        upstream: Upstream,
        headers: HeaderMap,
        mut body: Value,
    ) -> Result<Self> {
        let tools = hosted::toolset(list(&body["tools"]), &gateway.config)?;
        let run = tools.start_run();
        let output = Output::new(run.id(), &body);
        let input = take_input(&mut body)?;
        let request = UpstreamRequest::new(body, &input, &tools)?;
        history::replay(&run, &input, gateway.log.clone()).await;
        Ok(Self { upstream, headers, request, tools, run, output, max_turns: gateway.max_turns })
    }

    pub async fn ask(&self) -> Result<Response> {
        self.upstream.send(&self.headers, self.request.to_json()).await
    }

    /// Carries on from the upstream's `reply` to the first request, and returns the whole response.
    pub async fn finish(&mut self, mut reply: Response) -> Result<Value> {
        // Why this turn must answer, if it must.
        let mut ultimatum: Option<String> = None;
        for turn in 1_u32.. {
            let start = self.output.items().len();
            let outcome = Turn::new(&self.run, &self.tools, &mut self.output).relay(reply).await?;
            let items = &self.output.items()[start..];
            let messages = items.iter().filter(|item| item["type"] == "message");
            messages.for_each(|message| self.run.record_answer(words(&message["content"])));

            if outcome.has_client_call || outcome.was_cut_short {
                break;
            }
            match ultimatum {
                Some(cause) if !outcome.has_text => return Err(ApiError::no_answer(&cause)),
                None if outcome.has_steps => self.request.go_on_after(items, &self.tools),
                _ => break,
            }
            if !self.request.deduct_output_tokens(self.output.output_tokens()) {
                let details = json!({ "reason": "max_output_tokens" });
                self.output
                    .update(&json!({ "status": "incomplete", "incomplete_details": details }));
                break;
            }
            let out_of_turns = (turn + 1 >= self.max_turns.into())
                .then(|| format!("the limit of {} turns was reached", self.max_turns));
            ultimatum = outcome.signal.map(|signal| signal.to_string()).or(out_of_turns);
            if ultimatum.is_some() {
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
