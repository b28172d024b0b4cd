//! Guided steps as a model reads them: their account in the prompt, and their place in a history.

use std::collections::VecDeque;

use serde_json::{Value, json};

use super::{AnswerForm, Toolset};
use crate::{
    error::Result,
    input::{compact, is_blank},
    prompt::{Section, escape_closing_tags},
    provider::{Format, parameters},
    schema::signature,
    tool::{Guide, Part, Tool, Toolkit, wording::NO_REPLY},
    trace::StepKind,
};

impl Toolset {
    pub(crate) fn guide(&self) -> Option<&Guide> {
        self.0.toolkits.iter().find_map(Toolkit::guide)
    }

    /// What a thought that the host asks for is recorded as.
    pub(crate) fn kind_of_thought(&self) -> StepKind {
        if self.guide().is_some() { StepKind::Analyze } else { StepKind::Think }
    }

    /// The name of the step that answers. A tool of the user's keeps its own.
    pub(crate) fn answer_name(&self) -> String {
        let mut name = "answer".to_owned();
        while self.names().any(|taken| taken == name) {
            name.insert_str(0, "final_");
        }
        name
    }

    /// What the system prompt says of the steps and their form, since local servers do not show the schema.
    pub(crate) fn form_prompt(&self, answer: &AnswerForm) -> Result<String> {
        let Some(guide) = self.guide() else { return Ok(String::new()) };
        let view = |tool: &dyn Tool| {
            let parameters = signature(parameters(tool, Format::Mcp)?.as_value());
            Ok(
                json!({ "name": tool.name(), "parameters": parameters, "description": tool.description() }),
            )
        };
        let form = (guide.describe)(&json!({
            "tools": self.all_defined().map(|tool| view(tool.as_ref())).collect::<Result<Value>>()?,
            "answer_name": self.answer_name(),
            "answer_parameters": signature(parameters(answer.tool(self.answer_name()).as_ref(), Format::Mcp)?.as_value()),
            "answers_in_text": answer.0.is_none(),
        }))?;
        let line = |part| match part {
            Part::Answer(text) => format!("You: {text}"),
            Part::UserMessage(text) => format!("User: {text}"),
            _ => String::new(),
        };
        let example = |parts: &Vec<Part>| {
            self.in_form(parts.clone(), answer).into_iter().map(line).collect::<Vec<_>>().join("\n")
        };
        let examples = guide.examples.iter().map(example).collect::<Vec<_>>().join("\n\n");
        let examples = Section::Examples.around(&escape_closing_tags(&examples));
        Ok([form].into_iter().chain(examples).collect::<Vec<_>>().join("\n\n").trim().into())
    }

    /// The `parts` as texts of the user's and the model's, which take turns. A request without
    /// tools can hold no call.
    pub(crate) fn in_form(&self, parts: Vec<Part>, answer: &AnswerForm) -> Vec<Part> {
        let (mut texts, mut missing, mut called) = (Vec::new(), None, VecDeque::new());
        for part in parts {
            let next = match part {
                Part::Missing(text) => {
                    missing = Some(text);
                    continue;
                }
                Part::Call(call, _) => {
                    let step = write_step(missing.take(), &call.name, &compact(&call.arguments));
                    called.push_back(call);
                    step
                }
                Part::Answer(text) | Part::Commentary(text) => {
                    write_step(missing.take(), &self.answer_name(), &answer.parameters(&text))
                }
                Part::Result(result) => {
                    let call = called
                        .iter()
                        .position(|call| call.id == result.id)
                        .and_then(|place| called.remove(place));
                    let name = call.map_or(result.name.clone(), |call| call.name);
                    Part::UserMessage(format!("Result of {name}: {}", result.marked_content()))
                }
                Part::Thought(text) => Part::Answer(text),
                Part::NoReply => Part::Answer(NO_REPLY.into()),
                Part::UserMessage(text) | Part::Nudge(text) => Part::UserMessage(text),
                Part::Unread(_) => continue,
            };
            match (texts.last_mut(), next) {
                (Some(Part::Answer(last)), Part::Answer(text))
                | (Some(Part::UserMessage(last)), Part::UserMessage(text)) => {
                    last.extend(["\n", &text]);
                }
                (_, next) => texts.push(next),
            }
        }
        texts
    }
}

fn write_step(missing: Option<String>, name: &str, parameters: &str) -> Part {
    let missing =
        missing.map(|text| format!(r#""missing": {}, "#, json!(text))).unwrap_or_default();
    let parameters = if is_blank(parameters) { "{}" } else { parameters };
    Part::Answer(format!(
        r#"{{{missing}"step": {{"name": {}, "parameters": {parameters}}}}}"#,
        json!(name)
    ))
}
