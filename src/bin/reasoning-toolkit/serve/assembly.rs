//! Puts the items of one upstream turn together, from its events and its closing response.
//!
//! Items are relayed as they come until the turn's first call. That call and all after it wait for
//! the end of the turn, when it is known which are the gateway's. A message is closed only then,
//! because a later call can make it commentary.

use serde_json::{Value, json};

use super::{
    draft::Draft,
    fields::{list, text},
    items::can_be_answered,
    pairing::pair,
};

pub struct Assembly {
    /// The client's index for the turn's first item.
    first_index: usize,
    drafts: Vec<Draft>,
    /// How many drafts the client has seen opened. They are the first ones.
    opened: usize,
    /// The same for closed.
    closed: usize,
}

/// A whole item, with what the client has yet to be told of it.
pub struct Assembled {
    pub item: Value,
    /// The item as it is to be opened, unless it has been.
    pub opening: Option<Value>,
    pub events: Vec<Value>,
    pub is_closed: bool,
}

pub struct Finished {
    pub items: Vec<Assembled>,
    /// A call was begun, and neither closed nor listed.
    pub has_lost_call: bool,
}

impl Assembly {
    pub fn new(first_index: usize) -> Self {
        Self { first_index, drafts: Vec::new(), opened: 0, closed: 0 }
    }

    /// Takes an event from within the turn, and returns one that the client can have now.
    pub fn push(&mut self, mut event: Value) -> Option<Value> {
        let has_item = event["item"]["type"].is_string();
        match text(&event["type"]).as_str() {
            "response.output_item.added" if has_item => {
                self.announce(event["item"].take(), event["output_index"].take())
            }
            "response.output_item.done" if has_item => {
                self.close(event["item"].take(), event["output_index"].take())
            }
            "response.output_item.added" | "response.output_item.done" => None,
            _ if event["output_index"].is_null() && event["item_id"].is_null() => Some(event),
            kind => self.forward(kind, event),
        }
    }

    fn announce(&mut self, item: Value, index: Value) -> Option<Value> {
        let last = self.drafts.last().filter(|last| last.finished.is_none());
        if last.is_some_and(|last| last.repeats(&item, &index)) {
            return None;
        }
        let place = self.drafts.len();
        let is_relayed = self.opened == place && !can_be_answered(&item);
        self.opened += usize::from(is_relayed);
        let event = is_relayed.then(|| item_event("added", self.first_index + place, &item));
        self.drafts.push(Draft::new(item, index));
        event
    }

    fn close(&mut self, item: Value, index: Value) -> Option<Value> {
        let fitting = self.open_drafts().filter(|(_, draft)| draft.can_become(&item));
        let best = fitting.max_by_key(|(_, draft)| draft.likeness(&item, &index));
        let best = best.map(|(place, _)| place);
        let mut since = self.drafts.iter().skip(best.unwrap_or(0));
        if since.any(|draft| draft.finished.is_some() && draft.repeats(&item, &index)) {
            return None;
        }
        let place = best.unwrap_or_else(|| {
            self.drafts.push(Draft::new(item.clone(), Value::Null));
            self.drafts.len() - 1
        });
        self.drafts[place].upstream_index = index;
        let item = self.as_the_client_knows_it(place, item);
        let can_close = place == self.closed && place < self.opened && item["type"] != "message";
        self.closed += usize::from(can_close);
        let event = can_close.then(|| item_event("done", self.first_index + place, &item));
        self.drafts[place].finished = Some(item);
        event
    }

    /// Without its item an event would point at another turn's, so it is left out.
    fn forward(&mut self, kind: &str, event: Value) -> Option<Value> {
        let fitting = self.open_drafts().filter(|(_, draft)| draft.can_have(kind));
        let (_, place) = fitting
            .map(|(place, draft)| (draft.likeness(&event, &event["output_index"]), place))
            .max()
            .filter(|(likeness, _)| *likeness != (false, false))?;
        let draft = &mut self.drafts[place];
        draft.note(&event);
        if place < self.opened && draft.held.is_empty() && kind != "response.output_text.done" {
            return Some(placed(event, self.first_index + place));
        }
        draft.held.push(event);
        None
    }

    fn open_drafts(&self) -> impl Iterator<Item = (usize, &Draft)> {
        let drafts = self.drafts.iter().enumerate().skip(self.closed);
        drafts.filter(|(_, draft)| draft.finished.is_none())
    }

    /// SDKs refuse an item whose id changes. Encrypted reasoning is valid only under its own.
    fn as_the_client_knows_it(&self, place: usize, mut item: Value) -> Value {
        let announced = &self.drafts[place].announced;
        if place < self.opened && announced["id"].is_string() && item["encrypted_content"].is_null()
        {
            item["id"] = announced["id"].clone();
        }
        item
    }

    /// Every item of the turn, once. `closing` is `None` if the stream broke off.
    pub fn finish(mut self, closing: Option<&Value>) -> Finished {
        let listed = closing.map_or(&[][..], |response| list(&response["output"]));
        let listed: Vec<_> =
            listed.iter().filter(|item| item["type"].is_string()).cloned().collect();
        let places = pair(&self.drafts.iter().map(Draft::latest).collect::<Vec<_>>(), &listed);

        // An item that was only listed goes before the next one that was streamed, if it still can.
        let mut only_listed = Vec::new();
        let mut next = self.drafts.len();
        for (item, place) in listed.into_iter().zip(places).rev() {
            let Some(place) = place else {
                let (opening, events) = (Some(item.clone()), Vec::new());
                only_listed.push((next, Assembled { item, opening, events, is_closed: false }));
                continue;
            };
            next = place.max(self.opened);
            let item = self.as_the_client_knows_it(place, item);
            self.drafts[place].finished.get_or_insert(item);
        }

        let is_complete = closing.is_some_and(|response| !is_cut_short(response));
        let mut items: Vec<_> = only_listed.into_iter().rev().collect();
        let mut has_lost_call = false;
        for (place, mut draft) in self.drafts.into_iter().enumerate() {
            let Some(item) = draft.finished.take().or_else(|| draft.rebuilt(is_complete)) else {
                has_lost_call = true;
                continue;
            };
            // A client may build a call out of its deltas, so wrong ones must not go out.
            if can_be_answered(&item) && !draft.adds_up_to(&item) {
                draft = Draft::new(item.clone(), Value::Null);
            }
            let opening = (place >= self.opened).then(|| named_as(&item, draft.announced));
            let is_closed = place < self.closed;
            items.push((place, Assembled { item, opening, events: draft.held, is_closed }));
        }
        items.sort_by_key(|(place, _)| *place);
        Finished { items: items.into_iter().map(|(_, item)| item).collect(), has_lost_call }
    }
}

pub fn is_cut_short(response: &Value) -> bool {
    response["status"] == "incomplete" || response["status"] == "failed"
}

fn named_as(item: &Value, mut announced: Value) -> Value {
    for key in ["id", "call_id", "name"].into_iter().filter(|key| !item[key].is_null()) {
        announced[key] = item[key].clone();
    }
    announced
}

/// `stage` is `added` or `done`.
pub fn item_event(stage: &str, index: usize, item: &Value) -> Value {
    json!({ "type": format!("response.output_item.{stage}"), "output_index": index, "item": item })
}

/// The event under the client's index, with the indexes that SDKs need and some servers leave out.
pub fn placed(mut event: Value, index: usize) -> Value {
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
