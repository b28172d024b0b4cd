//! One worked example.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::ExampleStep;
use crate::{
    error::{Error, ErrorKind, Result},
    input::is_blank,
    trace::{Event, NextAction},
};

/// A worked example: the user's message, what the model does, and its answer.
///
/// It needs no answer if it ends in a tool call, such as handing over to a person.
///
/// It follows the options: it uses the tools' current names, and leaves out the steps of a tool
/// that is off. It is validated when the toolkit is created.
///
/// ```
/// use reasoning_toolkit::{Example, NextAction, ReasoningOptions, create_reasoning_tools};
/// use serde_json::json;
///
/// let refund = Example::new("Refund order A17.")
///     .think("Check the window", "Refunds end after 30 days, so I need the date.")
///     .tool_call("lookup_order", json!({ "order_id": "A17" }), "delivered 41 days ago")
///     .analyze("41 days", "That is past the window.", NextAction::FinalAnswer)
///     .answer("I can't refund A17, as it arrived over 30 days ago.");
///
/// let reasoning = create_reasoning_tools(ReasoningOptions::default().few_shot_examples([refund]))?;
/// assert!(reasoning.instructions().unwrap().contains("You call lookup_order with order_id A17"));
/// # Ok::<(), reasoning_toolkit::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an example, with `user`, `steps` and `answer`")]
#[must_use]
pub struct Example {
    pub(crate) user: String,
    #[serde(default)]
    pub(crate) steps: Vec<ExampleStep>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) answer: String,
}

impl Example {
    /// Starts with what the user says.
    pub fn new(user: impl Into<String>) -> Self {
        Self { user: user.into(), steps: Vec::new(), answer: String::new() }
    }

    /// Makes an example of a run, from its first user message to its last answer or tool call.
    ///
    /// Refusals and guards are left out. It fails if the events lack a user message, have
    /// neither an answer nor a tool call after it, or were logged without their text.
    pub fn from_events<'a>(events: impl IntoIterator<Item = &'a Event>) -> Result<Self> {
        let incomplete = |message| Error::new(ErrorKind::Example, message);
        let mut steps = events.into_iter().filter_map(ExampleStep::from_event);
        let user = steps.find_map(|step| match step {
            ExampleStep::UserMessage { text } => Some(text),
            _ => None,
        });
        let user = user.ok_or_else(|| incomplete("the run has no user message"))?;
        let mut steps: Vec<_> = steps.collect();
        let answer = loop {
            match steps.pop() {
                Some(ExampleStep::Answer { text }) => break text,
                Some(action @ ExampleStep::ToolCall { .. }) => {
                    steps.push(action);
                    break String::new();
                }
                Some(_) => {}
                None => return Err(incomplete("the run has no answer, and no tool call")),
            }
        };
        let example = Self { user, steps, answer };
        match example.problem() {
            Some(problem) => Err(incomplete(&format!("the run makes no example: {problem}"))),
            None => Ok(example),
        }
    }

    /// Adds a thought.
    pub fn think(self, title: impl Into<String>, thought: impl Into<String>) -> Self {
        let (title, thought) = (Some(title.into()), thought.into());
        self.then(ExampleStep::Think {
            title,
            thought,
            action: None,
            confidence: None,
            fields: None,
        })
    }

    /// Adds a thought with [your own fields](crate::ReasoningOptions::think_fields).
    pub fn think_with(
        self,
        title: impl Into<String>,
        thought: impl Into<String>,
        fields: impl Serialize,
    ) -> Self {
        self.think(title, thought).with_fields(fields)
    }

    /// Adds a call to one of the agent's other tools. `arguments` is a JSON object.
    pub fn tool_call(
        self,
        name: impl Into<String>,
        arguments: Value,
        result: impl Into<String>,
    ) -> Self {
        self.then(ExampleStep::ToolCall {
            tool_name: name.into(),
            arguments,
            result: result.into(),
        })
    }

    /// Adds an analysis.
    pub fn analyze(
        self,
        result: impl Into<String>,
        analysis: impl Into<String>,
        next_action: NextAction,
    ) -> Self {
        let (result, analysis) = (Some(result.into()), Some(analysis.into()));
        self.then(ExampleStep::Analyze {
            title: None,
            result,
            analysis,
            next_action,
            confidence: None,
            fields: None,
        })
    }

    /// Adds an analysis with [your own fields](crate::ReasoningOptions::analyze_fields).
    pub fn analyze_with(
        self,
        result: impl Into<String>,
        analysis: impl Into<String>,
        next_action: NextAction,
        fields: impl Serialize,
    ) -> Self {
        self.analyze(result, analysis, next_action).with_fields(fields)
    }

    /// Sets the answer with which the example ends.
    pub fn answer(mut self, answer: impl Into<String>) -> Self {
        self.answer = answer.into();
        self
    }

    /// What the user says first.
    pub fn user_message(&self) -> &str {
        &self.user
    }

    /// What happens between that and the end.
    pub fn steps(&self) -> &[ExampleStep] {
        &self.steps
    }

    /// The answer with which the example ends, unless it ends in a tool call.
    pub fn final_answer(&self) -> Option<&str> {
        Some(self.answer.as_str()).filter(|answer| !is_blank(answer))
    }

    /// What does not serialize as an object fails the validation.
    fn with_fields(mut self, own: impl Serialize) -> Self {
        if let Some(ExampleStep::Think { fields, .. } | ExampleStep::Analyze { fields, .. }) =
            self.steps.last_mut()
        {
            *fields = Some(serde_json::to_value(own).unwrap_or_default());
        }
        self
    }

    fn then(mut self, step: ExampleStep) -> Self {
        self.steps.push(step);
        self
    }

    pub(super) fn validate(&self, number: usize) -> Result<()> {
        self.problem().map_or(Ok(()), |problem| {
            Err(Error::new(ErrorKind::Example, format!("example {number}: {problem}")))
        })
    }

    fn problem(&self) -> Option<String> {
        if is_blank(&self.user) {
            return Some("the user's message is blank".into());
        }
        let ends_in_action = matches!(self.steps.last(), Some(ExampleStep::ToolCall { .. }));
        let has_an_end = ends_in_action || self.final_answer().is_some();
        let mut numbered = (1..).zip(&self.steps);
        numbered
            .find_map(|(number, step)| Some(format!("in step {number}, {}", step.problem()?)))
            .or_else(|| {
                (!has_an_end).then(|| {
                    "the answer is missing or blank, and the last step is no tool call".into()
                })
            })
    }
}
