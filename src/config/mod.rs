//! A toolset's settings in one file.

mod read;
mod write;

use std::path::{Path, PathBuf};

use self::read::File;
use crate::{
    error::Result,
    input::Document,
    prompt::{Examples, Template},
    reasoning::{ReasoningOptions, ThinkToolOptions, create_reasoning_tools, create_think_tool},
    toolset::{Guards, ToolsetBuilder},
};

/// The settings of a whole toolset, from a JSON, TOML or YAML file.
///
/// The file holds any key of [`ReasoningOptions`], and beside them `think_tools` (a list of
/// [`ThinkToolOptions`]), [`guards`](crate::Guards), the settings of [`ToolsetBuilder`], and
/// `examples_file` (a file, a folder or a list of them), `instructions_template_file` and `examples_template_file`.
///
/// It serializes as such a file, with the keys that differ from their defaults. That names no other
/// file, as it holds the examples and templates themselves.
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
    files: Vec<PathBuf>,
}

impl Config {
    /// Reads `path`, and the files that it names, which are relative to it. TOML and YAML need
    /// the features `toml` and `yaml`.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let document = Document::read(path)?;
        let File { mut options, extras } = document.parse()?;
        let mut files = vec![path.to_owned()];
        let mut beside = |file: PathBuf| {
            let file = path.parent().unwrap_or(path).join(file);
            files.push(file.clone());
            file
        };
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
        Ok(Self { options, think_tools: extras.think_tools, builder: extras.builder, files })
    }

    /// The file that this was read from, and the files and folders that it names.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub(crate) fn files(&self) -> &[PathBuf] {
        &self.files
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

    /// Puts what `change` returns in place of the file's guards. This is the way to take one away.
    /// To add some, use [`ToolsetBuilder::guards`].
    #[must_use]
    pub fn map_guards(mut self, change: impl FnOnce(Guards) -> Guards) -> Self {
        self.builder.settings.guards = change(self.builder.settings.guards);
        self
    }

    /// The same rules and examples with no reasoning tool, and so without thoughts, instructions
    /// or a checkpoint. `require` stays. If an agent does as well with this, it is not the thinking that helps it.
    #[must_use]
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub(crate) fn into_control(mut self) -> Self {
        self.builder.settings.guards.checkpoint.clear();
        Self { options: self.options.into_control(), think_tools: Vec::new(), ..self }
    }

    /// Forgets `host_tools`, for a program that adds tools of those names to the toolset itself.
    #[must_use]
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub(crate) fn without_host_tools(mut self) -> Self {
        self.builder.settings.host_tools.clear();
        self
    }

    /// Puts `names` in place of the file's actions.
    #[must_use]
    #[cfg(feature = "cli")]
    pub(crate) fn with_actions(mut self, names: impl IntoIterator<Item = String>) -> Self {
        self.builder.settings.actions = Some(names.into_iter().collect());
        self
    }

    /// A builder with all of these settings, to which you can add tools and sinks.
    pub fn into_builder(self) -> Result<ToolsetBuilder> {
        let builder = self.builder.toolkit(create_reasoning_tools(self.options)?);
        let mut think_tools = self.think_tools.into_iter().map(create_think_tool);
        think_tools.try_fold(builder, |builder, tool| Ok(builder.tool(tool?)))
    }
}
