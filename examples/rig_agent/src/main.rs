//! Adds the reasoning tools to a rig agent, and watches its steps.
//!
//! `cargo run -p rig-agent-example -- PROVIDER:MODEL "question"`

use std::{env, error::Error};

use reasoning_toolkit::{
    Event, ReasoningOptions, Toolset, create_reasoning_tools,
    rig044::{AgentBuilderExt, AgentRunnerExt},
};
use rig_agent::AgentBuilder;
use rig_core::providers::registry::ProviderRef;

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let (model, question) =
        env::args().nth(1).zip(env::args().nth(2)).ok_or("give PROVIDER:MODEL and a question")?;
    let model = ProviderRef::parse(&model)?.completion_model()?;

    let tools = Toolset::from(create_reasoning_tools(ReasoningOptions::default())?);
    let agent =
        AgentBuilder::new(model).preamble("You are a helpful assistant.").toolset(&tools).build();

    let run = tools.start_run();
    run.add_sink(|event: &Event| {
        if let Some(step) = event.step() {
            eprintln!("… {}", step.title().escape_debug());
        }
    });
    let response = agent.prompt(question).max_tokens(1024).in_run(&run).await?;
    println!("{}", response.output());
    Ok(())
}
