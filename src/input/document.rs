//! Small files that are read whole: examples, templates and configuration.

use std::{fs::File, io::Read, path::Path};

use serde::de::{DeserializeOwned, IgnoredAny};

use super::{BYTE_ORDER_MARK, decode::to_utf8, is_blank, json_error};
use crate::error::{Error, ErrorKind, Result};

const MAX_MEBIBYTES: u64 = 4;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Syntax {
    Text,
    Json,
    Toml,
    Yaml,
}

/// A file's text, with line feeds for line ends and no byte-order mark.
#[derive(Debug)]
pub(crate) struct Document {
    pub name: String,
    pub text: String,
    extension: String,
}

impl Document {
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let text = read_text(path).map_err(|error| error.in_file(&name))?;
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        Ok(Self { name, text, extension })
    }

    /// Goes by the file's extension, and failing that by its first character.
    pub fn syntax(&self) -> Syntax {
        match self.extension.as_str() {
            "md" | "markdown" | "txt" => Syntax::Text,
            "json" | "jsonl" | "ndjson" => Syntax::Json,
            "toml" => Syntax::Toml,
            // JSON is YAML too, and needs no feature.
            "yaml" | "yml" if self.parse_json::<IgnoredAny>().is_ok() => Syntax::Json,
            "yaml" | "yml" => Syntax::Yaml,
            _ if self.text.trim_start().starts_with("[[") => Syntax::Toml,
            _ if self.text.trim_start().starts_with(['{', '[']) => Syntax::Json,
            _ => Syntax::Text,
        }
    }

    #[cfg(feature = "toml")]
    pub fn line_at(&self, offset: usize) -> usize {
        line_at(self.text.as_bytes(), offset)
    }

    pub fn parse_json<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(&self.text)
            .map_err(|error| json_error(error, &self.text, 1).in_file(&self.name))
    }

    #[cfg(feature = "toml")]
    pub fn parse_toml<T: DeserializeOwned>(&self) -> Result<T> {
        let table = toml::de::DeTable::parse(&self.text).map(|mut table| {
            table.get_mut().iter_mut().for_each(|(_, value)| dates_to_text(value.get_mut()));
            toml::Deserializer::from(table)
        });
        table.and_then(T::deserialize).map_err(|error| {
            let line = error.span().map(|span| self.line_at(span.start));
            self.syntax_error(error.message(), line).caused_by(error)
        })
    }

    #[cfg(not(feature = "toml"))]
    pub fn parse_toml<T: DeserializeOwned>(&self) -> Result<T> {
        Err(self.error("reading TOML needs the `toml` feature of reasoning-toolkit"))
    }

    /// Each of the file's documents, which `---` sets apart.
    #[cfg(feature = "yaml")]
    pub fn parse_yaml<T: DeserializeOwned>(&self) -> Result<Vec<T>> {
        use serde_saphyr::{MessageFormatter, UserMessageFormatter};

        serde_saphyr::from_str_multiple_with_options(&self.text, yaml_options()).map_err(|error| {
            let line = error.location().map(|place| place.line() as usize);
            self.syntax_error(&UserMessageFormatter.format_message(&error), line).caused_by(error)
        })
    }

    #[cfg(not(feature = "yaml"))]
    pub fn parse_yaml<T: DeserializeOwned>(&self) -> Result<Vec<T>> {
        Err(self.error("reading YAML needs the `yaml` feature of reasoning-toolkit"))
    }

    /// The file's one value. Text of no known syntax is taken for TOML.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        match self.syntax() {
            Syntax::Json => self.parse_json(),
            Syntax::Toml | Syntax::Text => self.parse_toml(),
            Syntax::Yaml => match <[T; 1]>::try_from(self.parse_yaml()?) {
                Ok([only]) => Ok(only),
                Err(all) => {
                    Err(self.error(format!("expected one YAML document, found {}", all.len())))
                }
            },
        }
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::new(ErrorKind::Parse, message).in_file(&self.name)
    }

    #[cfg(any(feature = "toml", feature = "yaml"))]
    fn syntax_error(&self, message: &str, line: Option<usize>) -> Error {
        let text = line.and_then(|line| self.text.lines().nth(line.checked_sub(1)?));
        let hint = text.and_then(super::syntax_error::stray_text).map(|hint| format!(" ({hint})"));
        self.error(format!("{message}{}", hint.unwrap_or_default())).at_line(line)
    }
}

/// JSON has no dates, and would get a table with a private key of the parser's.
#[cfg(feature = "toml")]
fn dates_to_text(value: &mut toml::de::DeValue<'_>) {
    use toml::de::DeValue;
    match value {
        DeValue::Datetime(date) => *value = DeValue::String(date.to_string().into()),
        DeValue::Array(items) => items.iter_mut().for_each(|item| dates_to_text(item.get_mut())),
        DeValue::Table(table) => {
            table.iter_mut().for_each(|(_, inner)| dates_to_text(inner.get_mut()))
        }
        _ => {}
    }
}

/// By default the text `no` would become `false`, and the id `007` would become 7.
#[cfg(feature = "yaml")]
pub(super) fn yaml_options() -> serde_saphyr::Options {
    serde_saphyr::options! {
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        with_snippet: false,
    }
}

fn read_text(path: &Path) -> Result<String> {
    let max_bytes = MAX_MEBIBYTES << 20;
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(to_utf8)
        .and_then(|source| source.take(max_bytes + 1).read_to_end(&mut bytes))
        .map_err(Error::io)?;

    let unreadable = |message: &str| Error::new(ErrorKind::Parse, message);
    if bytes.len() as u64 > max_bytes {
        return Err(unreadable(&format!("the file is larger than {MAX_MEBIBYTES} MiB")));
    }
    if bytes.contains(&0) {
        return Err(unreadable("the file is binary, not text"));
    }
    let text = str::from_utf8(&bytes).map_err(|error| {
        unreadable("the text is not UTF-8; save it as UTF-8")
            .at_line(line_at(&bytes, error.valid_up_to()))
            .caused_by(error)
    })?;
    if is_blank(text) {
        return Err(unreadable("the file is empty"));
    }
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    Ok(text.replace(&format!("\n{BYTE_ORDER_MARK}"), "\n"))
}

fn line_at(text: &[u8], offset: usize) -> usize {
    1 + text.iter().take(offset).filter(|&&byte| byte == b'\n').count()
}
