//! Examples as earlier turns of the conversation.

use serde_json::{Value, json};

use super::{options::ReasoningOptions, own_fields::insert_before_decision};
use crate::{
    error::{Error, ErrorKind, Result},
    input::is_blank,
    prompt::{Example, ExampleStep, Examples},
    tool::{CallContext, CallKind, CallResult, OwnedCall, Part},
    trace::{Step, StepKind},
};

impl ReasoningOptions {
    pub(super) fn few_shot(&self, examples: &Examples) -> Result<Vec<Part>> {
        if examples.iter().next().is_none() && examples.texts().next().is_some() {
            return Err(Error::new(
                ErrorKind::Options,
                "`few_shot_as_turns` needs typed examples; plain text can only go in the system prompt",
            ));
        }
        let parts = if self.is_guided() { Self::guided_parts } else { Self::example_parts };
        Ok(examples.iter().flat_map(|example| parts(self, example)).collect())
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
        parts.extend(example.final_answer().map(|answer| Part::Answer(answer.into())));
        parts
    }

    fn reasoning_call(&self, step: &Step) -> [Part; 2] {
        let mut arguments = json!(step);
        let is_think = step.kind() == StepKind::Think;
        if let Some(fields) = arguments.as_object_mut() {
            fields.retain(|key, _| key != "kind" && key != "fields");
            insert_before_decision(fields, step.own_fields());
            if !is_think && step.has_derived_title() {
                fields.shift_remove("title");
            }
        }
        let name = if is_think { &self.think_name } else { &self.analyze_name };
        call_with_result(name, &arguments, &self.replies().content(step, &CallContext::default()))
    }
}

/// The toolset gives them their id, which must be the only one among all its toolkits.
pub(super) fn call_with_result(name: &str, arguments: &Value, result: &str) -> [Part; 2] {
    let call = OwnedCall { id: String::new(), name: name.into(), arguments: arguments.to_string() };
    let result = CallResult {
        id: String::new(),
        name: name.into(),
        content: result.into(),
        is_error: false,
    };
    [Part::Call(call, CallKind::Function), Part::Result(result)]
}
