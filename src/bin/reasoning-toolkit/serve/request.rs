//! A client's request, as the upstream gets it turn by turn.

use reasoning_toolkit::{Format, Toolset};
use serde_json::{Value, json};

use super::{
    error::{ApiError, Result},
    fields::list,
    history,
    hosted::is_hosted,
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
        "`{param}` cannot be honoured, because the gateway stores nothing. Send the conversation in \
         `input`, with the earlier responses' output items."
    );
    ApiError::invalid(param, message)
}

pub struct UpstreamRequest {
    body: Value,
    max_output_tokens: Option<u64>,
    has_own_tools: bool,
}

impl UpstreamRequest {
    pub fn new(mut body: Value, input: &[Value], tools: &Toolset) -> Result<Self> {
        let is_set = |param: &&str| !matches!(body[*param], Value::Null | Value::Bool(false));
        if let Some(param) =
            ["previous_response_id", "conversation", "background"].into_iter().find(is_set)
        {
            return Err(stateless(param));
        }
        let invalid = |error: reasoning_toolkit::Error| ApiError::invalid("tools", error);

        let own_tools: Vec<_> =
            list(&body["tools"]).iter().filter(|tool| !is_hosted(tool)).cloned().collect();
        let has_own_tools = !own_tools.is_empty();
        body["tools"] = [tools.definitions(Format::OpenAiResponses).map_err(invalid)?, own_tools]
            .concat()
            .into();
        if is_hosted(&body["tool_choice"]) {
            let first = tools
                .tools()
                .first()
                .map(|tool| json!({ "type": "function", "name": tool.name() }));
            body["tool_choice"] = first.unwrap_or("auto".into());
        }

        if !matches!(body["instructions"], Value::Null | Value::String(_)) {
            return Err(ApiError::invalid("instructions", "`instructions` must be a string."));
        }
        let instructions = tools.system_prompt(body["instructions"].as_str().unwrap_or_default());
        if !instructions.is_empty() {
            body["instructions"] = instructions.into();
        }

        let mut items: Vec<_> = input.iter().flat_map(history::for_upstream).collect();
        let is_system = |item: &&Value| item["role"] == "system" || item["role"] == "developer";
        let start = items.iter().take_while(is_system).count();
        items.splice(start..start, tools.few_shot_turns(Format::OpenAiResponses).map_err(invalid)?);
        body["input"] = items.into();

        Ok(Self { max_output_tokens: body["max_output_tokens"].as_u64(), has_own_tools, body })
    }

    pub fn to_json(&self) -> String {
        self.body.to_string()
    }

    /// Adds a turn that held only reasoning, so that the upstream can be asked again.
    pub fn go_on_after(&mut self, turn: &[Value], tools: &Toolset) {
        if let Some(input) = self.body["input"].as_array_mut() {
            input.extend(turn.iter().flat_map(history::for_upstream));
        }
        // A choice that only reasoning can satisfy has been met, and would now force it for ever.
        let choice = &self.body["tool_choice"];
        let names_reasoning = choice["name"].as_str().is_some_and(|name| tools.is_reasoning(name));
        if names_reasoning || (choice == "required" && !self.has_own_tools) {
            self.body["tool_choice"] = "auto".into();
        }
    }

    pub fn force_answer(&mut self) {
        self.body["tool_choice"] = "none".into();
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
