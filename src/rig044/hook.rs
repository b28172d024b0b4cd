//! Follows each prompt of an agent, and keeps its run.

use std::{
    future::poll_fn,
    mem::replace,
    pin::pin,
    sync::{Arc, OnceLock},
    time::Instant,
};

use rig_agent::agent::{
    AgentHook, CompletionCallAction, CompletionCallEvent, DispatchAction, DispatchEvent,
    HookContext, InvalidToolCallAction, InvalidToolCallContext, InvalidToolCallReason,
    ModelTurnAction, ModelTurnFinished, OutcomeAction, OutcomeEvent, RequestPatch, RunSettled,
    RunStart, RunStartAction, SettledOutcome,
};
use rig_core::{
    effect::{EffectKind, Outcome},
    message::{AssistantContent, CallId, Message, ToolChoice, UserContent},
};

use super::{
    dispatches::{Dispatch, Dispatches},
    prompt::Prompt,
    request, text, tools,
};
use crate::{
    input::is_blank,
    run::Run,
    tool::{Call, OwnedCall, Reply, Tool},
    toolset::Toolset,
    trace::{lock, record_for_rig},
};

/// Runs after the agent's own hooks, and before the first request.
pub(super) struct InRun(pub Run);

impl AgentHook for InRun {
    async fn on_run_start(&self, context: &HookContext, _: RunStart<'_>) -> RunStartAction {
        let prompt = Prompt::find(context).ok_or("`in_run` needs an agent with a toolset");
        match prompt.and_then(|prompt| prompt.use_run(&self.0)) {
            Ok(()) => RunStartAction::Continue,
            Err(problem) => RunStartAction::stop(problem),
        }
    }
}

pub(super) struct ToolsetHook {
    pub toolset: Toolset,
    pub dispatches: Arc<Dispatches>,
}

impl ToolsetHook {
    fn prompt(&self, context: &HookContext) -> Arc<Prompt> {
        Prompt::find(context).unwrap_or_else(|| Prompt::start(context, self.toolset.clone()))
    }

    fn admit(
        &self,
        context: &HookContext,
        event: DispatchEvent<'_>,
        call: OwnedCall,
    ) -> DispatchAction {
        let prompt = self.prompt(context);
        let parallel = prompt.is_parallel(context);
        let check = || prompt.run().check_tool_call(Call { parallel, ..call.as_call() });
        if let Err(refusal) = record_for_rig(check) {
            prompt.note_signal(&refusal);
            lock(&prompt.calls).insert(event.id, None);
            return DispatchAction::skip(refusal.content());
        }
        let dispatch = Arc::new(Dispatch {
            run: prompt.run().clone(),
            call,
            parallel,
            started: Instant::now(),
            outer: event.context.and_then(|context| context.scope()),
            reply: OnceLock::new(),
        });
        self.dispatches.insert(event.id, &dispatch);
        lock(&prompt.calls).insert(event.id, Some(dispatch));
        DispatchAction::Proceed
    }

    /// Records the text that stands beside a turn's calls, once.
    fn record_remark(&self, context: &HookContext, content: &[AssistantContent]) {
        let (prompt, text) = (self.prompt(context), text::joined(content));
        let is_new = replace(&mut *lock(&prompt.spoken_turn), context.turn()) != context.turn();
        if is_new && !is_blank(&text) {
            prompt.run().record_answer(text);
        }
    }
}

impl AgentHook for ToolsetHook {
    async fn on_run_start(&self, context: &HookContext, _: RunStart<'_>) -> RunStartAction {
        if Prompt::find(context).is_some() {
            return RunStartAction::stop("an agent takes one toolset; put all toolkits into it");
        }
        Prompt::start(context, self.toolset.clone());
        RunStartAction::Continue
    }

    async fn on_completion_call(
        &self,
        context: &HookContext,
        event: CompletionCallEvent<'_>,
    ) -> CompletionCallAction {
        let prompt = self.prompt(context);
        if let Some(text) = user_text(event.prompt).filter(|_| event.turn == 1) {
            prompt.run().record_user_message(text);
        }
        let mut policy = lock(&prompt.policy);
        // Without a signal there is nothing new, as when another hook has a forced answer repeated.
        if let Some(Err(signal)) =
            lock(&prompt.signal).take().map(|signal| policy.go_on(Some(signal)))
        {
            CompletionCallAction::stop(signal.to_string())
        } else if policy.must_answer() {
            CompletionCallAction::patch(RequestPatch::new().tool_choice(ToolChoice::None))
        } else {
            CompletionCallAction::Continue
        }
    }

    async fn on_model_turn_finished(
        &self,
        context: &HookContext,
        event: ModelTurnFinished<'_>,
    ) -> ModelTurnAction {
        if event.content.iter().any(|content| matches!(content, AssistantContent::ToolCall(_))) {
            self.record_remark(context, event.content);
        }
        if is_blank(&text::joined(event.content))
            && let Err(signal) = lock(&self.prompt(context).policy).go_on(None)
        {
            return ModelTurnAction::stop(signal.to_string());
        }
        ModelTurnAction::Continue
    }

    async fn on_dispatch(&self, context: &HookContext, event: DispatchEvent<'_>) -> DispatchAction {
        match event.kind {
            EffectKind::Completion { request, stream } => {
                let mut request = request.clone();
                match request::prepare(&mut request, &self.toolset) {
                    Ok(()) => {
                        DispatchAction::patch(EffectKind::Completion { request, stream: *stream })
                    }
                    Err(problem) => DispatchAction::stop(problem),
                }
            }
            EffectKind::ToolCall { name, args } => {
                let id = provider_id(event.call_id);
                let call = OwnedCall { id, name: name.clone(), arguments: args.clone() };
                self.admit(context, event, call)
            }
            _ => DispatchAction::Proceed,
        }
    }

    async fn on_outcome(&self, context: &HookContext, event: OutcomeEvent<'_>) -> OutcomeAction {
        if let Some(response) = event.completion() {
            let prompt = self.prompt(context);
            prompt.meter.record(prompt.run(), response.usage);
        }
        let EffectKind::ToolCall { name, args } = event.kind else { return OutcomeAction::Proceed };
        let prompt = self.prompt(context);
        let dispatch = lock(&prompt.calls).get(&event.id).cloned();
        let mut seen = match event.outcome {
            Ok(_) => event.tool_result().map_or_else(|| Reply::error(""), tools::to_reply),
            Err(report) => Reply::error(&report.message),
        };
        let was_left = event.tool_result().is_some_and(tools::was_left_to_the_hook);
        if let (true, Some(Some(dispatch)), Some(tool)) =
            (was_left, &dispatch, self.toolset.tool(name))
        {
            seen = tools::call_in_run(tool, args, dispatch).await;
        }
        let dispatch = match lock(&prompt.calls).remove(&event.id) {
            Some(None) => return OutcomeAction::Proceed,
            known => known.flatten(),
        };

        // The tool's own reply says more, unless another hook has replaced the result.
        let own = dispatch.as_ref().and_then(|dispatch| dispatch.reply.get());
        let own = own.filter(|own| own.step().is_some() || own.content() == seen.content());
        let mut reply = own.cloned().unwrap_or(seen);
        let parallel =
            dispatch.as_ref().map_or_else(|| prompt.is_parallel(context), |known| known.parallel);
        let (id, took) =
            (provider_id(event.call_id), dispatch.map(|known| known.started.elapsed()));
        let call = Call { parallel, ..Call::new(name, args).id(&id) };
        reply.notes.extend(prompt.take_rename_note(call));
        let before_guards = reply.content().to_owned();
        let reply = record_for_rig(|| prompt.run().finish_tool_call(call, reply, took));
        prompt.note_signal(&reply);
        if !was_left && reply.content() == before_guards {
            return OutcomeAction::Proceed;
        }
        OutcomeAction::replace(Ok(Outcome::ToolResult { result: tools::to_result(&reply) }))
    }

    async fn on_invalid_tool_call(
        &self,
        context: &HookContext,
        event: &InvalidToolCallContext,
    ) -> Option<InvalidToolCallAction> {
        let prompt = self.prompt(context);
        if let Err(signal) = lock(&prompt.policy).go_on(None) {
            return Some(InvalidToolCallAction::stop(signal.to_string()));
        }
        // rig reports no finished turn once one of its calls was invalid.
        if let Some(Message::Assistant(message)) = event.chat_history.last() {
            self.record_remark(context, &message.content);
        }
        let id = provider_id(event.tool_call_id.as_ref());
        let call = Call::new(&event.tool_name, event.args.as_deref().unwrap_or_default()).id(&id);
        if event.reason == InvalidToolCallReason::UnknownTool
            && let Some((tool, note)) = self.toolset.meant_by(call.name, &event.available_tools)
            && event.allowed_tools.iter().any(|allowed| allowed == tool.name())
        {
            lock(&prompt.renamed).push((tool.name().into(), id, note));
            return Some(InvalidToolCallAction::repair(tool.name()));
        }
        let call = Call { parallel: prompt.is_parallel(context), ..call };
        let reply = match event.reason {
            InvalidToolCallReason::UnknownTool => {
                prompt.run().refuse_unknown(call, event.available_tools.iter().map(String::as_str))
            }
            InvalidToolCallReason::MalformedArguments { .. }
                if self.toolset.tool(call.name).is_some_and(Tool::is_reasoning) =>
            {
                let mut reply = pin!(prompt.run().call_one(call));
                poll_fn(|task| record_for_rig(|| reply.as_mut().poll(task))).await
            }
            InvalidToolCallReason::MalformedArguments { .. } => {
                record_for_rig(|| prompt.run().finish_tool_call(call, Reply::not_an_object(), None))
            }
            _ => return None,
        };
        prompt.note_signal(&reply);
        Some(InvalidToolCallAction::skip(reply.content()))
    }

    async fn on_run_settled(&self, context: &HookContext, event: RunSettled<'_>) {
        if let SettledOutcome::Response(response) = event.outcome {
            let (prompt, commentary) =
                (self.prompt(context), text::commentary_in(response.content()));
            let requests = response.completion_calls().iter().map(|request| request.usage);
            prompt.meter.record_missed(prompt.run(), requests);
            if !is_blank(&commentary) {
                prompt.run().record_answer(commentary);
            }
            prompt.run().record_answer(text::answer_in(response.content()));
        }
    }
}

/// Empty if the provider sent none, and rig made one up.
fn provider_id(id: Option<&CallId>) -> String {
    id.and_then(CallId::provider).map(|id| id.as_str().to_owned()).unwrap_or_default()
}

/// What the user wrote, unless the message holds nothing but tool results.
fn user_text(message: &Message) -> Option<String> {
    let Message::User { content } = message else { return None };
    let texts = content.iter().filter_map(|part| match part {
        UserContent::Text(text) => Some(text.text()),
        UserContent::ToolResult(_) => None,
        _ => Some("[attachment]"),
    });
    Some(texts.collect::<Vec<_>>().join("\n")).filter(|text| !text.is_empty())
}
