//! Drives a toolset from a plain Chat Completions loop.
//!
//! `cargo run -p own-loop-example -- MODEL "question"`, with `OPENAI_API_KEY` or `OPENAI_BASE_URL` set.

use std::{env, error::Error};

use reasoning_toolkit::{Format, ReasoningOptions, Toolset, create_reasoning_tools, create_tool};
use serde_json::Value;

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

    let client = async_openai::Client::new();
    let mut chat =
        tools.start_run().conversation(Format::OpenAiChat).with_system("You are a support agent.");
    chat.say(question);
    loop {
        let mut request = chat.request()?;
        request["model"] = model.as_str().into();
        let response: Value = client.chat().create_byot(request).await?;
        if let Some(answer) = chat.respond(&response).await?.answer() {
            println!("{answer}\n({} steps)", chat.run().steps().len());
            return Ok(());
        }
    }
}
