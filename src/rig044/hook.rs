//! Follows each prompt of an agent, and keeps its run.

use std::{
    future::poll_fn,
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
    completion::FinishReason,
    effect::{EffectKind, Outcome},
    message::{CallId, Message, StopReason, ToolChoice, UserContent},
};

use super::{
    dispatches::{Dispatch, Dispatches},
    prompt::Prompt,
    request, text, tools,
};
use crate::{
    error::Error,
    input::is_blank,
    run::{Move, Next, Run, Stop},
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
    pub max_turns: usize,
}

impl ToolsetHook {
    fn prompt(&self, context: &HookContext) -> Arc<Prompt> {
        Prompt::find(context)
            .unwrap_or_else(|| Prompt::start(context, self.toolset.clone(), self.max_turns))
    }

    fn admit(
        &self,
        context: &HookContext,
        event: DispatchEvent<'_>,
        call: OwnedCall,
    ) -> DispatchAction {
        let prompt = self.prompt(context);
        let position = prompt.next_position(context);
        let check = || {
            let call = call.as_call().at(position);
            if prompt.is_lost_to_cut(context, position) {
                return Err(prompt.run().finish_tool_call(call, Reply::cut_off(), None));
            }
            prompt.run().check(call)
        };
        if let Err(refusal) = record_for_rig(check) {
            prompt.note(&refusal);
            lock(&prompt.calls).insert(event.id, None);
            return DispatchAction::skip(refusal.content());
        }
        prompt.run().announce_start(call.as_call().at(position));
        let dispatch = Arc::new(Dispatch {
            run: prompt.run().clone(),
            call,
            position,
            started: Instant::now(),
            outer: event.context.and_then(|context| context.scope()),
            reply: OnceLock::new(),
        });
        self.dispatches.insert(event.id, &dispatch);
        lock(&prompt.calls).insert(event.id, Some(dispatch));
        DispatchAction::Proceed
    }
}

impl AgentHook for ToolsetHook {
    async fn on_run_start(&self, context: &HookContext, _: RunStart<'_>) -> RunStartAction {
        if Prompt::find(context).is_some() {
            return RunStartAction::stop("an agent takes one toolset; put all toolkits into it");
        }
        if let Err(error) =
            self.toolset.check_unguided().and(self.toolset.check_none_must_wait("under rig"))
        {
            return RunStartAction::stop(error.to_string());
        }
        Prompt::start(context, self.toolset.clone(), self.max_turns);
        RunStartAction::Continue
    }

    async fn on_completion_call(
        &self,
        context: &HookContext,
        event: CompletionCallEvent<'_>,
    ) -> CompletionCallAction {
        let prompt = self.prompt(context);
        if let Some(text) = user_text(event.prompt).filter(|_| event.turn == 1) {
            prompt.take_user_message(text);
        }
        prompt.begin_request();
        if prompt.offer().limit().is_some() {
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
        let promises_call = event.finish_reason == Some(&FinishReason::ToolCalls);
        match self.prompt(context).judge_content(context, event.content, promises_call) {
            Ok(Next::Tell(nudge)) => ModelTurnAction::retry_with_feedback(nudge.words()),
            // An empty output is rig's own way to tell of no answer.
            Ok(_) | Err(Stop::Nothing) => ModelTurnAction::Continue,
            Err(stop) => ModelTurnAction::stop(Error::from(stop).to_string()),
        }
    }

    async fn on_dispatch(&self, context: &HookContext, event: DispatchEvent<'_>) -> DispatchAction {
        match event.kind {
            EffectKind::Completion { request, stream } => {
                let mut request = request.clone();
                match request::prepare(&mut request, &self.prompt(context)) {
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
            prompt.meter.record(prompt.run(), response);
            return match prompt.check_ending(context, &response.choice, response.finish_reason()) {
                Ok(()) => prompt.mend(context, response),
                Err(problem) => OutcomeAction::stop(problem),
            };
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
            Some(None) => return with_ending(seen, prompt.take_ending(), false),
            known => known.flatten(),
        };

        // The tool's own reply says more, unless another hook has replaced the result.
        let own = dispatch.as_ref().and_then(|dispatch| dispatch.reply.get());
        let own = own.filter(|own| own.step().is_some() || own.content() == seen.content());
        let mut reply = own.cloned().unwrap_or(seen);
        let position =
            dispatch.as_ref().map_or_else(|| prompt.next_position(context), |known| known.position);
        let (id, took) =
            (provider_id(event.call_id), dispatch.map(|known| known.started.elapsed()));
        let call = Call::new(name, args).id(&id).at(position);
        reply.notes.extend(prompt.take_rename_note(call));
        let before_guards = reply.content().to_owned();
        let reply = record_for_rig(|| prompt.run().finish_tool_call(call, reply, took));
        prompt.note(&reply);
        let has_changed = was_left || reply.content() != before_guards;
        with_ending(reply, prompt.take_ending(), has_changed)
    }

    async fn on_invalid_tool_call(
        &self,
        context: &HookContext,
        event: &InvalidToolCallContext,
    ) -> Option<InvalidToolCallAction> {
        let prompt = self.prompt(context);
        // rig reports no finished turn once one of its calls was invalid.
        let (content, stop) = match event.chat_history.last() {
            Some(Message::Assistant(message)) => (&message.content[..], message.stop.as_ref()),
            _ => (&[][..], None),
        };
        let ending = (stop == Some(&StopReason::Length)).then_some(FinishReason::Length);
        if let Err(problem) = prompt.check_ending(context, content, ending) {
            return Some(InvalidToolCallAction::stop(problem));
        }
        prompt.note_thinking(content);
        *lock(&prompt.calls_left) = text::count_calls(content);
        if let Err(stop) = prompt.judge(
            context,
            &Move::Calls { remark: text::answer_in(content) },
            &text::joined(content),
        ) {
            return Some(InvalidToolCallAction::stop(Error::from(stop).to_string()));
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
        let call = call.at(prompt.next_position(context));
        let reply = match event.reason {
            InvalidToolCallReason::UnknownTool => {
                let mut available: Vec<_> =
                    event.available_tools.iter().map(String::as_str).collect();
                available.sort_by_key(|name| {
                    self.toolset.names().position(|own| own == *name).unwrap_or(usize::MAX)
                });
                prompt.run().refuse_unknown(call, available.into_iter())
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
        prompt.note(&reply);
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

fn with_ending(mut reply: Reply, ending: Option<String>, has_changed: bool) -> OutcomeAction {
    if ending.is_none() && !has_changed {
        return OutcomeAction::Proceed;
    }
    reply.content.to_mut().extend(ending);
    OutcomeAction::replace(Ok(Outcome::ToolResult { result: tools::to_result(&reply) }))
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
