//! A client's `tool_choice`, which is for the whole response, as it holds for each turn.

use serde_json::{Value, json};

use super::{
    error::Result,
    fields::list,
    hosted::{Hosted, is_hosted},
};

/// The choice in the upstream's terms, where the gateway's tools are functions.
pub fn translate(mut choice: Value, hosted: &Hosted) -> Result<Value> {
    if is_hosted(&choice) {
        return Ok(hosted.names_for(&choice)?.first().map_or("auto".into(), |name| function(name)));
    }
    if choice["type"] == "allowed_tools" && choice["tools"].is_array() {
        let mut allowed = Vec::new();
        for tool in list(&choice["tools"]) {
            if is_hosted(tool) {
                allowed.extend(hosted.names_for(tool)?.iter().map(|name| function(name)));
            } else {
                allowed.push(tool.clone());
            }
        }
        choice["tools"] = allowed.into();
    }
    Ok(choice)
}

/// The choice after a turn that held only steps.
pub fn after_steps(choice: &Value, hosted: &Hosted, was_held_back: bool) -> Value {
    // A model that may call only the guarded tool could never pass its checkpoint.
    if was_held_back
        && choice["name"].is_string()
        && let Some(reasoning) = hosted.tools.tools().first()
    {
        return function(reasoning.name());
    }
    if needs_clients_tool(choice, hosted) {
        return choice.clone();
    }
    // Reasoning has met the choice, which would otherwise force it for ever.
    let mut relaxed = choice.clone();
    if choice["type"] == "allowed_tools" {
        relaxed["mode"] = "auto".into();
    } else if choice == "required" || choice.is_object() {
        relaxed = "auto".into();
    }
    relaxed
}

/// Whether the response must end in a call that is not the gateway's.
pub fn needs_clients_tool(choice: &Value, hosted: &Hosted) -> bool {
    if choice["type"] == "allowed_tools" {
        let has_other = list(&choice["tools"]).iter().any(|tool| !hosted.is_reasoning(tool));
        return choice["mode"] == "required" && has_other;
    }
    let names_other = choice.is_object() && !hosted.is_reasoning(choice);
    names_other || (choice == "required" && hosted.has_other_tools)
}

/// The choice once only the tools that pass `is_kept` are on offer.
pub fn narrowed(mut choice: Value, is_kept: impl Fn(&Value) -> bool) -> Value {
    if let Some(allowed) = choice.get_mut("tools").and_then(Value::as_array_mut) {
        allowed.retain(is_kept);
        return if allowed.is_empty() { "none".into() } else { choice };
    }
    if choice.is_object() && !is_kept(&choice) { "auto".into() } else { choice }
}

fn function(name: &str) -> Value {
    json!({ "type": "function", "name": name })
}

/// Whether the choice leaves the model the function `name`. Some upstreams ignore it.
pub fn allows(choice: &Value, name: &str) -> bool {
    let is_it = |tool: &Value| tool["name"] == name;
    *choice != "none"
        && (choice["type"] != "allowed_tools" || list(&choice["tools"]).iter().any(is_it))
}
