//! Reads the keys of a config file, and keeps the line of any mistake.

use std::{fmt, path::PathBuf};

use serde::{
    Deserialize, Deserializer,
    de::{
        DeserializeSeed, Error as _, MapAccess, Visitor,
        value::{self, MapAccessDeserializer, StrDeserializer},
    },
};

use crate::{
    reasoning::{ReasoningOptions, ThinkToolOptions},
    toolset::ToolsetBuilder,
};

pub(super) struct File {
    pub options: ReasoningOptions,
    pub extras: Extras,
}

/// What the file holds beside the reasoning options.
#[derive(Default)]
pub(super) struct Extras {
    pub think_tools: Vec<ThinkToolOptions>,
    pub builder: ToolsetBuilder,
    pub examples_file: Option<Paths>,
    pub instructions_template_file: Option<PathBuf>,
    pub examples_template_file: Option<PathBuf>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a path, or a list of paths")]
pub(super) enum Paths {
    One(PathBuf),
    Several(Vec<PathBuf>),
}

impl Paths {
    pub fn into_vec(self) -> Vec<PathBuf> {
        match self {
            Self::One(path) => vec![path],
            Self::Several(paths) => paths,
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Extra {
    #[serde(alias = "thinkTools")]
    ThinkTools,
    #[serde(alias = "examplesFile")]
    ExamplesFile,
    #[serde(alias = "instructionsTemplateFile")]
    InstructionsTemplateFile,
    #[serde(alias = "examplesTemplateFile")]
    ExamplesTemplateFile,
    Actions,
    Guards,
    #[serde(alias = "hostTools")]
    HostTools,
    #[serde(alias = "agentName")]
    AgentName,
    #[serde(alias = "maxArgumentBytes")]
    MaxArgumentBytes,
    #[serde(alias = "maxRunEvents")]
    MaxRunEvents,
    #[serde(alias = "maxRunBytes")]
    MaxRunBytes,
}

impl Extras {
    fn read<'de, A: MapAccess<'de>>(&mut self, key: Extra, map: &mut A) -> Result<(), A::Error> {
        let settings = &mut self.builder.settings;
        match key {
            Extra::ThinkTools => self.think_tools = map.next_value()?,
            Extra::ExamplesFile => self.examples_file = map.next_value()?,
            Extra::InstructionsTemplateFile => {
                self.instructions_template_file = map.next_value()?
            }
            Extra::ExamplesTemplateFile => self.examples_template_file = map.next_value()?,
            Extra::Actions => settings.actions = map.next_value()?,
            Extra::Guards => settings.guards.add(map.next_value()?),
            Extra::HostTools => settings.host_tools = map.next_value()?,
            Extra::AgentName => settings.agent_name = map.next_value()?,
            Extra::MaxArgumentBytes => settings.max_argument_bytes = map.next_value()?,
            Extra::MaxRunEvents => settings.max_run_events = map.next_value()?,
            Extra::MaxRunBytes => settings.max_run_bytes = map.next_value()?,
        }
        Ok(())
    }
}

// `#[serde(flatten)]` would let unknown keys through, and lose the line of a mistake.
impl<'de> Deserialize<'de> for File {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Extras::default())
    }
}

impl<'de> Visitor<'de> for Extras {
    type Value = File;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object of settings")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, map: A) -> Result<File, A::Error> {
        let rest = WithoutExtras { map, extras: &mut self };
        let options = ReasoningOptions::deserialize(MapAccessDeserializer::new(rest))?;
        Ok(File { options, extras: self })
    }
}

/// A map that hands the extras to their reader, and shows only the other keys.
struct WithoutExtras<'a, A> {
    map: A,
    extras: &'a mut Extras,
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for WithoutExtras<'_, A> {
    type Error = A::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, A::Error> {
        let mut sorter = KeySorter(seed);
        loop {
            match self.map.next_key_seed(sorter)? {
                None => return Ok(None),
                Some(Key::Option(option)) => return Ok(Some(option)),
                Some(Key::Extra(extra, unused)) => {
                    self.extras.read(extra, &mut self.map)?;
                    sorter = unused;
                }
            }
        }
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, A::Error> {
        self.map.next_value_seed(seed)
    }
}

/// Sorts a key while the parser still knows where it stands.
struct KeySorter<K>(K);

enum Key<K, Field> {
    Extra(Extra, KeySorter<K>),
    Option(Field),
}

impl<'de, K: DeserializeSeed<'de>> DeserializeSeed<'de> for KeySorter<K> {
    type Value = Key<K, K::Value>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        let name = String::deserialize(deserializer)?;
        let key = StrDeserializer::<value::Error>::new(&name);
        match Extra::deserialize(key) {
            Ok(extra) => Ok(Key::Extra(extra, self)),
            Err(_) => match self.0.deserialize(key) {
                Ok(option) => Ok(Key::Option(option)),
                Err(_) => Err(D::Error::custom(format_args!("unknown key `{name}`"))),
            },
        }
    }
}
