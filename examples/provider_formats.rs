//! Prints one agent's tool definitions and few-shot turns in every provider's format.

use reasoning_toolkit::{Format, ReasoningOptions, Toolset, create_reasoning_tools, create_tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, json};

#[derive(Deserialize, Serialize, JsonSchema)]
struct Booking {
    #[schemars(length(min = 1, max = 9))]
    passengers: Vec<Passenger>,
    cabin: Option<Cabin>,
    payment: Payment,
    #[serde(default)]
    bags: u8,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Passenger {
    title: Option<String>,
    name: String,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Cabin {
    /// The cheapest seats
    Economy,
    /// Seats that lie flat
    Business,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(tag = "method", rename_all = "snake_case")]
enum Payment {
    Card { last_digits: String },
    Voucher { code: String },
}

#[derive(Deserialize, JsonSchema)]
struct Nothing {}

fn main() -> reasoning_toolkit::Result<()> {
    let tools = Toolset::builder()
        .toolkit(create_reasoning_tools(ReasoningOptions::default().few_shot_as_turns(true))?)
        .tool(create_tool("book", "Books a flight.", |booking: Booking| async { Ok(booking) }))
        .tool(create_tool("list_airports", "Lists the airports.", |_: Nothing| async {
            Ok(["OSL", "BGO"])
        }))
        .build()?;

    let mut formats = Map::new();
    for &format in Format::ALL {
        // MCP has no earlier turns.
        let turns = tools.few_shot_turns(format).ok();
        formats.insert(
            format.to_string(),
            json!({ "tools": tools.definitions(format)?, "turns": turns }),
        );
    }
    println!("{:#}", json!(formats));
    Ok(())
}
