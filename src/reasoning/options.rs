//! The options of the reasoning toolkit.

use schemars::{JsonSchema, schema_for};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::reply_mode::{Replies, ReplyMode};
use crate::{
    prompt::{ExampleStep, Examples, Template, UserVariables},
    trace::StepKind,
};

/// The options of [`create_reasoning_tools`](crate::create_reasoning_tools).
///
/// They also load through serde, under the setters' names in snake_case or camelCase. An unknown
/// key is an error, and no key names a file.
///
/// ```
/// use reasoning_toolkit::ReasoningOptions;
///
/// let loaded: ReasoningOptions = serde_json::from_str(r#"{"analyze": false, "addFewShot": false}"#)?;
/// assert_eq!(loaded, ReasoningOptions::default().analyze(false).add_few_shot(false));
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "an object of options")]
#[must_use]
pub struct ReasoningOptions {
    #[serde(alias = "addInstructions")]
    pub(super) add_instructions: bool,
    #[serde(alias = "addFewShot")]
    pub(super) add_few_shot: bool,
    pub(super) think: bool,
    pub(super) analyze: bool,
    #[serde(alias = "fewShotExamples")]
    pub(super) few_shot_examples: Option<Examples>,
    #[serde(alias = "keepDefaultExamples")]
    pub(super) keep_default_examples: bool,
    #[serde(alias = "fewShotAsTurns")]
    pub(super) few_shot_as_turns: bool,
    #[serde(alias = "thinkWhen")]
    pub(super) think_when: ThinkWhen,
    pub(super) rules: Vec<String>,
    #[serde(alias = "thinkName")]
    pub(super) think_name: String,
    #[serde(alias = "thinkDescription")]
    pub(super) think_description: Option<String>,
    #[serde(alias = "analyzeName")]
    pub(super) analyze_name: String,
    #[serde(alias = "analyzeDescription")]
    pub(super) analyze_description: Option<String>,
    #[serde(alias = "instructionsTemplate")]
    pub(super) instructions_template: Option<Template>,
    #[serde(alias = "examplesTemplate")]
    pub(super) examples_template: Option<Template>,
    pub(super) variables: UserVariables,
    #[serde(alias = "replyMode")]
    pub(super) reply_mode: ReplyMode,
    #[serde(alias = "recapSteps")]
    pub(super) recap_steps: usize,
    #[serde(alias = "recapMaxChars")]
    pub(super) recap_max_chars: usize,
    #[serde(alias = "strictArguments")]
    pub(super) strict_arguments: bool,
    #[serde(alias = "promptWithoutTools")]
    pub(super) prompt_without_tools: bool,
    #[serde(alias = "thinkAfter")]
    pub(super) think_after: Vec<String>,
    #[serde(alias = "thinkAfterTemplate")]
    pub(super) think_after_template: Option<Template>,
    /// `None` leaves it to the conversation.
    pub(super) guided: Option<bool>,
    #[serde(alias = "guidedTemplate")]
    pub(super) guided_template: Option<Template>,
    #[serde(alias = "thinkFields")]
    pub(super) think_fields: Option<Map<String, Value>>,
    #[serde(alias = "analyzeFields")]
    pub(super) analyze_fields: Option<Map<String, Value>>,
}

/// When the instructions ask the model to think first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ThinkWhen {
    /// Unless the request is trivial.
    #[default]
    Always,
    /// When the task has several steps, comparisons or calculations.
    Complex,
}

impl Default for ReasoningOptions {
    fn default() -> Self {
        let replies = Replies::new(ReplyMode::Acknowledge);
        Self {
            add_instructions: true,
            add_few_shot: true,
            think: true,
            analyze: true,
            few_shot_examples: None,
            keep_default_examples: false,
            few_shot_as_turns: false,
            think_when: ThinkWhen::Always,
            rules: Vec::new(),
            think_name: "think".into(),
            think_description: None,
            analyze_name: "analyze".into(),
            analyze_description: None,
            instructions_template: None,
            examples_template: None,
            variables: UserVariables::new(),
            reply_mode: replies.mode,
            recap_steps: replies.recap_steps,
            recap_max_chars: replies.recap_max_chars,
            strict_arguments: false,
            prompt_without_tools: false,
            think_after: Vec::new(),
            think_after_template: None,
            guided: None,
            guided_template: None,
            think_fields: None,
            analyze_fields: None,
        }
    }
}

impl ReasoningOptions {
    /// Whether the toolkit adds anything to the system prompt. On by default.
    pub fn add_instructions(mut self, add: bool) -> Self {
        self.add_instructions = add;
        self
    }

    /// Whether examples follow the instructions. On by default.
    pub fn add_few_shot(mut self, add: bool) -> Self {
        self.add_few_shot = add;
        self
    }

    /// Whether there is a think tool. On by default.
    ///
    /// With this and [`analyze`](Self::analyze) both off, only your [`rules`](Self::rules) are left.
    /// That suits models that think natively.
    pub fn think(mut self, on: bool) -> Self {
        self.think = on;
        self
    }

    /// Whether there is an analyze tool. On by default. When it is off, no instruction, description
    /// or typed example mentions it.
    ///
    /// ```
    /// use reasoning_toolkit::{ReasoningOptions, create_reasoning_tools};
    ///
    /// let reasoning = create_reasoning_tools(ReasoningOptions::default().analyze(false))?;
    /// assert_eq!(reasoning.tools().len(), 1);
    /// assert!(!reasoning.instructions().unwrap().contains("analyze"));
    /// # Ok::<(), reasoning_toolkit::Error>(())
    /// ```
    pub fn analyze(mut self, on: bool) -> Self {
        self.analyze = on;
        self
    }

    /// Keeps the examples in the prompt when both tools are off. They then have no
    /// thoughts. Off by default.
    pub fn prompt_without_tools(mut self, keep: bool) -> Self {
        self.prompt_without_tools = keep;
        self
    }

    /// Replaces the default examples with text, typed [`Example`](crate::Example)s or
    /// [a file's or folder's](Examples::from_path). A string is the text itself, never a path. Ignored when
    /// either `add_` flag is off.
    ///
    /// ```
    /// use reasoning_toolkit::{ReasoningOptions, create_reasoning_tools};
    ///
    /// let example = "Asked for a refund, you first think about the 30-day window.";
    /// let reasoning = create_reasoning_tools(ReasoningOptions::default().few_shot_examples(example))?;
    /// assert!(reasoning.instructions().unwrap().contains(example));
    /// # Ok::<(), reasoning_toolkit::Error>(())
    /// ```
    pub fn few_shot_examples(mut self, examples: impl Into<Examples>) -> Self {
        self.few_shot_examples = Some(examples.into());
        self
    }

    /// Keeps the default examples, ahead of [your own](Self::few_shot_examples). Off by default.
    pub fn keep_default_examples(mut self, keep: bool) -> Self {
        self.keep_default_examples = keep;
        self
    }

    /// The examples that the model gets with these options: yours, ours, both or none.
    pub fn examples(&self) -> Examples {
        let ours = || {
            if self.is_guided() || self.requires_own_fields() {
                Examples::default()
            } else {
                Examples::built_in(self.few_shot_as_turns).clone()
            }
        };
        match self.few_shot_examples.clone() {
            _ if !(self.has_prompt() && self.add_few_shot) => Examples::default(),
            None => ours(),
            Some(own) if self.keep_default_examples => ours().and(own),
            Some(own) => own,
        }
    }

    /// Moves typed examples out of the system prompt, into earlier turns with real tool calls.
    /// Get them from [`Toolset::few_shot_turns`](crate::Toolset::few_shot_turns). Off by default.
    pub fn few_shot_as_turns(mut self, as_turns: bool) -> Self {
        self.few_shot_as_turns = as_turns;
        self
    }

    /// When the model should think first.
    pub fn think_when(mut self, when: ThinkWhen) -> Self {
        self.think_when = when;
        self
    }

    /// Makes the host ask for a thought after each new, successful result of these tools.
    ///
    /// The result then ends with a cue that quotes the user and repeats your [`rules`](Self::rules). That request
    /// forbids calls. The reply is a [step](crate::Step::was_asked_for), which the end user never
    /// sees. It needs neither `think` nor `analyze`.
    /// It works in a [`Conversation`](crate::Conversation) and under rig.
    ///
    /// ```
    /// use reasoning_toolkit::{ReasoningOptions, create_reasoning_tools};
    ///
    /// let options = ReasoningOptions::default().think(false).analyze(false).think_after(["get_order"]);
    /// assert_eq!(create_reasoning_tools(options)?.instructions(), None);
    /// # Ok::<(), reasoning_toolkit::Error>(())
    /// ```
    pub fn think_after(mut self, tools: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.think_after.extend(tools.into_iter().map(Into::into));
        self
    }

    /// Replaces the template of that cue. It has the variables of
    /// [the instructions](Self::instructions_template), and our text in `default_cue`.
    pub fn think_after_template(mut self, template: impl Into<Template>) -> Self {
        self.think_after_template = Some(template.into());
        self
    }

    /// Adds rules of your domain to the system prompt, and to each cue for a thought. They are text,
    /// not templates. If a template of yours leaves them out, they follow it.
    pub fn rules(mut self, rules: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.rules.extend(rules.into_iter().map(Into::into));
        self
    }

    /// Adds the fields of a type to the think tool, after `thought` and before `action`. Its doc
    /// comments become their descriptions, and [`Step::fields`](crate::Step::fields) reads them back.
    ///
    /// Our default example is left out if one of them is required.
    ///
    /// ```
    /// use reasoning_toolkit::{ReasoningOptions, Toolset, create_reasoning_tools};
    ///
    /// #[derive(serde::Deserialize, schemars::JsonSchema)]
    /// struct Check {
    ///     /// The clause that applies
    ///     policy_clause: String,
    /// }
    ///
    /// # futures::executor::block_on(async {
    /// let tools = Toolset::from(create_reasoning_tools(ReasoningOptions::default().think_fields::<Check>())?);
    /// let run = tools.start_run();
    /// run.call("think", r#"{"title": "Age", "thought": "It is in time.", "policy_clause": "4.2"}"#).await;
    /// assert_eq!(run.steps()[0].fields::<Check>()?.policy_clause, "4.2");
    /// # Ok::<(), reasoning_toolkit::Error>(()) }).unwrap();
    /// ```
    pub fn think_fields<T: JsonSchema>(mut self) -> Self {
        self.think_fields = Some(schema_for!(T).ensure_object().clone());
        self
    }

    /// The same for the analyze tool, before `next_action`.
    pub fn analyze_fields<T: JsonSchema>(mut self) -> Self {
        self.analyze_fields = Some(schema_for!(T).ensure_object().clone());
        self
    }

    /// Renames the think tool, in the prompt too.
    pub fn think_name(mut self, name: impl Into<String>) -> Self {
        self.think_name = name.into();
        self
    }

    /// Replaces the think tool's description.
    pub fn think_description(mut self, description: impl Into<String>) -> Self {
        self.think_description = Some(description.into());
        self
    }

    /// Renames the analyze tool, in the prompt too.
    pub fn analyze_name(mut self, name: impl Into<String>) -> Self {
        self.analyze_name = name.into();
        self
    }

    /// Replaces the analyze tool's description.
    pub fn analyze_description(mut self, description: impl Into<String>) -> Self {
        self.analyze_description = Some(description.into());
        self
    }

    /// Replaces the template of the instructions.
    ///
    /// Its variables are `think`, `analyze`, `always_think`, `think_name`, `analyze_name`, the
    /// list `rules`, [your own](Self::variable), and `default_instructions`, which is our text.
    pub fn instructions_template(mut self, template: impl Into<Template>) -> Self {
        self.instructions_template = Some(template.into());
        self
    }

    /// Replaces the template that turns typed examples into prose.
    ///
    /// It has the variables of [the instructions](Self::instructions_template), and `examples`:
    /// a list with `number`, `user`, `steps` and `answer`. `docs/options.md` lists a step's fields.
    /// Our text for them is in `default_examples`.
    pub fn examples_template(mut self, template: impl Into<Template>) -> Self {
        self.examples_template = Some(template.into());
        self
    }

    /// Gives your templates a variable.
    ///
    /// ```
    /// use reasoning_toolkit::{ReasoningOptions, create_reasoning_tools};
    ///
    /// let options = ReasoningOptions::default()
    ///     .instructions_template("{{default_instructions}}\nCheck the fare rules of {{airline}}.")
    ///     .variable("airline", "Fjord Air");
    /// assert!(create_reasoning_tools(options)?.instructions().unwrap().contains("of Fjord Air."));
    /// # Ok::<(), reasoning_toolkit::Error>(())
    /// ```
    pub fn variable(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.variables.insert(name.into(), value.into());
        self
    }

    /// What the tools say back. By default, a short acknowledgement.
    pub fn reply_mode(mut self, mode: ReplyMode) -> Self {
        self.reply_mode = mode;
        self
    }

    /// How many steps a [recap](ReplyMode::Recap) holds at most. The default is 5.
    pub fn recap_steps(mut self, steps: usize) -> Self {
        self.recap_steps = steps;
        self
    }

    /// How long a [recap](ReplyMode::Recap) gets at most. The default is 1,000 characters.
    pub fn recap_max_chars(mut self, chars: usize) -> Self {
        self.recap_max_chars = chars;
        self
    }

    /// Refuses arguments that break the schema, rather than reading what the model meant.
    /// Off by default.
    pub fn strict_arguments(mut self, strict: bool) -> Self {
        self.strict_arguments = strict;
        self
    }

    pub(crate) fn into_control(self) -> Self {
        // The user's own template may ask for a thought whether or not there is a tool for it.
        Self {
            think: false,
            analyze: false,
            instructions_template: None,
            prompt_without_tools: self.has_prompt(),
            think_after: Vec::new(),
            think_after_template: None,
            ..self
        }
    }

    fn requires_own_fields(&self) -> bool {
        let schemas = [(self.think, &self.think_fields), (self.analyze, &self.analyze_fields)];
        schemas
            .into_iter()
            .filter_map(|(is_on, schema)| {
                schema.as_ref().filter(|_| is_on)?.get("required")?.get(0)
            })
            .next()
            .is_some()
    }

    pub(super) fn has_prompt(&self) -> bool {
        self.add_instructions
            && (self.think || self.analyze || self.is_guided() || self.prompt_without_tools)
    }

    pub(super) fn is_on(&self, step: &ExampleStep) -> bool {
        match step.step_kind() {
            Some(StepKind::Think) => self.think,
            Some(StepKind::Analyze) => self.analyze,
            None => true,
        }
    }

    pub(super) fn replies(&self) -> Replies {
        Replies {
            mode: self.reply_mode,
            recap_steps: self.recap_steps,
            recap_max_chars: self.recap_max_chars,
        }
    }
}
