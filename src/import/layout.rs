//! Finds the messages, the task and the score in a record.

use serde_json::{Value, json};

use super::unpack;
use crate::{
    input::shorten,
    provider::{is_message, messages_in_response},
    trace::Outcome,
};

/// Chat Completions, Anthropic and Bedrock; τ-bench; Gemini; Responses; ShareGPT.
const MESSAGE_KEYS: &[&str] =
    &["messages", "Messages", "traj", "contents", "input", "conversations"];
const REPLY_KEYS: &[&str] = &["response", "output", "completion", "answer"];
const TASK_KEYS: &[&str] = &["task_id", "task"];
const SCORE_KEYS: &[&str] = &["reward", "score"];

/// JSON pointers, for records that keep these things elsewhere than under the usual keys.
#[derive(Debug, Default)]
pub(super) struct Layout {
    pub messages: Option<String>,
    pub task: Option<String>,
    pub score: Option<String>,
}

impl Layout {
    /// Whether `record` is one message of a bare list.
    pub fn is_message(&self, record: &Value) -> bool {
        self.messages.is_none() && is_message(record) && self.history(record).is_none()
    }

    /// The conversation, with the reply to it if the record has one. `lose` hears of what is left.
    pub fn messages(
        &self,
        record: &Value,
        mut lose: impl FnMut(String),
    ) -> Result<Vec<Value>, String> {
        let history = self.history(record).ok_or_else(|| self.unknown_form(record))?;
        let mut messages = match history {
            Value::Array(messages) => unpack::messages(messages)?,
            text => match text.as_str().and_then(unpack::list_in) {
                Some(messages) => unpack::messages(&messages)?,
                None if text.as_str().is_some_and(|text| text.starts_with(r#"[{"role""#)) => {
                    return Err("the messages are JSON in a string, and that JSON is broken".into());
                }
                None => vec![json!({ "role": "user", "content": text })],
            },
        };
        let others = record.as_object().into_iter().flatten();
        for (key, value) in
            others.filter(|(_, value)| !std::ptr::eq(*value, history) && !value.is_null())
        {
            let is_reply = REPLY_KEYS.contains(&key.as_str()) && !self.points_into(key);
            let reply = match key.as_str() {
                "choices" | "candidates" => messages_in_response(record),
                _ => is_reply.then(|| reply_in(value)).flatten(),
            };
            match reply {
                Some(reply) if messages.ends_with(&reply) => {}
                Some(reply) => messages.extend(reply),
                None if is_reply || holds_messages(key, value) => {
                    lose(format!("conversations whose {} was not read", quoted(key)));
                }
                None => {}
            }
        }
        Ok(messages)
    }

    /// What is wrong under a usual key is only lost, as the key may mean something else there.
    pub fn outcome(
        &self,
        record: &Value,
        setup: &str,
        mut lose: impl FnMut(String),
    ) -> Result<Option<Outcome>, String> {
        let is_asked_for = self.task.is_some() || self.score.is_some();
        let task = find(record, self.task.as_deref(), TASK_KEYS, |task| {
            task.is_string() || task.is_number()
        });
        let score = find(record, self.score.as_deref(), SCORE_KEYS, |score| !score.is_null());
        let null_score =
            || task.and(find(record, self.score.as_deref(), SCORE_KEYS, Value::is_null));
        let score = score.or_else(null_score);
        let outcome = match (task, score) {
            (_, None) if !is_asked_for => return Ok(None),
            (None, _) => Err(missing("task", self.task.as_deref(), TASK_KEYS)),
            (Some(task), score) => {
                // A table with a gap in it turns each id into a float.
                let task = task
                    .as_str()
                    .map_or_else(|| task.to_string().trim_end_matches(".0").into(), str::to_owned);
                scored(setup, task, score, self.score.as_deref())
            }
        };
        match outcome {
            Ok(outcome) => {
                Ok(Some(record["trial"].as_u64().into_iter().fold(outcome, Outcome::with_trial)))
            }
            Err(problem) if is_asked_for => Err(problem),
            Err(problem) => {
                lose(format!("conversations whose score was left out, as {problem}"));
                Ok(None)
            }
        }
    }

    fn history<'a>(&self, record: &'a Value) -> Option<&'a Value> {
        if record.is_array() && self.messages.is_none() {
            return Some(record);
        }
        let pointer = self.messages.as_deref();
        let list = find(record, pointer, MESSAGE_KEYS, |list| {
            list.is_array() || list.as_str().and_then(unpack::list_in).is_some()
        });
        list.or_else(|| find(record, pointer, &["input", "contents"], Value::is_string))
    }

    fn points_into(&self, key: &str) -> bool {
        let pointers = [&self.messages, &self.task, &self.score].into_iter().flatten();
        pointers.filter_map(|pointer| pointer.split('/').nth(1)).any(|first| first == key)
    }

    fn unknown_form(&self, record: &Value) -> String {
        let keys: Vec<_> =
            record.as_object().into_iter().flatten().map(|(key, _)| key.as_str()).collect();
        let found = format!("the record has the keys {}", shorten(&format!("{keys:?}"), 200));
        match &self.messages {
            Some(pointer) => {
                format!("there is no list of messages at {}; {found}", quoted(pointer))
            }
            None => format!(
                "{found}, which is no known form; expected a list of messages of Chat Completions, \
                 Responses, Anthropic, Gemini or Bedrock, bare or under `messages`, `input`, \
                 `contents`, `traj` or `conversations`, or else a JSON pointer to it"
            ),
        }
    }
}

fn find<'a>(
    record: &'a Value,
    pointer: Option<&str>,
    keys: &[&str],
    fits: impl Fn(&Value) -> bool,
) -> Option<&'a Value> {
    match pointer {
        Some(pointer) => record.pointer(pointer).filter(|found| fits(found)),
        None => keys.iter().filter_map(|key| record.get(key)).find(|found| fits(found)),
    }
}

fn scored(
    setup: &str,
    task: String,
    score: Option<&Value>,
    pointer: Option<&str>,
) -> Result<Outcome, String> {
    let score = score.ok_or_else(|| missing("score", pointer, SCORE_KEYS))?;
    if score.is_null() {
        return Ok(Outcome::unscored(setup, task).with_reason("its score is null"));
    }
    let number = score.as_f64().or(score.as_bool().map(f64::from));
    let outcome = number.and_then(|score| Outcome::scored(setup, task, score).ok());
    outcome.ok_or_else(|| "the score is not true, false or a number from 0 to 1".into())
}

fn missing(what: &str, pointer: Option<&str>, keys: &[&str]) -> String {
    let place = pointer.map_or_else(|| format!("`{}`", keys.join("` or `")), quoted);
    format!("there is no {what} at {place}")
}

/// The model's side: its text, a whole response, or one or more messages.
fn reply_in(value: &Value) -> Option<Vec<Value>> {
    match value {
        Value::String(text) => Some(vec![json!({ "role": "assistant", "content": text })]),
        Value::Array(items) => items.iter().all(is_message).then(|| items.clone()),
        one if is_message(one) => Some(vec![one.clone()]),
        wrapped if is_message(&wrapped["message"]) => Some(vec![wrapped["message"].clone()]),
        response => messages_in_response(response),
    }
}

fn holds_messages(key: &str, value: &Value) -> bool {
    // Gemini's system prompt has the shape of a message.
    !key.starts_with("system") && is_message(value.get(0).unwrap_or(value))
}

fn quoted(name: &str) -> String {
    format!("`{}`", shorten(name, 80).escape_debug())
}
