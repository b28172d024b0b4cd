//! A client's request, as the upstream gets it turn by turn.

use reasoning_toolkit::{Format, Toolset};
use serde_json::{Value, json};

use super::{
    choice,
    error::{ApiError, Result},
    fields::list,
    history,
    hosted::{Hosted, is_hosted},
};

/// OpenAI refuses a lower `max_output_tokens`.
const MIN_OUTPUT_TOKENS: u64 = 16;

/// Takes `input` out of the request, as a list of items.
pub fn take_input(request: &mut Value) -> Result<Vec<Value>> {
    match request.get_mut("input").map(Value::take).unwrap_or_default() {
        Value::String(text) => Ok(vec![json!({ "role": "user", "content": text })]),
        Value::Array(items) => Ok(items),
        Value::Null => Ok(Vec::new()),
        _ => Err(ApiError::invalid("input", "`input` must be a string or a list of items.")),
    }
}

pub fn stateless(param: &str) -> ApiError {
    let message = format!(
        "`{param}` cannot be honoured, because the gateway keeps no responses. Send the conversation in \
         `input`, with the earlier responses' output items."
    );
    ApiError::invalid(param, message)
}

pub struct UpstreamRequest {
    body: Value,
    max_output_tokens: Option<u64>,
    /// The client's, in the upstream's terms.
    choice: Value,
}

impl UpstreamRequest {
    pub fn new(mut body: Value, input: &[Value], hosted: &Hosted) -> Result<Self> {
        let tools = &hosted.tools;
        let is_set = |param: &&str| !matches!(body[*param], Value::Null | Value::Bool(false));
        if let Some(param) =
            ["previous_response_id", "conversation", "background"].into_iter().find(is_set)
        {
            return Err(stateless(param));
        }
        let invalid = |error: reasoning_toolkit::Error| ApiError::invalid("tools", error);

        let own_tools: Vec<_> =
            list(&body["tools"]).iter().filter(|tool| !is_hosted(tool)).cloned().collect();
        body["tools"] = [tools.definitions(Format::OpenAiResponses).map_err(invalid)?, own_tools]
            .concat()
            .into();
        if !body["max_tool_calls"].is_null() && !body["max_tool_calls"].is_u64() {
            return Err(ApiError::invalid(
                "max_tool_calls",
                "`max_tool_calls` must be a whole number.",
            ));
        }

        let mut items = history::for_upstream(input, &[]);
        let is_system = |item: &&Value| item["role"] == "system" || item["role"] == "developer";
        let start = items.iter().take_while(is_system).count();
        add_instructions(&mut body, &mut items[..start], tools)?;
        items.splice(start..start, tools.few_shot_turns(Format::OpenAiResponses).map_err(invalid)?);
        body["input"] = items.into();

        let choice = choice::translate(body["tool_choice"].clone(), hosted)?;
        let max_output_tokens = body["max_output_tokens"].as_u64();
        let mut request = Self { max_output_tokens, choice: choice.clone(), body };
        request.choose(choice);
        Ok(request)
    }

    fn choose(&mut self, choice: Value) {
        if !choice.is_null() {
            self.body["tool_choice"] = choice;
        }
    }

    /// The client's `tool_choice`, in the upstream's terms.
    pub fn clients_choice(&self) -> &Value {
        &self.choice
    }

    pub fn to_json(&self) -> String {
        self.body.to_string()
    }

    /// Adds a turn that held only reasoning, so that the upstream can be asked again.
    pub fn go_on_after(&mut self, turn: &[Value], hosted: &Hosted, was_held_back: bool) {
        if let Some(input) = self.body["input"].as_array_mut() {
            input.extend(history::for_upstream(turn, input));
        }
        self.choose(choice::after_steps(&self.choice, hosted, was_held_back));
    }

    /// Leaves the model only its answer, which is a call if the client requires one.
    pub fn force_answer(&mut self, hosted: &Hosted) {
        if choice::needs_clients_tool(&self.choice, hosted) {
            self.keep_tools(|tool| !hosted.is_reasoning(tool));
        } else {
            self.choose("none".into());
        }
    }

    /// What is left of the client's `max_tool_calls`.
    pub fn calls_left(&self) -> Option<u64> {
        self.body["max_tool_calls"].as_u64()
    }

    pub fn deduct_calls(&mut self, made: u64) {
        if let Some(left) = self.calls_left() {
            self.body["max_tool_calls"] = left.saturating_sub(made).into();
        }
    }

    /// Leaves the tools that `max_tool_calls` is not about: those that the client runs.
    pub fn withdraw_built_in_tools(&mut self, hosted: &Hosted) {
        self.keep_tools(|tool| !hosted.is_reasoning(tool) && is_run_by_client(tool));
        // Some upstreams refuse a limit of 0.
        if let Some(body) = self.body.as_object_mut() {
            body.shift_remove("max_tool_calls");
        }
    }

    fn keep_tools(&mut self, is_kept: impl Fn(&Value) -> bool) {
        let kept: Vec<_> =
            list(&self.body["tools"]).iter().filter(|tool| is_kept(tool)).cloned().collect();
        if kept.is_empty() {
            return self.choose("none".into());
        }
        self.body["tools"] = kept.into();
        self.choose(choice::narrowed(self.choice.clone(), is_kept));
    }

    /// The client's limit is for the whole response. Says whether enough is left for another turn.
    pub fn deduct_output_tokens(&mut self, used: u64) -> bool {
        let Some(left) = self.max_output_tokens.map(|max| max.saturating_sub(used)) else {
            return true;
        };
        self.body["max_output_tokens"] = left.into();
        left >= MIN_OUTPUT_TOKENS
    }
}

fn is_run_by_client(tool: &Value) -> bool {
    let kind = tool["type"].as_str().unwrap_or_default();
    matches!(kind, "function" | "custom" | "namespace" | "shell" | "local_shell" | "apply_patch")
        || kind.starts_with("computer")
}

/// Adds the toolkit's instructions to the client's, wherever those are. Servers turn both places
/// into system messages, and some templates refuse a second one.
fn add_instructions(body: &mut Value, system_items: &mut [Value], tools: &Toolset) -> Result<()> {
    if !matches!(body["instructions"], Value::Null | Value::String(_)) {
        return Err(ApiError::invalid("instructions", "`instructions` must be a string."));
    }
    let given = body["instructions"].as_str().unwrap_or_default();
    if given.is_empty()
        && let Some(Value::String(text)) = system_items.last_mut().and_then(last_text)
    {
        *text = tools.system_prompt(text);
        return Ok(());
    }
    let instructions = tools.system_prompt(given);
    if !instructions.is_empty() {
        body["instructions"] = instructions.into();
    }
    Ok(())
}

fn last_text(message: &mut Value) -> Option<&mut Value> {
    match message.get_mut("content")? {
        Value::Array(parts) => parts.iter_mut().rev().find_map(|part| part.get_mut("text")),
        text => Some(text),
    }
}
