//! Follows each prompt of an agent, and keeps its run.

use std::{sync::Arc, time::Instant};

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
    prompt::{Dispatch, Prompt},
    request, tools,
};
use crate::{
    input::is_blank,
    run::Run,
    tool::{Call, Reply},
    toolset::Toolset,
    trace::lock,
};

/// Runs after the agent's own hooks, and before the first request.
pub(super) struct InRun(pub Run);

impl AgentHook for InRun {
    async fn on_run_start(&self, context: &HookContext, _: RunStart<'_>) -> RunStartAction {
        match context.scratchpad().get::<Arc<Prompt>>().map(|prompt| prompt.run.set(self.0.clone()))
        {
            Some(Ok(())) => RunStartAction::Continue,
            _ => RunStartAction::stop("`in_run` needs an agent with a toolset, and takes one run"),
        }
    }
}

pub(super) struct ToolsetHook(pub Toolset);

impl ToolsetHook {
    fn run(&self, context: &HookContext) -> Run {
        Prompt::of(context).run.get_or_init(|| self.0.start_run()).clone()
    }

    async fn reason(&self, context: &HookContext, call: Call<'_>) -> Reply {
        let reply = self.run(context).call_one(call).await;
        if let Some(signal) = reply.signal() {
            Prompt::of(context).signal.get_or_init(|| (signal, context.turn()));
        }
        reply
    }
}

impl AgentHook for ToolsetHook {
    async fn on_run_start(&self, context: &HookContext, _: RunStart<'_>) -> RunStartAction {
        match context.scratchpad().insert(Arc::<Prompt>::default()) {
            None => RunStartAction::Continue,
            Some(_) => RunStartAction::stop("an agent takes one toolset; put all toolkits into it"),
        }
    }

    async fn on_completion_call(
        &self,
        context: &HookContext,
        event: CompletionCallEvent<'_>,
    ) -> CompletionCallAction {
        if let Some(text) = user_text(event.prompt).filter(|_| event.turn == 1) {
            self.run(context).record_user_message(text);
        }
        match Prompt::of(context).overdue_signal(context) {
            Some(_) => {
                CompletionCallAction::patch(RequestPatch::new().tool_choice(ToolChoice::None))
            }
            None => CompletionCallAction::Continue,
        }
    }

    async fn on_model_turn_finished(
        &self,
        context: &HookContext,
        event: ModelTurnFinished<'_>,
    ) -> ModelTurnAction {
        let is_answer = |content: &AssistantContent| match content {
            AssistantContent::Text(text) => !is_blank(text.text()),
            _ => false,
        };
        match Prompt::of(context).overdue_signal(context) {
            Some(signal) if !event.content.iter().any(is_answer) => {
                ModelTurnAction::stop(signal.to_string())
            }
            _ => ModelTurnAction::Continue,
        }
    }

    async fn on_dispatch(&self, context: &HookContext, event: DispatchEvent<'_>) -> DispatchAction {
        match event.kind {
            EffectKind::Completion { request, stream } => {
                let mut request = request.clone();
                match request::prepare(&mut request, &self.0) {
                    Ok(()) => {
                        DispatchAction::patch(EffectKind::Completion { request, stream: *stream })
                    }
                    Err(problem) => DispatchAction::stop(problem),
                }
            }
            EffectKind::ToolCall { name, args } if !self.0.is_reasoning(name) => {
                let id = wire_id(event.call_id);
                let (dispatch, action) = match self
                    .run(context)
                    .check_tool_call(Call::new(name, args).id(&id))
                {
                    Ok(()) => {
                        let (name, arguments) = (name.clone(), args.clone());
                        (
                            Dispatch::Running { name, arguments, id, started: Instant::now() },
                            DispatchAction::Proceed,
                        )
                    }
                    Err(refusal) => (Dispatch::Refused, DispatchAction::skip(refusal.content())),
                };
                lock(&Prompt::of(context).dispatches).insert(event.id, dispatch);
                action
            }
            _ => DispatchAction::Proceed,
        }
    }

    async fn on_outcome(&self, context: &HookContext, event: OutcomeEvent<'_>) -> OutcomeAction {
        let EffectKind::ToolCall { name, args } = event.kind else { return OutcomeAction::Proceed };
        let id = wire_id(event.call_id);
        let call = Call::new(name, args).id(&id);
        let was_skipped = event.tool_result().is_some_and(|result| result.is_skipped());

        if self.0.is_reasoning(name) && !was_skipped {
            // It has no side effects, so it can run again, this time inside the run and its guards.
            let result = tools::to_result(&self.reason(context, call).await);
            return OutcomeAction::replace(Ok(Outcome::ToolResult { result }));
        }
        let dispatch = lock(&Prompt::of(context).dispatches).remove(&event.id);
        let took = match dispatch {
            Some(Dispatch::Refused) => return OutcomeAction::Proceed,
            Some(Dispatch::Running { started, .. }) => Some(started.elapsed()),
            None => None,
        };
        let reply = match event.outcome {
            Ok(_) => event.tool_result().map_or_else(|| Reply::error(""), tools::to_reply),
            Err(report) => Reply::error(&report.message),
        };
        self.run(context).record_tool_call(call, reply, took);
        OutcomeAction::Proceed
    }

    async fn on_invalid_tool_call(
        &self,
        context: &HookContext,
        event: &InvalidToolCallContext,
    ) -> Option<InvalidToolCallAction> {
        if let Some(signal) = Prompt::of(context).overdue_signal(context) {
            return Some(InvalidToolCallAction::stop(signal.to_string()));
        }
        let id = wire_id(event.tool_call_id.as_ref());
        let call = Call::new(&event.tool_name, event.args.as_deref().unwrap_or_default()).id(&id);
        let reply = match event.reason {
            InvalidToolCallReason::UnknownTool => {
                self.run(context).refuse_unknown(call, &event.available_tools)
            }
            InvalidToolCallReason::MalformedArguments { .. } if self.0.is_reasoning(call.name) => {
                self.reason(context, call).await
            }
            InvalidToolCallReason::MalformedArguments { .. } => {
                self.run(context).record_tool_call(call, Reply::not_an_object(), None);
                Reply::not_an_object()
            }
            _ => return None,
        };
        Some(InvalidToolCallAction::skip(reply.content()))
    }

    async fn on_run_settled(&self, context: &HookContext, event: RunSettled<'_>) {
        if let SettledOutcome::Response(response) = event.outcome {
            self.run(context).record_answer(response.output());
        }
    }
}

fn wire_id(id: Option<&CallId>) -> String {
    id.map(|id| id.wire().into_owned()).unwrap_or_default()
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
