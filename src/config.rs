//! A toolset's settings in one file.

use std::{
    fmt,
    path::{Path, PathBuf},
};

use serde::{
    Deserialize, Deserializer,
    de::{
        DeserializeSeed, Error as _, MapAccess, Visitor,
        value::{self, MapAccessDeserializer, StrDeserializer},
    },
};

use crate::{
    error::Result,
    input::Document,
    prompt::{Examples, Template},
    reasoning::{ReasoningOptions, ThinkToolOptions, create_reasoning_tools, create_think_tool},
    toolset::ToolsetBuilder,
};

/// The settings of a whole toolset, from a JSON, TOML or YAML file.
///
/// The file holds any key of [`ReasoningOptions`], and beside them `think_tools` (a list of
/// [`ThinkToolOptions`]), [`guards`](crate::Guards), the settings of [`ToolsetBuilder`], and
/// `examples_file` (a file, a folder or a list of them), `instructions_template_file` and `examples_template_file`.
///
/// ```
/// use reasoning_toolkit::Config;
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("agent.json");
///
/// std::fs::write(&path, r#"{"analyze": false, "think_tools": [{"preset": "planning"}]}"#)?;
/// let tools = Config::from_file(&path)?.into_builder()?.build()?;
/// assert!(tools.is_reasoning("think") && tools.is_reasoning("plan"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Config {
    options: ReasoningOptions,
    think_tools: Vec<ThinkToolOptions>,
    builder: ToolsetBuilder,
}

impl Config {
    /// Reads `path`, and the files that it names, which are relative to it. TOML and YAML need
    /// the features `toml` and `yaml`.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let document = Document::read(path)?;
        let File { mut options, extras } = document.parse()?;
        let beside = |file: PathBuf| path.parent().unwrap_or(path).join(file);
        if let Some(paths) = extras.examples_file {
            let sets = paths.into_vec().into_iter().map(|path| Examples::from_path(beside(path)));
            options = options.few_shot_examples(sets.collect::<Result<Examples>>()?);
        }
        if let Some(file) = extras.instructions_template_file {
            options = options.instructions_template(Template::from_file(beside(file))?);
        }
        if let Some(file) = extras.examples_template_file {
            options = options.examples_template(Template::from_file(beside(file))?);
        }
        Ok(Self { options, think_tools: extras.think_tools, builder: extras.builder })
    }

    /// The reasoning options.
    pub fn options(&self) -> &ReasoningOptions {
        &self.options
    }

    /// Changes the reasoning options, as a program's own flags would.
    #[must_use]
    pub fn map_options(
        mut self,
        change: impl FnOnce(ReasoningOptions) -> ReasoningOptions,
    ) -> Self {
        self.options = change(self.options);
        self
    }

    /// The same rules and examples with no reasoning tool, and so without thoughts, instructions
    /// or a checkpoint. If an agent does as well with this, it is not the thinking that helps it.
    #[must_use]
    pub fn into_control(mut self) -> Self {
        self.builder.settings.guards.checkpoint.clear();
        Self { options: self.options.into_control(), think_tools: Vec::new(), ..self }
    }

    /// Forgets `host_tools`, for a program that adds tools of those names to the toolset itself.
    #[must_use]
    pub fn without_host_tools(mut self) -> Self {
        self.builder.settings.host_tools.clear();
        self
    }

    /// A builder with all of these settings, to which you can add tools and sinks.
    pub fn into_builder(self) -> Result<ToolsetBuilder> {
        let builder = self.builder.toolkit(create_reasoning_tools(self.options)?);
        let mut think_tools = self.think_tools.into_iter().map(create_think_tool);
        think_tools.try_fold(builder, |builder, tool| Ok(builder.tool(tool?)))
    }
}

struct File {
    options: ReasoningOptions,
    extras: Extras,
}

/// What the file holds beside the reasoning options.
#[derive(Default)]
struct Extras {
    think_tools: Vec<ThinkToolOptions>,
    builder: ToolsetBuilder,
    examples_file: Option<Paths>,
    instructions_template_file: Option<PathBuf>,
    examples_template_file: Option<PathBuf>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a path, or a list of paths")]
enum Paths {
    One(PathBuf),
    Several(Vec<PathBuf>),
}

impl Paths {
    fn into_vec(self) -> Vec<PathBuf> {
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
            Extra::Guards => settings.guards = map.next_value()?,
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
