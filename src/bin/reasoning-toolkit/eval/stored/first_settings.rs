//! The settings as 0.1.1 put them into a fingerprint: its `Debug` text of a `Config`.
//!
//! Stored logs depend on every byte of this, so it never changes.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

/// That release knew these keys too, and left them out of the text.
const LEFT_OUT: [&str; 8] = [
    "few_shot_examples",
    "instructions_template",
    "examples_template",
    "host_tools",
    "agent_name",
    "max_argument_bytes",
    "max_run_events",
    "max_run_bytes",
];
const NO_EXAMPLES: &str = "Some(Examples { entries: [], passed_over: [] })";
const NO_TEMPLATE: &str = r#"Some(Template { file: None, source: "" })"#;

/// Each field's name, its default, and how a value of its key was written.
type Field = (&'static str, &'static str, fn(&Value) -> String);

const OPTIONS: &[Field] = &[
    ("add_instructions", "true", plain),
    ("add_few_shot", "true", plain),
    ("think", "true", plain),
    ("analyze", "true", plain),
    ("few_shot_examples", NO_EXAMPLES, plain),
    ("keep_default_examples", "false", plain),
    ("few_shot_as_turns", "false", plain),
    ("think_when", "Always", variant),
    ("rules", "[]", plain),
    ("think_name", "\"think\"", plain),
    ("think_description", "None", some),
    ("analyze_name", "\"analyze\"", plain),
    ("analyze_description", "None", some),
    ("instructions_template", NO_TEMPLATE, plain),
    ("examples_template", NO_TEMPLATE, plain),
    ("variables", "{}", variables),
    ("reply_mode", "Acknowledge", variant),
    ("recap_steps", "5", plain),
    ("recap_max_chars", "1000", plain),
    ("strict_arguments", "false", plain),
    ("is_control", "false", plain),
];
const THINK_TOOL: &[Field] = &[
    ("preset", "General", variant),
    ("name", "None", some),
    ("description", "None", |source| {
        format!("Some(Template {{ file: None, source: {} }})", plain(source))
    }),
    ("variables", "{}", variables),
    ("reply_mode", "None", |mode| format!("Some({})", variant(mode))),
    ("strict_arguments", "false", plain),
];
const GUARDS: &[Field] = &[
    ("max_in_a_row", "None", some),
    ("detect_repeats", "true", plain),
    ("detect_failures", "true", plain),
    ("detect_repeated_calls", "false", plain),
    ("max_steps", "None", some),
    ("checkpoint", "[]", plain),
    ("strict_checkpoint", "false", plain),
];

/// `None` if the serialized `config` has a key of a later release.
pub fn settings_as_first_written(config: &Value) -> Option<String> {
    let mut keys = config.as_object()?.clone();
    keys.retain(|key, _| !LEFT_OUT.contains(&key.as_str()));
    if let Some(is_control) = keys.remove("prompt_without_tools") {
        keys.insert("is_control".into(), is_control);
    }
    let [tools, guards] = ["think_tools", "guards"].map(|key| keys.remove(key).unwrap_or_default());
    let tools = tools.as_array().into_iter().flatten();
    let tools: Option<Vec<_>> = tools.map(|tool| written(THINK_TOOL, tool.as_object()?)).collect();
    let tools: Vec<_> = tools?.iter().map(|tool| format!("ThinkToolOptions {tool}")).collect();
    Some(format!(
        "Config {{ options: ReasoningOptions {}, think_tools: [{}], \
         builder: ToolsetBuilder {{ tools: [], guards: Guards {}, .. }} }}",
        written(OPTIONS, &keys)?,
        tools.join(", "),
        written(GUARDS, guards.as_object().unwrap_or(&Map::new()))?,
    ))
}

fn written(fields: &[Field], keys: &Map<String, Value>) -> Option<String> {
    let field = |(name, default, write): &Field| {
        format!("{name}: {}", keys.get(*name).map_or(default.to_string(), write))
    };
    let is_known = keys.keys().all(|key| fields.iter().any(|(name, ..)| name == key));
    is_known.then(|| format!("{{ {} }}", fields.iter().map(field).collect::<Vec<_>>().join(", ")))
}

fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text:?}"),
        Value::Array(items) => {
            format!("[{}]", items.iter().map(plain).collect::<Vec<_>>().join(", "))
        }
        other => other.to_string(),
    }
}

fn some(value: &Value) -> String {
    format!("Some({})", plain(value))
}

fn variant(name: &Value) -> String {
    let mut letters = name.as_str().unwrap_or_default().chars();
    letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters).collect()
}

fn variables(variables: &Value) -> String {
    format!("{:?}", variables.as_object().into_iter().flatten().collect::<BTreeMap<_, _>>())
}
