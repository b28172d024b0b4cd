//! Switches `analyze` off. The tool goes, and so does every mention of it in the prompt.

use reasoning_toolkit::{Format, ReasoningOptions, Toolset, create_reasoning_tools};

fn main() -> reasoning_toolkit::Result<()> {
    let tools = Toolset::from(create_reasoning_tools(ReasoningOptions::default().analyze(false))?);

    println!("{}\n", tools.system_prompt("You are a support agent."));
    println!("{:#}", serde_json::json!(tools.definitions(Format::OpenAiChat)?));
    Ok(())
}
