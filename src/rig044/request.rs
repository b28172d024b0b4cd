//! Puts a toolset's instructions and examples into each request.

use rig_core::{
    completion::CompletionRequest,
    message::{AssistantContent, AssistantMessage, CallId, Message, ToolName},
};

use crate::{
    tool::{Turn, TurnCall},
    toolset::Toolset,
};

/// Fails if a native tool has taken the name of one of the toolset's, which rig allows silently.
pub(super) fn prepare(request: &mut CompletionRequest, toolset: &Toolset) -> Result<(), String> {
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

    let messages = &mut request.chat_history;
    match messages.first_mut() {
        Some(Message::System { content }) => *content = toolset.system_prompt(content),
        _ => {
            let instructions = Some(toolset.system_prompt("")).filter(|text| !text.is_empty());
            messages.splice(..0, instructions.map(Message::system));
        }
    }
    let start =
        messages.iter().take_while(|message| matches!(message, Message::System { .. })).count();
    let turns = toolset.turns().into_iter().enumerate();
    messages.splice(start..start, turns.flat_map(|(position, turn)| to_messages(turn, position)));
    Ok(())
}

fn to_messages(turn: Turn, position: usize) -> Vec<Message> {
    match turn {
        Turn::User(text) => vec![Message::user(text)],
        Turn::Answer(text) => vec![Message::assistant(text)],
        Turn::Call(TurnCall { name, arguments, result }) => {
            let Ok(name) = ToolName::new(name) else { return Vec::new() };
            let id = TurnCall::id_at(position);
            let call = AssistantContent::tool_call(&id, name.clone(), arguments);
            vec![
                Message::Assistant(AssistantMessage::new(vec![call])),
                Message::tool_result(CallId::from_wire(id), name, result),
            ]
        }
    }
}
