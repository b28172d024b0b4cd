//! Fits an example into a number of tokens. The request, the thoughts and the calls stay whole.

use std::{cmp::Reverse, collections::HashSet};

use anyhow::{Result, bail};
use reasoning_toolkit::{Config, Example};
use serde_json::{Value, json};

use crate::size;

const MARK: &str = "[…]";
/// What a result keeps, in characters, for as long as there is talk to cut.
const SHORT_RESULT: usize = 90;
const SHORT_TALK: usize = 70;

/// The most characters in each kind of text.
struct Cuts {
    results: usize,
    talk: usize,
    /// Whether to keep what the model says to the user on the way.
    keeps_remarks: bool,
}

pub fn shorten(example: &Example, max_tokens: usize, config: &Config) -> Result<Example> {
    // Each stage starts where the one before it ends, and cuts less the larger its number is.
    let stages: [fn(usize) -> Cuts; 3] = [
        |more| Cuts { results: SHORT_RESULT + more, talk: usize::MAX, keeps_remarks: true },
        |more| Cuts { results: SHORT_RESULT, talk: SHORT_TALK + more, keeps_remarks: true },
        |more| Cuts { results: more.min(SHORT_RESULT), talk: more, keeps_remarks: false },
    ];
    if size::of_examples(config, example.clone())? <= max_tokens {
        return Ok(example.clone());
    }
    let whole = json!(example);
    let mut least = 0;
    for stage in stages {
        let attempt = |more| {
            let example: Example = serde_json::from_value(cut(whole.clone(), &stage(more)))?;
            anyhow::Ok((size::of_examples(config, example.clone())?, example))
        };
        let mut best;
        (least, best) = attempt(0)?;
        if least > max_tokens {
            continue;
        }
        let (mut fits, mut too_long) = (0, whole.to_string().len());
        while too_long - fits > 1 {
            let middle = fits.midpoint(too_long);
            match attempt(middle)? {
                (tokens, example) if tokens <= max_tokens => (fits, best) = (middle, example),
                _ => too_long = middle,
            }
        }
        return Ok(best);
    }
    bail!("the request, thoughts and calls alone take {least} tokens; choose fewer with --events")
}

fn cut(mut example: Value, cuts: &Cuts) -> Value {
    let mut steps = example["steps"].as_array().cloned().unwrap_or_default();
    let model_words: Vec<_> = steps.iter().map(model_words).collect();
    for (position, step) in
        steps.iter_mut().enumerate().filter(|(_, step)| step["kind"] == "tool_call")
    {
        let (before, after) = model_words.split_at(position + 1);
        step["result"] =
            cut_result(text(&step["result"]), &before.concat(), &after.concat(), cuts.results)
                .into();
    }
    if !cuts.keeps_remarks {
        drop_remarks(&mut steps);
    }
    for said in steps.iter_mut().filter_map(|step| step.get_mut("text")) {
        *said = cut_text(text(said), cuts.talk).into();
    }
    if let Some(answer) = example.get_mut("answer") {
        *answer = cut_text(text(answer), cuts.talk.max(SHORT_TALK)).into();
    }
    example["steps"] = steps.into();
    example
}

/// Leaves a mark in the user's next message, and joins messages that then follow each other.
fn drop_remarks(steps: &mut Vec<Value>) {
    let mut was_cut = false;
    steps.retain_mut(|step| {
        let is_remark = step["kind"] == "answer";
        if was_cut && step["kind"] == "user_message" {
            step["text"] = format!("{MARK} {}", text(&step["text"])).into();
        }
        was_cut = is_remark;
        !is_remark
    });
    steps.dedup_by(|next, kept| {
        let are_both_the_users = next["kind"] == "user_message" && kept["kind"] == "user_message";
        if are_both_the_users {
            kept["text"] = format!("{} {}", text(&kept["text"]), text(&next["text"])).into();
        }
        are_both_the_users
    });
}

/// What the model thinks and does shows which parts of a result matter.
fn model_words(step: &Value) -> String {
    match step["kind"].as_str() {
        Some("tool_call") => words(&step["arguments"].to_string()),
        Some("answer" | "user_message") => String::new(),
        _ => words(&step.to_string()),
    }
}

/// Of JSON it keeps the fields that the model went on to use, and of other text the start.
fn cut_result(result: &str, used_before: &str, used_after: &str, max_chars: usize) -> String {
    let json = serde_json::from_str::<Value>(result).unwrap_or_default();
    if result.chars().count() <= max_chars.max(MARK.len()) || !(json.is_object() || json.is_array())
    {
        return cut_text(result, max_chars);
    }
    let is_in = |used: &str, text: &str| text.len() > 2 && used.contains(&words(text));
    let mut fields = Vec::new();
    collect_fields("", &json, &mut fields);
    fields.retain(|(_, value)| !is_in(used_before, value));
    let use_of = |(key, value): &(&str, String)| (is_in(used_after, key), is_in(used_after, value));
    fields.sort_by_cached_key(|field| Reverse(use_of(field)));

    let (mut kept, mut keys, mut left) = (Vec::new(), HashSet::new(), max_chars);
    for field in &fields {
        let ((key_is_used, value_is_used), is_new_key) = (use_of(field), keys.insert(field.0));
        let shown = format!("{} {}", field.0, field.1).trim().to_owned();
        if (value_is_used || key_is_used && is_new_key)
            && !kept.contains(&shown)
            && let Some(rest) = left.checked_sub(shown.chars().count() + 2)
        {
            left = rest;
            kept.push(shown);
        }
    }
    format!("{} {MARK}", kept.join(", ")).trim_start().to_owned()
}

fn collect_fields<'a>(key: &'a str, json: &'a Value, found: &mut Vec<(&'a str, String)>) {
    match json {
        Value::Object(fields) => {
            fields.iter().for_each(|(key, inner)| collect_fields(key, inner, found))
        }
        Value::Array(items) => items.iter().for_each(|item| collect_fields(key, item, found)),
        Value::String(text) => found.push((key, text.clone())),
        other => found.push((key, other.to_string())),
    }
}

/// The words in lower case with a space around each, so that `basic_economy` finds "Basic Economy".
fn words(text: &str) -> String {
    let words =
        text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    format!(" {} ", words.collect::<Vec<_>>().join(" ").to_lowercase())
}

/// Cuts after a sentence if that loses little, and otherwise after a word.
fn cut_text(text: &str, max_chars: usize) -> String {
    let Some((end, _)) = text.char_indices().nth(max_chars.max(MARK.len())) else {
        return text.to_owned();
    };
    let head = &text[..end];
    let sentence = [". ", "? ", "! "].iter().filter_map(|stop| Some(head.rfind(stop)? + 1)).max();
    let end = sentence.filter(|end| end * 2 > head.len()).or(head.rfind(char::is_whitespace));
    let kept = head[..end.unwrap_or(head.len())].trim_end().trim_end_matches(MARK).trim_end();
    format!("{kept} {MARK}").trim_start().to_owned()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
