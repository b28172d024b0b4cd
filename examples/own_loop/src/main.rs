//! Drives a toolset from a plain Chat Completions loop.
//!
//! `cargo run -p own-loop-example -- MODEL "question"`, with `OPENAI_API_KEY` or `OPENAI_BASE_URL` set.

use std::{env, error::Error};

use reasoning_toolkit::{
    Format, ReasoningOptions, SignalPolicy, Toolset, create_reasoning_tools, create_tool,
};
use serde_json::{Value, json};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Lookup {
    order_id: String,
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let (model, question) =
        env::args().nth(1).zip(env::args().nth(2)).ok_or("give a model and a question")?;
    let lookup_order =
        create_tool("lookup_order", "Finds an order.", |lookup: Lookup| async move {
            Ok(format!("{} was delivered 12 days ago", lookup.order_id))
        });
    let reasoning = create_reasoning_tools(ReasoningOptions::default())?;
    let tools = Toolset::builder().toolkit(reasoning).tool(lookup_order).build()?;
    let definitions = tools.definitions(Format::OpenAiChat)?;

    let run = tools.start_run();
    run.record_user_message(&question);
    let mut messages = vec![
        json!({ "role": "system", "content": tools.system_prompt("You are a support agent.") }),
        json!({ "role": "user", "content": question }),
    ];
    let (client, mut policy) = (async_openai::Client::new(), SignalPolicy::default());
    for _ in 0..20 {
        let choice = if policy.must_answer() { "none" } else { "auto" };
        let request = json!({
            "model": model, "messages": messages, "tools": definitions, "tool_choice": choice,
        });
        let response: Value = client.chat().create_byot(request).await?;
        let turn = run.respond(Format::OpenAiChat, &response).await?;
        if let Some(answer) = turn.answer() {
            println!("{answer}\n({} steps)", run.steps().len());
            return Ok(());
        }
        messages.extend_from_slice(turn.messages());
        policy.go_on(turn.signal())?;
    }
    Err("there was no answer after 20 turns".into())
}
