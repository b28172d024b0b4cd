//! The form of a guided step: its schema for an offer, and the reading of a reply against it.

use schemars::Schema;
use serde::Deserialize;
use serde_json::{Value, value::RawValue};

use crate::{
    error::Result,
    input::{nests_too_deeply, unfenced},
    provider::{Format, breaks_sent_schema, step_alternative, step_schema},
    run::Offer,
    schema::fit_arguments,
    tool::OwnedCall,
    toolset::{AnswerForm, Toolset},
};

pub(super) struct Form {
    format: Format,
    answer: AnswerForm,
    /// The answer comes first.
    alternatives: Vec<Alternative>,
}

struct Alternative {
    name: String,
    parameters: Schema,
    for_request: Value,
}

/// A reply that fits.
pub(super) struct Filled {
    pub missing: String,
    pub step: Chosen,
}

pub(super) enum Chosen {
    Call(OwnedCall),
    Answer(String),
    /// Why an answer that the schema allows will not do.
    UnfitAnswer(String),
}

#[derive(Deserialize)]
struct Written<'a> {
    missing: Option<String>,
    #[serde(borrow)]
    step: WrittenStep<'a>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenStep<'a> {
    name: String,
    #[serde(borrow)]
    parameters: Option<&'a RawValue>,
}

impl Form {
    pub fn new(toolset: &Toolset, format: Format, answer: AnswerForm) -> Result<Self> {
        let as_tool = answer.tool(toolset.answer_name());
        let alternatives = [&as_tool].into_iter().chain(toolset.all_defined()).map(|tool| {
            Ok(Alternative {
                name: tool.name().into(),
                parameters: tool.schema(),
                for_request: step_alternative(tool.as_ref(), format)?,
            })
        });
        let form = Self { format, answer, alternatives: alternatives.collect::<Result<_>>()? };
        // Now, and not in mid-conversation, when the last tool is offered.
        step_schema(
            form.alternatives.iter().map(|each| each.for_request.clone()).collect(),
            true,
            format,
        )?;
        Ok(form)
    }

    /// The answer, and the `tools`.
    fn offered(&self, tools: &[String]) -> impl Iterator<Item = &Alternative> {
        let is_offered =
            move |(place, each): &(usize, &Alternative)| *place == 0 || tools.contains(&each.name);
        self.alternatives.iter().enumerate().filter(is_offered).map(|(_, each)| each)
    }

    pub fn schema(&self, offer: &Offer) -> Result<Value> {
        let alternatives = self.offered(&offer.tools).map(|each| each.for_request.clone());
        step_schema(alternatives.collect(), offer.missing_first, self.format)
    }

    /// Whether a server that keeps to the schema as it got it could not have sent `text`.
    pub fn breaks_sent_schema(&self, text: &str, offer: &Offer) -> bool {
        self.schema(offer).is_ok_and(|schema| breaks_sent_schema(&schema, text, self.format))
    }

    /// Fails with what does not fit. Several servers drop a schema in silence.
    pub fn read(&self, text: &str, tools: &[String]) -> Result<Filled, String> {
        let json = unfenced(text);
        let written = serde_json::from_str(json)
            .ok()
            .filter(|_| json.starts_with('{') && !nests_too_deeply(json));
        let Written { missing, step: WrittenStep { name, parameters } } =
            written.ok_or("it is not one JSON object with a `step`")?;
        let (place, chosen) = self
            .offered(tools)
            .enumerate()
            .find(|(_, each)| each.name == name)
            .ok_or("its step is not one of those that are allowed now")?;
        let arguments = parameters.map_or("{}", RawValue::get);
        fit_arguments(chosen.parameters.clone(), arguments)?;
        let step = match place {
            0 => self.answer.read(arguments).map_or_else(Chosen::UnfitAnswer, Chosen::Answer),
            _ => Chosen::Call(OwnedCall { id: String::new(), name, arguments: arguments.into() }),
        };
        Ok(Filled { missing: missing.unwrap_or_default().trim().into(), step })
    }
}

/// What a thought says before it goes on to write a step, if it does.
pub(super) fn before_step(thought: &str) -> Option<&str> {
    let key = ["\"missing\":", "\"step\":"].iter().filter_map(|key| thought.find(key)).min()?;
    let before = thought[..key].trim_end().trim_end_matches('{').trim_end();
    Some(before.trim_end_matches("```json").trim_end_matches('`').trim_end())
}
