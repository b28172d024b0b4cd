//! Reads a response as what the offer asked for, and puts it before the turn policy.

use std::collections::HashSet;

use serde_json::Value;

use super::{
    Conversation,
    form::{Chosen, Filled, Form, before_step},
};
use crate::{
    error::{Error, ErrorKind, Result},
    input::unfenced,
    provider::{ModelResponse, Reading, read_message},
    run::{Next, Offer, Said},
    tool::Part,
};

/// A response, and why it does not fit its form. Nothing of such a one is kept but its tokens.
type Fitted = (ModelResponse, Option<Misfit>);

struct Misfit {
    why: String,
    /// Whether a server that keeps to the request's schema could not have sent it.
    breaks_schema: bool,
}

impl Conversation {
    pub(super) fn judge(&mut self, body: &Value, offer: &Offer) -> Result<(ModelResponse, Next)> {
        let (toolset, earlier_ids) = (self.run.toolset(), self.call_ids());
        let reading = Reading {
            format: self.format,
            rename: &|name| toolset.name_for_history(name),
            earlier_ids: Some(&earlier_ids),
            opens_in_prompt: self.opens_in_prompt,
        };
        let is_typed = self.answer.0.is_some() && !offer.thought_first;
        let (response, misfit) = match &self.frame()?.form {
            Some(form) if !offer.thought_first => read_step(form, reading, body, offer)?,
            None if is_typed => match self.read(reading, body, offer) {
                Err(error) if error.kind() == ErrorKind::MalformedCall => {
                    unreadable(reading, body)?
                }
                read => self.read_typed(reading, body, read?)?,
            },
            _ => (self.read(reading, body, offer)?, None),
        };
        response.check_answerable()?;
        let text = response.text.as_deref().unwrap_or_default();
        let said = match response.answer() {
            _ if let Some(Misfit { why, .. }) = &misfit => Said::Misfit(why),
            // A remark beside calls can stand in for an answer in prose, and for no other.
            _ if response.calls().len() > 0 && is_typed => Said::Calls(""),
            _ if response.calls().len() > 0 => Said::Calls(text),
            Some(text) if is_typed => Said::Answer(text),
            Some(text) if toolset.guide().is_some() => Said::Text(text),
            Some(text) => self.run.said_in(text, response.lacks_call),
            None if response.is_empty() => Said::Nothing,
            None => Said::Pause,
        };
        let breaks_schema = misfit.as_ref().is_some_and(|misfit| misfit.breaks_schema);
        let next = self.policy.on_response(offer, said).map_err(|stop| match Error::from(stop) {
            error if breaks_schema => Error::new(
                error.kind(),
                format!("{error}; the server probably ignores the JSON schema, as some do in silence"),
            ),
            error => error,
        })?;
        Ok((response, next))
    }

    fn read(&self, reading: Reading<'_>, body: &Value, offer: &Offer) -> Result<ModelResponse> {
        let toolset = self.run.toolset();
        let read = if offer.thought_first {
            ModelResponse::read_thought(reading, body, &|text| {
                let before_step = toolset.guide().and_then(|_| before_step(text));
                toolset
                    .before_call_in(before_step.unwrap_or(text))
                    .or(before_step)
                    .map(str::to_owned)
            })
        } else {
            ModelResponse::read_with(reading, body)
        };
        read.or_else(|error| match error.kind() {
            ErrorKind::MalformedCall if self.policy.forgives_refused_call(offer) => {
                ModelResponse::nothing(reading, body)
            }
            // A model that misses the tool it wants can repeat its look-up until it is cut off.
            ErrorKind::Truncated => ModelResponse::read_repeated_call(reading, body)
                .filter(|once| once.calls().all(|call| offer.waits_for(call.name)))
                .ok_or(error),
            _ => Err(error),
        })
    }

    fn call_ids(&self) -> HashSet<String> {
        let parts = self.messages.iter().flat_map(|message| read_message(self.format, 0, message));
        let ids = parts.flatten().filter_map(|part| match part {
            Part::Call(call, _) => Some(call.id),
            _ => None,
        });
        ids.collect()
    }

    /// Makes a call of the tool `answer` the answer. JSON text that fits will also do.
    fn read_typed(
        &self,
        reading: Reading<'_>,
        body: &Value,
        response: ModelResponse,
    ) -> Result<Fitted> {
        let name = self.run.toolset().answer_name();
        let first = response.calls().next();
        let answer = match (first, response.answer()) {
            (Some(first), _)
                if first.name == name
                    && response.calls().all(|call| call.identity() == first.identity()) =>
            {
                self.answer.read(first.arguments)
            }
            (None, Some(text)) => self
                .answer
                .read_value(unfenced(text))
                .ok_or_else(|| format!("it is prose, and the answer must be a call to `{name}`")),
            _ => return Ok((response, None)),
        };
        Ok(match answer {
            Ok(value) => (response.into_answer("", &value), None),
            Err(why) => {
                (ModelResponse::nothing(reading, body)?, Some(Misfit { why, breaks_schema: false }))
            }
        })
    }
}

/// The reply to a request for a guided step, as an ordinary response.
fn read_step(form: &Form, reading: Reading<'_>, body: &Value, offer: &Offer) -> Result<Fitted> {
    let reject = |misfit| Ok((ModelResponse::nothing(reading, body)?, Some(misfit)));
    let off_schema = |why: &str| {
        reject(Misfit { why: why.into(), breaks_schema: reading.format.takes_reply_schema() })
    };
    let response = match ModelResponse::read_with(reading, body) {
        // Not every server holds `missing` to its length. The next form has none.
        Err(error)
            if error.kind() == ErrorKind::Truncated
                && offer.missing_first
                && has_no_step_yet(reading, body) =>
        {
            return off_schema("`missing` went on for too long");
        }
        Err(error) if error.kind() == ErrorKind::MalformedCall => return unreadable(reading, body),
        read => read?,
    };
    let misplaced = response.misplaced_text().filter(|text| form.read(text, &offer.tools).is_ok());
    let response = match misplaced.map(str::to_owned) {
        Some(text) => response.with_misplaced(text),
        None => response,
    };
    let Some(text) = response.answer() else {
        return if response.calls().len() > 0 {
            off_schema("it holds a tool call")
        } else {
            Ok((response, None))
        };
    };
    match form.read(text, &offer.tools) {
        Ok(Filled { missing, step: Chosen::Call(call) }) => {
            Ok((response.into_call(reading, &missing, call)?, None))
        }
        Ok(Filled { missing, step: Chosen::Answer(text) }) => {
            Ok((response.into_answer(&missing, &text), None))
        }
        Ok(Filled { step: Chosen::UnfitAnswer(why), .. }) => {
            reject(Misfit { why, breaks_schema: false })
        }
        Err(why) => reject(Misfit { why, breaks_schema: form.breaks_sent_schema(text, offer) }),
    }
}

/// The server has itself found that the reply missed its form, and has kept it back.
fn unreadable(reading: Reading<'_>, body: &Value) -> Result<Fitted> {
    let misfit = Misfit { why: "the server could not read it".into(), breaks_schema: false };
    Ok((ModelResponse::nothing(reading, body)?, Some(misfit)))
}

fn has_no_step_yet(reading: Reading<'_>, body: &Value) -> bool {
    let text =
        ModelResponse::read_thought(reading, body, &|_| None).ok().and_then(|half| half.text);
    text.is_some_and(|text| text.contains("\"missing\"") && !text.contains("\"step\""))
}
