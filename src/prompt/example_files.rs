//! Reads examples from files and folders.

use std::{fs, io, path::Path};

use serde::Deserialize;
use serde_json::{Value, value::RawValue};

use super::{
    Example, Examples,
    examples::{Content, Entry},
};
use crate::{
    error::{Error, ErrorKind, Result},
    input::{Document, Syntax, json_error},
};

const EXTENSIONS: &[&str] =
    &["md", "markdown", "txt", "json", "jsonl", "ndjson", "toml", "yaml", "yml"];

/// Each example with its line, where that is known.
type Located = Vec<(Example, Option<usize>)>;

impl Examples {
    /// Reads Markdown or text as plain text, and JSON, JSON Lines, TOML or YAML as typed examples.
    ///
    /// TOML and YAML need the features `toml` and `yaml`. An error names the file and the line.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        let document = Document::read(path.as_ref())?;
        read(&document).map_err(|error| error.in_file(&document.name))
    }

    /// Reads [a file](Self::from_file), or the files of a folder in the order of their names.
    ///
    /// In a folder, hidden files are left out. Subfolders and files of other kinds are passed
    /// over with a [warning](crate::Toolset::warnings).
    pub fn from_path(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if !path.is_dir() {
            return Self::from_file(path);
        }
        let listed = fs::read_dir(path).and_then(|entries| {
            entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()
        });
        let mut files = listed.map_err(|error| Error::io(error).in_file(path.display()))?;
        files.retain(|file| {
            !file.file_name().unwrap_or_default().to_string_lossy().starts_with('.')
        });
        files.sort();

        let mut examples = Self::default();
        for file in files {
            let extension = file.extension().unwrap_or_default().to_string_lossy().to_lowercase();
            if EXTENSIONS.contains(&extension.as_str()) && !file.is_dir() {
                examples = examples.and(Self::from_file(file)?);
            } else {
                examples.passed_over.push(file.display().to_string());
            }
        }
        if examples.entries.is_empty() {
            let message = format!("the folder holds no examples (.{})", EXTENSIONS.join(", ."));
            return Err(Error::new(ErrorKind::Example, message).in_file(path.display()));
        }
        Ok(examples)
    }
}

fn read(document: &Document) -> Result<Examples> {
    let mut examples = Examples::default();
    let mut add = |content, line: Option<usize>| {
        let line = line.map(|line| format!(":{line}")).unwrap_or_default();
        examples.entries.push(Entry { content, source: Some(format!("{}{line}", document.name)) });
    };
    let located = match document.syntax() {
        Syntax::Text => {
            add(Content::Text(without_outer_blank_lines(&document.text).into()), None);
            Located::new()
        }
        Syntax::Json => from_json(document)?,
        Syntax::Toml => from_toml(document)?,
        Syntax::Yaml => from_yaml(document)?,
    };
    for (number, (example, line)) in (1..).zip(located) {
        example.validate(number).map_err(|error| error.at_line(line))?;
        add(Content::Typed(example), line);
    }
    examples.validate().map(|()| examples)
}

fn without_outer_blank_lines(text: &str) -> &str {
    let indent = &text[..text.len() - text.trim_start().len()];
    text[indent.rfind('\n').map_or(0, |end| end + 1)..].trim_end()
}

/// Reads any number of JSON values in a row, each an example or an array of them.
fn from_json(document: &Document) -> Result<Located> {
    let mut examples = Located::new();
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
            examples.push((example, Some(line)));
        }
    }
    Ok(examples)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct UnderAKey<T> {
    examples: Vec<T>,
}

fn from_toml(document: &Document) -> Result<Located> {
    let examples = document.parse_toml::<UnderAKey<Example>>()?.examples;
    let mut headers = (1..)
        .zip(document.text.lines())
        .filter(|(_, line)| line.trim_start().starts_with("[[examples]]"));
    Ok(examples
        .into_iter()
        .map(|example| (example, headers.next().map(|(line, _)| line)))
        .collect())
}

/// Each document is one example, a list of them, or that list under the key `examples`.
#[cfg(feature = "yaml")]
fn from_yaml(document: &Document) -> Result<Located> {
    type Item = serde_saphyr::Spanned<Example>;

    let shapes = document.parse_yaml::<Value>()?;
    let items: Vec<Item> = match shapes.first() {
        Some(Value::Array(_)) => {
            document.parse_yaml::<Vec<Item>>()?.into_iter().flatten().collect()
        }
        Some(shape) if shape.get("examples").is_some() => document
            .parse_yaml::<UnderAKey<Item>>()?
            .into_iter()
            .flat_map(|file| file.examples)
            .collect(),
        _ => document.parse_yaml()?,
    };
    Ok(items.into_iter().map(|item| (item.value, Some(item.referenced.line() as usize))).collect())
}

#[cfg(not(feature = "yaml"))]
fn from_yaml(document: &Document) -> Result<Located> {
    document.parse_yaml()
}
