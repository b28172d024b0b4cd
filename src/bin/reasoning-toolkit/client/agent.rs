//! The README's loop: `request`, a POST and `respond`.

use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use reasoning_toolkit::{Conversation, Turn, Usage};
use serde_json::Value;
use tokio::time::{sleep, timeout};

use super::{failure::Failure, meter::Meter, model::Model, retry::Retries};
use crate::terminal;

pub struct Agent<'a> {
    model: &'a Model,
    chat: Conversation,
    /// Is put aside for each warning.
    progress: &'a ProgressBar,
    meter: Meter,
    /// How long each reply to the latest message took, without failed tries and their waits.
    replies: Vec<Duration>,
}

impl<'a> Agent<'a> {
    pub fn new(model: &'a Model, chat: Conversation, progress: &'a ProgressBar) -> Self {
        Self { model, chat, progress, meter: Meter::default(), replies: Vec::new() }
    }

    /// All input and output so far, if the provider counts them.
    pub fn tokens(&self) -> Option<(u64, u64)> {
        let usage = self.chat.usage();
        (usage != Usage::default()).then(|| (usage.input_tokens(), usage.output_tokens()))
    }

    /// The model's answer to `text`, or `None` if the run `is_over` before it has given one.
    pub async fn ask(
        &mut self,
        text: &str,
        is_over: impl Fn() -> bool,
    ) -> Result<Option<String>, Failure> {
        let time = self.model.timeout;
        self.chat.say(text);
        self.replies.clear();
        let answer = timeout(time, async {
            while !is_over() {
                if let Some(answer) = self.take_turn().await?.answer() {
                    return Ok(Some(answer.to_owned()));
                }
            }
            Ok(None)
        });
        answer.await.map_err(|_| Failure::of_timeout(time, &self.replies))?
    }

    async fn take_turn(&mut self) -> Result<Turn, Failure> {
        let flags = &self.model.flags;
        let mut retries = Retries::new(flags.max_retries);
        loop {
            let request = self.chat.request().map_err(|error| Failure::Provider(error.to_string()));
            let (request, started) = (self.model.complete(request?), Instant::now());
            let (failure, may_pass, response) = match self.model.http.post(&request).await {
                Err(error) => (Failure::Provider(error.to_string()), error.may_pass(), None),
                Ok(response) => {
                    let (took, before) = (started.elapsed(), self.chat.usage());
                    // An error body goes in too, as a conversation recovers from some.
                    let turn = self.chat.respond(&response.body).await;
                    let written = self.count_tokens(request, before)?;
                    let error = match turn {
                        Ok(turn) => {
                            self.replies.push(took);
                            return Ok(turn);
                        }
                        Err(error) => error,
                    };
                    let limit = flags.max_tokens();
                    let failure = Failure::of_response(&error, &response, written, limit);
                    (failure, response.may_pass(error.kind()), Some(response))
                }
            };
            if !may_pass {
                return Err(failure);
            }
            let delay = retries.delay(&failure, response.as_ref())?;
            self.warn(&format!("{failure}; trying again in {delay:.1?}"));
            sleep(delay).await;
        }
    }

    /// Gives the tokens of the reply to `request`, if the provider counted them. Fails if they show
    /// that the model has answered only a part of it.
    fn count_tokens(&mut self, request: Value, before: Usage) -> Result<Option<u64>, Failure> {
        let Some(now) = Some(self.chat.usage()).filter(|now| *now != before) else {
            return Ok(None);
        };
        let (read, written) = (
            now.input_tokens() - before.input_tokens(),
            now.output_tokens() - before.output_tokens(),
        );
        if self.meter.has_lost_text(request, read) {
            return Err(Failure::Provider(format!(
                "the server read {read} tokens, which is too few for the prompt, so it has dropped \
                 part of it; give the model a larger context (in Ollama, num_ctx)"
            )));
        }
        Ok(Some(written))
    }

    fn warn(&self, warning: &str) {
        self.progress.suspend(|| terminal::report("warning", warning));
    }
}
