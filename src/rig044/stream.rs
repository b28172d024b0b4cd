//! Keeps reasoning out of what an end user sees.

use futures_util::{StreamExt, stream};
use rig_agent::agent::{MultiTurnStreamItem, StreamingResult};
use rig_core::{
    completion::FinishReason,
    message::{AssistantContent, ToolName},
    streaming::{Item, Part, PartKind, StreamEvent},
};

use crate::{
    provider::{VisibleText, template_behind},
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
    let (hidden_parts, text, undecided, until_ending) = Default::default();
    let mut filter = Filter { tools, opens_in_prompt, hidden_parts, text, undecided, until_ending };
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
    /// The reasoning calls whose arguments are still arriving.
    hidden_parts: Vec<Part>,
    /// The text that is arriving, and what has been shown of it.
    text: Option<(VisibleText, String)>,
    /// Set after a result that can call for a thought. The reply is held until rig has taken it for
    /// the answer, since a thought and an answer that is turned down both end in a retry.
    undecided: Option<Vec<MultiTurnStreamItem>>,
    /// Text that was held to its end, and what follows it. If it was cut off, it may be thinking.
    until_ending: Option<Vec<MultiTurnStreamItem>>,
}

impl Filter {
    fn push(&mut self, item: MultiTurnStreamItem) -> Vec<MultiTurnStreamItem> {
        let mut shown = Vec::new();
        match &item {
            MultiTurnStreamItem::ToolCall { .. } => shown = self.release_calls(),
            MultiTurnStreamItem::ToolResult { tool_result }
                if self.can_call_for_a_thought(tool_result.name.as_str()) =>
            {
                self.undecided.get_or_insert_default();
            }
            _ => {}
        }
        for item in self.hold_until_ending(item) {
            shown.extend(self.decide(item));
        }
        shown
    }

    fn hold_until_ending(&mut self, item: MultiTurnStreamItem) -> Vec<MultiTurnStreamItem> {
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

    /// Holds back or lets through what the rest of the filter would show.
    fn decide(&mut self, item: MultiTurnStreamItem) -> Vec<MultiTurnStreamItem> {
        let Some(held) = &mut self.undecided else { return vec![item] };
        match item {
            MultiTurnStreamItem::StreamAssistantItem(_) => held.push(item),
            MultiTurnStreamItem::ModelTurnRetried { .. } => held.clear(),
            MultiTurnStreamItem::FinalResponse(_) => return held.drain(..).chain([item]).collect(),
            _ => return vec![item],
        }
        Vec::new()
    }

    /// What was held of a reply that has turned out to hold calls. Its text can be the thought.
    fn release_calls(&mut self) -> Vec<MultiTurnStreamItem> {
        let is_text = |item: &MultiTurnStreamItem| {
            let MultiTurnStreamItem::StreamAssistantItem(Item::Event(event)) = item else {
                return true;
            };
            matches!(
                event,
                StreamEvent::Start { kind: PartKind::Text, .. }
                    | StreamEvent::Text { .. }
                    | StreamEvent::End { content: AssistantContent::Text(_), .. }
            )
        };
        self.undecided.take().into_iter().flatten().filter(|item| !is_text(item)).collect()
    }

    fn can_call_for_a_thought(&self, tool: &str) -> bool {
        let has_checkpoint = self.tools.order().has_checkpoint(tool);
        self.tools.thinks_after(tool) || has_checkpoint && self.tools.all_cues().next().is_some()
    }

    fn pass(&mut self, item: MultiTurnStreamItem) -> Vec<MultiTurnStreamItem> {
        let is_hidden = match &item {
            MultiTurnStreamItem::StreamAssistantItem(Item::Event(event)) => {
                let shown = self.pass_event(event).into_iter().map(Item::Event);
                return shown.map(MultiTurnStreamItem::StreamAssistantItem).collect();
            }
            MultiTurnStreamItem::ToolCall { tool_call }
            | MultiTurnStreamItem::ToolExecutionCommitted { tool_call } => {
                self.is_reasoning(&tool_call.function.name)
            }
            MultiTurnStreamItem::ToolResult { tool_result } => self.is_reasoning(&tool_result.name),
            _ => false,
        };
        if is_hidden { Vec::new() } else { vec![item] }
    }

    fn pass_event(&mut self, event: &StreamEvent) -> Vec<StreamEvent> {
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

    fn new_text(&self) -> (VisibleText, String) {
        let tools = self.tools.names().map(str::to_owned).collect();
        (VisibleText::new(tools, self.opens_in_prompt), String::new())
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
