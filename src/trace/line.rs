//! The log format: an event as one JSON object. `docs/audit-trail.md` is its specification.

use std::{
    sync::Arc,
    time::{Duration, SystemTime},
};

use jiff::Timestamp;
use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{DeserializeOwned, Error as _},
    ser::{Error as _, SerializeMap},
};
use serde_json::{Map, Value};

use super::{
    call::{Refusal, ToolCall},
    event::{Event, EventKind, Origin},
    outcome::Outcome,
    step::{NextAction, StepKind},
    usage::Usage,
};

const VERSION: u64 = 1;

impl EventKind {
    fn name(&self) -> &'static str {
        match self {
            Self::Step(_) => "step",
            Self::ToolCall(_) => "tool_call",
            Self::Refusal(_) => "refusal",
            Self::Reminder(_) => "reminder",
            Self::Signal(_) => "signal",
            Self::UserMessage(_) => "user_message",
            Self::Answer(_) => "answer",
            Self::Usage(_) => "usage",
            Self::Outcome(_) => "outcome",
            Self::Waiting(_) => "waiting",
            Self::Started(_) => "started",
            Self::Guided => "guided",
            Self::Unknown => "unknown",
        }
    }
}

impl Serialize for Event {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let time = self.time.map(Timestamp::try_from).transpose().map_err(S::Error::custom)?;
        let mut line = LineWriter(serializer.serialize_map(None)?);
        line.put("v", VERSION)?;
        line.put("run_id", self.run_id())?;
        line.put("id", self.id)?;
        line.put_some("time", time)?;
        line.put_some("agent_name", self.agent_name())?;
        line.put("kind", self.kind.name())?;
        line.put_some("tool_name", self.tool_name())?;
        line.put_some("call_id", self.call_id())?;
        line.put_some("parallel", self.parallel.then_some(true))?;
        line.put_some("response", self.response.as_deref())?;
        match &self.kind {
            EventKind::Step(step) => line.put("step", step)?,
            EventKind::ToolCall(call) => {
                line.put_text("arguments", call.arguments())?;
                line.put_text("result", call.result())?;
                line.put("is_error", call.is_error())?;
                line.put_some("cause", call.cause())?;
                line.put_some(
                    "duration_ms",
                    call.duration().map(|took| took.as_nanos() as f64 / 1e6),
                )?;
            }
            EventKind::Refusal(refusal) => {
                line.put("reason", refusal.reason())?;
                line.put_text("message", refusal.message())?;
                line.put_text("arguments", refusal.arguments())?;
            }
            EventKind::Reminder(signal) | EventKind::Signal(signal) => {
                line.put("signal", signal)?
            }
            EventKind::UserMessage(text) | EventKind::Answer(text) => {
                line.put_text("text", text)?
            }
            EventKind::Usage(usage) => {
                line.put("input_tokens", usage.input_tokens())?;
                line.put("output_tokens", usage.output_tokens())?;
            }
            EventKind::Outcome(outcome) => {
                line.put("setup", outcome.setup())?;
                line.put("task", outcome.task())?;
                line.put_some("trial", outcome.trial())?;
                line.put_some("score", outcome.score())?;
                line.put_some("reason", outcome.reason())?;
                line.put_some("failure", outcome.failure())?;
                line.put_some("wrong_actions", outcome.wrong_actions())?;
                line.put_some("fingerprint", outcome.fingerprint())?;
            }
            EventKind::Waiting(arguments) | EventKind::Started(arguments) => {
                line.put_text("arguments", arguments)?
            }
            EventKind::Guided | EventKind::Unknown => {}
        }
        line.put_some("notes", Some(&self.notes).filter(|notes| !notes.is_empty()))?;
        line.0.end()
    }
}

struct LineWriter<M>(M);

impl<M: SerializeMap> LineWriter<M> {
    fn put(&mut self, key: &str, value: impl Serialize) -> Result<(), M::Error> {
        self.0.serialize_entry(key, &value)
    }

    fn put_some(&mut self, key: &str, value: Option<impl Serialize>) -> Result<(), M::Error> {
        value.map_or(Ok(()), |value| self.put(key, value))
    }

    fn put_text(&mut self, key: &str, text: &str) -> Result<(), M::Error> {
        self.put_some(key, Some(text).filter(|text| !text.is_empty()))
    }
}

// Fields are read by hand, after `kind`, because a later kind may give a known name another type.
impl<'de> Deserialize<'de> for Event {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        LineReader(Map::deserialize(deserializer)?).event().map_err(D::Error::custom)
    }
}

struct LineReader(Map<String, Value>);

impl LineReader {
    fn event(mut self) -> Result<Event, String> {
        if !self.0.contains_key("v") && self.0.contains_key("messages") {
            return Err("this is a recorded conversation, not a log; import it first".into());
        }
        let version: u64 = self.required("v")?;
        if version != VERSION {
            return Err(format!(
                "the log format is version {version}; this release reads {VERSION}"
            ));
        }
        let kind = self.kind()?;
        if kind == EventKind::Unknown {
            self.0.retain(|key, _| ["run_id", "id", "time", "agent_name"].contains(&key.as_str()));
        }
        let origin =
            Origin { run_id: self.required("run_id")?, agent_name: self.take("agent_name")? };
        Ok(Event {
            origin: Arc::new(origin),
            id: self.required("id")?,
            time: self.time()?,
            tool: self.take("tool_name")?,
            call_id: self.take("call_id")?,
            parallel: self.take("parallel")?.unwrap_or_default(),
            response: self.take("response")?,
            notes: self.take("notes")?.unwrap_or_default(),
            kind,
        })
    }

    fn kind(&mut self) -> Result<EventKind, String> {
        let step_field = |key| self.0.get("step").and_then(|step| step.get(key));
        let is_from_later_release = is_unknown::<StepKind>(step_field("kind"))
            || is_unknown::<NextAction>(step_field("next_action"));
        Ok(match self.required::<String>("kind")?.as_str() {
            "step" if !is_from_later_release => EventKind::Step(self.required("step")?),
            "tool_call" => EventKind::ToolCall(ToolCall::new(
                self.text("arguments")?,
                self.text("result")?,
                self.take("is_error")?.unwrap_or_default(),
                self.take::<f64>("duration_ms")?
                    .map(|millis| Duration::from_nanos((millis * 1e6).round() as u64)),
                self.text("cause")?,
            )),
            "refusal" => EventKind::Refusal(Refusal::new(
                self.required("reason")?,
                self.text("message")?,
                self.text("arguments")?,
            )),
            "reminder" => self.variant("signal")?.map_or(EventKind::Unknown, EventKind::Reminder),
            "signal" => self.variant("signal")?.map_or(EventKind::Unknown, EventKind::Signal),
            "user_message" => EventKind::UserMessage(self.text("text")?),
            "answer" => EventKind::Answer(self.text("text")?),
            "usage" => EventKind::Usage(Usage::new(
                self.required("input_tokens")?,
                self.required("output_tokens")?,
            )),
            "waiting" => EventKind::Waiting(self.text("arguments")?),
            "guided" => EventKind::Guided,
            "outcome" => EventKind::Outcome(self.outcome()?),
            _ => EventKind::Unknown,
        })
    }

    fn outcome(&mut self) -> Result<Outcome, String> {
        let (setup, task): (String, String) = (self.required("setup")?, self.required("task")?);
        let mut outcome = match self.take("score")? {
            Some(score) => {
                Outcome::scored(setup, task, score).map_err(|error| error.to_string())?
            }
            None => Outcome::unscored(setup, task),
        };
        if let Some(trial) = self.take("trial")? {
            outcome = outcome.with_trial(trial);
        }
        if let Some(kind) = self.take("failure")? {
            outcome = outcome.with_failure(kind);
        }
        if let Some(count) = self.take("wrong_actions")? {
            outcome = outcome.with_wrong_actions(count);
        }
        Ok(outcome.with_reason(self.text("reason")?).with_fingerprint(self.text("fingerprint")?))
    }

    fn take<T: DeserializeOwned>(&mut self, key: &str) -> Result<Option<T>, String> {
        let value = self.0.get_mut(key).map(Value::take).unwrap_or_default();
        serde_json::from_value(value).map_err(|error| format!("`{key}`: {error}"))
    }

    fn required<T: DeserializeOwned>(&mut self, key: &str) -> Result<T, String> {
        self.take(key)?.ok_or_else(|| format!("not a log event: `{key}` is missing"))
    }

    fn time(&mut self) -> Result<Option<SystemTime>, String> {
        let time = self.take::<Timestamp>("time")?.map(SystemTime::try_from);
        time.transpose().map_err(|error| format!("`time`: {error}"))
    }

    fn text(&mut self, key: &str) -> Result<String, String> {
        Ok(self.take(key)?.unwrap_or_default())
    }

    /// An enum's value, or `None` for one that this release does not know.
    fn variant<T: DeserializeOwned>(&mut self, key: &str) -> Result<Option<T>, String> {
        Ok(serde_json::from_value(Value::String(self.required(key)?)).ok())
    }
}

fn is_unknown<T: DeserializeOwned>(variant: Option<&Value>) -> bool {
    variant.is_some_and(|variant| variant.is_string() && T::deserialize(variant).is_err())
}
