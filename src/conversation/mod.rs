//! A run with one provider's messages.

mod answer_text;
mod form;
mod history;
mod request;
mod respond;
mod saved;
mod stream;
mod waiting;

use std::{
    fmt,
    sync::{Arc, Mutex, OnceLock},
};

use serde_json::Value;

use self::{request::Frame, waiting::OpenTurn};
pub use self::{respond::Turn, stream::ResponseStream, waiting::WaitingCall};
use crate::{
    error::{Error, ErrorKind},
    provider::Format,
    run::{Offer, Run, TurnPolicy},
    trace::{Event, lock},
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
    /// All of the run's events, for saving. The run itself keeps only the latest.
    events: Arc<Mutex<Vec<Event>>>,
    format: Format,
    system: String,
    caches_prompt: bool,
    max_turns: usize,
    /// Whether the chat template opens the thinking in the prompt, once that is known.
    opens_in_prompt: Option<bool>,
    frame: OnceLock<Frame>,
    messages: Vec<Value>,
    policy: TurnPolicy,
    /// A response whose calls do not all have their result.
    open_turn: Option<OpenTurn>,
}

impl Run {
    /// Starts a conversation in a provider's `format`, which this run records.
    pub fn conversation(&self, format: Format) -> Conversation {
        Conversation::new(self.clone(), format, self.events())
    }
}

impl Conversation {
    fn new(run: Run, format: Format, events: Vec<Event>) -> Self {
        let events = Arc::new(Mutex::new(events));
        let kept = Arc::downgrade(&events);
        run.add_sink(move |event: &Event| {
            if let Some(events) = kept.upgrade() {
                lock(&events).push(event.clone());
            }
        });
        let (system, caches_prompt, frame, messages, policy, open_turn) = Default::default();
        Self {
            run,
            events,
            format,
            system,
            caches_prompt,
            max_turns: 0,
            opens_in_prompt: None,
            frame,
            messages,
            policy,
            open_turn,
        }
        .with_max_turns(MAX_TURNS)
    }

    /// Sets your system prompt, which the toolkits' instructions follow.
    #[must_use]
    pub fn with_system(self, prompt: impl Into<String>) -> Self {
        Self { system: prompt.into(), frame: OnceLock::new(), ..self }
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
