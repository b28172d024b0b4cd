//! What is the same in every request.

use std::sync::Arc;

use serde_json::{Value, json};

use super::form::Form;
use crate::{
    error::{Error, ErrorKind, Result},
    input::stable_hash,
    provider::Format,
    toolset::{AnswerForm, Toolset},
};

pub(super) struct Frame {
    pub system: String,
    pub tools: Vec<Value>,
    pub examples: Vec<Value>,
    pub answer_name: String,
    /// Set if the steps are guided. There are then no `tools`.
    pub form: Option<Arc<Form>>,
}

impl Frame {
    pub fn new(toolset: &Toolset, format: Format, base: &str, answer: &AnswerForm) -> Result<Self> {
        format.check_has_messages()?;
        let mut frame = Self {
            system: toolset.system_prompt_with(base, &toolset.form_prompt(answer)?),
            tools: Vec::new(),
            examples: toolset.few_shot_turns(format)?,
            answer_name: toolset.answer_name(),
            form: None,
        };
        if toolset.guide().is_some() {
            check_defined(toolset, "guided", |_| true)?;
            frame.form = Some(Arc::new(Form::new(toolset, format, answer.clone())?));
            // Such a server refuses a request for JSON whose prompt lacks the word.
            if !format.takes_reply_schema() && !frame.system.contains("json") {
                frame.system =
                    [&frame.system, "\n\nWrite each step as json."].concat().trim_start().into();
            }
        } else {
            let order = toolset.order();
            let is_held_back =
                |name: &str| order.offers_when_ready && !order.required_by(name).is_empty();
            check_defined(toolset, "offer_when_ready", is_held_back)?;
            frame.tools = toolset.definitions_without(&[], answer.typed_tool(toolset), format)?;
        }
        Ok(frame)
    }

    /// Tells whether a resume changes what signed thinking vouches for.
    pub fn hash(&self) -> String {
        let prompt = json!([self.system, self.tools, self.examples]).to_string();
        format!("{:x}", stable_hash([prompt.as_str()]))
    }
}

fn check_defined(
    toolset: &Toolset,
    option: &str,
    is_offered_by_it: impl Fn(&str) -> bool,
) -> Result<()> {
    let only_named =
        toolset.names().find(|name| is_offered_by_it(name) && toolset.defined(name).is_none());
    only_named.map_or(Ok(()), |name| {
        let message = format!("`{option}` must offer `{name}` itself, and has only its name; define it with `host_tool`");
        Err(Error::new(ErrorKind::Options, message))
    })
}
