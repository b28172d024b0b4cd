//! The request half of a turn.

use std::sync::atomic::Ordering;

use serde_json::Value;

use super::{Conversation, ask::kind_of, entry::Entry, frame::Frame, out_of_order};
use crate::{
    error::Result,
    provider::{Request, system_texts},
    run::{Ask, Offer},
};

impl Conversation {
    /// The body of the next request: the system prompt, the examples, the history, the tools, and
    /// a `tool_choice` if an answer or a thought is due. A guided step has a schema in place of the
    /// tools. Add the model, and any settings of your own.
    ///
    /// Until the user speaks again, each request extends the last one, as prompt caches and signed
    /// thinking need. It fails if a call waits for you, or it is the user's turn.
    pub fn request(&self) -> Result<Value> {
        self.frame()?;
        self.check_models_turn()?;
        let offer = self.offer();
        self.awaits_thought.store(offer.ask == Ask::Thought, Ordering::Relaxed);
        self.has_shown_text.store(false, Ordering::Relaxed);
        self.format.write_request(kind_of(offer.ask).write(self, &offer)?)
    }

    /// What every kind of request starts from: the frame and the history.
    pub(super) fn request_so_far(&self, offer: &Offer) -> Result<Request<'_>> {
        let (frame, toolset) = (self.frame()?, self.toolset());
        let (tools, history) = if frame.form.is_some() {
            let entries = self.history.without_own_words(self.history.latest_message());
            (Vec::new(), self.writer().guided(&entries, &self.answer, self.opens_in_prompt))
        } else {
            let tools = match &offer.held[..] {
                [] => frame.tools.clone(),
                held => toolset.definitions_without(
                    held,
                    self.answer.typed_tool(toolset),
                    self.format,
                )?,
            };
            // Our earlier words stay, as signed thinking vouches for them.
            (tools, self.writer().plain(self.history.entries(), 0))
        };
        let mut messages = frame.examples.clone();
        self.format.append(&mut messages, history);
        Ok(Request {
            system: &frame.system,
            tools,
            messages,
            forbids_calls: false,
            forced_tool: None,
            schema: None,
            marks_cache: self.caches_prompt,
        })
    }

    pub(super) fn frame(&self) -> Result<&Frame> {
        if let Some(frame) = self.frame.get() {
            return Ok(frame);
        }
        let frame = Frame::new(self.toolset(), self.format, &self.system, &self.answer)?;
        self.run.set_system_prompt(&self.all_system_text());
        Ok(self.frame.get_or_init(|| frame))
    }

    /// The host's prompt, and the system messages that it has added since.
    fn all_system_text(&self) -> String {
        let added = self.history.entries().iter().flat_map(|entry| match entry {
            Entry::System(raw) => system_texts(raw).collect(),
            _ => Vec::new(),
        });
        [self.system.clone()].into_iter().chain(added).collect::<Vec<_>>().join("\n")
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
            || self.ends_without_reply()
            || matches!(self.history.entries().last(), Some(Entry::User(_)))
    }

    pub(super) fn ends_without_reply(&self) -> bool {
        matches!(self.history.entries().last(), Some(Entry::Results(_) | Entry::Host(_)))
    }
}
