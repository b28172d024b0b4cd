//! Keeps reasoning out of what an end user sees.

use std::mem::take;

use futures_util::{StreamExt, stream};
use rig_agent::agent::{MultiTurnStreamItem, StreamingResult};
use rig_core::{
    completion::FinishReason,
    message::{AssistantContent, ToolName},
    streaming::{Item, Part, PartKind, StreamEvent},
};

use super::text::ends_with_cue;
use crate::{
    provider::template_behind,
    run::{MayAnswer, TextGate},
    toolset::Toolset,
};

/// Drops from a prompt's stream the reasoning tools' calls and results, the thoughts that the host
/// [asked for](crate::ReasoningOptions::think_after), native thinking, and calls left as text.
///
/// A chat template can open `<think>` in the prompt, so the first reply's text is held back until it
/// shows whether it does. [`without_tagged_reasoning`] does not wait.
///
/// The final response keeps the whole history, which the next prompt needs, and `CompletionCall`
/// items keep the provider's raw reply. Show neither to the user.
///
/// ```no_run
/// # use reasoning_toolkit::{Toolset, rig044::without_reasoning};
/// # fn example(agent: rig_agent::Agent, tools: Toolset) {
/// let for_the_user = without_reasoning(agent.prompt("Where is my order?").stream(), &tools);
/// # }
/// ```
pub fn without_reasoning(stream: StreamingResult, tools: impl Into<Toolset>) -> StreamingResult {
    filtered(stream, tools.into(), None)
}

/// Like [`without_reasoning`], for a server whose thinking comes apart or behind an opening tag, as
/// that of hosted providers does. Its first text shows at once.
pub fn without_tagged_reasoning(
    stream: StreamingResult,
    tools: impl Into<Toolset>,
) -> StreamingResult {
    filtered(stream, tools.into(), Some(false))
}

fn filtered(
    items: StreamingResult,
    tools: Toolset,
    opens_in_prompt: Option<bool>,
) -> StreamingResult {
    let (hidden_parts, text, thought, until_ending) = Default::default();
    let mut filter = Filter {
        tools,
        opens_in_prompt,
        may_answer: MayAnswer::Yes,
        hidden_parts,
        text,
        thought,
        until_ending,
    };
    Box::pin(items.flat_map(move |item| {
        stream::iter(match item {
            Ok(item) => filter.push(item).into_iter().map(Ok).collect(),
            failure => vec![failure],
        })
    }))
}

struct Filter {
    tools: Toolset,
    opens_in_prompt: Option<bool>,
    may_answer: MayAnswer,
    /// The reasoning calls whose arguments are still arriving.
    hidden_parts: Vec<Part>,
    /// The text that is arriving, and what has been shown of it.
    text: Option<(TextGate, String)>,
    /// The text so far, while the model writes a thought that the latest result asked for.
    thought: Option<String>,
    /// Text that was held to its end, and what follows it. If it was cut off, it may be thinking.
    until_ending: Option<Vec<MultiTurnStreamItem>>,
}

impl Filter {
    fn push(&mut self, item: MultiTurnStreamItem) -> Vec<MultiTurnStreamItem> {
        if let MultiTurnStreamItem::CompletionCall(call) = &item {
            let is_cut = matches!(
                call.finish_reason,
                Some(FinishReason::Length | FinishReason::ContentFilter)
            );
            let held = self.until_ending.take().filter(|_| !is_cut);
            return held.into_iter().flatten().chain([item]).collect();
        }
        let mut shown = self.pass(item);
        self.until_ending.iter_mut().for_each(|held| held.append(&mut shown));
        shown
    }

    fn pass(&mut self, item: MultiTurnStreamItem) -> Vec<MultiTurnStreamItem> {
        let is_hidden = match &item {
            MultiTurnStreamItem::StreamAssistantItem(Item::Event(event)) => {
                let shown = self.pass_event(event).into_iter().map(Item::Event);
                return shown.map(MultiTurnStreamItem::StreamAssistantItem).collect();
            }
            MultiTurnStreamItem::StreamAssistantItem(_) => self.thought.is_some(),
            MultiTurnStreamItem::ModelTurnRetried { .. } => {
                self.may_answer = match self.thought.as_deref().map(str::trim) {
                    None | Some("") => MayAnswer::Yes,
                    Some(thought)
                        if self.tools.names_an_action(
                            self.tools.before_call_in(thought).unwrap_or(thought),
                        ) =>
                    {
                        MayAnswer::No
                    }
                    Some(_) => MayAnswer::WithoutNamingAnAction,
                };
                take(&mut self.thought).is_some()
            }
            MultiTurnStreamItem::ToolCall { tool_call } => {
                (self.thought, self.may_answer) = (None, MayAnswer::Yes);
                self.is_reasoning(&tool_call.function.name)
            }
            MultiTurnStreamItem::ToolExecutionCommitted { tool_call } => {
                self.is_reasoning(&tool_call.function.name)
            }
            MultiTurnStreamItem::ToolResult { tool_result } => {
                if ends_with_cue(tool_result, &self.tools) {
                    self.thought = Some(String::new());
                }
                self.is_reasoning(&tool_result.name)
            }
            _ => false,
        };
        if is_hidden { Vec::new() } else { vec![item] }
    }

    fn pass_event(&mut self, event: &StreamEvent) -> Vec<StreamEvent> {
        if let Some(thought) = &mut self.thought {
            if let StreamEvent::Text { text, .. } = event {
                *thought += text;
            }
            return Vec::new();
        }
        let is_hidden = match event {
            StreamEvent::Start { kind: PartKind::Reasoning, .. }
            | StreamEvent::Reasoning { .. }
            | StreamEvent::End { content: AssistantContent::Reasoning(_), .. } => {
                self.opens_in_prompt = Some(false);
                true
            }
            StreamEvent::Start { part, name, .. } => {
                // Each turn numbers its parts anew.
                self.hidden_parts.retain(|hidden| hidden != part);
                let is_hidden = name.as_ref().is_some_and(|name| self.is_reasoning(name));
                self.hidden_parts.extend(is_hidden.then_some(*part));
                is_hidden
            }
            StreamEvent::Text { part, text } => {
                return Vec::from_iter(self.show(*part, text, false));
            }
            StreamEvent::Arguments { part, .. } => self.hidden_parts.contains(part),
            StreamEvent::End { part, content: AssistantContent::Text(whole) } => {
                let rest = self.show(*part, "", true);
                if rest.is_some() {
                    self.until_ending.get_or_insert_default();
                }
                self.opens_in_prompt = self.opens_in_prompt.or(template_behind(whole.text()));
                let end = match self.text.take().unwrap_or_else(|| self.new_text()).1 {
                    shown if shown == whole.text() => event.clone(),
                    shown => {
                        StreamEvent::End { part: *part, content: AssistantContent::text(shown) }
                    }
                };
                return rest.into_iter().chain([end]).collect();
            }
            StreamEvent::End { content: AssistantContent::ToolCall(call), .. } => {
                self.is_reasoning(&call.function.name)
            }
            _ => false,
        };
        if is_hidden { Vec::new() } else { vec![event.clone()] }
    }

    fn new_text(&self) -> (TextGate, String) {
        (TextGate::new(&self.tools, self.may_answer, self.opens_in_prompt), String::new())
    }

    fn show(&mut self, part: Part, piece: &str, is_last: bool) -> Option<StreamEvent> {
        let so_far = self.text.take().unwrap_or_else(|| self.new_text());
        let (gate, shown) = self.text.insert(so_far);
        let text = gate.push(piece, is_last);
        *shown += &text;
        (!text.is_empty()).then_some(StreamEvent::Text { part, text })
    }

    fn is_reasoning(&self, name: &ToolName) -> bool {
        self.tools.is_reasoning(name.as_str())
    }
}
