//! One piece of reasoning.

use std::{fmt, sync::Arc};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};

use crate::error::{Error, ErrorKind, Result};

const MAX_DERIVED_TITLE_BYTES: usize = 60;

/// What a model wrote in one call to a reasoning tool. Cloning is cheap.
///
/// As JSON it has `kind` and the tool's own field names, without the absent ones.
///
/// ```
/// # use reasoning_toolkit::*;
/// # futures::executor::block_on(async {
/// let run = Toolset::from(create_reasoning_tools(ReasoningOptions::default())?).start_run();
/// run.call("think", r#"{"title":"Plan","thought":"Check the fare first."}"#).await;
///
/// let step = &run.steps()[0];
/// assert_eq!(step.kind(), StepKind::Think);
/// assert_eq!(step.text(), "Check the fare first.");
/// assert_eq!(step.confidence(), None);
/// # Ok::<(), Error>(()) }).unwrap();
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Step(Arc<Fields>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Fields {
    kind: StepKind,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    title: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    thought: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    action: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    analysis: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_action: Option<NextAction>,
    #[serde(skip_serializing_if = "Option::is_none")]
    confidence: Option<f64>,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    fields: Map<String, Value>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    asked: bool,
}

/// Which sort of reasoning a [`Step`] holds, whatever its tool is named.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StepKind {
    /// A thought, from `think` or a plain think tool.
    Think,
    /// The weighing of a result, from `analyze`.
    Analyze,
}

/// What a model means to do after an analysis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline, description = "")]
#[non_exhaustive]
pub enum NextAction {
    /// More work is needed.
    #[schemars(description = "")]
    Continue,
    /// The result should be checked.
    #[schemars(description = "")]
    Validate,
    /// It is time to answer.
    #[schemars(description = "")]
    FinalAnswer,
}

impl fmt::Display for NextAction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Step {
    pub(crate) fn think(
        title: Option<String>,
        thought: String,
        action: Option<String>,
        confidence: Option<f64>,
    ) -> Self {
        Self(Arc::new(Fields {
            kind: StepKind::Think,
            title: title.unwrap_or_else(|| derive_title(&thought)),
            thought: Some(thought),
            action,
            result: None,
            analysis: None,
            next_action: None,
            confidence,
            fields: Map::new(),
            asked: false,
        }))
    }

    pub(crate) fn asked(kind: StepKind, text: &str) -> Self {
        let mut step = match kind {
            StepKind::Think => Self::think(None, text.trim().into(), None, None),
            StepKind::Analyze => {
                Self::analyze(None, None, Some(text.trim().into()), NextAction::Continue, None)
            }
        };
        Arc::make_mut(&mut step.0).asked = true;
        step
    }

    pub(crate) fn analyze(
        title: Option<String>,
        result: Option<String>,
        analysis: Option<String>,
        next_action: NextAction,
        confidence: Option<f64>,
    ) -> Self {
        let text = analysis.as_deref().or(result.as_deref()).unwrap_or_default();
        Self(Arc::new(Fields {
            kind: StepKind::Analyze,
            title: title.unwrap_or_else(|| derive_title(text)),
            thought: None,
            action: None,
            result,
            analysis,
            next_action: Some(next_action),
            confidence,
            fields: Map::new(),
            asked: false,
        }))
    }

    /// Whether this is a thought or an analysis.
    pub fn kind(&self) -> StepKind {
        self.0.kind
    }

    /// The model's title, or else the opening words of the [`text`](Self::text).
    pub fn title(&self) -> &str {
        &self.0.title
    }

    /// The main text, exactly as it was sent: the thought, else the analysis, else the result.
    pub fn text(&self) -> &str {
        self.thought().or(self.analysis()).or(self.result()).unwrap_or_default()
    }

    /// The text of a thought.
    pub fn thought(&self) -> Option<&str> {
        self.0.thought.as_deref()
    }

    /// What the model said that it would do after a thought.
    pub fn action(&self) -> Option<&str> {
        self.0.action.as_deref()
    }

    /// The result that an analysis weighs.
    pub fn result(&self) -> Option<&str> {
        self.0.result.as_deref()
    }

    /// The text of an analysis.
    pub fn analysis(&self) -> Option<&str> {
        self.0.analysis.as_deref()
    }

    /// What an analysis decided.
    pub fn next_action(&self) -> Option<NextAction> {
        self.0.next_action
    }

    /// The confidence that the model stated, from 0 to 1. Models overrate themselves, so decide
    /// nothing by it.
    pub fn confidence(&self) -> Option<f64> {
        self.0.confidence
    }

    /// Reads back [your own fields](crate::ReasoningOptions::think_fields). `serde_json::Value` takes any.
    ///
    /// It fails if they do not fit `T`, as when a sink's redaction has changed them.
    pub fn fields<T: DeserializeOwned>(&self) -> Result<T> {
        serde_path_to_error::deserialize(&self.0.fields).map_err(|error| {
            Error::new(ErrorKind::Parse, format!("the step's fields do not fit: {error}"))
                .caused_by(error)
        })
    }

    pub(crate) fn own_fields(&self) -> &Map<String, Value> {
        &self.0.fields
    }

    pub(crate) fn with_fields(mut self, fields: Map<String, Value>) -> Self {
        Arc::make_mut(&mut self.0).fields = fields;
        self
    }

    fn fields_as_text(&self) -> Option<String> {
        (!self.0.fields.is_empty()).then(|| json!(self.0.fields).to_string())
    }

    /// Whether the host [asked for](crate::ReasoningOptions::think_after) this thought. Its event then
    /// names no tool.
    pub fn was_asked_for(&self) -> bool {
        self.0.asked
    }

    pub(crate) fn has_derived_title(&self) -> bool {
        self.title() == derive_title(self.text())
    }

    pub(super) fn text_bytes(&self) -> usize {
        let fields = self.fields_as_text();
        let texts =
            [self.thought(), self.action(), self.result(), self.analysis(), fields.as_deref()];
        self.title().len() + texts.iter().map(|text| text.map_or(0, str::len)).sum::<usize>()
    }

    pub(super) fn redacted(&self, redact: impl Fn(&str) -> String) -> Self {
        let mut step = self.with_texts(self.title(), |text| Some(redact(text)));
        // A derived title can end in the middle of a secret, where no pattern would find it.
        let title =
            if self.has_derived_title() { &derive_title(step.text()) } else { self.title() };
        Arc::make_mut(&mut step.0).title = redact(title);
        step
    }

    pub(super) fn with_texts(&self, title: &str, change: impl Fn(&str) -> Option<String>) -> Self {
        Self(Arc::new(Fields {
            title: title.to_owned(),
            thought: self.thought().and_then(&change),
            action: self.action().and_then(&change),
            result: self.result().and_then(&change),
            analysis: self.analysis().and_then(&change),
            fields: self
                .fields_as_text()
                .and_then(|text| serde_json::from_str(&change(&text)?).ok())
                .unwrap_or_default(),
            ..*self.0
        }))
    }
}

/// The first line of `text`, cut at a word if it is long.
fn derive_title(text: &str) -> String {
    let text = text.trim_start();
    let head = &text[..text.floor_char_boundary(MAX_DERIVED_TITLE_BYTES)];
    match head.split_once(['\n', '\r']) {
        Some((line, _)) => line.trim_end().to_owned(),
        None if head.len() == text.len() => head.trim_end().to_owned(),
        None => [head.rsplit_once(' ').map_or(head, |(words, _)| words).trim_end(), "…"].concat(),
    }
}
