//! Events as `tracing` spans, after OpenTelemetry's conventions for generative AI.

use std::cell::Cell;

use serde_json::Value;
use tracing::field::Empty;

use super::{
    event::{Event, EventKind},
    filter::Detail,
    signal::Signal,
    sink::{FilteredSink, Sink},
};

const TARGET: &str = "reasoning_toolkit";

thread_local! {
    static IS_RIGS_CALL: Cell<bool> = const { Cell::new(false) };
}

/// A [`Sink`] that reports each call as an `execute_tool` span, and each guard as a warning.
///
/// Spans hold no text unless you raise the [`detail`](Sink::detail). A span is made when its call
/// has ended, so the tool's time is in the attribute `reasoning_toolkit.duration_ms`.
/// Where rig has an `execute_tool` span for the call, this adds a child named `tool_details`.
///
/// ```
/// use reasoning_toolkit::{Detail, Sink, Toolset, tracing_sink};
///
/// let tools = Toolset::builder().sink(tracing_sink().detail(Detail::Titles)).build()?;
/// # Ok::<(), reasoning_toolkit::Error>(())
/// ```
pub fn tracing_sink() -> FilteredSink {
    report.detail(Detail::NoText)
}

fn report(event: &Event) {
    match event.kind() {
        EventKind::Step(step) => {
            let span = call_span(event);
            span.record("reasoning_toolkit.step.kind", name_of(step.kind()));
            span.record("reasoning_toolkit.step.title", non_empty(step.title()));
            span.record("reasoning_toolkit.step.next_action", step.next_action().and_then(name_of));
            span.record("reasoning_toolkit.step.confidence", step.confidence());
            let arguments = non_empty(step.text()).and_then(|_| serde_json::to_string(step).ok());
            span.record("gen_ai.tool.call.arguments", arguments);
        }
        EventKind::ToolCall(call) => {
            let span = call_span(event);
            let millis = call.duration().map(|took| took.as_secs_f64() * 1e3);
            span.record("reasoning_toolkit.duration_ms", millis);
            span.record("gen_ai.tool.call.arguments", non_empty(call.arguments()));
            if call.is_error() {
                span.record("error.type", "tool_error").record("otel.status_code", "error");
                span.record("reasoning_toolkit.cause", call.cause());
            } else {
                span.record("gen_ai.tool.call.result", non_empty(call.result()));
            }
        }
        EventKind::Refusal(refusal) => {
            call_span(event)
                .record("gen_ai.tool.call.arguments", non_empty(refusal.arguments()))
                .record("error.type", refusal.reason())
                .record("otel.status_code", "error");
        }
        EventKind::Reminder(signal) => warn(event, "reminder", *signal),
        EventKind::Signal(signal) => warn(event, "signal", *signal),
        EventKind::UserMessage(_)
        | EventKind::Answer(_)
        | EventKind::Usage(_)
        | EventKind::Outcome(_)
        | EventKind::Waiting(_)
        | EventKind::Started(_)
        | EventKind::Guided
        | EventKind::Unknown => {}
    }
}

fn call_span(event: &Event) -> tracing::Span {
    let tool = event.tool_name().unwrap_or(if event.step().is_some() {
        "asked_thought"
    } else {
        "unknown"
    });
    // The conventions forbid an invented conversation id.
    let conversation = (!event.origin.has_generated_run_id()).then(|| event.run_id());
    // A span's name must be a literal.
    macro_rules! span {
        ($name:literal) => {
            tracing::info_span!(
                target: TARGET,
                $name,
                otel.name = format!("{} {tool}", $name),
                otel.kind = "internal",
                otel.status_code = Empty,
                gen_ai.operation.name = Empty,
                gen_ai.tool.name = tool,
                "gen_ai.tool.type" = "function",
                gen_ai.tool.call.id = event.call_id(),
                gen_ai.tool.call.arguments = Empty,
                gen_ai.tool.call.result = Empty,
                gen_ai.agent.name = event.agent_name(),
                gen_ai.conversation.id = conversation,
                "error.type" = Empty,
                reasoning_toolkit.run_id = event.run_id(),
                reasoning_toolkit.duration_ms = Empty,
                reasoning_toolkit.cause = Empty,
                reasoning_toolkit.step.kind = Empty,
                reasoning_toolkit.step.title = Empty,
                reasoning_toolkit.step.next_action = Empty,
                reasoning_toolkit.step.confidence = Empty,
            )
        };
    }
    if rig_has_a_span() {
        return span!("tool_details");
    }
    let span = span!("execute_tool");
    span.record("gen_ai.operation.name", "execute_tool");
    span
}

/// Marks what `record` records as calls that rig made. The current span cannot tell, since a tool
/// can make further calls inside rig's span, in a run of its own.
#[cfg(feature = "rig044")]
pub(crate) fn record_for_rig<T>(record: impl FnOnce() -> T) -> T {
    let before = IS_RIGS_CALL.replace(true);
    let recorded = record();
    IS_RIGS_CALL.set(before);
    recorded
}

/// A second `execute_tool` span would have the call counted twice.
fn rig_has_a_span() -> bool {
    let current = tracing::Span::current().metadata();
    IS_RIGS_CALL.get() && current.is_some_and(|span| span.name() == "execute_tool")
}

fn warn(event: &Event, stage: &str, signal: Signal) {
    tracing::warn!(
        target: TARGET,
        { reasoning_toolkit.run_id = event.run_id(), reasoning_toolkit.guard.stage = stage },
        "{signal}"
    );
}

fn non_empty(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}

fn name_of(variant: impl serde::Serialize) -> Option<String> {
    match serde_json::to_value(variant) {
        Ok(Value::String(name)) => Some(name),
        _ => None,
    }
}
