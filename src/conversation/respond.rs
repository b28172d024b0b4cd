//! The response half of a turn.

use futures_util::future::join_all;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Conversation, waiting::OpenTurn};
use crate::{
    error::Result,
    provider::{ModelResponse, Speaker, drop_bound_thinking, read_usage},
    run::{Next, Offer},
    tool::{
        Call, Reply,
        wording::{AFTER_MISSING_CALL, NO_REPLY, NOT_RUN},
    },
    trace::{Reason, Signal},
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

    /// The answer of a conversation [`with_answer`](Conversation::with_answer) of this type.
    pub fn answer_as<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_str(self.answer()?).ok()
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
        response.drop_arguments_over(self.run.toolset().settings().max_argument_bytes);
        if response.has_thinking {
            self.policy.set_thinks_natively(true);
        }
        // A schema can suppress the thinking.
        let is_step = self.run.toolset().guide().is_some() && !offer.thought_first;
        let shown = response.opens_in_prompt.filter(|_| response.has_thinking || !is_step);
        self.opens_in_prompt = self.opens_in_prompt.or(shown);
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
        let answer_tool = self.answer.0.as_ref().map(|_| run.toolset().answer_name());
        let closing = CloseWhenDone(self);
        let (open, policy) =
            (closing.0.open_turn.insert(OpenTurn::new(response)), &mut closing.0.policy);

        let mut running = Vec::new();
        for (call, slot) in response.calls().zip(&mut open.calls) {
            let started = if Some(call.name) == answer_tool.as_deref() {
                let message = format!(
                    "{NOT_RUN} First call what you need, and read the results. Then give the answer alone."
                );
                Err(run.finish_tool_call(call, Reply::refusal(Reason::TooEarly, &message), None))
            } else if !run.toolset().settings().host_tools.contains(call.name) {
                Ok(run.start_call(call).await)
            } else {
                match run.start_waiting(call) {
                    Ok(arguments) => {
                        slot.wait(Call { arguments: &arguments, ..call });
                        continue;
                    }
                    Err(refusal) => Err(refusal),
                }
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

/// Also if the turn is dropped halfway, as its tools may have acted, and must not run again.
struct CloseWhenDone<'a>(&'a mut Conversation);

impl Drop for CloseWhenDone<'_> {
    fn drop(&mut self) {
        self.0.close_turn_if_done();
    }
}
