//! The options of guided steps, and what the toolkit makes of them.

use std::{mem::take, sync::Arc};

use serde_json::{Value, json};

use super::{few_shot::call_with_result, options::ReasoningOptions, own_fields::OwnFields};
use crate::{
    error::{Error, ErrorKind, Result},
    prompt::{BuiltIn, Example, ExampleStep, Examples, Template, Variables},
    tool::{Guide, Nudge, Part, Warning},
};

impl ReasoningOptions {
    /// Puts each of the model's steps under a JSON schema: one of the tools that are allowed now, or
    /// the answer. It works in a [`Conversation`](crate::Conversation).
    ///
    /// If you do not set it, a conversation on Chat Completions changes to guided steps once its
    /// model describes calls in place of making them. `guided(false)` forbids that.
    ///
    /// `think` and `analyze` are then no tools. With `think`, a step starts with the facts that are
    /// still `missing`, or after an action with what is `left`. With `analyze`, the host asks for a thought
    /// in prose after a look-up, or only after those of [`think_after`](Self::think_after). An option for those two tools, such as
    /// [`reply_mode`](Self::reply_mode), is an error beside it.
    ///
    /// ```
    /// use reasoning_toolkit::{Format, ReasoningOptions, Toolset, create_reasoning_tools};
    ///
    /// let tools = Toolset::from(create_reasoning_tools(ReasoningOptions::default().guided(true))?);
    /// let mut chat = tools.start_run().conversation(Format::OpenAiChat);
    /// chat.say("Hello");
    /// assert_eq!(chat.request()?["response_format"]["type"], "json_schema");
    /// # Ok::<(), reasoning_toolkit::Error>(())
    /// ```
    pub fn guided(mut self, on: bool) -> Self {
        self.guided = Some(on);
        self
    }

    /// Replaces the template that lists the steps and their form. `docs/guided.md` has its variables.
    pub fn guided_template(mut self, template: impl Into<Template>) -> Self {
        self.guided_template = Some(template.into());
        self
    }

    pub(super) fn is_guided(&self) -> bool {
        self.guided == Some(true)
    }

    pub(super) fn guide(
        &self,
        think_fields: &OwnFields,
        examples: &Examples,
        warnings: &mut Vec<Warning>,
    ) -> Result<Guide> {
        if let Some(option) = self.unused_under_guided() {
            let message = format!(
                "`{option}` has no use with `guided`, whose steps have a form of their own; leave it out"
            );
            return Err(Error::new(ErrorKind::Options, message));
        }
        let cue = self.cue(&self.template_variables(think_fields), warnings)?;
        let tool = json!({ "name": "tool", "parameters": "", "description": "" });
        let sample = json!({ "tools": [tool], "answer_name": "answer", "answer_parameters": "", "answers_in_text": true });
        self.describe_form(think_fields, &sample, warnings)?;

        let (options, think_fields) = (self.clone(), think_fields.clone());
        Ok(Guide {
            has_opening: self.think,
            thinks_after_lookups: self.analyze && self.think_after.is_empty(),
            cue: cue.into(),
            replaced_tools: [self.think_name.clone(), self.analyze_name.clone()],
            examples: examples
                .iter()
                .filter(|_| !self.few_shot_as_turns)
                .map(|example| self.guided_parts(example))
                .collect(),
            describe: Arc::new(move |form| {
                options.describe_form(&think_fields, form, &mut Vec::new())
            }),
        })
    }

    /// Guided steps, without the options that shape only `think` and `analyze` as tools.
    pub(crate) fn into_guided(self) -> Self {
        let ours = Self::default();
        Self {
            guided: Some(true),
            think_name: ours.think_name,
            think_description: None,
            analyze_name: ours.analyze_name,
            analyze_description: None,
            analyze_fields: None,
            think_when: ours.think_when,
            reply_mode: ours.reply_mode,
            recap_steps: ours.recap_steps,
            recap_max_chars: ours.recap_max_chars,
            strict_arguments: false,
            keep_default_examples: false,
            examples_template: None,
            ..self
        }
    }

    fn unused_under_guided(&self) -> Option<String> {
        let (own, used) = (json!(self), json!(self.clone().into_guided()));
        own.as_object()?.keys().find(|option| own[option] != used[option]).cloned()
    }

    fn describe_form(
        &self,
        think_fields: &OwnFields,
        form: &Value,
        warnings: &mut Vec<Warning>,
    ) -> Result<String> {
        if !self.add_instructions {
            return Ok(String::new());
        }
        let variables = Variables { form: Some(form), ..self.template_variables(think_fields) };
        BuiltIn::Guided.render(self.guided_template.as_ref(), &variables, &self.variables, warnings)
    }

    /// Reasoning after a result is the thought, and any other says what is missing.
    pub(super) fn guided_parts(&self, example: &Example) -> Vec<Part> {
        let (mut parts, mut reasoning) =
            (vec![Part::UserMessage(example.user.clone())], Vec::new());
        let end = example.final_answer().map(|text| ExampleStep::Answer { text: text.into() });
        for step in example.steps.iter().chain(&end) {
            let next = match step {
                ExampleStep::UserMessage { text } => vec![Part::UserMessage(text.clone())],
                ExampleStep::Answer { text } => vec![Part::Answer(text.clone())],
                ExampleStep::ToolCall { tool_name, arguments, result } => {
                    call_with_result(tool_name, arguments, result).into()
                }
                step => {
                    reasoning.extend(step.to_step().map(|step| step.text().to_owned()));
                    continue;
                }
            };
            let text = take(&mut reasoning).join(" ");
            let has_thoughts = self.analyze || !self.think_after.is_empty();
            match parts.last() {
                _ if text.is_empty() => {}
                Some(Part::Result(_)) if has_thoughts => {
                    parts.extend([Part::Thought(text), Part::Nudge(Nudge::TakeStep)])
                }
                _ => parts.extend(self.think.then_some(Part::Opening(text))),
            }
            parts.extend(next);
        }
        parts
    }
}
