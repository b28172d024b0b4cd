//! A refund in guided steps: a look-up, a thought in prose, and the action in a form that cannot go wrong.
//!
//! The model is scripted, so this needs no API key.

use reasoning_toolkit::{Format, ReasoningOptions, Toolset, create_reasoning_tools, create_tool};
use serde_json::json;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Order {
    order_id: String,
}

const SCRIPT: [&str; 4] = [
    r#"{"missing": "The order's age.", "step": {"name": "get_order", "parameters": {"order_id": "A17"}}}"#,
    "It came 12 days ago, which is within 30. Next: refund.",
    r#"{"step": {"name": "refund", "parameters": {"order_id": "A17"}}}"#,
    r#"{"left": "nothing", "step": {"name": "answer", "parameters": {"text": "A17 is refunded."}}}"#,
];

#[tokio::main(flavor = "current_thread")]
async fn main() -> reasoning_toolkit::Result<()> {
    let get_order = create_tool("get_order", "Finds an order.", |order: Order| async move {
        Ok(format!("{} came 12 days ago", order.order_id))
    });
    let refund = create_tool("refund", "Pays an order back.", |_: Order| async { Ok("paid") });
    let options = ReasoningOptions::default().guided(true);
    let reasoning = create_reasoning_tools(options.rules(["Refunds end after 30 days."]))?;
    let tools =
        Toolset::builder().toolkit(reasoning).tool(get_order).tool(refund).actions(["refund"]);

    let mut chat = tools.build()?.start_run().conversation(Format::OpenAiChat);
    chat.say("Refund order A17, please.");
    for reply in SCRIPT {
        let form = chat.request()?["response_format"].to_string();
        println!("may refund: {}", form.contains(r#"["refund"]"#));
        chat.respond(&json!({ "choices": [{ "message": { "content": reply } }] })).await?;
    }
    chat.run().events().iter().for_each(|event| println!("{}", json!(event)));
    Ok(())
}
