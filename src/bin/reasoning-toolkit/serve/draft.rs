//! One item of an upstream's turn, as far as its stream has told it.

use serde_json::{Value, json};

use super::{
    fields::{list, text},
    items::can_be_answered,
};

pub struct Draft {
    /// As the upstream first showed it.
    pub announced: Value,
    pub upstream_index: Value,
    /// What the deltas have brought.
    written: String,
    pub finished: Option<Value>,
    /// Its events that the client has not had yet.
    pub held: Vec<Value>,
}

impl Draft {
    pub fn new(announced: Value, upstream_index: Value) -> Self {
        let (written, finished, held) = Default::default();
        Self { announced, upstream_index, written, finished, held }
    }

    pub fn latest(&self) -> &Value {
        self.finished.as_ref().unwrap_or(&self.announced)
    }

    /// Whether `subject` has one of this item's ids, and whether `index` is its index.
    pub fn likeness(&self, subject: &Value, index: &Value) -> (bool, bool) {
        let has_id = ids(&self.announced).any(|id| ids(subject).any(|other| id == other));
        (has_id, !index.is_null() && *index == self.upstream_index)
    }

    /// Whether an item of its type can have such an event.
    pub fn can_have(&self, event_type: &str) -> bool {
        let item_type = &self.announced["type"];
        match event_type.split('.').nth(1).unwrap_or_default() {
            "function_call_arguments" => item_type == "function_call",
            "custom_tool_call_input" => item_type == "custom_tool_call",
            "output_text" | "refusal" => item_type == "message",
            _ => !can_be_answered(&self.announced),
        }
    }

    pub fn can_become(&self, item: &Value) -> bool {
        let name = text(&self.announced["name"]);
        let (has_id, _) = self.likeness(item, &Value::Null);
        self.announced["type"] == item["type"]
            && (has_id || name.is_empty() || item["name"] == name)
    }

    /// Whether the deltas, if there were any, spell the finished `call`.
    pub fn adds_up_to(&self, call: &Value) -> bool {
        self.written.is_empty()
            || call["arguments"] == self.written
            || call["input"] == self.written
    }

    pub fn repeats(&self, item: &Value, index: &Value) -> bool {
        self.latest() == item && self.upstream_index == *index
    }

    pub fn note(&mut self, event: &Value) {
        match event["type"].as_str().unwrap_or_default() {
            "response.output_text.delta"
            | "response.reasoning_text.delta"
            | "response.function_call_arguments.delta"
            | "response.custom_tool_call_input.delta" => self.written += &text(&event["delta"]),
            "response.output_text.done" if self.written.is_empty() => {
                self.written = text(&event["text"]);
            }
            "response.function_call_arguments.done" => self.written = text(&event["arguments"]),
            "response.custom_tool_call_input.done" => self.written = text(&event["input"]),
            _ => {}
        }
    }

    /// The item out of its deltas, for an upstream that never closed it.
    ///
    /// `None` for a call that may be cut off, since its tool must not run.
    pub fn rebuilt(&self, is_turn_complete: bool) -> Option<Value> {
        let mut item = self.announced.clone();
        let part = |kind| json!([{ "type": kind, "text": self.written }]);
        match text(&item["type"]).as_str() {
            _ if self.written.is_empty() => {}
            "function_call" => item["arguments"] = self.written.as_str().into(),
            "custom_tool_call" => item["input"] = self.written.as_str().into(),
            "reasoning" => item["content"] = part("reasoning_text"),
            "message" => {
                item["content"] = part("output_text");
                item["content"][0]["annotations"] = json!([]);
            }
            _ => {}
        }
        if item["type"] == "message" && list(&item["content"]).is_empty() {
            item["content"] = json!([]);
        }
        item["status"] = if is_turn_complete { "completed" } else { "incomplete" }.into();
        let is_whole = serde_json::from_str::<Value>(&text(&item["arguments"])).is_ok()
            || !text(&item["input"]).is_empty();
        (!can_be_answered(&item) || (is_turn_complete && is_whole)).then_some(item)
    }
}

fn ids(value: &Value) -> impl Iterator<Item = &str> {
    let ids = ["id", "call_id", "item_id"].into_iter().filter_map(|key| value[key].as_str());
    ids.filter(|id| !id.is_empty())
}
