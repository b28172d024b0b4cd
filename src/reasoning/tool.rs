//! What `think`, `analyze` and the plain think tool have in common.

use async_trait::async_trait;
use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;

use super::{
    lenient::{Fields, Problem},
    own_fields::OwnFields,
    reply_mode::Replies,
};
use crate::{
    error::Result,
    input::nests_too_deeply,
    tool::{CallContext, HAS_EXAMPLE_TURNS, Reply, Tool, Warning, check_reasoning_name},
    trace::{Note, Step},
};

/// The arguments of a reasoning tool.
pub(super) trait Arguments: DeserializeOwned + JsonSchema {
    const FIELDS: &[&str];
    /// Ends every refusal.
    const HOW_TO_CALL: &str;

    /// The schema, which is derived once.
    fn schema() -> Schema;

    /// The step, if the arguments need no interpretation.
    fn into_step(self) -> Option<Step>;

    /// What the model meant.
    fn interpret(fields: &mut Fields) -> Result<Step, Problem>;
}

/// A tool that records a [`Step`] and does nothing else.
///
/// [`create_think_tool`](crate::create_think_tool) makes one. It keeps no state, so it works
/// outside a [`Run`](crate::Run) too.
#[derive(Clone, Debug)]
pub struct ReasoningTool {
    name: String,
    description: String,
    replies: Replies,
    strict: bool,
    pub(super) warnings: Vec<Warning>,
    pub(super) own_fields: OwnFields,
    pub(super) has_example_turns: bool,
    schema: fn() -> Schema,
    read: fn(&str, bool, &OwnFields) -> Reading,
}

/// A step with its notes, or the refusal.
type Reading = Result<(Step, Vec<Note>), Reply>;

impl ReasoningTool {
    pub(super) fn new<A: Arguments>(
        name: &str,
        description: &str,
        replies: Replies,
        strict: bool,
    ) -> Result<Self> {
        check_reasoning_name(name)?;
        let (name, description) = (name.into(), description.into());
        Ok(Self {
            name,
            description,
            replies,
            strict,
            warnings: Vec::new(),
            own_fields: OwnFields::default(),
            has_example_turns: false,
            schema: A::schema,
            read: read::<A>,
        })
    }
}

#[async_trait]
impl Tool for ReasoningTool {
    fn name(&self) -> &str {
        &self.name
    }

    fn description(&self) -> &str {
        &self.description
    }

    fn schema(&self) -> Schema {
        let mut schema = (self.schema)();
        self.own_fields.add_to(&mut schema);
        if self.has_example_turns {
            schema.insert(HAS_EXAMPLE_TURNS.into(), true.into());
        }
        if !self.strict {
            schema.ensure_object().shift_remove("additionalProperties");
        }
        schema
    }

    async fn call(&self, arguments: &str, context: &CallContext<'_>) -> Reply {
        match (self.read)(arguments, self.strict, &self.own_fields) {
            Ok((step, notes)) => Reply::for_step(self.replies.content(&step, context), step, notes),
            Err(refusal) => refusal,
        }
    }

    fn is_reasoning(&self) -> bool {
        true
    }

    fn warnings(&self) -> &[Warning] {
        &self.warnings
    }
}

fn read<A: Arguments>(arguments: &str, strict: bool, own: &OwnFields) -> Reading {
    // serde would also fill a struct from an array, by position.
    if own.names().next().is_none()
        && arguments.trim_start().starts_with('{')
        && let Some(step) = serde_json::from_str(arguments).ok().and_then(A::into_step)
    {
        return Ok((step, Vec::new()));
    }
    read_leniently::<A>(arguments, strict, own)
}

fn read_leniently<A: Arguments>(arguments: &str, strict: bool, own: &OwnFields) -> Reading {
    if nests_too_deeply(arguments) {
        return Err(Reply::too_deep());
    }
    let known: Vec<_> = A::FIELDS.iter().copied().chain(own.names()).collect();
    let interpreted = Fields::parse(arguments, &known).and_then(|mut fields| {
        let step = A::interpret(&mut fields)?.with_fields(own.read(&mut fields)?);
        let notes = fields.into_notes();
        if strict && !notes.is_empty() { Err(Problem::NotToSchema) } else { Ok((step, notes)) }
    });
    interpreted.map_err(|problem| {
        let advice = if own.names().next().is_none() {
            A::HOW_TO_CALL
        } else {
            "Call again with JSON that fits the schema."
        };
        Reply::refusal(problem.reason(), &format!("{problem} {advice}"))
    })
}

pub(super) fn is_confidence(confidence: Option<f64>) -> bool {
    confidence.is_none_or(|confidence| confidence.is_sign_positive() && confidence <= 1.0)
}
