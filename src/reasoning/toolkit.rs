//! Puts the tools, the instructions and the examples together.

use serde_json::{Value, json};

use super::{
    analyze::{self, Analyze},
    options::{ReasoningOptions, ThinkWhen},
    think::{self, Think},
    tool::{Arguments, ReasoningTool},
};
use crate::{
    error::{Error, ErrorKind, Result},
    input::is_blank,
    prompt::{BuiltIn, Content, Example, ExampleStep, ExampleView, Examples, Variables},
    tool::{CallContext, CallKind, CallResult, OwnedCall, Part, Toolkit},
    trace::{Step, StepKind},
};

/// Makes the toolkit `reasoning_tools`: `think`, `analyze`, and a prompt that teaches their use.
///
/// It fails on a bad name, example or template.
///
/// ```
/// use reasoning_toolkit::{ReasoningOptions, Toolset, create_reasoning_tools};
///
/// let reasoning = create_reasoning_tools(ReasoningOptions::default())?;
/// assert_eq!(reasoning.name(), "reasoning_tools");
///
/// let tools = Toolset::builder().toolkit(reasoning).build()?;
/// assert!(tools.system_prompt("You are a support agent.").contains("Use think"));
/// # Ok::<(), reasoning_toolkit::Error>(())
/// ```
pub fn create_reasoning_tools(options: ReasoningOptions) -> Result<Toolkit> {
    let mut toolkit = Toolkit::builder("reasoning_tools");
    if options.think {
        let description = options.think_description.as_deref().unwrap_or(think::DESCRIPTION);
        toolkit = toolkit.tool(options.tool::<Think>(&options.think_name, description)?);
    }
    if options.analyze {
        let description = options.analyze_description.as_deref().unwrap_or(analyze::DESCRIPTION);
        toolkit = toolkit.tool(options.tool::<Analyze>(&options.analyze_name, description)?);
    }
    if options.add_instructions && (options.think || options.analyze) {
        let examples = options.examples()?;
        toolkit = if options.few_shot_as_turns {
            toolkit.instructions(options.prompt(None)?).few_shot(options.few_shot(examples)?)
        } else {
            toolkit.instructions(options.prompt(examples)?)
        };
    }
    toolkit.build()
}

impl ReasoningOptions {
    fn tool<A: Arguments>(&self, name: &str, description: &str) -> Result<ReasoningTool> {
        ReasoningTool::new::<A>(name, description, self.replies(), self.strict_arguments)
    }

    fn examples(&self) -> Result<Option<&Content>> {
        if !self.add_few_shot {
            return Ok(None);
        }
        let built_in = || Examples::built_in(self.few_shot_as_turns);
        let examples = self.few_shot_examples.as_ref().unwrap_or_else(|| built_in());
        examples.validate()?;
        Ok(Some(&examples.0))
    }

    fn is_on(&self, step: &ExampleStep) -> bool {
        match step.step_kind() {
            Some(StepKind::Think) => self.think,
            Some(StepKind::Analyze) => self.analyze,
            None => true,
        }
    }

    fn prompt(&self, examples: Option<&Content>) -> Result<String> {
        let mut variables = Variables {
            think: self.think,
            analyze: self.analyze,
            think_name: &self.think_name,
            analyze_name: &self.analyze_name,
            always_think: self.think_when == ThinkWhen::Always,
            rules: &self.rules,
            examples: Vec::new(),
        };
        let instructions =
            BuiltIn::Instructions.render(self.instructions_template.as_ref(), &variables)?;
        let examples = match examples {
            None => "",
            Some(Content::Text(text)) => text,
            Some(Content::Typed(examples)) => {
                let view =
                    |(number, example)| ExampleView::new(number, example, |step| self.is_on(step));
                variables.examples = (1..).zip(examples).map(view).collect();
                &BuiltIn::Examples.render(self.examples_template.as_ref(), &variables)?
            }
        };
        let sections =
            [("reasoning_instructions", instructions.as_str()), ("reasoning_examples", examples)];
        let sections = sections.iter().filter(|(_, text)| !is_blank(text));
        let tagged: Vec<_> =
            sections.map(|(tag, text)| format!("<{tag}>\n{text}\n</{tag}>")).collect();
        Ok(tagged.join("\n\n"))
    }

    fn few_shot(&self, examples: Option<&Content>) -> Result<Vec<Part>> {
        match examples {
            None => Ok(Vec::new()),
            Some(Content::Typed(examples)) => {
                Ok(examples.iter().flat_map(|example| self.example_parts(example)).collect())
            }
            Some(Content::Text(_)) => Err(Error::new(
                ErrorKind::Options,
                "`few_shot_as_turns` needs typed examples; plain text can only go in the system prompt",
            )),
        }
    }

    fn example_parts(&self, example: &Example) -> Vec<Part> {
        let mut parts = vec![Part::UserMessage(example.user.clone())];
        for step in example.steps.iter().filter(|step| self.is_on(step)) {
            match step {
                ExampleStep::UserMessage { text } => parts.push(Part::UserMessage(text.clone())),
                ExampleStep::Answer { text } => parts.push(Part::Answer(text.clone())),
                ExampleStep::ToolCall { tool_name, arguments, result } => {
                    // Some providers refuse an empty result.
                    let result = if is_blank(result) { "(no output)" } else { result };
                    parts.extend(call_with_result(tool_name, arguments, result));
                }
                reasoning => {
                    parts.extend(
                        reasoning.to_step().iter().flat_map(|step| self.reasoning_call(step)),
                    );
                }
            }
        }
        parts.push(Part::Answer(example.answer.clone()));
        parts
    }

    fn reasoning_call(&self, step: &Step) -> [Part; 2] {
        let mut arguments = json!(step);
        let is_think = step.kind() == StepKind::Think;
        if let Some(fields) = arguments.as_object_mut() {
            fields.shift_remove("kind");
            if !is_think && step.has_derived_title() {
                fields.shift_remove("title");
            }
        }
        let name = if is_think { &self.think_name } else { &self.analyze_name };
        call_with_result(name, &arguments, &self.replies().content(step, &CallContext::default()))
    }
}

/// The toolset gives them their id, which must be the only one among all its toolkits.
fn call_with_result(name: &str, arguments: &Value, result: &str) -> [Part; 2] {
    let call = OwnedCall { id: String::new(), name: name.into(), arguments: arguments.to_string() };
    let result = CallResult {
        id: String::new(),
        name: name.into(),
        content: result.into(),
        is_error: false,
    };
    [Part::Call(call, CallKind::Function), Part::Result(result)]
}
