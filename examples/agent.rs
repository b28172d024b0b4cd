//! Composes the reasoning tools with a tool of your own, and runs a model's calls through them.
//!
//! The calls are scripted, so this needs no API key. `examples/own_loop` talks to a real model.

use reasoning_toolkit::{ReasoningOptions, Toolset, create_reasoning_tools, create_tool};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Lookup {
    /// The id on the receipt
    order_id: String,
}

const SCRIPTED_CALLS: [(&str, &str); 3] = [
    ("think", r#"{"title": "Plan", "thought": "Refunds end after 30 days, so I need the date."}"#),
    ("lookup_order", r#"{"order_id": "A17"}"#),
    // Sloppy, as models often are.
    (
        "analyze",
        r#"{"result": "12 days", "analysis": "That is in time.", "nextAction": "Final Answer", "confidence": "90%"}"#,
    ),
];

#[tokio::main(flavor = "current_thread")]
async fn main() -> reasoning_toolkit::Result<()> {
    let lookup_order =
        create_tool("lookup_order", "Finds an order.", |lookup: Lookup| async move {
            match lookup.order_id.as_str() {
                "A17" => Ok("A17: one kettle, delivered 12 days ago"),
                _ => Err("no such order".into()),
            }
        });
    let reasoning = create_reasoning_tools(ReasoningOptions::default())?;
    let tools = Toolset::builder().toolkit(reasoning).tool(lookup_order).build()?;

    println!("# System prompt\n\n{}\n", tools.system_prompt("You are a support agent."));

    println!("# Calls and replies (the model's calls are scripted)\n");
    let run = tools.start_run();
    run.record_user_message("Can I return order A17?");
    for (name, arguments) in SCRIPTED_CALLS {
        let reply = run.call(name, arguments).await;
        println!("{name} {arguments}\n  -> {}", reply.content());
        for note in reply.notes() {
            println!("     note: {}", note.message());
        }
    }

    println!("\n# Steps\n");
    for step in run.steps() {
        println!("{}", serde_json::json!(step));
    }
    Ok(())
}
