//! The toolkit's `think` tool.

use std::sync::LazyLock;

use schemars::{JsonSchema, Schema, schema_for};
use serde::Deserialize;

use super::{
    lenient::{Fields, Problem},
    tool::{Arguments, is_confidence},
};
use crate::{input::is_blank, trace::Step};

pub(super) const DESCRIPTION: &str =
    "Think a problem through, or plan your next step. It fetches nothing and changes nothing.";

// Doc comments here go to the model. It writes fields in this order, and so reasons before it decides.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Think {
    /// A few words naming this step
    title: String,
    /// Your reasoning
    thought: String,
    /// What you will do next
    action: Option<String>,
    /// How sure you are, from 0 to 1
    #[schemars(range(min = 0, max = 1))]
    confidence: Option<f64>,
}

impl Arguments for Think {
    const FIELDS: &[&str] = &["title", "thought", "action", "confidence"];
    const HOW_TO_CALL: &str = r#"Call again with JSON like {"title": "…", "thought": "…"}."#;

    fn schema() -> Schema {
        static SCHEMA: LazyLock<Schema> = LazyLock::new(|| schema_for!(Think));
        SCHEMA.clone()
    }

    fn into_step(self) -> Option<Step> {
        let Self { title, thought, action, confidence } = self;
        let is_clean = !is_blank(&title) && !is_blank(&thought) && is_confidence(confidence);
        let action = action.filter(|action| !is_blank(action));
        is_clean.then(|| Step::think(Some(title), thought, action, confidence))
    }

    fn interpret(fields: &mut Fields) -> Result<Step, Problem> {
        let thought = fields.main_text("thought")?.ok_or(Problem::Missing("thought"))?;
        let title = fields.expected_text("title");
        Ok(Step::think(title, thought, fields.text("action"), fields.confidence()))
    }
}
