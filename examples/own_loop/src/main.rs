//! Drives a toolset from a plain Chat Completions loop.
//!
//! `cargo run -p own-loop-example -- MODEL "question"`, with `OPENAI_API_KEY` or `OPENAI_BASE_URL` set.

use std::{env, error::Error};

use reasoning_toolkit::{
    Call, Format, ReasoningOptions, Toolset, create_reasoning_tools, create_tool,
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
    let (client, mut signal) = (async_openai::Client::new(), None);
    for _ in 0..20 {
        let choice = if signal.is_some() { "none" } else { "auto" };
        let request = json!({
            "model": model, "messages": messages, "tools": definitions, "tool_choice": choice,
        });
        let response: Value = client.chat().create_byot(request).await?;
        let message = &response["choices"][0]["message"];

        let Some(requested) = message["tool_calls"].as_array().filter(|calls| !calls.is_empty())
        else {
            run.record_answer(text(&message["content"]));
            println!("{}\n({} steps)", text(&message["content"]), run.steps().len());
            return Ok(());
        };
        if let Some(signal) = signal {
            return Err(format!("stopped: {signal}").into());
        }
        let calls = requested.iter().map(|call| {
            Call::new(text(&call["function"]["name"]), text(&call["function"]["arguments"]))
                .id(text(&call["id"]))
        });
        messages.push(message.clone());
        for (call, reply) in requested.iter().zip(run.call_all(calls).await) {
            messages.push(
                json!({ "role": "tool", "tool_call_id": call["id"], "content": reply.content() }),
            );
            signal = signal.or(reply.signal());
        }
    }
    Err("there was no answer after 20 turns".into())
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
