//! Teaches the model your domain with few-shot examples: as text, as typed values, or from a file.

use reasoning_toolkit::{Example, Examples, NextAction, ReasoningOptions, create_reasoning_tools};
use serde_json::json;

fn main() -> reasoning_toolkit::Result<()> {
    let text = Examples::from("Asked for a refund, you first think about the 30-day window.");

    let typed = Example::new("Refund order A17.")
        .think("Check the window", "Refunds end after 30 days, so I need the date.")
        .tool_call("lookup_order", json!({ "order_id": "A17" }), "delivered 41 days ago")
        .analyze("41 days", "That is past the window.", NextAction::FinalAnswer)
        .answer("I can't refund A17, as it arrived over 30 days ago.");

    let file =
        Examples::from_file(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/data/refunds.json"))?;

    for examples in [text, typed.into(), file] {
        let reasoning =
            create_reasoning_tools(ReasoningOptions::default().few_shot_examples(examples))?;
        println!("{}\n", reasoning.instructions().unwrap_or_default());
    }
    Ok(())
}
