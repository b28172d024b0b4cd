//! Takes an agent's tools from an MCP server, and calls one as a model would.
//!
//! `cargo run --features mcp --example mcp_tools -- TOOL ARGUMENTS PROGRAM [ITS ARGUMENTS…]`

use std::{env, error::Error, process::Command};

use reasoning_toolkit::{ReasoningOptions, Toolset, create_reasoning_tools, mcp::Client};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let words: Vec<_> = env::args().skip(1).collect();
    let [tool, arguments, program, rest @ ..] = &words[..] else {
        return Err("give a tool, its arguments as JSON, and the server's command".into());
    };
    let mut command = Command::new(program);
    command.args(rest);
    let server = Client::start(command).await?;
    let reasoning = create_reasoning_tools(ReasoningOptions::default())?;
    let tools = Toolset::builder().toolkit(reasoning).toolkit(server.toolkit()?).build()?;

    println!("{:?}", tools.tools().iter().map(|tool| tool.name()).collect::<Vec<_>>());
    println!("{}", tools.start_run().call(tool, arguments).await.content());
    Ok(())
}
