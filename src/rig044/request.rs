//! Puts a toolset's instructions and examples into each request, and keeps its order of calls.

use rig_core::{
    completion::CompletionRequest,
    message::{
        AssistantContent, AssistantMessage, CallId, Message, ToolCall, ToolChoice, ToolFunction,
        ToolName, ToolResultContent, UserContent,
    },
};
use serde_json::json;

use super::prompt::Prompt;
use crate::{run::Ask, tool::Part};

/// Fails if a native tool has taken the name of one of the toolset's, which rig allows silently.
pub(super) fn prepare(request: &mut CompletionRequest, prompt: &Prompt) -> Result<(), String> {
    let toolset = prompt.run().toolset();
    let replaced = request.tools.iter().find(|listed| {
        toolset
            .tool(listed.name.as_str())
            .is_some_and(|ours| ours.description() != listed.description)
    });
    if let Some(tool) = replaced {
        return Err(format!(
            "two tools are named `{}`: one in the toolset, and one of the agent's",
            tool.name
        ));
    }
    request.tools.sort_by_key(|tool| !toolset.is_reasoning(tool.name.as_str()));

    // Set here, where rig does not see it, so that a call made in spite of it reaches our guards.
    let offer = prompt.offer();
    request.tools.retain(|tool| offer.held.iter().all(|held| held != tool.name.as_str()));
    if offer.ask == Ask::Thought {
        request.tool_choice = Some(ToolChoice::None);
    }

    if prompt.has_id_sources.set(()).is_ok() {
        prompt.run().set_system_prompt(&id_sources(request));
    }
    let messages = &mut request.chat_history;
    drop_long_arguments(messages, toolset.settings().max_argument_bytes);
    match messages.first_mut() {
        Some(Message::System { content }) => *content = toolset.system_prompt(content),
        _ => {
            let instructions = Some(toolset.system_prompt("")).filter(|text| !text.is_empty());
            messages.splice(..0, instructions.map(Message::system));
        }
    }
    let start =
        messages.iter().take_while(|message| matches!(message, Message::System { .. })).count();
    messages.splice(start..start, toolset.few_shot().into_iter().filter_map(to_message));
    Ok(())
}

/// All in a prompt's first request that the model has not written. Its run may have seen none of that.
fn id_sources(request: &CompletionRequest) -> String {
    let documents =
        request.documents.iter().map(|document| format!("{} {}", document.id, document.text));
    let messages = request.chat_history.iter().flat_map(|message| match message {
        Message::System { content } => vec![content.clone()],
        Message::User { content } => content.iter().flat_map(texts_in).collect(),
        _ => Vec::new(),
    });
    documents.chain(messages).collect::<Vec<_>>().join("\n")
}

fn texts_in(part: &UserContent) -> Vec<String> {
    let of_result = |content: &ToolResultContent| match content {
        ToolResultContent::Text(text) => text.text().to_owned(),
        ToolResultContent::Json { value, .. } => value.to_string(),
        _ => String::new(),
    };
    match part {
        UserContent::Text(text) => vec![text.text().into()],
        UserContent::ToolResult(result) => result.content.iter().map(of_result).collect(),
        _ => Vec::new(),
    }
}

/// Such a call was refused, and every later request would pay for it.
fn drop_long_arguments(messages: &mut [Message], max_bytes: usize) {
    for message in messages {
        let Message::Assistant(message) = message else { continue };
        for part in &mut message.content {
            if let AssistantContent::ToolCall(call) = part
                && json!(call.function.arguments).to_string().len() > max_bytes
            {
                *part = AssistantContent::ToolCall(ToolCall::new(
                    call.id.clone(),
                    ToolFunction::new(call.function.name.clone(), json!({})),
                ));
            }
        }
    }
}

fn to_message(part: Part) -> Option<Message> {
    Some(match part {
        Part::UserMessage(text) => Message::user(text),
        Part::Answer(text) | Part::Commentary(text) => Message::assistant(text),
        Part::Call(call, _) => {
            let arguments = serde_json::from_str(&call.arguments).ok()?;
            let call =
                AssistantContent::tool_call(&call.id, ToolName::new(call.name).ok()?, arguments);
            Message::Assistant(AssistantMessage::new(vec![call]))
        }
        Part::Result(result) => {
            let name = ToolName::new(result.name).ok()?;
            Message::tool_result(CallId::from_wire(result.id), name, result.content)
        }
        _ => return None,
    })
}
