//! The fingerprints of 0.1.1 and 0.1.2, worked out again so that their logs carry on.

mod first_settings;

use reasoning_toolkit::{Config, Format, ReasoningOptions, Toolset};
use serde_json::{Value, json};

use self::first_settings::settings_as_first_written;
use crate::{
    client::{DEFAULT_MAX_TURNS, ModelFlags},
    flags::without_agent,
    suite::Agent,
};

const THEIR_MAX_TURNS: u16 = 16;
/// These counted by their text in the prompt.
const IN_THE_PROMPT: [&str; 4] =
    ["think_after_template", "few_shot_examples", "instructions_template", "examples_template"];

/// Each text that those releases could have hashed ahead of a task.
pub fn prefixes(model: &ModelFlags, agent: &Agent, tools: &Toolset, config: &Config) -> Vec<Value> {
    let (Ok(mut turns), Ok(definitions)) =
        (tools.few_shot_turns(Format::OpenAiChat), tools.definitions(Format::Mcp))
    else {
        return Vec::new();
    };
    // They left an example that ends in a call without an answer.
    turns.retain(|message| message["content"] != "That is done.");
    let mut models = vec![model.identity()];
    if let (name, DEFAULT_MAX_TURNS, max_tokens, temperature) = model.identity() {
        models.push((name, THEIR_MAX_TURNS, max_tokens, temperature));
    }
    let (prompt, mut prefixes) = (tools.system_prompt(""), Vec::new());
    let first = settings_as_first_written(&json!(config)).map(Value::from);
    for settings in first.into_iter().chain(second_settings(config)) {
        let prefix = |model| json!([model, agent, prompt, turns, definitions, settings]);
        prefixes.extend(models.iter().map(prefix));
    }
    prefixes
}

fn second_settings(config: &Config) -> Option<Value> {
    let mut settings = json!(config);
    if let Some(tools) = settings["think_after"].as_array() {
        let mut cue = render(config, include_str!("cue.hbs"), "")?;
        if let Some(own) = settings["think_after_template"].as_str() {
            cue = render(config, own, &cue)?;
        }
        settings["cues"] = vec![cue; tools.len()].into();
    }
    settings.as_object_mut()?.retain(|key, _| !IN_THE_PROMPT.contains(&key.as_str()));
    settings.sort_all_objects();
    Some(settings)
}

/// A cue has the variables of the instructions, so it can be rendered in their place.
fn render(config: &Config, template: &str, default_cue: &str) -> Option<String> {
    const MARK: char = '\u{1}';
    let in_their_place = |options: ReasoningOptions| {
        let options = options.add_instructions(true).prompt_without_tools(true);
        let options = options.variable("default_cue", default_cue);
        options.instructions_template(format!("{MARK}\n{template}\n{MARK}"))
    };
    let prompt = without_agent(&config.clone().map_options(in_their_place)).ok()?.system_prompt("");
    Some(prompt.split(MARK).nth(1)?.trim().to_owned())
}
