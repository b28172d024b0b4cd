//! The response half of a turn.

use futures_util::future::join_all;
use serde_json::Value;

use super::{Conversation, waiting::OpenTurn};
use crate::{
    error::Result,
    provider::{ModelResponse, Speaker},
    run::{Next, Turn},
    tool::{Reply, wording::NO_REPLY},
    trace::Signal,
};

impl Conversation {
    /// Takes the body of the provider's response, runs its calls, and keeps all that in the history.
    ///
    /// After a guard's signal, and in its last turn, the model must answer, and no tool runs.
    /// After an empty reply, or a call that was left as text, it is asked once more. If you drop
    /// this future, the calls that it was running go into the history as cancelled.
    ///
    /// # Errors
    ///
    /// It fails as [`Run::respond`](crate::Run::respond) does, and with the kind `Stuck` if the
    /// model had to answer. No tool has then run and the history is unchanged, so you can send
    /// the same request again.
    pub async fn respond(&mut self, response: &Value) -> Result<Turn> {
        self.check_models_turn()?;
        let is_thought = self.policy.is_thought_due();
        let (response, next) =
            self.run.read_response(self.format, response, is_thought, |said| {
                self.policy.on_response(said)
            })?;
        let start = self.messages.len();
        let (mut answer, mut signal) = (None, None);
        match next {
            Next::GoOn => signal = self.run_calls(&response).await,
            Next::Answer(text) => {
                self.run.record_response(&response);
                if response.is_empty() {
                    self.run.record_answer(&text);
                }
                self.add_reply(response, &text);
                self.reset_policy();
                answer = Some(text);
            }
            Next::Tell(words) => {
                match response
                    .answer()
                    .filter(|_| !is_thought)
                    .and_then(|text| self.run.refuse_call_as_text(text))
                {
                    Some(refusal) => {
                        self.run.record_reported(response.usage);
                        self.policy.on_reply(&refusal);
                        signal = refusal.signal();
                    }
                    None => self.run.record_response(&response),
                }
                self.add_reply(response, NO_REPLY);
                self.add_user_text(words);
            }
        }
        Ok(Turn { messages: self.messages[start..].into(), answer, signal })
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
        run.record_response(response);
        let closing = CloseWhenDone(self);
        let (open, policy) =
            (closing.0.open_turn.insert(OpenTurn::new(response)), &mut closing.0.policy);

        let mut running = Vec::new();
        for (call, slot) in response.calls().zip(&mut open.calls) {
            let started = if !run.toolset().settings().host_tools.contains(call.name) {
                Ok(run.start_call(call).await)
            } else if let Err(refusal) = run.start_waiting(call).await {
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

/// Also if the turn is dropped halfway, as its tools may have acted, and must not run again.
struct CloseWhenDone<'a>(&'a mut Conversation);

impl Drop for CloseWhenDone<'_> {
    fn drop(&mut self) {
        self.0.close_turn_if_done();
    }
}
