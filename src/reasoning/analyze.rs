//! The toolkit's `analyze` tool.

use std::sync::LazyLock;

use schemars::{JsonSchema, Schema, schema_for};
use serde::Deserialize;

use super::{
    lenient::{Fields, Problem},
    tool::{Arguments, is_confidence},
};
use crate::{
    input::is_blank,
    trace::{NextAction, Step},
};

pub(super) const DESCRIPTION: &str =
    "Weigh a result and decide what comes next. It fetches nothing and changes nothing.";

// Doc comments here go to the model. It writes fields in this order, and so reasons before it decides.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Analyze {
    /// A few words naming this step
    title: Option<String>,
    /// The outcome, in brief
    result: String,
    /// What it means for the task
    analysis: String,
    /// Keep working, check the result, or answer now
    next_action: NextAction,
    /// How sure you are, from 0 to 1
    #[schemars(range(min = 0, max = 1))]
    confidence: Option<f64>,
}

impl Arguments for Analyze {
    const FIELDS: &[&str] = &["title", "result", "analysis", "next_action", "confidence"];
    const HOW_TO_CALL: &str = "Call again with a JSON object that has result, analysis and \
                               next_action (continue, validate or final_answer).";

    fn schema() -> Schema {
        static SCHEMA: LazyLock<Schema> = LazyLock::new(|| schema_for!(Analyze));
        SCHEMA.clone()
    }

    fn into_step(self) -> Option<Step> {
        let Self { title, result, analysis, next_action, confidence } = self;
        let is_clean = !is_blank(&result) && !is_blank(&analysis) && is_confidence(confidence);
        let title = title.filter(|title| !is_blank(title));
        is_clean
            .then(|| Step::analyze(title, Some(result), Some(analysis), next_action, confidence))
    }

    fn interpret(fields: &mut Fields) -> Result<Step, Problem> {
        let next_action = fields.next_action()?;
        let analysis = fields.main_text("analysis")?;
        let result = fields.expected_text("result");
        if analysis.is_none() && result.is_none() {
            return Err(Problem::Missing("analysis"));
        }
        Ok(Step::analyze(fields.text("title"), result, analysis, next_action, fields.confidence()))
    }
}
