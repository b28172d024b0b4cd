//! Thoughts that answer your own questions, from an example to the audit trail. The call is scripted.

use reasoning_toolkit::{
    Example, LogFile, LogReader, ReasoningOptions, Toolset, create_reasoning_tools,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Deserialize, Serialize, JsonSchema)]
struct Check {
    /// The clause of the policy that applies
    policy_clause: String,
    risk: Risk,
}

#[derive(Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Risk {
    Low,
    High,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let check = Check { policy_clause: "4.2".into(), risk: Risk::Low };
    let example = Example::new("Refund my kettle. It came six weeks ago.")
        .think_with("Check the window", "Refunds end after 30 days.", check)
        .answer("I can't, as it arrived over 30 days ago.");
    let options = ReasoningOptions::default().think_fields::<Check>().few_shot_examples(example);
    let log = tempfile::NamedTempFile::new()?;
    let tools = Toolset::builder()
        .toolkit(create_reasoning_tools(options)?)
        .sink(LogFile::open(&log)?)
        .build()?;
    println!("{}\n", tools.system_prompt(""));

    let arguments = r#"{"title":"Fire","thought":"It burnt.","policy_clause":"7.1","risk":"HIGH"}"#;
    tools.start_run().call("think", arguments).await;
    for event in LogReader::open(&log)? {
        if let Some(step) = event?.step() {
            let check: Check = step.fields()?;
            println!("{check:?}");
        }
    }
    Ok(())
}
