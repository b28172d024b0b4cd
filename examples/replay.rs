//! Replays recorded conversations through live runs, to see what the guards would have done.
//!
//! `cargo run --example replay -- FILE`. Each line of the file, or each item of its array, has
//! `messages` or `traj` in Chat Completions form, and may have a `reward`. A result that starts with
//! `Error` counts as a failure.

use std::{collections::VecDeque, env, error::Error, fs};

use reasoning_toolkit::{
    Call, EventKind, ReasoningOptions, Reply, Run, Toolset, create_reasoning_tools,
};
use serde_json::{Deserializer, Value};

const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/data/conversations.jsonl");

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let file = fs::read_to_string(env::args().nth(1).unwrap_or(SAMPLE.into()))?;
    let records: Vec<Value> =
        Deserializer::from_str(&file).into_iter().collect::<Result<_, _>>()?;
    let tools = Toolset::from(create_reasoning_tools(ReasoningOptions::default())?);
    let (mut thoughts, mut unchanged, mut signalled, mut solved) = (0, 0, 0, 0);

    for record in records.first().and_then(Value::as_array).unwrap_or(&records) {
        let run = tools.start_run();
        unchanged +=
            replay(&tools, &run, list(record.get("traj").unwrap_or(&record["messages"]))).await;
        thoughts += run.steps().iter().filter(|step| step.thought().is_some()).count();
        if run.events().iter().any(|event| matches!(event.kind(), EventKind::Signal(_))) {
            signalled += 1;
            solved += usize::from(record["reward"].as_f64() == Some(1.0));
        }
    }
    println!("{thoughts} thoughts, {unchanged} with their text unchanged");
    println!("signals in {signalled} runs, of which {solved} were solved");
    Ok(())
}

/// Returns how many thoughts were read exactly as they were sent.
async fn replay(tools: &Toolset, run: &Run, messages: &[Value]) -> usize {
    let (mut waiting, mut unchanged) = (VecDeque::new(), 0);
    for message in messages {
        let content = text(&message["content"]);
        waiting.extend(list(&message["tool_calls"]).iter().map(|call| &call["function"]));
        if message["role"] == "user" {
            run.record_user_message(content);
        } else if message["role"] == "tool"
            && let Some(call) = waiting.pop_front()
        {
            let (name, arguments) = (text(&call["name"]), text(&call["arguments"]));
            if !tools.is_reasoning(name) {
                let reply = if content.starts_with("Error") { Reply::error } else { Reply::ok };
                run.finish_tool_call(Call::new(name, arguments), reply(content), None);
            } else if let Some(step) = run.call(name, arguments).await.step() {
                let sent: Value = serde_json::from_str(arguments).unwrap_or_default();
                unchanged +=
                    usize::from(step.thought().is_some_and(|read| sent["thought"] == read));
            }
        }
    }
    unchanged
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
