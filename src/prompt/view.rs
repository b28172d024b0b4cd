//! The variables that templates see. They are API, and `docs/options.md` lists them.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use super::{Example, ExampleStep};

pub(crate) type UserVariables = BTreeMap<String, Value>;

#[derive(Serialize)]
pub(crate) struct Variables<'a> {
    pub think: bool,
    pub analyze: bool,
    pub think_name: &'a str,
    pub analyze_name: &'a str,
    pub always_think: bool,
    pub rules: &'a [String],
    pub think_fields: Vec<Value>,
    pub examples: Vec<ExampleView<'a>>,
    pub guided: bool,
    /// What only the template of guided steps has.
    #[serde(flatten)]
    pub form: Option<&'a Value>,
}

#[derive(Serialize)]
pub(crate) struct ExampleView<'a> {
    number: usize,
    user: &'a str,
    steps: Vec<StepView<'a>>,
    answer: &'a str,
}

impl<'a> ExampleView<'a> {
    pub fn new(number: usize, example: &'a Example, is_on: impl Fn(&&ExampleStep) -> bool) -> Self {
        let steps = example.steps.iter().filter(is_on).map(StepView::new).collect();
        Self {
            number,
            user: &example.user,
            steps,
            answer: example.final_answer().unwrap_or_default(),
        }
    }
}

/// Every step has every field, so that strict mode never trips over an absent one.
#[derive(Default, Serialize)]
struct StepView<'a> {
    kind: &'static str,
    title: &'a str,
    thought: &'a str,
    action: &'a str,
    result: &'a str,
    analysis: &'a str,
    next_action: String,
    confidence: String,
    fields: String,
    tool_name: &'a str,
    arguments: String,
    text: &'a str,
}

impl<'a> StepView<'a> {
    fn new(step: &'a ExampleStep) -> Self {
        let text = |text: &'a Option<String>| text.as_deref().unwrap_or_default();
        let number = |number: &Option<f64>| number.as_ref().map(f64::to_string).unwrap_or_default();
        let fields = step
            .to_step()
            .map(|step| in_words(&step.own_fields().clone().into()))
            .unwrap_or_default();
        match step {
            ExampleStep::Think { title, thought, action, confidence, .. } => Self {
                kind: "think",
                title: text(title),
                thought,
                action: text(action),
                confidence: number(confidence),
                fields,
                ..Self::default()
            },
            ExampleStep::Analyze { title, result, analysis, next_action, confidence, .. } => Self {
                kind: "analyze",
                title: text(title),
                result: text(result),
                analysis: text(analysis),
                next_action: next_action.to_string(),
                confidence: number(confidence),
                fields,
                ..Self::default()
            },
            ExampleStep::ToolCall { tool_name, arguments, result } => Self {
                kind: "tool_call",
                tool_name,
                arguments: in_words(arguments),
                result,
                ..Self::default()
            },
            ExampleStep::Answer { text } => Self { kind: "answer", text, ..Self::default() },
            ExampleStep::UserMessage { text } => {
                Self { kind: "user_message", text, ..Self::default() }
            }
        }
    }
}

/// Arguments as prose, because a model that sees call syntax in a prompt writes it out as text.
fn in_words(value: &Value) -> String {
    let inner = |value: &Value| match value {
        Value::Object(_) | Value::Array(_) => format!("({})", in_words(value)),
        _ => in_words(value),
    };
    let parts: Vec<_> = match value {
        Value::String(text) => return text.clone(),
        Value::Object(fields) => {
            fields.iter().map(|(name, value)| format!("{name} {}", inner(value))).collect()
        }
        Value::Array(items) => items.iter().map(inner).collect(),
        other => return other.to_string(),
    };
    parts.join(", ")
}
