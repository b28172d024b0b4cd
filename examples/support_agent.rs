//! A support chat that lasts: 1,000 turns with approvals, a full context, an outage, and a struct at the end.
//!
//! The model is scripted, so this needs no API key. It prints sizes that stop growing.

use std::sync::atomic::{AtomicUsize, Ordering};

use reasoning_toolkit::{
    Conversation, ErrorKind, Format, Guards, Reply, Result, Toolset, Turn, create_tool,
};
use serde_json::{Value, json};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Order {
    order_id: u32,
}

#[derive(Debug, serde::Deserialize, schemars::JsonSchema)]
struct Verdict {
    #[expect(dead_code, reason = "it is only printed")]
    is_settled: bool,
}

static LOOKUPS: AtomicUsize = AtomicUsize::new(0);

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let get_order = create_tool("get_order", "Finds an order.", |order: Order| async move {
        // Once, an order's record is larger than the model's whole context.
        let lines = if LOOKUPS.load(Ordering::Relaxed) == 300 { 50_000 } else { 20 };
        Ok(format!("Order {}: {}", order.order_id, "one kettle, ".repeat(lines)))
    });
    let tools =
        Toolset::builder().tool(get_order).host_tool::<Order>("refund", "Pays an order back.");
    let tools = tools
        .guards(Guards::default().require("refund", ["get_order"]))
        .max_run_events(200)
        .build()?;

    let mut chat =
        tools.start_run().conversation(Format::OpenAiChat).with_system("You settle returns.");
    chat.run().on_call_start(|_| {
        LOOKUPS.fetch_add(1, Ordering::Relaxed);
    });
    for turn in 1..=1000 {
        chat.say(format!("Refund order {}.", turn % 50 + 10));
        let request = chat.request()?.to_string();
        (chat, _) = answer(chat, turn).await?;
        chat.keep_last_turns(3)?;
        if turn % 250 == 0 {
            println!(
                "turn {turn}: request {} B, save {} B, memory {}",
                request.len(),
                chat.save().len(),
                memory()
            );
        }
    }

    let mut chat = tools.resume_conversation(&chat.save())?.with_answer::<Verdict>();
    chat.say("Is it all settled?");
    let (chat, turn) = answer(chat, 1001).await?;
    println!(
        "{:?}, for {} input tokens in all",
        turn.answer_as::<Verdict>(),
        chat.usage().input_tokens()
    );
    Ok(())
}

async fn answer(mut chat: Conversation, turn: u32) -> Result<(Conversation, Turn)> {
    let mut recoveries = 0;
    loop {
        match chat.respond(&scripted_model(&chat.request()?, turn)).await {
            Ok(turn) if turn.answer().is_some() => return Ok((chat, turn)),
            Ok(_) => {
                for call in chat.waiting_calls() {
                    chat.finish_call(call.id(), Reply::ok("Approved and paid."))?;
                }
            }
            Err(error) => {
                recoveries += 1;
                match error.kind() {
                    ErrorKind::ContextFull if recoveries < 3 => chat.shorten_results(2000),
                    ErrorKind::Provider if recoveries < 3 => {
                        chat = chat.into_format(Format::Anthropic)?
                    }
                    _ => return Err(error),
                }
                println!("turn {turn}: going on after {:?}", error.kind());
            }
        }
    }
}

/// Two providers in one. The first goes down for good in turn 400.
fn scripted_model(request: &Value, turn: u32) -> Value {
    let (is_anthropic, size) = (request["system"].is_string(), request.to_string().len());
    if size > 100_000 {
        return json!({ "error": { "code": "context_length_exceeded", "message": "This model's maximum context length is exceeded." } });
    } else if turn >= 400 && !is_anthropic {
        return json!({ "error": { "message": "The server is down." } });
    }
    let last = request["messages"]
        .as_array()
        .and_then(|all| all.last())
        .map(Value::to_string)
        .unwrap_or_default();
    let order = json!({ "order_id": turn % 50 + 10 });
    let call = match &last {
        last if last.contains("settled?") => Some(("answer", json!({ "is_settled": true }))),
        last if last.contains("Refund order") => Some(("get_order", order)),
        last if last.contains("kettle") => Some(("refund", order)),
        _ => None,
    };
    let usage = json!({ "input_tokens": size / 4, "prompt_tokens": size / 4 });
    match (is_anthropic, call) {
        (true, Some((name, input))) => {
            json!({ "content": [{ "type": "tool_use", "id": "a", "name": name, "input": input }], "usage": usage })
        }
        (true, None) => {
            json!({ "content": [{ "type": "text", "text": "It is refunded." }], "usage": usage })
        }
        (false, Some((name, input))) => {
            json!({ "choices": [{ "message": { "tool_calls": [{ "id": "a", "function": { "name": name, "arguments": input } }] } }], "usage": usage })
        }
        (false, None) => {
            json!({ "choices": [{ "message": { "content": "It is refunded." } }], "usage": usage })
        }
    }
}

/// On Linux, the resident memory of this process.
fn memory() -> String {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap_or("unknown").trim().into()
}
