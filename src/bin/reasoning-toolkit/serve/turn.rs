//! Relays one upstream turn: answers the calls that are the gateway's, and passes on the rest.

use futures_util::TryStreamExt;
use reasoning_toolkit::{Run, Signal, Toolset};
use serde_json::Value;

use super::{
    error::{ApiError, Result},
    events,
    fields::{list, text, words},
    history,
    items::{self, can_be_answered},
    output::Output,
};

#[derive(Default)]
pub struct Outcome {
    pub has_steps: bool,
    pub has_text: bool,
    /// The upstream ended the turn as incomplete or failed.
    pub was_cut_short: bool,
    pub signal: Option<Signal>,
}

/// An item that the upstream has announced.
struct Item {
    announced: Value,
    upstream_index: Value,
    state: State,
}

enum State {
    /// Its events go straight on, under this index.
    Relayed(usize),
    /// A call. Its events wait until it is known whether the gateway answers it.
    Held(Vec<Value>),
    Done,
}

pub struct Turn<'a> {
    run: &'a Run,
    tools: &'a Toolset,
    output: &'a mut Output,
    items: Vec<Item>,
    first_call: Option<Value>,
    outcome: Outcome,
}

impl<'a> Turn<'a> {
    pub fn new(run: &'a Run, tools: &'a Toolset, output: &'a mut Output) -> Self {
        let (items, first_call, outcome) = Default::default();
        Self { run, tools, output, items, first_call, outcome }
    }

    pub async fn relay(mut self, response: reqwest::Response) -> Result<Outcome> {
        let mut events = events::read(response);
        while let Some(mut event) = events.try_next().await? {
            match text(&event["type"]).as_str() {
                "response.created" | "response.queued" | "response.in_progress" => {
                    self.output.update(&event["response"]);
                    self.output.begin().await;
                }
                "response.output_item.added" => {
                    self.announce(event["item"].take(), event["output_index"].take()).await
                }
                "response.output_item.done" => {
                    let position = self.find_open(&event["output_index"], &event["item"]);
                    self.complete(position, event["item"].take()).await;
                }
                "response.completed" | "response.incomplete" | "response.failed" => {
                    return Ok(self.end(&event["response"]).await);
                }
                kind if kind == "error" || event["error"].is_object() => {
                    let said = event["message"]
                        .as_str()
                        .or(event["error"]["message"].as_str())
                        .unwrap_or_default();
                    return Err(ApiError::bad_upstream(format!(
                        "The upstream failed in mid-stream. {said}"
                    )));
                }
                _ => self.forward(event).await,
            }
        }
        Err(ApiError::bad_upstream("The upstream's stream ended before its response did."))
    }

    async fn announce(&mut self, item: Value, upstream_index: Value) {
        let state = match item["type"].as_str() {
            None => return,
            Some(_) if can_be_answered(&item) => State::Held(Vec::new()),
            Some(_) => State::Relayed(self.output.open_item(&item).await),
        };
        self.items.push(Item { announced: item, upstream_index, state });
    }

    /// Some servers send no `output_index`, and their items must be found by id.
    fn find_open(&self, upstream_index: &Value, like: &Value) -> Option<usize> {
        self.items.iter().position(|item| {
            let is_it = if upstream_index.is_null() {
                shares_id(&item.announced, like)
            } else {
                item.upstream_index == *upstream_index
            };
            is_it && !matches!(item.state, State::Done)
        })
    }

    async fn forward(&mut self, event: Value) {
        let position = self.find_open(&event["output_index"], &event);
        match position.map(|position| &mut self.items[position].state) {
            Some(State::Held(events)) => events.push(event),
            Some(State::Relayed(index)) => self.output.send(placed(event, *index)).await,
            // Without its item, an event would point at another turn's.
            _ if ["output_index", "item_id"].iter().any(|key| event.get(key).is_some()) => {}
            _ => self.output.send(event).await,
        }
    }

    async fn complete(&mut self, position: Option<usize>, item: Value) {
        if !item["type"].is_string() {
            return;
        }
        let position = position.unwrap_or_else(|| {
            let (announced, state) = (item.clone(), State::Held(Vec::new()));
            self.items.push(Item { announced, upstream_index: Value::Null, state });
            self.items.len() - 1
        });
        let state = std::mem::replace(&mut self.items[position].state, State::Done);

        if can_be_answered(&item)
            && let Some(step) = self.answer(&item).await
        {
            return self.output.add_step(step).await;
        }
        // The client's calls are recorded when their outputs come back.
        if !can_be_answered(&item) {
            items::record(self.run, &item);
        }
        self.outcome.has_text |=
            item["type"] == "message" && !words(&item["content"]).trim().is_empty();

        let index = match state {
            State::Relayed(index) => index,
            _ => self.output.open_item(&self.items[position].announced).await,
        };
        if let State::Held(events) = state {
            for event in events {
                self.output.send(placed(event, index)).await;
            }
        }
        self.output.close_item(index, item).await;
    }

    /// The step for a reasoning call, or for a client's call that a checkpoint holds back.
    async fn answer(&mut self, item: &Value) -> Option<Value> {
        // Read behind the turn's first call, so that the guards know that they came together.
        let calls: Vec<_> = self.first_call.iter().chain([item]).cloned().collect();
        self.first_call.get_or_insert_with(|| item.clone());
        let response = items::read(&calls)?;
        let call = response.calls().last()?;
        let reply = if self.tools.is_reasoning(call.name()) && item["namespace"].is_null() {
            self.run.call_all([call]).await.pop()?
        } else {
            self.run.check_tool_call(call).err()?
        };
        self.outcome.has_steps = true;
        self.outcome.signal = self.outcome.signal.or(reply.signal());
        Some(history::to_step(item.clone(), call, &reply))
    }

    /// Takes in the items that only the closing response holds, which without a stream is all of them.
    async fn end(mut self, response: &Value) -> Outcome {
        let listed = list(&response["output"]);
        let streamed = self.items.len();
        for (index, item) in listed.iter().enumerate() {
            let by_id =
                self.items[..streamed].iter().position(|known| shares_id(&known.announced, item));
            let by_place = self.items[..streamed]
                .get(index)
                .filter(|known| known.announced["type"] == item["type"]);
            let position = by_place.map(|_| index).or(by_id);
            if !position.is_some_and(|position| matches!(self.items[position].state, State::Done)) {
                self.complete(position, item.clone()).await;
            }
        }
        self.output.update(response);
        self.output.add_usage(&response["usage"]);
        self.outcome.was_cut_short =
            response["status"] == "incomplete" || response["status"] == "failed";
        self.outcome
    }
}

fn shares_id(first: &Value, second: &Value) -> bool {
    let ids = |value| {
        ["id", "call_id", "item_id"]
            .into_iter()
            .filter_map(move |key| Value::get(value, key)?.as_str())
    };
    ids(first).any(|id| ids(second).any(|other| id == other))
}

/// The event under the client's index, with the indexes that SDKs need and some servers leave out.
fn placed(mut event: Value, index: usize) -> Value {
    event["output_index"] = index.into();
    let kind = text(&event["type"]);
    let is_about_a_part = ["content_part", "output_text", "reasoning_text", "refusal"]
        .iter()
        .any(|part| kind.contains(part));
    if is_about_a_part && event["content_index"].is_null() {
        event["content_index"] = 0.into();
    }
    event
}
