//! The Model Context Protocol, which has tools but no messages.

use schemars::Schema;
use serde_json::{Value, json};

use crate::tool::Tool;

pub(super) fn definition(tool: &dyn Tool, schema: Schema) -> Value {
    let mut definition =
        json!({ "name": tool.name(), "description": tool.description(), "inputSchema": schema });
    if tool.is_reasoning() {
        definition["annotations"] =
            json!({ "readOnlyHint": true, "destructiveHint": false, "openWorldHint": false });
    }
    definition
}
