//! Guided steps as a model reads them: their account in the prompt, and their place in a history.

use std::collections::VecDeque;

use serde_json::{Value, json};

use super::{AnswerForm, Toolset};
use crate::{
    error::Result,
    input::{compact, is_blank, quote, quote_unless_json},
    prompt::{Section, escape_closing_tags},
    provider::{Format, parameters},
    schema::signature,
    tool::{Guide, Part, Tool, Toolkit, to_valid_name, wording::NO_REPLY},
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
            Part::UserMessage(text) => text,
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
    /// tools can hold no call, so each one becomes a step, with its result straight after it.
    pub(crate) fn in_form(&self, parts: Vec<Part>, answer: &AnswerForm) -> Vec<Part> {
        let (mut texts, mut opening, mut steps) = (Vec::new(), None, VecDeque::new());
        let mut has_just_acted = false;
        let mut add = |next| match (texts.last_mut(), next) {
            (Some(Part::UserMessage(last)), Part::Ending(text)) => *last += &text,
            (Some(Part::Answer(last)), Part::Answer(text))
            | (Some(Part::UserMessage(last)), Part::UserMessage(text)) => {
                last.extend(["\n", &text])
            }
            (_, next) => texts.push(next),
        };
        for part in parts {
            match part {
                Part::Opening(text) => {
                    opening = Some((if has_just_acted { "left" } else { "missing" }, text))
                }
                Part::Call(call, _) => {
                    let step = write_step(opening.take(), &call.name, &compact(&call.arguments));
                    steps.push_back((call, step));
                }
                Part::Result(result) => {
                    let place = steps.iter().position(|(call, _)| call.id == result.id);
                    let Some((call, step)) = place.and_then(|place| steps.remove(place)) else {
                        continue;
                    };
                    has_just_acted = !self.actions().is_lookup(&call.name);
                    add(step);
                    let content = quote_unless_json(&result.marked_content());
                    add(Part::UserMessage(format!(
                        "Result of {}: {content}",
                        to_valid_name(&call.name)
                    )));
                }
                Part::Answer(text) | Part::Commentary(text) | Part::Announcement(text) => {
                    add(write_step(opening.take(), &self.answer_name(), &answer.parameters(&text)));
                }
                Part::Thought(text) => add(Part::Answer(text)),
                Part::NoReply => add(Part::Answer(NO_REPLY.into())),
                Part::UserMessage(text) => {
                    has_just_acted = false;
                    add(Part::UserMessage(users_line(&text)));
                }
                Part::Nudge(nudge) => add(Part::UserMessage(nudge.words_for_steps())),
                ending @ Part::Ending(_) => add(ending),
                Part::Unread(_) => {}
            }
        }
        texts
    }
}

/// The user's words, results and our own words all come in the user's role. Only ours stand unquoted.
pub(crate) fn users_line(text: &str) -> String {
    format!("User: {}", quote(text))
}

fn write_step(opening: Option<(&str, String)>, name: &str, parameters: &str) -> Part {
    let opening =
        opening.map(|(key, text)| format!(r#""{key}": {}, "#, json!(text))).unwrap_or_default();
    let parameters = if is_blank(parameters) { "{}" } else { parameters };
    Part::Answer(format!(
        r#"{{{opening}"step": {{"name": {}, "parameters": {parameters}}}}}"#,
        json!(name)
    ))
}
