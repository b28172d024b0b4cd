//! The request half of a turn.

use serde_json::Value;

use super::{Conversation, out_of_order};
use crate::{
    error::{Error, ErrorKind, Result},
    provider::Request,
    tool::Part,
};

/// What is the same in every request.
pub(super) struct Frame {
    system: String,
    tools: Vec<Value>,
    examples: Vec<Value>,
}

impl Conversation {
    /// The body of the next request: the system prompt, the examples, the history, the tools, and
    /// a `tool_choice` if an answer or a thought is due. Add the model, and any settings of your own.
    ///
    /// Each request extends the last one, as prompt caches and signed thinking need. It fails if
    /// the format cannot express a tool, a call waits for you, or it is the user's turn.
    pub fn request(&self) -> Result<Value> {
        let frame = self.frame()?;
        self.check_models_turn()?;
        let mut messages = frame.examples.clone();
        self.format.append(&mut messages, self.messages.iter().cloned());
        let (offer, toolset) = (self.offer(), self.run.toolset());
        let tools = match &offer.held[..] {
            [] => frame.tools.clone(),
            held => toolset.definitions_without(held, self.format)?,
        };
        // A choice among no tools is refused, but the host adds those that it has only named.
        let has_tools = toolset.names().next().is_some();
        self.format.write_request(Request {
            system: &frame.system,
            tools,
            messages,
            forbids_calls: offer.forbids_calls() && has_tools,
            marks_cache: self.caches_prompt,
        })
    }

    fn frame(&self) -> Result<&Frame> {
        if let Some(frame) = self.frame.get() {
            return Ok(frame);
        }
        let tools = self.run.toolset();
        let mut guarded = tools.order().require.keys().filter(|_| tools.order().offers_when_ready);
        if let Some(name) = guarded.find(|name| tools.defined(name).is_none()) {
            let message = format!(
                "`offer_when_ready` cannot hold back `{name}`, which you add to the request yourself; define it with `host_tool`"
            );
            return Err(Error::new(ErrorKind::Options, message));
        }
        let frame = Frame {
            system: tools.system_prompt(&self.system),
            tools: tools.definitions(self.format)?,
            examples: tools.few_shot_turns(self.format)?,
        };
        Ok(self.frame.get_or_init(|| frame))
    }

    pub(super) fn check_models_turn(&self) -> Result<()> {
        self.check_none_waits()?;
        self.format.check_has_messages()?;
        if self.policy.has_begun()
            || matches!(self.last_part(), Some(Part::UserMessage(_) | Part::Result(_)))
        {
            return Ok(());
        }
        Err(out_of_order("the model has nothing to answer; `say` something first"))
    }
}
