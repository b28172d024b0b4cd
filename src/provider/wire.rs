//! What each provider's file knows.

use schemars::Schema;
use serde_json::Value;

use super::{mend::Mender, stream::Assembler};
use crate::{
    tool::{CallKind, CallResult, OwnedCall, Part, Tool},
    trace::Usage,
};

pub(super) trait Wire {
    /// One tool, as an entry of the request's list.
    fn definition(&self, tool: &dyn Tool, schema: Schema, strict: bool) -> Value;

    /// Whether a message of unknown origin shows signs of this form.
    fn recognizes(&self, message: &Value) -> bool;

    /// Whether the provider would take a message of this shape in a history.
    fn takes(&self, message: &Value) -> bool;

    /// A problem ends a sentence that starts with "message 3".
    fn read_message(&self, message: &Value) -> Result<Vec<Part>, &'static str>;

    /// The model's messages, and why it stopped. `None` if the response is in another form.
    fn read_response(&self, response: &Value) -> Option<(Vec<Value>, Ending)>;

    /// Whether the response's stop reason says that it holds a call.
    fn promises_call(&self, _response: &Value) -> bool {
        false
    }

    /// Whether a message of the model's holds native thinking apart from its text.
    fn has_thinking(&self, message: &Value) -> bool;

    /// The thinking of a message of the model's, where a server can have put the reply there instead.
    fn misplaced_text<'a>(&self, _message: &'a Value) -> Option<&'a str> {
        None
    }

    fn read_usage(&self, response: &Value) -> Option<Usage>;

    /// Changes in a message of the model's what a server would not take back, and nothing else.
    fn mend(&self, message: &mut Value, mender: &mut Mender<'_>);

    fn write_text(&self, speaker: Speaker, text: &str) -> Value;

    /// The messages of one response: its calls, with any `text` before them.
    fn write_calls(&self, text: &str, calls: &[OwnedCall]) -> Vec<Value>;

    /// The messages that answer the calls of one turn.
    fn write_results(&self, results: &[(CallResult, CallKind)]) -> Vec<Value>;

    /// The arguments of each call in a message that the host is to run.
    fn arguments_mut<'a>(&self, message: &'a mut Value) -> Vec<&'a mut Value>;

    /// Gives the calls in a message that Gemini did not write the stand-in for its signature.
    fn excuse_signature(&self, _message: &mut Value) {}

    /// The content of each result in a message.
    fn results_mut<'a>(&self, message: &'a mut Value) -> Vec<&'a mut Value>;

    fn write_request(&self, request: Request<'_>) -> Value;

    fn assembler(&self) -> Box<dyn Assembler>;

    /// The key of the list in a message that holds its calls.
    fn calls_key(&self) -> Option<&'static str>;

    /// Where the roles must take turns, the key of the list by which two messages are joined.
    fn joining_key(&self) -> Option<&'static str> {
        None
    }
}

/// All of a request but the model and its settings.
pub(crate) struct Request<'a> {
    pub system: &'a str,
    pub tools: Vec<Value>,
    pub messages: Vec<Value>,
    pub forbids_calls: bool,
    /// The one tool to call. Only Gemini gets it, as each other form has servers that refuse such a choice.
    pub forced_tool: Option<&'a str>,
    /// The JSON Schema that the reply must fit.
    pub schema: Option<Value>,
    pub marks_cache: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Speaker {
    User,
    Model,
}

impl Speaker {
    pub fn role(self) -> &'static str {
        match self {
            Self::User => "user",
            Self::Model => "assistant",
        }
    }

    /// `None` for the system prompt, which is no part of a run.
    pub fn of(message: &Value) -> Result<Option<Self>, &'static str> {
        match role(message).as_str() {
            "system" | "developer" => Ok(None),
            "user" => Ok(Some(Self::User)),
            "assistant" => Ok(Some(Self::Model)),
            _ => Err("has a role other than system, developer, user, assistant or tool"),
        }
    }

    /// The parts of a message that were read as the model's, as this speaker's.
    ///
    /// A user's texts make one message, which follows any results.
    pub fn claim(self, parts: Vec<Part>) -> Vec<Part> {
        if self == Self::Model {
            return parts;
        }
        let (mut texts, mut others) = (Vec::new(), Vec::new());
        for part in parts {
            match part {
                Part::Answer(text) => texts.push(text),
                other => others.push(other),
            }
        }
        others.push(Part::UserMessage(texts.join("\n")));
        others
    }
}

pub(super) fn role(message: &Value) -> String {
    message["role"].as_str().unwrap_or_default().trim().to_ascii_lowercase()
}

/// Why the model stopped. Each text is the provider's own word on it.
pub(super) enum Ending {
    Done,
    /// The provider's own tools are still at work. The same conversation must be sent again.
    Paused,
    Truncated(String),
    Refused(String),
    /// The model wrote a call that the server could not parse.
    Malformed(String),
    Failed(String),
}

impl Ending {
    /// A stop reason that is there, and null, says that the model is still writing.
    pub fn unless_unfinished(self, reason: Option<&Value>) -> Self {
        match (self, reason) {
            (Self::Done, Some(Value::Null)) => Self::Failed("its stop reason is null".into()),
            (ending, _) => ending,
        }
    }
}
