//! The response half of a turn.

use futures_util::future::join_all;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{
    Conversation,
    ask::kind_of,
    entry::{Entry, ModelPart},
    out_of_order,
    waiting::OpenTurn,
};
use crate::{
    error::{Error, ErrorKind, Result},
    provider::{ModelResponse, Reading, Speaker, drop_bound_thinking, read_usage},
    run::{Ask, Fault, Move, Next, Offer, Thinking, TurnPolicy},
    tool::{Call, Part, Reply, wording::NOT_RUN},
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
        if self.awaits_stale_thought(&offer) {
            self.run.record_reported(read_usage(self.format, body));
            return Err(out_of_order(
                "the conversation has moved on since this request for a thought; send a new request",
            ));
        }
        let (mut response, made, next) =
            self.judge(&offer, body).inspect_err(|error| self.record_failure(error, body))?;
        *self.awaits_thought.get_mut() = false;
        self.learn_from(&mut response, &offer);
        self.change_over_after(&made);
        if made != Move::Pause && next != Next::AskAgain {
            self.run.with_thinking(Thinking::excuse);
        }
        let (start, part) = (self.history.entries().len(), kind_of(offer.ask).part());
        let (mut answer, mut signal) = (None, None);
        match next {
            Next::GoOn => signal = self.run_calls(&response, part).await,
            Next::Answer(text) => self.add_answer(response, answer.insert(text)),
            Next::AskAgain => signal = self.set_aside(&response, &made),
            Next::Tell(nudge) => {
                match made {
                    Move::Faulty(fault) => signal = self.turn_down(response, &fault),
                    _ => self.add_reply(response, part),
                }
                self.history.push(Entry::Host(nudge));
            }
        }
        Ok(Turn { messages: self.writer().plain(self.history.entries(), start), answer, signal })
    }

    /// Reads a response as what the `offer` asked for, and puts it before the turn policy.
    fn judge(&mut self, offer: &Offer, body: &Value) -> Result<(ModelResponse, Move, Next)> {
        self.frame()?;
        let (response, made) = self.read(offer, body)?;
        response.check_answerable()?;
        let next = self.policy.on_response(offer, &made);
        if let (Err(_), Move::Faulty(misfit @ Fault::Misfit(_))) = (&next, &made) {
            self.run.refuse(misfit);
        }
        Ok((response, made, next?))
    }

    /// A response that cannot be taken is paid for all the same.
    fn record_failure(&self, error: &Error, body: &Value) {
        self.run.record_reported(read_usage(self.format, body));
        let reading = Reading {
            opens_in_prompt: self.opens_in_prompt,
            ..Reading::without_history(self.format)
        };
        if error.kind() == ErrorKind::Truncated
            && let Some(half) = ModelResponse::read_any(reading, body)
        {
            let calls = half.calls().map(|call| format!("{} {}", call.name, call.arguments));
            self.run.record_cut_off(
                &Vec::from_iter(half.text.clone().into_iter().chain(calls)).join("\n"),
            );
        }
    }

    /// Notes how the model thinks, and takes out of its `response` what later requests must not hold.
    fn learn_from(&mut self, response: &mut ModelResponse, offer: &Offer) {
        self.run.with_thinking(|thinking| thinking.is_native |= response.has_thinking);
        // A schema can suppress the thinking.
        let shows_template = response.has_thinking || !matches!(offer.ask, Ask::Step(_));
        self.opens_in_prompt =
            self.opens_in_prompt.or(response.opens_in_prompt.filter(|_| shows_template));
        response.drop_arguments_over(self.run.toolset().settings().max_argument_bytes);
        if !offer.held.is_empty() {
            drop_bound_thinking(&mut response.messages);
        }
    }

    fn add_reply(&mut self, response: ModelResponse, part: ModelPart) {
        self.run.take_response(&response);
        // Providers refuse an empty message.
        if !response.is_empty() {
            self.history.push(Entry::Model { part, raw: response.messages });
        }
    }

    fn add_answer(&mut self, response: ModelResponse, text: &str) {
        // The model has given it earlier, beside its last analysis.
        let is_earlier = response.is_empty();
        self.add_reply(response, ModelPart::Answer);
        if is_earlier {
            self.run.record_answer(text);
            let raw = Vec::from_iter(self.format.write_text(Speaker::Model, text));
            self.history.push(Entry::Model { part: ModelPart::Answer, raw });
        }
        self.policy = TurnPolicy::default();
    }

    fn set_aside(&mut self, response: &ModelResponse, made: &Move) -> Option<Signal> {
        self.run.record_reported(response.usage);
        let mut signal = None;
        match made {
            Move::Barred(call, breach) => signal = self.run.bar(call, breach).signal(),
            Move::Narration(text) => self.run.refuse_narration(text),
            Move::Unguided(misfit) => drop(self.run.refuse(&Fault::Misfit(misfit.clone()))),
            _ => {}
        }
        self.policy.on_signal(signal);
        self.renew_ending();
        signal
    }

    fn turn_down(&mut self, mut response: ModelResponse, fault: &Fault) -> Option<Signal> {
        response.finished.retain(|part| !matches!(part, Part::Answer(_) | Part::Opening(_)));
        if let Fault::MissingCall(_) = fault {
            // The model would take the call that it has announced as made.
            response.messages.clear();
        }
        self.add_reply(response, ModelPart::Refused);
        let signal = self.run.refuse(fault).signal();
        self.policy.on_signal(signal);
        signal
    }

    async fn run_calls(&mut self, response: &ModelResponse, part: ModelPart) -> Option<Signal> {
        let run = self.run.clone();
        run.take_response(response);
        let answer_tool = self.answer.0.as_ref().map(|_| run.toolset().answer_name());
        let closing = CloseWhenDone(self);
        let (open, policy) =
            (closing.0.open_turn.insert(OpenTurn::new(response, part)), &mut closing.0.policy);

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
