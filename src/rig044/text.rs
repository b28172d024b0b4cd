//! The model's text in a reply, with its remarks told apart from its answer.

use rig_core::message::AssistantContent;

use crate::provider::without_thinking;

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
    let texts = content.into_iter().filter_map(|part| match part {
        AssistantContent::Text(text) => Some(text.text()),
        _ => None,
    });
    without_thinking(&texts.collect::<String>()).into()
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
