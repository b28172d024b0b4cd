//! From one of the user's messages to the model's answer.

use std::{
    mem::take,
    sync::{
        Arc, Mutex, Once, OnceLock, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use reasoning_toolkit::{
    Run, Toolset,
    internal::{ends_with_cue, full_usage, repeated_lookup},
    rig044::{AgentBuilderExt, AgentRunnerExt, answer_in},
};
use rig_agent::{
    AgentBuilder,
    agent::{AgentHook, CompletionCallAction, CompletionCallEvent, HookContext},
};
use rig_core::{
    completion::{CacheRetention, CompletionRequest, CompletionResponse, Usage},
    effect::{EffectKind, HandlerDescriptor, Outcome, family},
    error::{ErrorKind, ErrorReport},
    message::{AssistantContent, Message, UserContent},
    serve::{Dispatch, Reply, Serve, adapters::ModelAdapter},
};

use super::{
    failure::{Failure, ModelFailure},
    meter::{Meter, PromptSize},
    model::Model,
    retry,
};

const ROUTE: &str = "checked";

pub struct Question<'a> {
    pub tools: &'a Toolset,
    /// A run of `tools`, which records all that happens.
    pub run: &'a Run,
    /// The system prompt that the toolset's instructions follow.
    pub base: Option<&'a str>,
    pub history: Vec<Message>,
    pub text: &'a str,
    /// A tool can set this. The model is then asked no more, and gives no answer.
    pub is_over: Arc<AtomicBool>,
}

pub struct Answer {
    pub text: String,
    /// The question's history, and then the question, the calls, their results and the answer.
    pub history: Vec<Message>,
    pub usage: Usage,
}

/// Lets the model call tools until it answers. `warn` hears of each retry.
pub async fn ask(
    model: &Model,
    Question { tools, run, base, mut history, text, is_over }: Question<'_>,
    warn: impl Fn(&str) + Send + Sync + 'static,
) -> Result<Answer, Failure> {
    let (failure, meter) = (Arc::new(OnceLock::new()), Arc::<Mutex<Meter>>::default());
    let checked = CheckedModel {
        model: model.clone(),
        tools: tools.clone(),
        run: run.clone(),
        meter: meter.clone(),

        warn: Box::new(warn),
        failure: failure.clone(),
    };
    let agent = AgentBuilder::new(model.client.clone())
        .model_route_handler(ROUTE, checked)
        .toolset(tools)
        .build();
    let mut prompt = agent
        .prompt(text)
        .history(history.clone())
        .using_model(ROUTE)
        .max_turns(model.max_turns)
        .add_hook(StopOnce(is_over))
        .in_run(run);
    if let Some(max_tokens) = model.max_tokens {
        prompt = prompt.max_tokens(max_tokens);
    }
    if let Some(temperature) = model.temperature {
        prompt = prompt.temperature(temperature);
    }
    if let Some(base) = base {
        prompt = prompt.preamble(base);
    }

    let outcome = tokio::time::timeout(model.timeout, prompt.run()).await;
    let meter = take(&mut *meter.lock().unwrap_or_else(PoisonError::into_inner));
    let outcome = outcome.map_err(|_| Failure::of_timeout(model.timeout, &meter))?;
    let response = outcome
        .map_err(|error| failure.get().cloned().unwrap_or_else(|| Failure::of_prompt(error)))?;
    let text = answer_in(response.content());
    if text.trim().is_empty() {
        return Err(ModelFailure::Empty.into());
    }
    history.extend_from_slice(response.messages());
    Ok(Answer { text, history, usage: meter.usage })
}

struct StopOnce(Arc<AtomicBool>);

impl AgentHook for StopOnce {
    async fn on_completion_call(
        &self,
        _: &HookContext,
        _: CompletionCallEvent<'_>,
    ) -> CompletionCallAction {
        if self.0.load(Ordering::Relaxed) {
            CompletionCallAction::stop("a tool ended the run")
        } else {
            CompletionCallAction::Continue
        }
    }
}

/// Stands between rig's loop and the model, so that the loop sees only whole replies.
struct CheckedModel {
    model: Model,
    tools: Toolset,
    run: Run,
    meter: Arc<Mutex<Meter>>,

    warn: Box<dyn Fn(&str) + Send + Sync>,
    /// rig carries only the text of a failure back.
    failure: Arc<OnceLock<Failure>>,
}

impl CheckedModel {
    fn measure(&self, prompt: PromptSize, usage: Usage, took: Duration) {
        static WARNED: Once = Once::new();
        let mut meter = self.meter.lock().unwrap_or_else(PoisonError::into_inner);
        meter.add(usage, took);
        if let Some(read) = usage.input_tokens.filter(|&read| meter.has_lost_text(prompt, read)) {
            WARNED.call_once(|| (self.warn)(&format!(
"the server read {read} tokens, which is too few for the prompt, so it has dropped \
 part of it; give the model a larger context (in Ollama, num_ctx)")));
        }
    }

    /// Half a thought is of use, where half an answer or a call is not.
    fn asks_for_a_thought(&self, request: &CompletionRequest) -> bool {
        let Some(Message::User { content }) = request.chat_history.last() else { return false };
        content.iter().any(|part| matches!(part, UserContent::ToolResult(result) if ends_with_cue(result, &self.tools)))
    }

    async fn complete(
        &self,
        mut request: CompletionRequest,
    ) -> Result<CompletionResponse, Failure> {
        request.options.cache = self.model.caches_prompt.then_some(CacheRetention::Short);
        let (prompt, is_thought) = (PromptSize::of(&request), self.asks_for_a_thought(&request));
        let (mut response, took) = retry::complete(&self.model, request, &self.warn).await?;
        response.usage = full_usage(&response);
        let mut failure = ModelFailure::in_reply(&response, self.model.max_tokens);
        if matches!(failure, Some(ModelFailure::Truncated(_))) {
            let once = repeated_lookup(&response.choice, &self.run);
            failure.take_if(|_| is_thought || once.is_some());
            response.choice.retain(|part| !matches!(part, AssistantContent::ToolCall(_)));
            response.choice.extend(once);
        }
        // Taken out, since the toolset's hook would not get to see every reply of a run that fails.
        let usage = take(&mut response.usage);
        self.measure(prompt, usage, took);
        if let Some((input, output)) = usage.input_tokens.zip(usage.output_tokens) {
            self.run.record_usage(input, output);
        }
        if let Some(failure) = failure {
            return Err(failure.into());
        }
        keep_empty_reasoning(&mut response);
        Ok(response)
    }
}

/// A server that sent an empty `reasoning_content` can need it back, and rig would drop it.
fn keep_empty_reasoning(response: &mut CompletionResponse) {
    const KEY: &str = "reasoning_content";
    if response.raw["choices"][0]["message"][KEY] == "" {
        response
            .choice
            .insert(0, AssistantContent::reasoning("").with_native(serde_json::json!({ KEY: "" })));
    }
}

impl Serve for CheckedModel {
    type Family = family::Completion;

    fn descriptor(&self) -> HandlerDescriptor {
        ModelAdapter::new(ROUTE, self.model.client.clone()).descriptor()
    }

    async fn serve(&self, effect: EffectKind, _: Dispatch) -> Reply {
        let outcome = match effect {
            EffectKind::Completion { request, .. } => self.complete(request).await,
            other => Err(Failure::Provider(format!("a model cannot serve `{}`", other.name()))),
        };
        Reply::Outcome(outcome.map(Outcome::Completion).map_err(|failure| {
            ErrorReport::new(ErrorKind::Provider, self.failure.get_or_init(|| failure).to_string())
        }))
    }
}
