//! The form of a guided step: its schema for an offer, and the reading of a reply against it.

use schemars::Schema;
use serde::Deserialize;
use serde_json::{Value, value::RawValue};

use crate::{
    error::Result,
    input::{nests_too_deeply, unfenced},
    provider::{Format, breaks_sent_schema, step_alternative, step_schema},
    run::{Misfit, Offer, Opening},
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
    pub opening: String,
    pub step: Chosen,
}

pub(super) enum Chosen {
    Call(OwnedCall),
    Answer(String),
}

#[derive(Deserialize)]
struct Written<'a> {
    missing: Option<String>,
    left: Option<String>,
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
            Opening::Missing.key(),
            format,
        )?;
        Ok(form)
    }

    pub fn answers_in_text(&self) -> bool {
        self.answer.0.is_none()
    }

    /// The answer, and the `tools`.
    fn offered(&self, tools: &[String]) -> impl Iterator<Item = &Alternative> {
        let is_offered =
            move |(place, each): &(usize, &Alternative)| *place == 0 || tools.contains(&each.name);
        self.alternatives.iter().enumerate().filter(is_offered).map(|(_, each)| each)
    }

    pub fn schema(&self, offer: &Offer) -> Result<Value> {
        let alternatives = self.offered(&offer.tools).map(|each| each.for_request.clone());
        step_schema(alternatives.collect(), offer.opening_key(), self.format)
    }

    /// Whether a server that keeps to the schema as it got it could not have sent `text`.
    pub fn breaks_sent_schema(&self, text: &str, offer: &Offer) -> bool {
        self.schema(offer).is_ok_and(|schema| breaks_sent_schema(&schema, text, self.format))
    }

    /// Fails with what does not fit. Several servers drop a schema in silence.
    pub fn read(&self, text: &str, tools: &[String]) -> Result<Filled, Misfit> {
        let json = unfenced(text);
        let written = serde_json::from_str(json)
            .ok()
            .filter(|_| json.starts_with('{') && !nests_too_deeply(json));
        let Some(Written { missing, left, step: WrittenStep { name, parameters } }) = written
        else {
            let why = "it is not one JSON object with a `step`".into();
            return Err(Misfit { why, written: text.into(), ..Misfit::default() });
        };
        let arguments = parameters.map_or("{}", RawValue::get);
        let step = self.choose(&name, arguments, tools).map_err(|why| {
            let is_tool = self.alternatives[1..].iter().any(|each| each.name == name);
            let (tool, written) = if is_tool { (name, arguments) } else { (String::new(), text) };
            Misfit { why, tool, written: written.into(), breaks_schema: false }
        })?;
        Ok(Filled { opening: missing.or(left).unwrap_or_default().trim().into(), step })
    }

    fn choose(&self, name: &str, arguments: &str, tools: &[String]) -> Result<Chosen, String> {
        let chosen = self.offered(tools).enumerate().find(|(_, each)| each.name == name);
        match chosen.ok_or("its step is not one of those that are allowed now")? {
            (0, _) => self.answer.read(arguments).map(Chosen::Answer),
            (_, tool) => {
                fit_arguments(tool.parameters.clone(), arguments)?;
                Ok(Chosen::Call(OwnedCall {
                    id: String::new(),
                    name: name.into(),
                    arguments: arguments.into(),
                }))
            }
        }
    }

    /// Where a `thought` goes on to write a step, whole or cut off, and that step's name.
    pub fn step_in<'a>(&self, thought: &'a str) -> Option<(usize, &'a str)> {
        thought.match_indices("\"step\"").find_map(|(key, _)| {
            let name = after_all(&thought[key..], &["\"step\"", ":", "{", "\"name\"", ":", "\""])?;
            let name = name.split('"').next()?;
            self.alternatives.iter().find(|each| each.name == name)?;
            let before = thought[..key].trim_end();
            let opening = ["\"missing\"", "\"left\""].into_iter().find_map(|opening| {
                let start = before.rfind(opening)?;
                let value = after_all(&before[start..], &[opening, ":"])?.strip_suffix(',')?;
                serde_json::from_str::<String>(value).is_ok().then_some(start)
            });
            let start = opening.unwrap_or(key);
            let before = thought[..start].trim_end().trim_end_matches('{').trim_end();
            let before_fence = before.trim_end_matches(char::is_alphanumeric).strip_suffix("```");
            Some((before_fence.unwrap_or(before).len(), name))
        })
    }
}

/// What follows the `tokens`, between which any white space can stand.
fn after_all<'a>(text: &'a str, tokens: &[&str]) -> Option<&'a str> {
    tokens.iter().try_fold(text, |rest, token| rest.trim_start().strip_prefix(token))
}
