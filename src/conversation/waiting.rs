//! Calls that wait for the host.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    Conversation,
    entry::{Entry, ModelPart, Results},
    out_of_order,
};
use crate::{
    error::Result,
    provider::ModelResponse,
    tool::{
        Call, CallKind, CallResult, OwnedCall, Reply, ReplyKind,
        wording::{CANCELLED, NOT_RUN},
    },
    trace::Reason,
};

/// A call to one of the [host's tools](crate::ToolsetBuilder::host_tool) that has passed the guards.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WaitingCall {
    id: String,
    name: String,
    arguments: String,
    said_since: Vec<String>,
}

impl WaitingCall {
    /// An id that no other call has, and that stays the same in a saved conversation. So it can
    /// keep a payment from being made twice.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The tool's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The arguments as JSON text. They fit the tool's schema, and a slip such as `"2"` for 2 is mended.
    pub fn arguments(&self) -> &str {
        &self.arguments
    }

    /// What the user has [said](Conversation::say) since the model made this call. The model has not
    /// read it, so show it to whoever decides: it can be "Actually, do not refund".
    pub fn said_since(&self) -> &[String] {
        &self.said_since
    }
}

/// It is part of a saved conversation, so these types keep the names of their fields.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct OpenTurn {
    #[serde(default)]
    part: ModelPart,
    pub messages: Vec<Value>,
    pub calls: Vec<Slot>,
    pub said_meanwhile: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Slot {
    call_id: String,
    name: String,
    kind: CallKind,
    state: State,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum State {
    Waiting { id: String, arguments: String },
    Done { content: String, is_error: bool },
}

impl OpenTurn {
    /// Each call counts as cancelled until it has something better.
    pub fn new(response: &ModelResponse, part: ModelPart) -> Self {
        let calls = response.sent.iter().map(|(call, kind)| Slot {
            call_id: call.id.clone(),
            name: call.name.clone(),
            kind: *kind,
            state: State::Done { content: CANCELLED.into(), is_error: true },
        });
        Self {
            part,
            messages: response.messages.clone(),
            calls: calls.collect(),
            said_meanwhile: Vec::new(),
        }
    }

    pub fn entry(&self) -> Entry {
        Entry::Model { part: self.part, raw: self.messages.clone() }
    }

    pub fn shorten_results(&mut self, shorten: impl Fn(&str) -> Option<String>) {
        for slot in &mut self.calls {
            if let State::Done { content, .. } = &mut slot.state
                && let Some(short) = shorten(content)
            {
                *content = short;
            }
        }
    }

    /// The same turn in another format, whose `calls` include any that the provider has run.
    pub fn carried(&self, response: Entry, calls: Vec<(OwnedCall, Option<CallResult>)>) -> Self {
        let mut states = self.calls.iter().map(|slot| slot.state.clone());
        let slots = calls.into_iter().filter_map(|(call, result)| {
            let done = result
                .map(|result| State::Done { content: result.content, is_error: result.is_error });
            Some(Slot {
                call_id: call.id,
                name: call.name,
                kind: CallKind::Function,
                state: done.or_else(|| states.next())?,
            })
        });
        let messages = if let Entry::Model { raw, .. } = response { raw } else { Vec::new() };
        Self { messages, calls: slots.collect(), ..self.clone() }
    }
}

impl Slot {
    pub fn wait(&mut self, call: Call<'_>) {
        self.state = State::Waiting {
            id: uuid::Uuid::new_v4().to_string(),
            arguments: call.arguments.into(),
        };
    }

    pub fn finish(&mut self, reply: &Reply) {
        let is_error = reply.is_error() && reply.kind != ReplyKind::Refused(Reason::Declined);
        self.state = State::Done { content: reply.content_for_history(), is_error };
    }

    fn waiting(&self, said_since: &[String]) -> Option<WaitingCall> {
        let State::Waiting { id, arguments } = self.state.clone() else { return None };
        Some(WaitingCall { id, name: self.name.clone(), arguments, said_since: said_since.into() })
    }

    fn into_result(self) -> Option<(CallResult, CallKind)> {
        let State::Done { content, is_error } = self.state else { return None };
        Some((CallResult { id: self.call_id, name: self.name, content, is_error }, self.kind))
    }
}

impl Conversation {
    /// The calls that wait for you to [finish](Self::finish_call) or [decline](Self::decline_call)
    /// them. There is no next request until you have.
    ///
    /// ```
    /// # use reasoning_toolkit::*;
    /// # #[derive(serde::Deserialize, schemars::JsonSchema)]
    /// # struct Refund { order_id: String }
    /// # let response = serde_json::json!({ "content": [{ "type": "tool_use", "id": "a", "name": "refund", "input": { "order_id": "A1" } }] });
    /// # futures::executor::block_on(async {
    /// let tools = Toolset::builder().host_tool::<Refund>("refund", "Pays an order back.").build()?;
    /// let mut chat = tools.start_run().conversation(Format::Anthropic);
    /// chat.say("Refund A1, please.");
    /// chat.respond(&response).await?;
    /// let saved = chat.save();
    ///
    /// // Once a person has decided, in any process:
    /// let mut chat = tools.resume_conversation(&saved)?;
    /// for call in chat.waiting_calls() {
    ///     chat.decline_call(call.id(), "The order is too old.")?;
    /// }
    /// let request = chat.request()?;
    /// # Ok::<(), Error>(()) }).unwrap();
    /// ```
    pub fn waiting_calls(&self) -> Vec<WaitingCall> {
        let Some(open) = &self.open_turn else { return Vec::new() };
        open.calls.iter().filter_map(|slot| slot.waiting(&open.said_meanwhile)).collect()
    }

    /// Gives a waiting call its result: [`Reply::ok`] or [`Reply::error`]. It fails if no call
    /// with this [`id`](WaitingCall::id) waits, as when it has its result already.
    pub fn finish_call(&mut self, id: &str, reply: Reply) -> Result<()> {
        let mut slots = self.open_turn.iter_mut().flat_map(|open| &mut open.calls).enumerate();
        let found = slots.find_map(|(position, slot)| {
            Some((position, slot.waiting(&[]).filter(|call| call.id == id)?, slot))
        });
        let (position, waiting, slot) =
            found.ok_or_else(|| out_of_order(format!("no call with the id {id:?} is waiting")))?;

        let call = Call::new(&waiting.name, &waiting.arguments).id(&slot.call_id).at(position);
        let reply = self.run.finish_tool_call(call, reply, None);
        slot.finish(&reply);
        self.policy.on_reply(&reply);
        self.close_turn_if_done();
        Ok(())
    }

    /// Tells the model that a waiting call will not run, and why. That counts as no failure. Until
    /// the user speaks, the same call is refused and does not wait again.
    pub fn decline_call(&mut self, id: &str, reason: &str) -> Result<()> {
        self.finish_call(id, Reply::declined(reason))
    }

    /// Sends back each waiting call that this toolset would not have let wait.
    pub(super) fn refuse_stale_calls(&mut self) -> Result<()> {
        for waiting in self.waiting_calls() {
            let refusal = if self.run.toolset().settings().host_tools.contains(&waiting.name) {
                self.run.misfit_of(Call::new(&waiting.name, &waiting.arguments))
            } else if self.run.toolset().tool(&waiting.name).is_some() {
                let message =
                    format!("{NOT_RUN} The tool has changed while the call waited. Call again.");
                Some(Reply::refusal(Reason::UnknownTool, &message))
            } else {
                Some(Reply::refusal(
                    Reason::UnknownTool,
                    "There is no such tool. It was removed while the call waited.",
                ))
            };
            if let Some(refusal) = refusal {
                self.drop_native_thinking();
                self.finish_call(&waiting.id, refusal)?;
            }
        }
        Ok(())
    }

    pub(super) fn check_none_waits(&self) -> Result<()> {
        self.waiting_calls().first().map_or(Ok(()), |call| {
            Err(out_of_order(format!(
                "a call to `{}` waits for you; finish or decline it first",
                call.name.escape_debug()
            )))
        })
    }

    pub(super) fn close_turn_if_done(&mut self) {
        let is_done = |open: &mut OpenTurn| {
            open.calls.iter().all(|slot| matches!(slot.state, State::Done { .. }))
        };
        let Some(open) = self.open_turn.take_if(is_done) else { return };
        self.history.push(Entry::Model { part: open.part, raw: open.messages });
        let results: Vec<_> = open.calls.into_iter().filter_map(Slot::into_result).collect();
        if !results.is_empty() {
            self.history.push(Entry::Results(Results { results, ..Results::default() }));
        }
        // A new message of the user's comes before any thought.
        open.said_meanwhile.into_iter().for_each(|text| self.say(text));
        self.renew_ending();
    }
}
