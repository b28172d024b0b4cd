//! Looks through the rules and examples for what could mislead a model.

use super::{options::ReasoningOptions, own_fields::OwnFields};
use crate::{
    prompt::{Content, Example, ExampleStep, Examples, closes_a_section},
    tool::{Finding, Warning},
    trace::StepKind,
};

/// Words after which the name of a tool is a tool, and not the everyday verb.
const CUES: &[&str] =
    &["use", "uses", "using", "call", "calls", "calling", "with", "invoke", "run", "kind"];

/// `own_fields` are those of think, and of analyze.
pub(super) fn review(
    options: &ReasoningOptions,
    examples: &Examples,
    own_fields: [&OwnFields; 2],
) -> Vec<Finding> {
    let mut review = Review { options, own_fields, findings: Vec::new() };
    for (number, rule) in (1..).zip(&options.rules) {
        review.text(&format!("rule {number}"), rule);
    }
    for path in &examples.passed_over {
        review.warn(format!("{path}: this is no file of examples, and was passed over"));
    }
    let (mut typed, mut texts) = (0, 0);
    for entry in &examples.entries {
        let source = entry.source.as_ref().map(|source| format!("{source}: ")).unwrap_or_default();
        match &entry.content {
            Content::Typed(example) => {
                typed += 1;
                review.example(&format!("{source}example {typed}"), example);
            }
            Content::Text(text) => {
                texts += 1;
                let place = format!("{source}text example {texts}");
                review.text(&place, text);
                if closes_a_section(text) {
                    review.warn(format!("{place} holds a tag that closes a section of the prompt"));
                }
            }
        }
    }
    if teaches_not_to_think(options) {
        review.warn("no example holds a thought, so they teach the model to skip the reasoning tools; add one, or switch the tools off and set `prompt_without_tools`".into());
    }
    review.findings
}

fn teaches_not_to_think(options: &ReasoningOptions) -> bool {
    let own = options
        .few_shot_examples
        .as_ref()
        .filter(|own| own.iter().next().is_some() && own.texts().next().is_none());
    let mut steps = own.into_iter().flat_map(Examples::iter).flat_map(Example::steps);
    (options.think || options.analyze)
        && !options.is_guided()
        && options.add_few_shot
        && own.is_some()
        && !steps.any(|step| step.step_kind().is_some() && options.is_on(step))
}

struct Review<'a> {
    options: &'a ReasoningOptions,
    own_fields: [&'a OwnFields; 2],
    findings: Vec<Finding>,
}

impl Review<'_> {
    fn example(&mut self, place: &str, example: &Example) {
        let steps = (1..).zip(example.steps()).filter(|(_, step)| self.options.is_on(step));
        for (number, step) in steps {
            let place = format!("{place}, step {number}");
            if let ExampleStep::ToolCall { tool_name, arguments, .. } = step {
                let (name, arguments) = (tool_name.clone(), arguments.clone());
                let (is_off, place) = (self.off_tools().any(|off| off == name), place.clone());
                self.findings.push(if is_off {
                    Finding::OffTool { place, name }
                } else {
                    Finding::Call { place, name, arguments }
                });
            } else {
                self.text(&place, &words_in(step).join("\n"));
            }
            if let Some(step) = step.to_step()
                && let Some(problem) = self.own_fields
                    [usize::from(step.kind() == StepKind::Analyze)]
                .misfit(step.own_fields())
            {
                self.warn(format!("{place} does not fit its tool: {problem}"));
            }
        }
        self.text(&format!("{place}, in the user's message,"), example.user_message());
        self.text(&format!("{place}, in its answer,"), example.final_answer().unwrap_or_default());
    }

    fn text(&mut self, place: &str, text: &str) {
        let named: Vec<_> = self.off_tools().filter(|name| names_tool(text, name)).collect();
        let finding = |name| Finding::OffTool { place: place.into(), name };
        self.findings.extend(named.into_iter().map(finding));
    }

    fn off_tools(&self) -> impl Iterator<Item = String> {
        let ReasoningOptions { think, think_name, analyze, analyze_name, .. } = self.options;
        let tools = [(think, think_name), (analyze, analyze_name)];
        tools.into_iter().filter(|(is_on, _)| !**is_on).map(|(_, name)| name.clone())
    }

    fn warn(&mut self, message: String) {
        self.findings.push(Finding::Warning(Warning::new(message)));
    }
}

fn words_in(step: &ExampleStep) -> Vec<&str> {
    let texts = match step {
        ExampleStep::Think { title, thought, action, .. } => {
            [title.as_ref(), Some(thought), action.as_ref()]
        }
        ExampleStep::Analyze { title, result, analysis, .. } => {
            [title, result, analysis].map(Option::as_ref)
        }
        ExampleStep::Answer { text } | ExampleStep::UserMessage { text } => {
            [Some(text), None, None]
        }
        ExampleStep::ToolCall { .. } => [None; 3],
    };
    texts.into_iter().flatten().map(String::as_str).collect()
}

/// Whether `text` speaks of the tool `name`. "I think so" does not, and "use think" does.
fn names_tool(text: &str, name: &str) -> bool {
    let (text, name) = (text.to_lowercase(), name.to_lowercase());
    let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    text.match_indices(&name).any(|(start, _)| {
        let (before, after) = (&text[..start], &text[start + name.len()..]);
        if before.ends_with(is_in_word) || after.starts_with(is_in_word) {
            return false;
        }
        let mut earlier =
            before.rsplit(|letter| !is_in_word(letter)).filter(|word| !matches!(*word, "" | "the"));
        let is_marked = before.ends_with(['`', '"', '\'', '*', '<'])
            && after.starts_with(['`', '"', '\'', '*', '>']);
        name.contains('_')
            || is_marked
            || earlier.next().is_some_and(|word| CUES.contains(&word))
            || ["(", ":", " tool", " step"].iter().any(|sign| after.starts_with(sign))
    })
}
