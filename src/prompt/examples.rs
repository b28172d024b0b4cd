//! A set of few-shot examples, from code or from a file.

use std::{fmt, path::Path, sync::LazyLock};

use serde::{
    Deserialize, Deserializer,
    de::{SeqAccess, Visitor, value::SeqAccessDeserializer},
};
use serde_json::{Value, value::RawValue};

use super::Example;
use crate::{
    error::{Error, ErrorKind, Result},
    input::{Document, Syntax, is_blank, json_error},
};

/// Few-shot examples: plain text, which goes into the prompt verbatim, or typed [`Example`]s.
///
/// You seldom name this type. [`few_shot_examples`](crate::ReasoningOptions::few_shot_examples)
/// takes a string, an `Example`, a list of them, or the result of [`Examples::from_file`].
#[derive(Clone, Debug, PartialEq)]
pub struct Examples(pub(crate) Content);

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Content {
    Text(String),
    Typed(Vec<Example>),
}

impl Examples {
    /// Reads Markdown or text as plain text, and JSON, JSON Lines or TOML as typed examples.
    ///
    /// TOML needs the `toml` feature. An error names the file and the line.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        let document = Document::read(path.as_ref())?;
        let examples = match document.syntax() {
            Syntax::Text => Self::from(without_outer_blank_lines(&document.text)),
            Syntax::Json => from_json(&document).map_err(|error| error.in_file(&document.name))?,
            Syntax::Toml => from_toml(&document)?,
        };
        examples.validate().map_err(|error| error.in_file(&document.name))?;
        Ok(examples)
    }

    /// The defaults. As turns they call no other tool, which a model would then try to call too.
    pub(crate) fn built_in(as_turns: bool) -> &'static Self {
        static PROSE: LazyLock<Examples> =
            LazyLock::new(|| embedded(include_str!("../../fewshot/prose.json")));
        static TURNS: LazyLock<Examples> =
            LazyLock::new(|| embedded(include_str!("../../fewshot/turns.json")));
        if as_turns { &TURNS } else { &PROSE }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        match &self.0 {
            Content::Text(text) if !is_blank(text) => Ok(()),
            Content::Typed(examples) if !examples.is_empty() => {
                (1..).zip(examples).try_for_each(|(number, example)| validate(number, example))
            }
            _ => Err(Error::new(
                ErrorKind::Example,
                "the examples are empty; to have none, switch `add_few_shot` off",
            )),
        }
    }
}

fn embedded(json: &str) -> Examples {
    serde_json::from_str(json).expect("the tests read every embedded example")
}

fn validate(number: usize, example: &Example) -> Result<()> {
    example.problem().map_or(Ok(()), |problem| {
        Err(Error::new(ErrorKind::Example, format!("example {number}: {problem}")))
    })
}

fn without_outer_blank_lines(text: &str) -> &str {
    let indent = &text[..text.len() - text.trim_start().len()];
    text[indent.rfind('\n').map_or(0, |end| end + 1)..].trim_end()
}

/// Reads any number of JSON values in a row, each an example or an array of them.
fn from_json(document: &Document) -> Result<Examples> {
    let mut examples = Vec::new();
    let (mut counted_bytes, mut line) = (0, 1);
    for value in serde_json::Deserializer::from_str(&document.text).into_iter::<&RawValue>() {
        let value = value.map_err(|skimmed| {
            // Only a full parse tells a trailing comma from other slips.
            let parsed = serde_json::Deserializer::from_str(&document.text)
                .into_iter::<Value>()
                .find_map(Result::err);
            json_error(parsed.unwrap_or(skimmed), &document.text, 1)
        })?;
        let items: Vec<&RawValue> =
            serde_json::from_str(value.get()).unwrap_or_else(|_| vec![value]);
        for item in items {
            // A raw value borrows from the text, so its address tells where it starts.
            let start = item.get().as_ptr().addr() - document.text.as_ptr().addr();
            line += document.text[counted_bytes..start].matches('\n').count();
            counted_bytes = start;

            let example = serde_json::from_str(item.get())
                .map_err(|error| json_error(error, item.get(), line))?;
            validate(examples.len() + 1, &example).map_err(|error| error.at_line(line))?;
            examples.push(example);
        }
    }
    Ok(examples.into())
}

fn from_toml(document: &Document) -> Result<Examples> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct File {
        examples: Vec<Example>,
    }

    let examples = document.parse_toml::<File>()?.examples;
    for (index, example) in examples.iter().enumerate() {
        validate(index + 1, example).map_err(|error| {
            let header = document.text.match_indices("[[examples]]").nth(index);
            error.in_file(&document.name).at_line(header.map(|(start, _)| document.line_at(start)))
        })?;
    }
    Ok(examples.into())
}

impl From<&str> for Examples {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<&String> for Examples {
    fn from(text: &String) -> Self {
        text.clone().into()
    }
}

impl From<String> for Examples {
    fn from(text: String) -> Self {
        Self(Content::Text(text))
    }
}

impl From<Example> for Examples {
    fn from(example: Example) -> Self {
        [example].into()
    }
}

impl<const N: usize> From<[Example; N]> for Examples {
    fn from(examples: [Example; N]) -> Self {
        Vec::from(examples).into()
    }
}

impl From<Vec<Example>> for Examples {
    fn from(examples: Vec<Example>) -> Self {
        Self(Content::Typed(examples))
    }
}

// An untagged enum would hide what is wrong inside an example.
impl<'de> Deserialize<'de> for Examples {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct TextOrList;

        impl<'de> Visitor<'de> for TextOrList {
            type Value = Examples;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("text, or a list of examples")
            }

            fn visit_str<E>(self, text: &str) -> Result<Examples, E> {
                Ok(text.into())
            }

            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Examples, A::Error> {
                Vec::<Example>::deserialize(SeqAccessDeserializer::new(list)).map(Examples::from)
            }
        }

        deserializer.deserialize_any(TextOrList)
    }
}
