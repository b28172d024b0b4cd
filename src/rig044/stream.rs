//! Keeps reasoning calls out of what an end user sees.

use std::{future::ready, mem::take};

use futures_util::StreamExt;
use rig_agent::agent::{MultiTurnStreamItem, StreamingResult};
use rig_core::{
    message::{AssistantContent, ToolName},
    streaming::{Item, Part, StreamEvent},
};

use super::text::ends_with_cue;
use crate::toolset::Toolset;

/// Drops the reasoning tools' calls, argument fragments and results from a prompt's stream, and
/// the thoughts that the host [asked for](crate::ReasoningOptions::think_after).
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
    let mut filter = Filter { tools: tools.into(), hidden_parts: Vec::new(), is_thinking: false };
    Box::pin(stream.filter(move |item| ready(!item.as_ref().is_ok_and(|item| filter.hides(item)))))
}

struct Filter {
    tools: Toolset,
    /// The reasoning calls whose arguments are still arriving.
    hidden_parts: Vec<Part>,
    /// Whether the latest result asked for a thought, and that turn is still under way.
    is_thinking: bool,
}

impl Filter {
    fn hides(&mut self, item: &MultiTurnStreamItem) -> bool {
        match item {
            MultiTurnStreamItem::StreamAssistantItem(_) if self.is_thinking => true,
            MultiTurnStreamItem::ModelTurnRetried { .. } => take(&mut self.is_thinking),
            MultiTurnStreamItem::StreamAssistantItem(Item::Event(event)) => self.hides_event(event),
            MultiTurnStreamItem::ToolCall { tool_call }
            | MultiTurnStreamItem::ToolExecutionCommitted { tool_call } => {
                self.is_thinking &= !matches!(item, MultiTurnStreamItem::ToolCall { .. });
                self.is_reasoning(&tool_call.function.name)
            }
            MultiTurnStreamItem::ToolResult { tool_result } => {
                self.is_thinking |= ends_with_cue(tool_result, &self.tools);
                self.is_reasoning(&tool_result.name)
            }
            _ => false,
        }
    }

    fn hides_event(&mut self, event: &StreamEvent) -> bool {
        match event {
            StreamEvent::Start { part, name, .. } => {
                // Each turn numbers its parts anew.
                self.hidden_parts.retain(|hidden| hidden != part);
                let is_hidden = name.as_ref().is_some_and(|name| self.is_reasoning(name));
                self.hidden_parts.extend(is_hidden.then_some(*part));
                is_hidden
            }
            StreamEvent::Arguments { part, .. } => self.hidden_parts.contains(part),
            StreamEvent::End { content: AssistantContent::ToolCall(call), .. } => {
                self.is_reasoning(&call.function.name)
            }
            _ => false,
        }
    }

    fn is_reasoning(&self, name: &ToolName) -> bool {
        self.tools.is_reasoning(name.as_str())
    }
}
