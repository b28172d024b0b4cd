//! Replays recorded conversations through live runs, to see what the guards would have done.
//!
//! `cargo run --example replay -- FILE`, where each line has `messages` in Chat Completions form.

use std::{
    env,
    error::Error,
    fs::File,
    io::{BufRead, BufReader},
};

use reasoning_toolkit::{
    Call, EventKind, ReasoningOptions, Reply, Toolset, create_reasoning_tools,
};
use serde_json::Value;

const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/data/conversations.jsonl");

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let path = env::args().nth(1).unwrap_or(SAMPLE.into());
    let tools = Toolset::from(create_reasoning_tools(ReasoningOptions::default())?);
    let (mut thoughts, mut unchanged, mut runs_with_thoughts, mut guards) = (0, 0, 0, 0);

    for line in BufReader::new(File::open(path)?).lines() {
        let conversation: Value = serde_json::from_str(&line?)?;
        let run = tools.start_run();
        let mut sent = Vec::new();
        for message in list(&conversation["messages"]) {
            if message["role"] == "user" {
                run.record_user_message(text(&message["content"]));
            }
            for call in list(&message["tool_calls"]) {
                let (name, arguments) =
                    (text(&call["function"]["name"]), text(&call["function"]["arguments"]));
                if !tools.is_reasoning(name) {
                    run.record_tool_call(
                        Call::new(name, arguments),
                        Reply::ok("(not replayed)"),
                        None,
                    );
                } else if let Some(thought) =
                    run.call(name, arguments).await.step().and_then(|step| step.thought())
                {
                    sent.push(
                        serde_json::from_str::<Value>(arguments)
                            .is_ok_and(|json| json["thought"] == thought),
                    );
                }
            }
        }
        thoughts += run.steps().iter().filter(|step| step.thought().is_some()).count();
        unchanged += sent.iter().filter(|&&is_same| is_same).count();
        runs_with_thoughts += usize::from(!sent.is_empty());
        let events = run.events().into_iter();
        guards += events
            .filter(|event| matches!(event.kind(), EventKind::Reminder(_) | EventKind::Signal(_)))
            .count();
    }
    println!(
        "{thoughts} thoughts in {runs_with_thoughts} runs, {unchanged} with their text unchanged; \
         guards fired {guards} times"
    );
    Ok(())
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
