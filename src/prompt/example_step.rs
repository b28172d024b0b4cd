//! What happens in an example between the user's message and the answer.

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::{
    input::is_blank,
    trace::{Event, EventKind, NextAction, Step, StepKind},
};

/// One step of an [`Example`](crate::Example). In a file, `kind` names the variant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum ExampleStep {
    /// A call to the think tool.
    #[non_exhaustive]
    Think {
        /// A few words that name the step.
        #[serde(skip_serializing_if = "Option::is_none")]
        title: Option<String>,
        /// The reasoning.
        thought: String,
        /// What the model means to do next.
        #[serde(skip_serializing_if = "Option::is_none")]
        action: Option<String>,
        /// From 0 to 1.
        #[serde(skip_serializing_if = "Option::is_none")]
        confidence: Option<f64>,
        /// An object with [your own fields](crate::ReasoningOptions::think_fields).
        #[serde(skip_serializing_if = "Option::is_none")]
        fields: Option<Value>,
    },
    /// A call to the analyze tool.
    #[non_exhaustive]
    Analyze {
        /// A few words that name the step.
        #[serde(skip_serializing_if = "Option::is_none")]
        title: Option<String>,
        /// The result that is weighed.
        #[serde(skip_serializing_if = "Option::is_none")]
        result: Option<String>,
        /// What it means.
        #[serde(skip_serializing_if = "Option::is_none")]
        analysis: Option<String>,
        /// What the model decides.
        #[serde(alias = "nextAction")]
        next_action: NextAction,
        /// From 0 to 1.
        #[serde(skip_serializing_if = "Option::is_none")]
        confidence: Option<f64>,
        /// An object with [your own fields](crate::ReasoningOptions::think_fields).
        #[serde(skip_serializing_if = "Option::is_none")]
        fields: Option<Value>,
    },
    /// A call to any other tool.
    #[non_exhaustive]
    ToolCall {
        /// The tool.
        #[serde(alias = "toolName")]
        tool_name: String,
        /// A JSON object.
        #[serde(default = "no_arguments")]
        arguments: Value,
        /// What the tool gave back.
        #[serde(deserialize_with = "text_or_json")]
        result: String,
    },
    /// The model speaks to the user, and the example goes on.
    #[non_exhaustive]
    Answer {
        /// What it says.
        text: String,
    },
    /// The user speaks again.
    #[non_exhaustive]
    UserMessage {
        /// What they say.
        text: String,
    },
}

impl ExampleStep {
    /// `None` for the events that a model should not imitate.
    pub(super) fn from_event(event: &Event) -> Option<Self> {
        Some(match event.kind() {
            EventKind::Step(step) => Self::from_step(step)?,
            EventKind::ToolCall(call) => Self::ToolCall {
                tool_name: event.tool_name()?.into(),
                arguments: match call.arguments() {
                    arguments if is_blank(arguments) => no_arguments(),
                    arguments => {
                        serde_json::from_str(arguments).unwrap_or_else(|_| arguments.into())
                    }
                },
                result: call.result().into(),
            },
            EventKind::UserMessage(text) => Self::UserMessage { text: text.clone() },
            EventKind::Answer(text) => Self::Answer { text: text.clone() },
            _ => return None,
        })
    }

    fn from_step(step: &Step) -> Option<Self> {
        let owned = |text: Option<&str>| text.map(str::to_owned);
        let title = (!step.has_derived_title()).then(|| step.title().to_owned());
        let confidence = step.confidence();
        let fields =
            Some(step.own_fields()).filter(|own| !own.is_empty()).map(|own| own.clone().into());
        Some(match step.kind() {
            StepKind::Think => Self::Think {
                title,
                thought: step.text().into(),
                action: owned(step.action()),
                confidence,
                fields,
            },
            StepKind::Analyze => Self::Analyze {
                title,
                result: owned(step.result()),
                analysis: owned(step.analysis()),
                next_action: step.next_action()?,
                confidence,
                fields,
            },
        })
    }

    /// The step that a run would record for this one.
    pub(crate) fn to_step(&self) -> Option<Step> {
        let (step, fields) = match self.clone() {
            Self::Think { title, thought, action, confidence, fields } => {
                (Step::think(title, thought, action, confidence), fields)
            }
            Self::Analyze { title, result, analysis, next_action, confidence, fields } => {
                (Step::analyze(title, result, analysis, next_action, confidence), fields)
            }
            _ => return None,
        };
        let mut fields = fields.as_ref().and_then(Value::as_object).cloned().unwrap_or_default();
        fields.retain(|_, value| !value.is_null());
        Some(step.with_fields(fields))
    }

    pub(crate) fn step_kind(&self) -> Option<StepKind> {
        match self {
            Self::Think { .. } => Some(StepKind::Think),
            Self::Analyze { .. } => Some(StepKind::Analyze),
            _ => None,
        }
    }

    pub(super) fn problem(&self) -> Option<&'static str> {
        Some(match self {
            Self::Think { confidence: Some(confidence), .. }
            | Self::Analyze { confidence: Some(confidence), .. }
                if !(0.0..=1.0).contains(confidence) =>
            {
                "`confidence` must be from 0 to 1"
            }
            Self::Think { fields: Some(fields), .. }
            | Self::Analyze { fields: Some(fields), .. }
                if !fields.is_object() =>
            {
                "`fields` must be a JSON object"
            }
            Self::Think { thought, .. } if is_blank(thought) => "`thought` is blank",
            Self::Analyze { result, analysis, .. }
                if result.iter().chain(analysis).all(|text| is_blank(text)) =>
            {
                "`result` and `analysis` are both blank"
            }
            Self::ToolCall { tool_name, .. } if is_blank(tool_name) => "`tool_name` is blank",
            Self::ToolCall { arguments, .. } if !arguments.is_object() => {
                "`arguments` must be a JSON object"
            }
            Self::Answer { text } | Self::UserMessage { text } if is_blank(text) => {
                "`text` is blank"
            }
            _ => return None,
        })
    }
}

fn no_arguments() -> Value {
    Value::Object(Default::default())
}

fn text_or_json<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Ok(match Value::deserialize(deserializer)? {
        Value::String(text) => text,
        json => json.to_string(),
    })
}
