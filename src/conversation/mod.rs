//! A run with one provider's messages.

mod adding;
mod answer_text;
mod ask;
mod carry;
mod changeover;
mod dead_ends;
mod entry;
mod form;
mod frame;
mod history;
mod moving;
mod request;
mod respond;
mod saved;
mod sorting;
mod stream;
mod trim;
mod version_1;
mod waiting;
mod write;

use std::{
    fmt,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering},
    },
};

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use self::{
    changeover::Changeover, frame::Frame, history::History, waiting::OpenTurn, write::Writer,
};
pub use self::{
    moving::IntoFormatError, respond::Turn, stream::ResponseStream, waiting::WaitingCall,
};
use crate::{
    error::{Error, ErrorKind},
    provider::Format,
    run::{Ask, MAX_TURNS, Offer, Opening, Run, Terms, TurnPolicy},
    toolset::{AnswerForm, AnswerType},
    trace::Usage,
};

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
    history: History,
    policy: TurnPolicy,
    /// Whether a request for a thought has been written, and has had no response yet.
    awaits_thought: AtomicBool,
    /// Whether a stream has shown text of the response that is on its way.
    has_shown_text: Arc<AtomicBool>,
    changeover: Changeover,
    /// A response whose calls do not all have their result.
    open_turn: Option<OpenTurn>,
}

impl Run {
    /// Starts a conversation in a provider's `format`, which this run records.
    pub fn conversation(&self, format: Format) -> Conversation {
        Conversation {
            run: self.clone(),
            format,
            system: String::new(),
            caches_prompt: false,
            max_turns: MAX_TURNS,
            opens_in_prompt: None,
            answer: AnswerForm::default(),
            frame: OnceLock::new(),
            history: History::new(format, Vec::new()),
            policy: TurnPolicy::default(),
            awaits_thought: AtomicBool::new(false),
            has_shown_text: Arc::default(),
            changeover: Changeover::default(),
            open_turn: None,
        }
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
        self.renew_ending();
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
        self.history.messages(|entries| self.writer().plain(entries, 0))
    }

    fn offer(&self) -> Offer {
        let toolset = self.toolset();
        let holds_back = toolset.order().offers_when_ready && self.format.may_change_tools();
        let (ask, holds_back) = match (toolset.guide(), &self.answer.0) {
            (Some(guide), _) if guide.has_opening => (Ask::Step(Opening::Missing), true),
            (Some(_), _) => (Ask::Step(Opening::Nothing), true),
            (None, Some(_)) => (Ask::Typed, holds_back),
            (None, None) => (Ask::Tools, holds_back),
        };
        self.policy.offer(&self.run, toolset, Terms { ask, holds_back, max_turns: self.max_turns })
    }

    /// Whether the reply on its way is a thought that is no longer asked for, as when the user has
    /// spoken since. It must not pass for the answer.
    fn awaits_stale_thought(&self, offer: &Offer) -> bool {
        self.awaits_thought.load(Ordering::Relaxed) && offer.ask != Ask::Thought
    }

    /// Makes the latest results end as the offer says, so that a cue stands just where a thought is asked for.
    fn renew_ending(&mut self) {
        if self.open_turn.is_none() {
            self.history.end_with(self.offer().ending);
        }
    }

    fn writer(&self) -> Writer<'_> {
        Writer { toolset: self.toolset(), format: self.format }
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
