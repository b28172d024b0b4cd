//! A refund that waits for its look-up and a thought. The model is scripted, so this needs no API key.

use reasoning_toolkit::{
    Format, Guards, ReasoningOptions, Requirement, Toolset, create_reasoning_tools, create_tool,
};
use serde_json::{Value, json};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Order {
    order_id: String,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> reasoning_toolkit::Result<()> {
    let get_order = create_tool("get_order", "Finds an order.", |order: Order| async move {
        Ok(format!("{} came 12 days ago", order.order_id))
    });
    let refund = create_tool("refund", "Pays an order back.", |_: Order| async { Ok("paid") });
    let options =
        ReasoningOptions::default().think(false).analyze(false).think_after(["get_order"]);
    let reasoning = create_reasoning_tools(options.rules(["Refunds end after 30 days."]))?;
    let same_order = Requirement::new("get_order").same("order_id");
    let guards = Guards::default().require("refund", [same_order]).offer_when_ready(true);
    let tools = Toolset::builder().toolkit(reasoning).tool(get_order).tool(refund).guards(guards);

    let mut chat = tools.build()?.start_run().conversation(Format::OpenAiChat);
    chat.say("Refund order A17, please.");
    while chat.respond(&scripted_model(&chat.request()?)).await?.answer().is_none() {}
    chat.run().events().iter().for_each(|event| println!("{}", json!(event)));
    Ok(())
}

/// It guesses at the refund in its first response, as small models do.
fn scripted_model(request: &Value) -> Value {
    let call = |name| json!({ "id": name, "function": { "name": name, "arguments": r#"{"order_id":"A17"}"# } });
    let message = match request["messages"].as_array().map_or(0, Vec::len) {
        _ if request["tool_choice"] == "none" => {
            json!({ "content": "12 days is within 30. Next: refund." })
        }
        ..=2 => json!({ "tool_calls": [call("get_order"), call("refund")] }),
        3..=7 => json!({ "tool_calls": [call("refund")] }),
        _ => json!({ "content": "A17 is refunded." }),
    };
    json!({ "choices": [{ "message": message }] })
}
