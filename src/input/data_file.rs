//! A JSON, TOML or YAML file that can name the line of any value in it.

use std::{fmt, path::Path};

use serde::{
    Deserializer,
    de::{
        DeserializeOwned, DeserializeSeed, Error as _, IgnoredAny, MapAccess, SeqAccess, Visitor,
    },
};

use super::document::{Document, Syntax, yaml_options};
use crate::error::{Error, Result};

/// Lets the binary read a suite just as examples and config are read. It is not for other programs.
#[derive(Debug)]
pub struct DataFile(Document);

impl DataFile {
    /// Reads the file's text.
    pub fn read(path: &Path) -> Result<Self> {
        Document::read(path).map(Self)
    }

    /// The whole text, whatever its syntax.
    pub fn text(&self) -> &str {
        &self.0.text
    }

    /// The file's one value.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        self.0.parse()
    }

    /// An error at the line of the value that `path` leads to, as in `tasks/3/expect`.
    pub fn error_at(&self, path: &str, message: String) -> Error {
        self.0.error(message).at_line(self.line_of(&path.split('/').collect::<Vec<_>>()))
    }

    /// The parsers tell a place only in an error, so this makes each of them fail there.
    fn line_of(&self, path: &[&str]) -> Option<usize> {
        let (text, seed) = (self.0.text.as_str(), FailAt(path));
        match self.0.syntax() {
            Syntax::Json => {
                Some(seed.deserialize(&mut serde_json::Deserializer::from_str(text)).err()?.line())
            }
            Syntax::Toml | Syntax::Text => {
                let error = seed.deserialize(toml::Deserializer::parse(text).ok()?).err()?;
                Some(self.0.line_at(error.span()?.start))
            }
            Syntax::Yaml => {
                let read = serde_saphyr::with_deserializer_from_str_with_options(
                    text,
                    yaml_options(),
                    |yaml| seed.deserialize(yaml),
                );
                Some(read.err()?.location()?.line() as usize)
            }
        }
    }
}

/// Follows keys and positions, and fails at the value where they end.
struct FailAt<'a>(&'a [&'a str]);

impl<'de> DeserializeSeed<'de> for FailAt<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for FailAt<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the end of the path")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        if let [step, rest @ ..] = self.0 {
            while let Some(key) = map.next_key::<String>()? {
                if key == *step {
                    return map.next_value_seed(FailAt(rest));
                }
                map.next_value::<IgnoredAny>()?;
            }
        }
        Err(A::Error::custom("here"))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        if let [step, rest @ ..] = self.0 {
            for _ in 0..step.parse().unwrap_or(0_usize) {
                list.next_element::<IgnoredAny>()?;
            }
            list.next_element_seed(FailAt(rest))?;
        }
        Err(A::Error::custom("here"))
    }
}
