//! Gemini's `generateContent`.

use schemars::Schema;
use serde_json::{Value, json};

use super::{
    binary::plain_without_binary,
    fields::{field, filled, list, list_mut, object, plain, sum, unread_by_key},
    mend::{Mender, mend_object, to_object},
    stream::{self, Assembler},
    wire::{Ending, Request, Speaker, Wire, role},
};
use crate::{
    tool::{CallKind, CallResult, OwnedCall, Part, Tool},
    trace::Usage,
};

const REFUSALS: &[&str] = &["SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII"];
/// Gemini 3 wants a signature on the first call of each response since the user spoke. This is its
/// documented stand-in.
pub(super) const NO_SIGNATURE: &str = "skip_thought_signature_validator";

pub(super) struct Gemini;

impl Gemini {
    /// All of a request's functions make one entry of its `tools`.
    pub fn declare(definitions: Vec<Value>) -> Value {
        json!({ "functionDeclarations": definitions })
    }
}

impl Wire for Gemini {
    fn definition(&self, tool: &dyn Tool, schema: Schema, strict: bool) -> Value {
        let mut definition = json!({ "name": tool.name(), "description": tool.description() });
        // `parameters` takes only Gemini's own subset, and no object without properties.
        if !strict {
            definition["parametersJsonSchema"] = json!(schema);
        } else if schema.get("properties") != Some(&json!({})) {
            definition["parameters"] = json!(schema);
        }
        definition
    }

    fn recognizes(&self, message: &Value) -> bool {
        let is_untyped = |part: &Value| part.is_object() && part["type"].is_null();
        message["content"].is_null()
            && message["parts"].as_array().is_some_and(|parts| parts.iter().all(is_untyped))
    }

    fn takes(&self, message: &Value) -> bool {
        self.recognizes(message) && !["assistant", "system"].contains(&role(message).as_str())
    }

    fn has_thinking(&self, message: &Value) -> bool {
        let is_thinking =
            |part| field(part, "thought") == true || !field(part, "thoughtSignature").is_null();
        list(&message["parts"]).iter().any(is_thinking)
    }

    fn read_message(&self, message: &Value) -> Result<Vec<Part>, &'static str> {
        let speaker = match role(message).as_str() {
            "model" => Some(Speaker::Model),
            "" | "function" | "tool" => Some(Speaker::User),
            _ => Speaker::of(message)?,
        };
        let parts = list(&message["parts"]).iter().filter_map(read_part).collect();
        Ok(speaker.map(|speaker| speaker.claim(parts)).unwrap_or_default())
    }

    fn read_response(&self, response: &Value) -> Option<(Vec<Value>, Ending)> {
        if let Some(reason) = field(field(response, "promptFeedback"), "blockReason").as_str() {
            return Some((Vec::new(), Ending::Refused(reason.into())));
        }
        if !response["candidates"].is_array() && !field(response, "usageMetadata").is_object() {
            return None;
        }
        let candidate = &response["candidates"][0];
        let reason = plain(field(candidate, "finishReason"));
        let ending = match reason.as_str() {
            "" | "STOP" | "FINISH_REASON_UNSPECIFIED" => Ending::Done,
            "MAX_TOKENS" | "CONTINUATION" => Ending::Truncated(reason),
            "MALFORMED_FUNCTION_CALL"
            | "MALFORMED_RESPONSE"
            | "UNEXPECTED_TOOL_CALL"
            | "TOO_MANY_TOOL_CALLS" => Ending::Malformed(reason),
            _ if REFUSALS.iter().any(|refusal| reason.ends_with(refusal)) => {
                Ending::Refused(reason)
            }
            _ => Ending::Failed(reason),
        };
        let mut messages = Vec::new();
        if candidate["content"].is_object() {
            let mut message = candidate["content"].clone();
            message["role"] = "model".into();
            messages.push(message);
        }
        Some((messages, ending.unless_unfinished(candidate.get("finishReason"))))
    }

    fn read_usage(&self, response: &Value) -> Option<Usage> {
        let count = |key| field(field(response, "usageMetadata"), key);
        Usage::reported(
            sum(["promptTokenCount", "toolUsePromptTokenCount"].map(count)),
            sum(["candidatesTokenCount", "thoughtsTokenCount"].map(count)),
        )
    }

    // Results go by their order, and the arguments are always an object.
    fn mend(&self, message: &mut Value, mender: &mut Mender<'_>) {
        for part in list_mut(message, "parts") {
            let Some(call) = part.get_mut("functionCall") else { continue };
            mender.name(call);
            call.get_mut("args").filter(|args| args.is_object()).into_iter().for_each(mend_object);
        }
    }

    fn write_request(&self, request: Request<'_>) -> Value {
        let system = filled(request.system).map(|text| json!({ "parts": [{ "text": text }] }));
        let forced = request.forced_tool.map(|name| json!({ "functionCallingConfig": { "mode": "ANY", "allowedFunctionNames": [name] } }));
        let no_calls = || json!({ "functionCallingConfig": { "mode": "NONE" } });
        object([
            ("tools", filled(request.tools)),
            ("systemInstruction", system),
            ("contents", Some(request.messages.into())),
            ("toolConfig", request.forbids_calls.then(no_calls).or(forced)),
            ("generationConfig", request.schema.map(|schema| json!({ "responseMimeType": "application/json", "responseJsonSchema": schema }))),
        ])
    }

    fn arguments_mut<'a>(&self, message: &'a mut Value) -> Vec<&'a mut Value> {
        let parts = list_mut(message, "parts").iter_mut();
        parts.filter_map(|part| part.pointer_mut("/functionCall/args")).collect()
    }

    fn excuse_signature(&self, message: &mut Value) {
        let mut parts = list_mut(message, "parts").iter_mut();
        if let Some(call) = parts.find(|part| part["functionCall"].is_object()) {
            call["thoughtSignature"] = NO_SIGNATURE.into();
        }
    }

    fn results_mut<'a>(&self, message: &'a mut Value) -> Vec<&'a mut Value> {
        list_mut(message, "parts")
            .iter_mut()
            .filter_map(|part| part.pointer_mut("/functionResponse/response"))
            .collect()
    }

    fn assembler(&self) -> Box<dyn Assembler> {
        Box::<stream::Gemini>::default()
    }

    fn calls_key(&self) -> Option<&'static str> {
        Some("parts")
    }

    fn write_text(&self, speaker: Speaker, text: &str) -> Value {
        let role = if speaker == Speaker::Model { "model" } else { "user" };
        json!({ "role": role, "parts": [{ "text": text }] })
    }

    fn write_calls(&self, text: &str, calls: &[OwnedCall]) -> Vec<Value> {
        let write = |call: &OwnedCall| json!({ "functionCall": { "name": call.name, "args": to_object(&call.arguments) } });
        let text = filled(text).map(|text| json!({ "text": text }));
        let parts: Value = text.into_iter().chain(calls.iter().map(write)).collect();
        vec![json!({ "role": "model", "parts": parts })]
    }

    fn write_results(&self, results: &[(CallResult, CallKind)]) -> Vec<Value> {
        let write = |(result, _): &(CallResult, _)| {
            let key = if result.is_error { "error" } else { "output" };
            let mut response = json!({ "name": result.name, "response": { key: result.content } });
            if !result.id.is_empty() {
                response["id"] = result.id.as_str().into();
            }
            json!({ "functionResponse": response })
        };
        vec![json!({ "role": "user", "parts": results.iter().map(write).collect::<Value>() })]
    }

    fn joining_key(&self) -> Option<&'static str> {
        Some("parts")
    }
}

fn read_part(part: &Value) -> Option<Part> {
    let get = |key| Some(field(part, key)).filter(|value| !value.is_null());
    let call = |from: &Value, name: String, arguments: &Value, kind| {
        Part::Call(OwnedCall { id: plain(&from["id"]), name, arguments: plain(arguments) }, kind)
    };
    let result = |from: &Value, (content, is_error)| {
        let (id, name) = (plain(&from["id"]), plain(&from["name"]));
        Part::Result(CallResult { id, name, content, is_error })
    };
    Some(if let Some(made) = get("functionCall") {
        call(made, plain(&made["name"]), &made["args"], CallKind::Function)
    } else if let Some(made) = get("toolCall") {
        call(made, plain(field(made, "toolType")), &made["args"], CallKind::Hosted)
    } else if let Some(code) = get("executableCode") {
        call(code, "code_execution".into(), code, CallKind::Hosted)
    } else if let Some(given) = get("functionResponse").or(get("toolResponse")) {
        result(given, read_result(&given["response"]))
    } else if let Some(given) = get("codeExecutionResult") {
        result(given, (plain(&given["output"]), given["outcome"] != "OUTCOME_OK"))
    } else if part["thought"] == true {
        return None;
    } else if get("inlineData").or(get("fileData")).is_some() {
        Part::Answer("[file]".into())
    } else if let Some(text) = get("text") {
        Part::Answer(plain(text))
    } else {
        unread_by_key(part)?
    })
}

/// The content, and whether it is an error. A lone `output` or `error` is only the envelope.
fn read_result(response: &Value) -> (String, bool) {
    let is_lone = response.as_object().is_some_and(|fields| fields.len() == 1);
    let inner = response.get("output").or(response.get("error")).filter(|_| is_lone);
    (plain_without_binary(inner.unwrap_or(response)), !response["error"].is_null())
}
