//! The response half of a turn.

use std::collections::HashSet;

use futures_util::future::join_all;
use serde_json::Value;

use super::{
    Conversation,
    form::{Chosen, Filled, Form, before_step},
    waiting::OpenTurn,
};
use crate::{
    error::{ErrorKind, Result},
    provider::{ModelResponse, Reading, Speaker, drop_bound_thinking, read_message, read_usage},
    run::{Next, Offer, Said},
    tool::{
        Part, Reply,
        wording::{AFTER_MISSING_CALL, NO_REPLY},
    },
    trace::Signal,
};

/// One response of the model's, with the replies to its calls. [`Conversation::respond`] makes it.
#[derive(Clone, Debug)]
pub struct Turn {
    messages: Vec<Value>,
    answer: Option<String>,
    signal: Option<Signal>,
}

impl Turn {
    /// What the history has gained: the model's own message, and then the results.
    ///
    /// Signatures, encrypted reasoning and unknown fields are untouched. Only what a server would
    /// not take back is changed, such as an empty id or arguments that are not JSON.
    pub fn messages(&self) -> &[Value] {
        &self.messages
    }

    /// The model's text, if it made no call and is done.
    pub fn answer(&self) -> Option<&str> {
        self.answer.as_deref()
    }

    /// Set when a guard finds the model stuck. The conversation acts on it.
    pub fn signal(&self) -> Option<Signal> {
        self.signal
    }
}

impl Conversation {
    /// Takes the body of the provider's response, runs its calls, and keeps all that in the history.
    ///
    /// After a guard's signal, and in its last turn, the model must answer, and no tool runs.
    /// After an empty reply, or a call that went missing or was left as text, it is asked once more.
    /// If you drop this future, the calls that it was running go into the history as cancelled.
    ///
    /// # Errors
    ///
    /// No tool has then run and the history is unchanged, so you can send the same request again.
    /// The error's [`kind`](crate::Error::kind) tells why.
    pub async fn respond(&mut self, body: &Value) -> Result<Turn> {
        self.check_models_turn()?;
        let offer = self.offer();
        // A response that was cut off is paid for all the same.
        let (mut response, next) = self
            .judge(body, &offer)
            .inspect_err(|_| self.run.record_reported(read_usage(self.format, body)))?;
        if !offer.held.is_empty() {
            drop_bound_thinking(&mut response.messages);
        }
        if response.has_thinking {
            self.policy.on_native_thinking();
        }
        if !response.is_empty() {
            self.opens_in_prompt.get_or_insert(response.was_opened_in_prompt);
        }
        let start = self.messages.len();
        let (mut answer, mut signal) = (None, None);
        match next {
            Next::GoOn => signal = self.run_calls(&response).await,
            Next::Answer(text) => {
                self.run.take_response(&response);
                if response.is_empty() {
                    self.run.record_answer(&text);
                }
                self.add_reply(response, &text);
                self.policy = self.policy.afresh();
                answer = Some(text);
            }
            Next::Tell(words) => signal = self.ask_again(response, &offer, &words),
        }
        Ok(Turn { messages: self.messages[start..].into(), answer, signal })
    }

    fn judge(&mut self, body: &Value, offer: &Offer) -> Result<(ModelResponse, Next)> {
        let (toolset, earlier_ids) = (self.run.toolset(), self.call_ids());
        let reading = Reading {
            format: self.format,
            rename: &|name| toolset.name_for_history(name),
            earlier_ids: Some(&earlier_ids),
            opens_in_prompt: self.opens_in_prompt,
        };
        let (response, misfit) = match &self.frame()?.form {
            Some(form) if !offer.thought_first => read_step(form, reading, body, offer)?,
            _ => (self.read(reading, body, offer)?, None),
        };
        response.check_answerable()?;
        let text = response.text.as_deref().unwrap_or_default();
        let said = match response.answer() {
            _ if let Some(why) = &misfit => Said::Misfit(why),
            _ if response.calls().len() > 0 => Said::Calls(text),
            Some(text) if toolset.guide().is_some() => Said::Text(text),
            Some(text) => self.run.said_in(text, response.lacks_call),
            None if response.is_empty() => Said::Nothing,
            None => Said::Pause,
        };
        let next = self.policy.on_response(offer, said)?;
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

    fn ask_again(&mut self, response: ModelResponse, offer: &Offer, words: &str) -> Option<Signal> {
        let text = response.answer().filter(|_| !offer.thought_first);
        let refusal = text.and_then(|text| self.run.refuse_call_as_text(text));
        match &refusal {
            Some(refusal) => {
                self.run.record_reported(response.usage);
                self.policy.on_reply(refusal);
            }
            None => self.run.take_response(&response),
        }
        if words == AFTER_MISSING_CALL {
            // A model takes what it has announced as done.
            self.format
                .append(&mut self.messages, self.format.write_text(Speaker::Model, NO_REPLY));
        } else {
            self.add_reply(response, NO_REPLY);
        }
        self.add_user_text(words);
        refusal?.signal()
    }

    /// Providers refuse an empty message, so `stand_in` takes the place of one.
    fn add_reply(&mut self, response: ModelResponse, stand_in: &str) {
        if response.is_empty() {
            self.format
                .append(&mut self.messages, self.format.write_text(Speaker::Model, stand_in));
        } else {
            self.format.append(&mut self.messages, response.messages);
        }
    }

    async fn run_calls(&mut self, response: &ModelResponse) -> Option<Signal> {
        let run = self.run.clone();
        run.take_response(response);
        let closing = CloseWhenDone(self);
        let (open, policy) =
            (closing.0.open_turn.insert(OpenTurn::new(response)), &mut closing.0.policy);

        let mut running = Vec::new();
        for (call, slot) in response.calls().zip(&mut open.calls) {
            let started = if !run.toolset().settings().host_tools.contains(call.name) {
                Ok(run.start_call(call).await)
            } else if let Err(refusal) = run.start_waiting(call) {
                Err(refusal)
            } else {
                slot.wait(call);
                continue;
            };
            running.push(async move {
                let reply = match started {
                    Ok(work) => work.await,
                    Err(refusal) => refusal,
                };
                slot.finish(&reply);
                reply
            });
        }
        let replies = join_all(running).await;
        replies.iter().for_each(|reply| policy.on_reply(reply));
        replies.iter().find_map(Reply::signal)
    }
}

/// The reply to a request for a guided step, as an ordinary response. If it does not fit, nothing of it is kept.
fn read_step(
    form: &Form,
    reading: Reading<'_>,
    body: &Value,
    offer: &Offer,
) -> Result<(ModelResponse, Option<String>)> {
    let misfit = |why: &str| Ok((ModelResponse::nothing(reading, body)?, Some(why.to_owned())));
    let response = match ModelResponse::read_with(reading, body) {
        // Not every server holds `missing` to its length. The next form has none.
        Err(error)
            if error.kind() == ErrorKind::Truncated
                && offer.missing_first
                && has_no_step_yet(reading, body) =>
        {
            return misfit("`missing` went on for too long");
        }
        read => read?,
    };
    let Some(text) = response.answer() else {
        return if response.calls().len() > 0 {
            misfit("it holds a tool call")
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
        Err(why) => misfit(&why),
    }
}

fn has_no_step_yet(reading: Reading<'_>, body: &Value) -> bool {
    let text =
        ModelResponse::read_thought(reading, body, &|_| None).ok().and_then(|half| half.text);
    text.is_some_and(|text| text.contains("\"missing\"") && !text.contains("\"step\""))
}

/// Also if the turn is dropped halfway, as its tools may have acted, and must not run again.
struct CloseWhenDone<'a>(&'a mut Conversation);

impl Drop for CloseWhenDone<'_> {
    fn drop(&mut self) {
        self.0.close_turn_if_done();
    }
}
