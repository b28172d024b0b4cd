//! An event as a few lines for people to read.

use console::Style;
use reasoning_toolkit::{Event, EventKind, Outcome, Refusal, Step};
use serde_json::Map;

use crate::terminal::{visible, visible_line};

pub fn describe(event: &Event, colour: bool) -> String {
    let style = Style::new().force_styling(colour);
    let dim = style.clone().dim();
    let tool = visible_line(event.tool_name().unwrap_or("unknown tool"));
    let (style, label, headline, body) = match event.kind() {
        EventKind::Step(step) if step.was_asked_for() => {
            (style.magenta(), "thought, asked for".into(), String::new(), step_body(step))
        }
        EventKind::Step(step) => (style.magenta(), tool, step_headline(step), step_body(step)),
        EventKind::ToolCall(call) => {
            let took = call.duration().map(|took| format!("{took:.1?}"));
            let facts = [took, call.is_error().then(|| "failed".into())];
            let style = if call.is_error() { style.red() } else { style.cyan() };
            let cause = labelled("cause:", call.cause().unwrap_or_default());
            let body = vec![call.arguments().into(), labelled("→", call.result()), cause];
            (style, tool, joined(facts), body)
        }
        EventKind::Refusal(refusal) => {
            let body = vec![refusal.arguments().into(), labelled("→", refusal.message())];
            let fault = fault_of_reply(refusal);
            let label =
                if fault.is_some() && event.tool_name().is_none() { "reply".into() } else { tool };
            let facts = [Some(format!("refused: {}", refusal.reason())), fault.map(Into::into)];
            (style.red(), label, joined(facts), body)
        }
        EventKind::Waiting(arguments) => {
            (style.yellow(), tool, "waits for the host".into(), vec![arguments.clone()])
        }
        EventKind::Guided => {
            (style.yellow(), "guided".into(), "the steps are guided from here on".into(), vec![])
        }
        EventKind::Reminder(signal) => {
            (style.yellow(), "reminder".into(), signal.to_string(), vec![])
        }
        EventKind::Signal(signal) => (style.red(), "signal".into(), signal.to_string(), vec![]),
        EventKind::UserMessage(text) => {
            (style.blue(), "user".into(), String::new(), vec![text.clone()])
        }
        EventKind::Answer(text) => {
            (style.green(), "answer".into(), String::new(), vec![text.clone()])
        }
        EventKind::Usage(usage) => {
            let (input, output) = (usage.input_tokens(), usage.output_tokens());
            (style.dim(), "tokens".into(), format!("{input} in, {output} out"), vec![])
        }
        EventKind::Outcome(outcome) => {
            let style = if outcome.is_solved() { style.green() } else { style.red() };
            let body = vec![outcome.reason().unwrap_or_default().into()];
            (style, "outcome".into(), outcome_headline(outcome), body)
        }
        _ => (style, "event".into(), String::new(), vec![]),
    };

    let time =
        utc(event, "%H:%M:%S ").map(|time| dim.apply_to(time).to_string()).unwrap_or_default();
    let head = format!("{time}{}  {}", style.bold().apply_to(label), visible_line(&headline));
    let mut lines = vec![head.trim_end().to_owned()];
    // The bar keeps a model's line breaks from passing for new events.
    for text in body {
        lines.extend(text.lines().map(|line| format!("  {} {}", dim.apply_to('│'), visible(line))));
    }
    for note in event.notes() {
        let note = visible_line(&format!("note ({}) {}", note.kind(), note.message()));
        lines.push(format!("  {}", dim.apply_to(note.trim_end())));
    }
    lines.join("\n")
}

pub fn utc(event: &Event, format: &str) -> Option<String> {
    Some(jiff::Timestamp::try_from(event.time()?).ok()?.strftime(format).to_string())
}

/// What was wrong, if a whole reply was refused, and not a call.
fn fault_of_reply(refusal: &Refusal) -> Option<&'static str> {
    match refusal.reason() {
        "announced" => Some("the model answered in place of acting"),
        "misfit" => Some("the reply did not fit the form that was asked for"),
        "narrated" => Some("the model described calls, and made none"),
        "truncated" => Some("the reply was cut off"),
        "call_as_text" => Some("the model wrote a call as text"),
        _ => None,
    }
}

fn outcome_headline(outcome: &Outcome) -> String {
    let result = match outcome.score() {
        _ if outcome.is_solved() => "solved".into(),
        Some(0.0) => "failed".into(),
        Some(score) => format!("failed, with a score of {score}"),
        None => "not scored".into(),
    };
    joined([
        Some(result),
        outcome.failure().map(|kind| kind.to_string()),
        outcome
            .wrong_actions()
            .filter(|&count| count > 0)
            .map(|count| format!("wrong actions: {count}")),
        Some(format!("setup {}", outcome.setup())),
        Some(format!("task {}", outcome.task())),
        outcome.trial().map(|trial| format!("trial {trial}")),
    ])
}

fn step_headline(step: &Step) -> String {
    joined([
        Some(step.title().to_owned()).filter(|title| !title.is_empty()),
        step.next_action().map(|next| format!("next: {next}")),
        step.confidence().map(|confidence| format!("confidence {confidence}")),
    ])
}

fn step_body(step: &Step) -> Vec<String> {
    let fields: Map<_, _> = step.fields().unwrap_or_default();
    let own = fields.iter().map(|(name, value)| {
        format!("{name}: {}", value.as_str().map_or_else(|| value.to_string(), str::to_owned))
    });
    let texts = [
        labelled("result:", step.result().unwrap_or_default()),
        step.thought().or(step.analysis()).unwrap_or_default().into(),
    ];
    texts
        .into_iter()
        .chain(own)
        .chain([labelled("action:", step.action().unwrap_or_default())])
        .collect()
}

fn labelled(label: &str, text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("{label} {text}") }
}

fn joined(facts: impl IntoIterator<Item = Option<String>>) -> String {
    facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}
