//! A run with one provider's messages.

mod answer_text;
mod form;
mod history;
mod moving;
mod read;
mod request;
mod respond;
mod saved;
mod stream;
mod trim;
mod waiting;

use std::{fmt, sync::OnceLock};

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use self::{
    moving::IntoFormatError, respond::Turn, stream::ResponseStream, waiting::WaitingCall,
};
use self::{request::Frame, waiting::OpenTurn};
use crate::{
    error::{Error, ErrorKind},
    provider::Format,
    run::{Offer, Run, TurnPolicy},
    toolset::{AnswerForm, AnswerType},
    trace::Usage,
};

const MAX_TURNS: usize = 32;

/// A [`Run`] with one provider's messages. It writes each request and takes each response, and you
/// do the sending.
///
/// ```
/// use reasoning_toolkit::{Format, ReasoningOptions, Toolset, create_reasoning_tools};
/// # use serde_json::{Value, json};
/// # async fn post(_: Value) -> std::io::Result<Value> { Ok(json!({ "choices": [{ "message": { "content": "42" } }] })) }
/// # futures::executor::block_on(async {
///
/// let tools = Toolset::from(create_reasoning_tools(ReasoningOptions::default())?);
/// let mut chat = tools.start_run().conversation(Format::OpenAiChat).with_system("Be brief.");
/// chat.say("What is 7 times 6?");
/// let answer = loop {
///     let mut request = chat.request()?;
///     request["model"] = "qwen3".into();
///     let turn = chat.respond(&post(request).await?).await?; // `post` is your own client
///     if let Some(answer) = turn.answer() { break answer.to_owned() }
/// };
/// # assert_eq!(answer, "42");
/// # Ok::<(), Box<dyn std::error::Error>>(()) }).unwrap();
/// ```
pub struct Conversation {
    run: Run,
    format: Format,
    system: String,
    caches_prompt: bool,
    max_turns: usize,
    /// Whether the chat template opens the thinking in the prompt, once that is known.
    opens_in_prompt: Option<bool>,
    answer: AnswerForm,
    frame: OnceLock<Frame>,
    messages: Vec<Value>,
    policy: TurnPolicy,
    /// A response whose calls do not all have their result.
    open_turn: Option<OpenTurn>,
}

impl Run {
    /// Starts a conversation in a provider's `format`, which this run records.
    pub fn conversation(&self, format: Format) -> Conversation {
        let (system, caches_prompt, answer, frame, messages, policy, open_turn) =
            Default::default();
        let (run, max_turns, opens_in_prompt) = (self.clone(), 0, None);
        Conversation {
            run,
            format,
            system,
            caches_prompt,
            max_turns,
            opens_in_prompt,
            answer,
            frame,
            messages,
            policy,
            open_turn,
        }
        .with_max_turns(MAX_TURNS)
    }
}

impl Conversation {
    /// Sets your system prompt, which the toolkits' instructions follow. A resumed conversation
    /// keeps its saved one until you set another.
    #[must_use]
    pub fn with_system(mut self, prompt: impl Into<String>) -> Self {
        let prompt = prompt.into();
        if prompt != self.system {
            self.drop_native_thinking();
        }
        Self { system: prompt, frame: OnceLock::new(), ..self }
    }

    /// Makes the answer a `T`, which [`Turn::answer_as`] gives. [`Turn::answer`] has its JSON.
    ///
    /// The model gives it as the guided step `answer`, or else by calling a tool of that name.
    /// Prose, or a value that does not fit, is sent back once with the reason.
    ///
    /// ```
    /// # use reasoning_toolkit::*;
    /// #[derive(serde::Deserialize, schemars::JsonSchema)]
    /// struct Verdict {
    ///     is_refunded: bool,
    /// }
    /// # let response = serde_json::json!({ "content": [{ "type": "tool_use", "id": "a", "name": "answer", "input": { "is_refunded": true } }] });
    /// # futures::executor::block_on(async {
    /// # let run = Toolset::builder().build()?.start_run();
    ///
    /// let mut chat = run.conversation(Format::Anthropic).with_answer::<Verdict>();
    /// chat.say("Is A17 refunded?");
    /// let verdict = chat.respond(&response).await?.answer_as::<Verdict>();
    /// assert!(verdict.is_some_and(|verdict| verdict.is_refunded));
    /// # Ok::<(), Error>(()) }).unwrap();
    /// ```
    #[must_use]
    pub fn with_answer<T: DeserializeOwned + JsonSchema>(mut self) -> Self {
        let answer = AnswerForm(Some(AnswerType::of::<T>()));
        if serde_json::json!(answer.0) != serde_json::json!(self.answer.0) {
            self.drop_native_thinking();
        }
        Self { answer, frame: OnceLock::new(), ..self }
    }

    /// Sets how many responses the model gets for each of the user's messages. In the last one it
    /// must answer. The default is 32.
    #[must_use]
    pub fn with_max_turns(mut self, turns: usize) -> Self {
        self.max_turns = turns;
        self.policy.set_max_turns(turns);
        self
    }

    /// Asks Anthropic to cache each request for the next. Off by default, as a write to that cache
    /// costs extra. Other formats get no mark.
    #[must_use]
    pub fn with_prompt_cache(self, cache: bool) -> Self {
        Self { caches_prompt: cache, ..self }
    }

    /// Says whether the model's chat template opens `<think>` in the prompt, so that replies start
    /// in mid-thought. Otherwise the first reply tells, and over Chat Completions a
    /// [stream](Self::stream) holds its text back until it has.
    #[must_use]
    pub fn with_think_tag_in_prompt(self, is_in_prompt: bool) -> Self {
        Self { opens_in_prompt: Some(is_in_prompt), ..self }
    }

    /// What has happened: the steps, the events, and your state.
    pub fn run(&self) -> &Run {
        &self.run
    }

    /// The tokens of all requests so far, also of those whose events the run has dropped.
    pub fn usage(&self) -> Usage {
        self.run.usage()
    }

    /// The history in the provider's form, without the system prompt and the examples. A response
    /// joins it once all its calls have their results.
    pub fn messages(&self) -> &[Value] {
        &self.messages
    }

    fn offer(&self) -> Offer {
        let toolset = self.run.toolset();
        let holds_back = toolset.guide().is_some()
            || toolset.order().offers_when_ready && self.format.may_change_tools();
        self.run.offer(&self.policy, holds_back)
    }
}

fn out_of_order(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::OutOfOrder, message)
}

// Without the messages, so that printing a conversation leaks no thought.
impl fmt::Debug for Conversation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Conversation")
            .field("run", &self.run)
            .field("format", &self.format)
            .finish_non_exhaustive()
    }
}
