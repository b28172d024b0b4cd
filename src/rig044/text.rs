//! The model's text in a reply, with its remarks told apart from its answer.

use rig_core::message::AssistantContent;

use crate::{input::is_blank, provider::split_thinking};

/// The text of a reply, without what the model marked as commentary or as thinking.
///
/// On OpenAI's Responses API a model can say "Let me think." and "42" in one reply, and rig's
/// `output()` joins the two. Pass `response.content()` to get the answer alone.
pub fn answer_in(content: &[AssistantContent]) -> String {
    joined(content.iter().filter(|part| !is_commentary(part)))
}

pub(super) fn commentary_in(content: &[AssistantContent]) -> String {
    joined(content.iter().filter(|part| is_commentary(part)))
}

pub(super) fn joined<'a>(content: impl IntoIterator<Item = &'a AssistantContent>) -> String {
    split_thinking(&all_text(content), None).rest.into()
}

/// Texts stand apart if they are two messages of the Responses API.
fn all_text<'a>(content: impl IntoIterator<Item = &'a AssistantContent>) -> String {
    let mut all = String::new();
    for part in content {
        let AssistantContent::Text(text) = part else { continue };
        if !all.is_empty() && part.native_item().is_some_and(|item| item["type"] == "message") {
            all += "\n\n";
        }
        all += text.text();
    }
    all
}

pub(super) fn has_thinking(content: &[AssistantContent]) -> bool {
    content.iter().any(|part| matches!(part, AssistantContent::Reasoning(_)))
        || !is_blank(split_thinking(&all_text(content), None).thinking)
}

fn is_commentary(part: &AssistantContent) -> bool {
    part.native_item().is_some_and(|item| item["phase"] == "commentary")
}

/// Whether a reply has nothing for the user, and no call.
pub(super) fn is_empty(content: &[AssistantContent]) -> bool {
    let is_more_than_text = |part: &AssistantContent| {
        matches!(part, AssistantContent::ToolCall(_) | AssistantContent::Image(_))
    };
    !content.iter().any(is_more_than_text) && answer_in(content).trim().is_empty()
}

pub(super) fn count_calls(content: &[AssistantContent]) -> usize {
    content.iter().filter(|part| matches!(part, AssistantContent::ToolCall(_))).count()
}

/// The tool with whose call a reply starts, if it goes on to repeat that call.
pub(super) fn repeated_call(content: &[AssistantContent]) -> Option<&str> {
    let mut calls = content.iter().filter_map(|part| match part {
        AssistantContent::ToolCall(call) => Some(&call.function),
        _ => None,
    });
    let (first, second) = (calls.next()?, calls.next()?);
    (first == second).then(|| first.name.as_str())
}
