//! Writes settings under the keys of a config file.

use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};

use super::Config;

impl Serialize for Config {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        changes(self, keys).serialize(serializer)
    }
}

fn keys(Config { options, think_tools, builder, .. }: &Config) -> Value {
    let (mut keys, settings) = (json!(options), &builder.settings);
    keys["actions"] = json!(settings.actions);
    keys["host_tools"] = json!(settings.host_tools);
    keys["agent_name"] = json!(settings.agent_name);
    keys["max_argument_bytes"] = settings.max_argument_bytes.into();
    keys["max_run_events"] = settings.max_run_events.into();
    keys["max_run_bytes"] = settings.max_run_bytes.into();
    keys["guards"] = changes(&settings.guards, |guards| json!(guards)).into();
    keys["think_tools"] =
        think_tools.iter().map(|tool| changes(tool, |tool| json!(tool))).collect();
    keys
}

/// Without the defaults, a config reads the same after a release has added an option.
fn changes<T: Default>(settings: &T, keys: impl Fn(&T) -> Value) -> Map<String, Value> {
    let (Value::Object(mut own), defaults) = (keys(settings), keys(&T::default())) else {
        return Map::new();
    };
    own.retain(|key, value| *value != defaults[key]);
    own
}
