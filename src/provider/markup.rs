//! What chat templates leave in a model's text when the server does not parse it.

use serde_json::Value;

/// The tags around native thinking.
pub(super) const THINKING: [(&str, &str); 5] = [
    ("<|channel>thought", "<channel|>"),
    ("<think>", "</think>"),
    ("[THINK]", "[/THINK]"),
    ("<seed:think>", "</seed:think>"),
    ("◁think▷", "◁/think▷"),
];
/// Each comes shortly before the name of a tool.
pub(super) const CALL_MARKS: [&str; 19] = [
    "<toolcall>",
    "<｜DSML｜",
    "<｜｜DSML｜｜",
    "<|DSML|",
    "<||DSML||",
    "<tool_call>",
    "<tool_calls>",
    "<function_call>",
    "<function=",
    "<invoke ",
    "<TOOLCALL>",
    "[TOOL_CALLS]",
    "<|tool_call",
    "<|python_tag|>",
    "<|channel|>commentary",
    "<｜tool▁call▁begin｜>",
    "<start_function_call>",
    "```tool_code",
    "```tool_call",
];
/// Words that can stand between such a mark and the name.
const WRAPPING: [&str; 19] = [
    "DSML",
    "invoke",
    "function_calls",
    "name",
    "type",
    "function",
    "functions",
    "tool",
    "tool_name",
    "tool_use",
    "tool_call",
    "tool_calls",
    "call",
    "to",
    "sep",
    "print",
    "default_api",
    "begin",
    "start",
];
const ARGUMENT_KEYS: [&str; 4] = ["arguments", "parameters", "args", "input"];
/// How far behind a mark, or into a JSON object, the name is looked for.
pub(super) const REACH_BYTES: usize = 256;

/// A reply's text, with the native thinking at its start told from the rest.
pub(crate) struct Split<'a> {
    pub thinking: &'a str,
    pub rest: &'a str,
    /// Whether the thinking has no opening tag, as the chat template put that into the prompt.
    pub was_opened_in_prompt: bool,
}

/// `opens_in_prompt` is what is known of the chat template.
pub(crate) fn split_thinking(text: &str, opens_in_prompt: Option<bool>) -> Split<'_> {
    let start = text.trim_start();
    let tagged = THINKING.iter().find_map(|(opening, closing)| {
        let inside = start.strip_prefix(opening)?;
        Some(inside.split_once(closing).unwrap_or((inside, "")))
    });
    let untagged = || {
        let (start, end) = first_closing_tag(text).filter(|_| opens_in_prompt != Some(false))?;
        let (before, after) = (&text[..start], &text[end..]);
        (opens_in_prompt.is_some() || !only_mentions_tag(before, after)).then_some((before, after))
    };
    match tagged.or_else(untagged) {
        Some((thinking, rest)) => {
            Split { thinking, rest: rest.trim_start(), was_opened_in_prompt: tagged.is_none() }
        }
        None => Split { thinking: "", rest: text, was_opened_in_prompt: false },
    }
}

/// Whether the chat template opens the thinking in the prompt, if the whole `text` of a reply shows it.
pub(crate) fn template_behind(text: &str) -> Option<bool> {
    let split = split_thinking(text, None);
    let is_plain = !text.trim().is_empty() && first_closing_tag(text).is_none();
    (is_plain || split.rest.len() < text.len()).then_some(split.was_opened_in_prompt)
}

/// Where it starts and ends.
pub(super) fn first_closing_tag(text: &str) -> Option<(usize, usize)> {
    let found =
        THINKING.iter().filter_map(|(_, tag)| text.find(tag).map(|at| (at, at + tag.len())));
    found.min()
}

/// An answer that speaks of a closing tag also names the opening one, quotes it, or has it in JSON or in mid-sentence.
fn only_mentions_tag(before: &str, after: &str) -> bool {
    let is_in_sentence = before.ends_with(' ')
        && before.trim_end().ends_with(|last: char| last.is_alphanumeric() || ",:".contains(last))
        && !after.starts_with(['\n', '\r']);
    is_in_sentence
        || before.trim_start().starts_with('{')
        || before.ends_with(['`', '"', '\'', '(', '“', '‘'])
        || before.matches("```").count() % 2 == 1
        || THINKING.iter().any(|(opening, _)| before.contains(opening))
}

/// Where `text` starts to spell out a call to a tool for which `is_tool` holds, and that tool.
pub(crate) fn call_in_text(text: &str, is_tool: impl Fn(&str) -> bool) -> Option<(usize, &str)> {
    let marked = CALL_MARKS.iter().flat_map(|mark| text.match_indices(mark));
    let marked =
        marked.filter_map(|(start, _)| Some((start, marked_call(&text[start..], &is_tool)?)));
    let indent = text.len() - text.trim_start().len();
    let line_ends = text[indent..].match_indices('\n').map(|(end, _)| indent + end + 1);
    let bare = [indent].into_iter().chain(line_ends).filter_map(|start| {
        let rest = text[start..].trim_start_matches([' ', '\t']);
        let name =
            json_call(rest).or_else(|| python_call(Some(rest).filter(|_| start == indent)?))?;
        is_tool(name).then_some((start, name))
    });
    marked.chain(bare).min()
}

/// Whether `text` starts with such a call, behind a mark or as JSON.
pub(super) fn starts_with_call(text: &str, is_tool: impl Fn(&str) -> bool) -> bool {
    marked_call(text, &is_tool).is_some() || json_call(text).is_some_and(is_tool)
}

fn marked_call(text: &str, is_tool: impl Fn(&str) -> bool) -> Option<&str> {
    let rest = CALL_MARKS.iter().find_map(|mark| text.strip_prefix(mark))?;
    let name = words(rest).find(|word| is_tool(word) || !WRAPPING.contains(word));
    let name = name.filter(|name| is_tool(name)).or_else(|| name_after_arguments(rest))?;
    is_tool(name).then_some(name)
}

/// `{"name": "refund", "arguments": …`, whole or cut off. Other JSON with a name in it is no call.
fn json_call(text: &str) -> Option<&str> {
    if !text.starts_with(['{', '[']) {
        return None;
    }
    let mut words = words(text).skip_while(|word| WRAPPING.contains(word));
    match (words.next()?, words.next()?) {
        (name, key) if ARGUMENT_KEYS.contains(&key) => Some(name),
        _ => name_after_arguments(text),
    }
}

/// Whether a call that starts so could name its tool only behind its arguments.
pub(super) fn starts_with_arguments(text: &str) -> bool {
    let json = text[..text.floor_char_boundary(REACH_BYTES)].split_once('{');
    json.and_then(|(_, json)| words(json).next()).is_some_and(|key| ARGUMENT_KEYS.contains(&key))
}

fn name_after_arguments(text: &str) -> Option<&str> {
    words(text).next().filter(|key| ARGUMENT_KEYS.contains(key))?;
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<Value>();
    let call = values.next()?.ok()?;
    let name = call.get(0).unwrap_or(&call)["name"].as_str()?;
    let start = text[..values.byte_offset()].rfind(name)?;
    Some(&text[start..start + name.len()])
}

/// `[refund(order_id="A1")]`, with or without the brackets, and nothing else.
pub(super) fn python_call(text: &str) -> Option<&str> {
    let (name, rest) = text.trim_start_matches('[').split_once('(')?;
    rest.trim_end().trim_end_matches(']').ends_with(')').then_some(name)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '_' | '-');
    let near = &text[..text.floor_char_boundary(REACH_BYTES)];
    let words = near.split(move |letter| !is_in_name(letter));
    words.map(|word| word.trim_start_matches('_')).filter(|word| !word.is_empty())
}
