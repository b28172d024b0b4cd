//! What a toolkit adds to every request, in o200k_base tokens.

use anyhow::Result;
use reasoning_toolkit::{Config, Examples, Format, ReasoningOptions};
use serde_json::Value;

use crate::{flags::without_agent, terminal::visible_line};

/// The tokenizer is slow on a long stretch without spaces, and can run out of stack.
const PIECE_BYTES: usize = 16 * 1024;
const LABEL_CHARS: usize = 44;

pub fn tokens(mut text: &str) -> usize {
    let mut count = 0;
    while !text.is_empty() {
        let piece;
        (piece, text) = text.split_at(text.floor_char_boundary(PIECE_BYTES));
        count += tiktoken_rs::o200k_base_singleton().encode_ordinary(piece).len();
    }
    count
}

/// What `examples` add to a request if they are the only ones.
pub fn of_examples(config: &Config, examples: impl Into<Examples>) -> Result<usize> {
    let examples = examples.into();
    // Plain text stays in the system prompt, whatever the form of the typed examples.
    let is_text = examples.iter().next().is_none();
    let with = of_prompt(config, |options| {
        let options = options.keep_default_examples(false).few_shot_examples(examples);
        if is_text { options.few_shot_as_turns(false) } else { options }
    })?;
    Ok(with.saturating_sub(of_instructions(config)?))
}

fn of_instructions(config: &Config) -> Result<usize> {
    of_prompt(config, |options| options.add_few_shot(false))
}

/// The system prompt, and any examples as turns.
fn of_prompt(
    config: &Config,
    change: impl FnOnce(ReasoningOptions) -> ReasoningOptions,
) -> Result<usize> {
    let tools = without_agent(&config.clone().map_options(change))?;
    Ok(tokens(&tools.system_prompt("")) + of_list(tools.few_shot_turns(Format::OpenAiChat)?))
}

fn of_list(items: Vec<Value>) -> usize {
    if items.is_empty() { 0 } else { tokens(&Value::Array(items).to_string()) }
}

fn of_definitions(config: &Config) -> Result<usize> {
    Ok(of_list(without_agent(config)?.definitions(Format::OpenAiChat)?))
}

/// All that the toolkit adds to a request.
pub fn total(config: &Config) -> Result<usize> {
    Ok(of_prompt(config, |options| options)? + of_definitions(config)?)
}

pub fn table(config: &Config) -> Result<String> {
    let examples = config.options().examples();

    // With the others still in it, each row would cost as much to work out as the total.
    let bare = config.clone().map_options(|options| options.few_shot_examples(Examples::default()));
    let mut rows = vec![("instructions".to_owned(), of_instructions(&bare)?)];
    for (number, example) in (1..).zip(examples.iter()) {
        let label = format!("example {number}: {}", example.user_message());
        rows.push((label, of_examples(&bare, example.clone())?));
    }
    for (number, text) in (1..).zip(examples.texts()) {
        rows.push((format!("text example {number}: {text}"), of_examples(&bare, text)?));
    }
    rows.push(("definitions".into(), of_definitions(config)?));
    rows.push(("total for each request".into(), total(config)?));

    let row = |(label, tokens): &(String, usize)| {
        format!("{tokens:>7}  {}", console::truncate_str(&visible_line(label), LABEL_CHARS, "…"))
    };
    Ok(rows.iter().map(row).collect::<Vec<_>>().join("\n"))
}
