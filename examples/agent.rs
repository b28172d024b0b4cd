//! A support agent, built the common way: the toolkit, your rules, and the tools that act.
//!
//! The model is scripted, so this needs no API key. `examples/own_loop` talks to a real one.

use reasoning_toolkit::{
    Event, EventKind, Format, ReasoningOptions, Toolset, create_reasoning_tools, create_tool,
};
use serde_json::{Value, json};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Order {
    /// The id on the receipt.
    order_id: String,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> reasoning_toolkit::Result<()> {
    let get_order = create_tool("get_order", "Finds an order.", |order: Order| async move {
        match order.order_id.as_str() {
            "A17" => Ok("A kettle, delivered 12 days ago."),
            _ => Err("there is no such order".into()),
        }
    });
    let refund = create_tool("refund", "Pays an order back.", |_: Order| async { Ok("Paid.") });

    let options = ReasoningOptions::default().rules(["Refunds end after 30 days."]);
    let tools = Toolset::builder()
        .toolkit(create_reasoning_tools(options)?)
        .tool(get_order)
        .tool(refund)
        .actions(["refund"])
        .sink(show)
        .build()?;

    println!("The model is scripted. It tries to refund an order that it has not looked up.");
    let mut model = scripted_model();
    let mut chat =
        tools.start_run().conversation(Format::OpenAiChat).with_system("You are a support agent.");
    chat.say("Please refund order A17.");
    loop {
        let response = model(chat.request()?);
        if chat.respond(&response).await?.answer().is_some() {
            return Ok(());
        }
    }
}

/// Prints each event as it happens.
fn show(event: &Event) {
    let tool = event.tool_name().unwrap_or_default();
    let (label, lines) = match event.kind() {
        EventKind::UserMessage(text) => ("User", text.clone()),
        EventKind::Step(thought) => ("Thought", thought.text().into()),
        EventKind::ToolCall(call) => {
            ("Call", format!("{tool} {}\n{}", call.arguments(), call.result()))
        }
        EventKind::Refusal(refusal) => {
            ("Refused", format!("{tool} {}\n{}", refusal.arguments(), refusal.message()))
        }
        EventKind::Answer(text) => ("Answer", text.clone()),
        _ => return,
    };
    println!("\n{label:>8}  {}", lines.replace('\n', "\n          "));
}

/// Stands in for a POST to a provider.
fn scripted_model() -> impl FnMut(Value) -> Value {
    let call = |name: &str, arguments: Value| {
        let function = json!({ "name": name, "arguments": arguments.to_string() });
        json!({ "tool_calls": [{ "id": name, "function": function }] })
    };
    let order = json!({ "order_id": "A17" });
    let plan = json!({
        "title": "Check the age",
        "thought": "Refunds end after 30 days, so I need the order's age.",
    });
    let analysis = json!({
        "result": "12 days",
        "analysis": "12 days is within 30, so the refund is due.",
        "next_action": "continue",
    });
    let mut messages = [
        call("refund", order.clone()),
        call("think", plan),
        call("get_order", order.clone()),
        call("analyze", analysis),
        call("refund", order),
        json!({ "content": "I have refunded your kettle." }),
    ]
    .into_iter();
    move |_request| json!({ "choices": [{ "message": messages.next() }] })
}
