//! The way from a call to its reply.

use std::{
    any::Any,
    panic::AssertUnwindSafe,
    time::{Duration, Instant},
};

use futures_util::{FutureExt, TryFutureExt, future::join_all};

use super::{
    Run,
    journal::Journal,
    order::Objection,
    refusals::{for_objection, unknown_tool},
};
use crate::{
    input::{is_blank, nests_too_deeply},
    schema::{Fitted, fit_arguments},
    tool::{
        Call, CallContext, Reply, Tool, bad_arguments, fitted,
        wording::{CRASHED, NOT_RUN},
    },
    trace::{Note, Reason},
};

/// A call that may run, under its tool's own name.
struct Admitted<'a> {
    tool: &'a dyn Tool,
    call: Call<'a>,
    /// Set if the model wrote another name.
    note: Option<Note>,
}

impl Run {
    /// Runs one call from the model, and records it. `arguments` is the provider's raw text.
    ///
    /// It cannot fail: bad arguments, an unknown tool, an error and a panic all give a reply that
    /// the model can act on. A call that you cancel, as with a time-out, is recorded as failed.
    pub async fn call(&self, name: &str, arguments: &str) -> Reply {
        self.call_one(Call::new(name, arguments)).await
    }

    pub(crate) async fn call_one(&self, call: Call<'_>) -> Reply {
        match self.admit(call) {
            Ok(admitted) => self.execute(admitted).await,
            Err(refusal) => refusal,
        }
    }

    /// Runs the calls of one turn concurrently. The replies come back in the calls' order.
    ///
    /// First the calls are checked in order, and reasoning calls are recorded on the way. So a
    /// thought passes a checkpoint for the calls after it, but has seen no result of this turn.
    /// Then the other tools run, and each is recorded as it ends. A call that repeats an earlier
    /// one of the turn does not run.
    ///
    /// ```
    /// # use reasoning_toolkit::*;
    /// # futures::executor::block_on(async {
    /// # let run = Toolset::from(create_reasoning_tools(ReasoningOptions::default())?).start_run();
    /// let calls = [
    ///     Call::new("think", r#"{"title":"Plan","thought":"Ask for the weather."}"#).id("call_1"),
    ///     Call::new("get_weather", "{}").id("call_2"),
    /// ];
    /// let replies = run.call_all(calls).await;
    /// assert_eq!(replies[1].content(), "There is no such tool. Call one of: think, analyze.");
    /// # Ok::<(), Error>(()) }).unwrap();
    /// ```
    pub fn call_all<'a>(
        &self,
        calls: impl IntoIterator<Item = Call<'a>>,
    ) -> impl Future<Output = Vec<Reply>> + Send {
        // Collected at once, so that the future is `Send` whatever the iterator is.
        self.call_in_order(calls.into_iter().collect())
    }

    async fn call_in_order(&self, calls: Vec<Call<'_>>) -> Vec<Reply> {
        let mut pending = Vec::with_capacity(calls.len());
        for (position, call) in calls.into_iter().enumerate() {
            pending.push(self.start_call(call.at(position)).await);
        }
        join_all(pending).await
    }

    /// Checks a call, and runs it if it is for reasoning. The future that this gives runs any other.
    pub(crate) async fn start_call<'a>(
        &'a self,
        call: Call<'a>,
    ) -> impl Future<Output = Reply> + Send {
        let admitted = match self.admit(call) {
            Ok(admitted) if admitted.tool.is_reasoning() => Err(self.execute(admitted).await),
            other => other,
        };
        async move {
            match admitted {
                Ok(admitted) => self.execute(admitted).await,
                Err(finished) => finished,
            }
        }
    }

    /// Records that a call to one of the host's tools waits, and gives the arguments that the host
    /// must get. Or else it records its refusal.
    pub(crate) fn start_waiting(&self, call: Call<'_>) -> Result<String, Reply> {
        let Fitted { text, notes } = self.mended(call);
        let call = Call { arguments: &text, ..call };
        self.check_hosts_call(call)?;
        self.0.journal.record_waiting(call, notes);
        Ok(text)
    }

    /// The arguments as the tool gets them. The guards and the log go by these, or a call in other
    /// capitals would pass for another call.
    pub(super) fn mended(&self, call: Call<'_>) -> Fitted {
        let is_read = call.arguments.len() <= self.toolset().settings().max_argument_bytes;
        let tool = self.toolset().defined(call.name).filter(|tool| is_read && !tool.is_reasoning());
        tool.and_then(|tool| fit_arguments(tool.schema(), call.arguments).ok())
            .filter(|fitted| !fitted.notes.is_empty())
            .unwrap_or_else(|| Fitted { text: call.arguments.into(), notes: Vec::new() })
    }

    /// Asks whether the host may run one of its own tools now. If the limits or the
    /// [guards](crate::Guards) say no, this records the refusal, which is the error
    /// and goes to the model. Ask once for each call, as the guards count them.
    pub fn check_tool_call(&self, call: Call<'_>) -> Result<(), Reply> {
        self.check_hosts_call(call)?;
        // A resumed run must know that the thought is used up, and that the call was made.
        let matters_later = self.toolset().order().is_strict
            || call.response.is_some()
            || self.toolset().actions().named().contains_key(call.name);
        if matters_later && !self.toolset().is_reasoning(call.name) {
            self.0.journal.record_waiting(call, Vec::new());
        }
        Ok(())
    }

    fn check_hosts_call(&self, call: Call<'_>) -> Result<(), Reply> {
        self.check(call)?;
        self.misfit_of(call)
            .map_or(Ok(()), |refusal| Err(self.finish_tool_call(call, refusal, None)))
    }

    /// The refusal for arguments that do not fit their `host_tool` just as they are written.
    pub(crate) fn misfit_of(&self, call: Call<'_>) -> Option<Reply> {
        let (tool, context) = (self.toolset().defined_host_tool(call.name)?, self.context(call));
        // It only reads the arguments, so one poll finishes it.
        let reply = call_without_panic(tool, call.arguments, &context).now_or_never()?;
        if reply.is_error() {
            return Some(reply);
        }
        // The host acts on this very text, so a value that needs mending will not do.
        reply.notes.first().map(|slip| bad_arguments(slip.message()))
    }

    pub(crate) fn check(&self, call: Call<'_>) -> Result<(), Reply> {
        let mended = self.mended(call);
        let call = Call { arguments: &mended.text, ..call };
        self.0.journal.with_order(|order| order.on_call(call));
        let is_reasoning = self.0.journal.toolset.tool(call.name).is_some_and(Tool::is_reasoning);
        let for_action = || if is_reasoning { None } else { self.refusal_for_action(call) };
        let refusal = self.refusal_for_size(call).or_else(for_action);
        refusal.map_or(Ok(()), |refusal| Err(self.0.journal.record_call(call, refusal, None)))
    }

    /// Records a call that the host ran itself, with [`Reply::ok`] or [`Reply::error`] as its
    /// result, and returns the reply to send to the model. If the call keeps failing, that also has
    /// a reminder or a [signal](Reply::signal).
    pub fn finish_tool_call(&self, call: Call<'_>, reply: Reply, took: Option<Duration>) -> Reply {
        let Fitted { text, notes } = self.mended(call);
        let reply = if reply.notes.is_empty() { Reply { notes, ..reply } } else { reply };
        self.0.journal.record_call(Call { arguments: &text, ..call }, reply, took)
    }

    /// The tool to run, or else the recorded refusal.
    fn admit<'a>(&'a self, call: Call<'a>) -> Result<Admitted<'a>, Reply> {
        let toolset = &self.0.journal.toolset;
        let (tool, note) = match toolset.tool(call.name) {
            Some(tool) => (tool, None),
            None if toolset.settings().host_tools.contains(call.name) => {
                self.0.journal.with_order(|order| order.on_call(call));
                let message = format!(
                    "{NOT_RUN} The host runs this tool, and must use `check_tool_call` or a `Conversation` for it."
                );
                return Err(self.finish_tool_call(
                    call,
                    Reply::refusal(Reason::HostTool, &message),
                    None,
                ));
            }
            None => match toolset.meant_by(call.name, &[]) {
                Some((tool, note)) => (tool, Some(note)),
                None => return Err(self.refuse_unknown(call, toolset.names())),
            },
        };
        let call = Call { name: tool.name(), ..call };
        self.check(call).map(|()| Admitted { tool, call, note })
    }

    /// Records a call to a tool that is not among `available`.
    pub(crate) fn refuse_unknown<'a>(
        &self,
        call: Call<'_>,
        available: impl Iterator<Item = &'a str>,
    ) -> Reply {
        self.0.journal.with_order(|order| order.on_call(call));
        let held = if self.toolset().order().offers_when_ready {
            self.tools_not_ready()
        } else {
            Vec::new()
        };
        let available = available.filter(|name| held.iter().all(|(tool, _)| tool != name));
        self.finish_tool_call(call, unknown_tool(available), None)
    }

    /// Each tool that needs a look-up which has never succeeded, with the first such look-up.
    pub(super) fn tools_not_ready(&self) -> Vec<(&str, &str)> {
        self.0.journal.with_order(|order| order.lookups.not_ready(self.toolset().order()))
    }

    fn refusal_for_size(&self, call: Call<'_>) -> Option<Reply> {
        let max_bytes = self.0.journal.toolset.settings().max_argument_bytes;
        (call.arguments.len() > max_bytes).then(|| {
            let message =
                format!("The arguments are over {max_bytes} bytes. Call again with shorter ones.");
            Reply::refusal(Reason::TooLarge, &message)
        })
    }

    fn refusal_for_action(&self, call: Call<'_>) -> Option<Reply> {
        if nests_too_deeply(call.arguments) {
            return Some(Reply::too_deep());
        }
        let admitted = self.0.journal.with_order(|order| {
            let call = order.place(call);
            order.admit(self.toolset(), call)
        });
        Some(match admitted.err()? {
            Objection::NoThought if self.0.journal.is_budget_spent() => {
                Reply::refusal(Reason::Checkpoint, NOT_RUN)
            }
            objection => for_objection(&objection, self.toolset_in_use()),
        })
    }

    async fn execute(&self, Admitted { tool, call, note }: Admitted<'_>) -> Reply {
        let (journal, context) = (&self.0.journal, self.context(call));
        self.announce_start(call);
        let mut running =
            Running { journal, call, started: (!tool.is_reasoning()).then(Instant::now) };
        let mut reply = call_without_panic(tool, call.arguments, &context).await;
        reply.notes.extend(note);
        self.finish_tool_call(call, reply, running.started.take().map(|started| started.elapsed()))
    }

    pub(crate) fn announce_start(&self, call: Call<'_>) {
        if !self.toolset().tool(call.name).is_some_and(Tool::is_reasoning) {
            self.0.journal.announce_start(call);
        }
    }

    pub(crate) fn context<'a>(&'a self, call: Call<'a>) -> CallContext<'a> {
        CallContext {
            origin: Some(&self.0.journal.origin),
            call_id: call.id,
            memory: Some(&self.0.journal.memory),
            state: Some(&self.0.state),
        }
    }
}

/// Records a call that is dropped before it ends, since the tool may already have acted.
struct Running<'a> {
    journal: &'a Journal,
    call: Call<'a>,
    started: Option<Instant>,
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        if let Some(started) = self.started {
            self.journal.record_call(self.call, Reply::cancelled(), Some(started.elapsed()));
        }
    }
}

/// Holds the arguments to the schema first, whoever wrote the tool.
pub(crate) fn call_without_panic<'a>(
    tool: &'a dyn Tool,
    arguments: &'a str,
    context: &'a CallContext<'a>,
) -> impl Future<Output = Reply> + Send {
    let work = async move {
        let claims_object = is_blank(arguments) || arguments.trim_start().starts_with('{');
        if tool.is_reasoning() || !claims_object {
            return tool.call(arguments, context).await;
        }
        match fitted(tool.schema(), arguments) {
            Ok(Fitted { text, notes }) => {
                let mut reply = tool.call(&text, context).await;
                reply.notes.extend(notes);
                reply
            }
            Err(refusal) => refusal,
        }
    };
    AssertUnwindSafe(work).catch_unwind().unwrap_or_else(crashed)
}

fn crashed(panic: Box<dyn Any + Send>) -> Reply {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    let message = formatted.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
    Reply::error(CRASHED).with_cause(format!("panic: {message}"))
}
