//! Serves two tenants at once from one toolset. Each run carries its tenant, and the tool reads it.
//!
//! The model is scripted, so this needs no API key.

use std::collections::HashMap;

use reasoning_toolkit::{
    Format, ReasoningOptions, Result, Toolset, create_reasoning_tools, create_tool_with_context,
};
use serde_json::{Value, json};

struct Tenant {
    name: &'static str,
    orders: HashMap<&'static str, &'static str>,
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Lookup {
    order_id: String,
}

#[tokio::main]
async fn main() -> Result<()> {
    let lookup_order =
        create_tool_with_context("lookup_order", "Finds an order.", |lookup: Lookup, context| {
            let tenant = context.state::<Tenant>();
            async move {
                let tenant = tenant.ok_or("there is no tenant")?;
                Ok(*tenant.orders.get(lookup.order_id.as_str()).ok_or("no such order")?)
            }
        });
    let reasoning = create_reasoning_tools(ReasoningOptions::default())?;
    let tools = Toolset::builder().toolkit(reasoning).tool(lookup_order).build()?;

    let kitchen = Tenant { name: "Kettle & Co", orders: HashMap::from([("A17", "one kettle")]) };
    let garden = Tenant { name: "Fern Hill", orders: HashMap::from([("A17", "two spades")]) };
    tokio::try_join!(serve(&tools, kitchen), serve(&tools, garden))?;
    Ok(())
}

async fn serve(tools: &Toolset, tenant: Tenant) -> Result<()> {
    let (name, question) = (tenant.name, "What is in order A17?");
    let mut chat = tools.start_run().with_state(tenant).conversation(Format::Anthropic);
    chat.say(question);
    loop {
        let turn = chat.respond(&scripted_model(chat.messages()).await).await?;
        if let Some(answer) = turn.answer() {
            println!("{name}: {answer}");
            return Ok(());
        }
    }
}

/// Looks the order up, and then repeats the result.
async fn scripted_model(messages: &[Value]) -> Value {
    // The other tenant's request goes on meanwhile, as it would during a real one.
    tokio::task::yield_now().await;
    let block = match messages.last().and_then(|last| last["content"][0]["content"].as_str()) {
        Some(result) => json!({ "type": "text", "text": format!("It holds {result}.") }),
        None => json!({
            "type": "tool_use", "id": "a", "name": "lookup_order", "input": { "order_id": "A17" },
        }),
    };
    json!({ "content": [block] })
}
