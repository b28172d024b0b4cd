//! The form of an answer that is given as a step or a call: a text, or a value of the host's type.

use std::sync::Arc;

use schemars::{JsonSchema, schema_for};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Map, Value, json, value::RawValue};

use super::Toolset;
use crate::{
    input::{is_blank, nests_too_deeply},
    schema::fit_arguments,
    tool::{Tool, create_dynamic_tool},
};

/// Parameters must be an object, so any other type stands in one.
#[derive(Deserialize, JsonSchema)]
#[schemars(description = "")]
struct Wrapped<T> {
    value: T,
}

#[derive(Deserialize, JsonSchema)]
struct Text {
    text: String,
}

/// It is part of a saved conversation, so its fields keep their names.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct AnswerType {
    schema: Map<String, Value>,
    is_wrapped: bool,
    /// What serde says against a value. After a resume only the schema is known.
    #[serde(skip)]
    objection: Option<fn(&str) -> Option<String>>,
}

impl AnswerType {
    pub fn of<T: DeserializeOwned + JsonSchema>() -> Self {
        let own = schema_for!(T);
        let is_wrapped = own.get("properties").is_none()
            || ["oneOf", "anyOf", "allOf"].iter().any(|key| own.get(*key).is_some());
        let mut schema = if is_wrapped { schema_for!(Wrapped<T>) } else { own };
        let objection =
            |json: &str| serde_json::from_str::<T>(json).err().map(|error| error.to_string());
        Self { schema: schema.ensure_object().clone(), is_wrapped, objection: Some(objection) }
    }

    fn wrap(&self, value: &str) -> String {
        if self.is_wrapped { format!(r#"{{"value": {value}}}"#) } else { value.into() }
    }
}

/// With no type, the answer is a text.
#[derive(Clone, Default)]
pub(crate) struct AnswerForm(pub Option<AnswerType>);

impl AnswerForm {
    /// After a resume, serde could reject a value that the schema alone lets through.
    pub fn lacks_its_type(&self) -> bool {
        self.0.as_ref().is_some_and(|own| own.objection.is_none())
    }

    /// The tool that takes a typed answer where steps are not guided.
    pub fn typed_tool(&self, toolset: &Toolset) -> Option<Arc<dyn Tool>> {
        self.0.as_ref().map(|_| self.tool(toolset.answer_name()))
    }

    /// Only its definition is used.
    pub fn tool(&self, name: String) -> Arc<dyn Tool> {
        let (description, schema) = match &self.0 {
            Some(own) => (
                "Gives your answer. Call it alone, as your last step, and never answer in prose.",
                own.schema.clone().into(),
            ),
            None => ("Replies to the user.", schema_for!(Text)),
        };
        Arc::new(create_dynamic_tool(name, description, schema, |_| async { Ok(()) }))
    }

    /// The answer that these `parameters` give: its text, or its value as JSON. Or else what does not fit.
    pub fn read(&self, parameters: &str) -> Result<String, String> {
        let Some(own) = &self.0 else {
            let text = serde_json::from_str(parameters).ok().map(|Text { text }| text);
            return text.filter(|text| !is_blank(text)).ok_or("its answer is empty".into());
        };
        let fields =
            serde_json::from_str(parameters).ok().filter(|_| !nests_too_deeply(parameters));
        let fields: Map<String, Value> = fields.ok_or("its answer is not one JSON object")?;
        if own.is_wrapped && !fields.is_empty() && !fields.contains_key("value") {
            return Err("its answer must stand in the field `value`".into());
        }
        let parameters = fit_arguments(own.schema.clone().into(), parameters)?.text;
        let value = match own.is_wrapped {
            true => serde_json::from_str(&parameters)
                .map_or("null", |wrapped: Wrapped<&RawValue>| wrapped.value.get()),
            false => parameters.trim(),
        };
        own.objection.and_then(|objection| objection(value)).map_or(Ok(value.into()), Err)
    }

    /// The same for a typed answer that is written as the bare value.
    pub fn read_value(&self, value: &str) -> Option<String> {
        self.read(&self.0.as_ref()?.wrap(value)).ok()
    }

    /// The parameters that gave an `answer`. One from before there was a type is a text.
    pub fn parameters(&self, answer: &str) -> String {
        let typed = self.0.as_ref().filter(|_| self.read_value(answer).is_some());
        typed.map_or_else(|| json!({ "text": answer }).to_string(), |own| own.wrap(answer))
    }
}
