//! The request half of a turn.

use std::{mem::take, sync::Arc};

use serde_json::{Value, json};

use super::{Conversation, form::Form, history::is_prompt, out_of_order};
use crate::{
    error::{Error, ErrorKind, Result},
    input::stable_hash,
    provider::{Request, Speaker},
    tool::{Part, Tool, wording::LAST_TURN},
    toolset::Origin,
};

/// What is the same in every request.
pub(super) struct Frame {
    system: String,
    tools: Vec<Value>,
    examples: Vec<Value>,
    /// Set if the steps are guided. There are then no `tools`.
    pub form: Option<Arc<Form>>,
}

impl Conversation {
    /// The body of the next request: the system prompt, the examples, the history, the tools, and
    /// a `tool_choice` if an answer or a thought is due. A guided step has a schema in place of the tools. Add the model, and any settings of your own.
    ///
    /// Each request extends the last one, as prompt caches and signed thinking need. It fails if
    /// the format cannot express a tool, a call waits for you, or it is the user's turn.
    pub fn request(&self) -> Result<Value> {
        let frame = self.frame()?;
        self.check_models_turn()?;
        let (offer, toolset) = (self.offer(), self.run.toolset());
        let answer_name = toolset.answer_name();
        let mut request = Request {
            system: &frame.system,
            tools: Vec::new(),
            messages: frame.examples.clone(),
            forbids_calls: false,
            forced_tool: None,
            schema: None,
            marks_cache: self.caches_prompt,
        };
        if let Some(form) = &frame.form {
            self.format.append(&mut request.messages, self.history_in_form());
            request.schema = (!offer.thought_first).then(|| form.schema(&offer)).transpose()?;
        } else {
            self.format.append(&mut request.messages, self.messages.iter().cloned());
            request.tools = match &offer.held[..] {
                [] => frame.tools.clone(),
                held => toolset.definitions_without(held, self.answer_tool(), self.format)?,
            };
            if offer.limit().is_some() && self.answer.0.is_some() {
                request.forced_tool = Some(&answer_name);
                // Most formats cannot force a call.
                let notice = self.format.write_text(Speaker::User, &LAST_TURN.join(&answer_name));
                self.format
                    .append(&mut request.messages, self.missing_reply().into_iter().chain(notice));
            } else {
                // A choice among no tools is refused, but the host adds those that it has only named.
                request.forbids_calls = offer.forbids_calls() && toolset.names().next().is_some();
            }
        }
        self.format.write_request(request)
    }

    fn answer_tool(&self) -> Option<Arc<dyn Tool>> {
        self.answer.0.as_ref().map(|_| self.answer.tool(self.run.toolset().answer_name()))
    }

    /// The history holds ordinary calls, which a guided model must read as the steps that it wrote.
    fn history_in_form(&self) -> Vec<Value> {
        let (mut messages, mut between) = (Vec::new(), Vec::new());
        let write = |parts| {
            self.run.toolset().in_form(parts, &self.answer).into_iter().filter_map(
                |part| match part {
                    Part::Answer(text) => self.format.write_text(Speaker::Model, &text),
                    Part::UserMessage(text) => self.format.write_text(Speaker::User, &text),
                    _ => None,
                },
            )
        };
        for (message, marked) in
            self.messages.iter().zip(self.read_parts(&self.messages, Origin::Unguarded))
        {
            // A message of the user's can hold more than text.
            if matches!(marked[..], [Part::UserMessage(_)]) || is_prompt(message) {
                messages.extend(write(take(&mut between)).chain([message.clone()]));
                continue;
            }
            // The marked results have lost their cues.
            let whole = self.parts_of(message);
            between.extend(marked.into_iter().zip(whole).map(|parts| match parts {
                (_, result @ Part::Result(_)) => result,
                (marked, _) => marked,
            }));
        }
        messages.extend(write(between));
        messages
    }

    pub(super) fn frame(&self) -> Result<&Frame> {
        if let Some(frame) = self.frame.get() {
            return Ok(frame);
        }
        self.format.check_has_messages()?;
        let tools = self.run.toolset();
        let is_guided = tools.guide().is_some();
        let is_ours_to_offer = |name: &&str| {
            is_guided
                || tools.order().offers_when_ready && !tools.order().required_by(name).is_empty()
        };
        if let Some(name) =
            tools.names().filter(is_ours_to_offer).find(|name| tools.defined(name).is_none())
        {
            let option = if is_guided { "guided" } else { "offer_when_ready" };
            let message = format!(
                "`{option}` must offer `{name}` itself, and has only its name; define it with `host_tool`"
            );
            return Err(Error::new(ErrorKind::Options, message));
        }
        let mut system = tools.system_prompt_with(&self.system, &tools.form_prompt(&self.answer)?);
        // Such a server refuses a request for JSON whose prompt lacks the word.
        if is_guided && !self.format.takes_reply_schema() && !system.contains("json") {
            system = [&system, "\n\nWrite each step as json."].concat().trim_start().into();
        }
        let frame = Frame {
            system,
            tools: if is_guided {
                Vec::new()
            } else {
                tools.definitions_without(&[], self.answer_tool(), self.format)?
            },
            examples: tools.few_shot_turns(self.format)?,
            form: is_guided
                .then(|| Form::new(tools, self.format, self.answer.clone()))
                .transpose()?
                .map(Arc::new),
        };
        Ok(self.frame.get_or_init(|| frame))
    }

    /// Tells whether a resume changes what signed thinking vouches for.
    pub(super) fn prompt_hash(&self) -> Option<String> {
        let Frame { system, tools, examples, .. } = self.frame().ok()?;
        let prompt = json!([system, tools, examples]).to_string();
        Some(format!("{:x}", stable_hash([prompt.as_str()])))
    }

    pub(super) fn check_models_turn(&self) -> Result<()> {
        self.check_none_waits()?;
        if self.answer.lacks_its_type() {
            return Err(out_of_order(
                "the answer has a type, which a save cannot hold; call `with_answer` again after a resume",
            ));
        }
        let problem = "the model has nothing to answer; `say` something first";
        self.is_models_turn().then_some(()).ok_or_else(|| out_of_order(problem))
    }

    pub(super) fn is_models_turn(&self) -> bool {
        self.policy.has_begun()
            || matches!(self.last_part(), Some(Part::UserMessage(_) | Part::Result(_)))
    }
}
