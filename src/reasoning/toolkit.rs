//! Puts the tools, the instructions and the examples together.

use std::sync::Arc;

use super::{
    analyze::{self, Analyze},
    options::{ReasoningOptions, ThinkWhen},
    own_fields::OwnFields,
    review::review,
    think::{self, Think},
    tool::{Arguments, ReasoningTool},
};
use crate::{
    error::{Error, ErrorKind, Result},
    prompt::{BuiltIn, Entry, ExampleView, Examples, Section, Variables, escape_closing_tags},
    tool::{Finding, StandIn, Toolkit, Warning},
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
    let (examples, mut warnings) = (options.examples(), Vec::new());
    let think_fields =
        OwnFields::new("think_fields", options.think_fields.as_ref(), Think::FIELDS)?;
    let analyze_fields =
        OwnFields::new("analyze_fields", options.analyze_fields.as_ref(), Analyze::FIELDS)?;
    if options.is_guided() {
        toolkit.guide = Some(options.guide(&think_fields, &examples, &mut warnings)?);
    } else if options.guided_template.is_some() {
        return Err(Error::new(ErrorKind::Options, "`guided_template` needs `guided`"));
    } else if options.guided.is_none() && (options.think || options.analyze) {
        let options = options.clone();
        toolkit.stand_in = Some(StandIn(Arc::new(move || {
            let names = [options.think_name.clone(), options.analyze_name.clone()];
            Some(create_reasoning_tools(options.clone().into_guided()).ok()?.replacing(names))
        })));
    }
    if options.think && !options.is_guided() {
        let description = options.think_description.as_deref().unwrap_or(think::DESCRIPTION);
        toolkit = toolkit.tool(options.tool::<Think>(
            &options.think_name,
            description,
            &think_fields,
            &examples,
        )?);
    }
    if options.analyze && !options.is_guided() {
        let description = options.analyze_description.as_deref().unwrap_or(analyze::DESCRIPTION);
        toolkit = toolkit.tool(options.tool::<Analyze>(
            &options.analyze_name,
            description,
            &analyze_fields,
            &examples,
        )?);
    }
    let variables = options.template_variables(&think_fields);
    if !options.think_after.is_empty() {
        let cue = match &toolkit.guide {
            Some(guide) => guide.cue.clone(),
            None => options.cue(&variables, &mut warnings)?.into(),
        };
        toolkit = toolkit.cue(&options.think_after, cue);
    }
    if options.has_prompt() {
        if let Some(own) = options.few_shot_examples.as_ref().filter(|_| options.add_few_shot) {
            own.validate()?;
        }
        toolkit = toolkit.instructions(options.prompt(variables, &examples, &mut warnings)?);
        if options.few_shot_as_turns {
            toolkit = toolkit.few_shot(options.few_shot(&examples)?);
        }
    } else if options.add_instructions {
        toolkit = toolkit.instructions(
            Section::Instructions.around(&options.rules_alone()?).unwrap_or_default(),
        );
    }
    let reviewed =
        options.has_prompt().then(|| review(&options, &examples, [&think_fields, &analyze_fields]));
    let findings = warnings.into_iter().map(Finding::Warning).chain(reviewed.into_iter().flatten());
    toolkit.findings(findings.collect()).build()
}

impl ReasoningOptions {
    fn tool<A: Arguments>(
        &self,
        name: &str,
        description: &str,
        own_fields: &OwnFields,
        examples: &Examples,
    ) -> Result<ReasoningTool> {
        let mut tool =
            ReasoningTool::new::<A>(name, description, self.replies(), self.strict_arguments)?;
        tool.own_fields = own_fields.clone();
        tool.has_example_turns = self.few_shot_as_turns && examples.iter().next().is_some();
        Ok(tool)
    }

    pub(super) fn template_variables(&self, think_fields: &OwnFields) -> Variables<'_> {
        Variables {
            think: self.think,
            analyze: self.analyze,
            think_name: &self.think_name,
            analyze_name: &self.analyze_name,
            always_think: self.think_when == ThinkWhen::Always,
            rules: &self.rules,
            think_fields: think_fields.view(),
            examples: Vec::new(),
            guided: self.is_guided(),
            form: None,
        }
    }

    pub(super) fn cue(
        &self,
        variables: &Variables<'_>,
        warnings: &mut Vec<Warning>,
    ) -> Result<String> {
        let template = self.think_after_template.as_ref();
        let cue = BuiltIn::Cue.render(template, variables, &self.variables, warnings)?;
        if cue.is_empty() {
            return Err(Error::new(ErrorKind::Template, "`think_after_template` gives no text"));
        }
        Ok(cue)
    }

    /// Our instructions with no tool to teach. The model has the rules whatever else is on.
    fn rules_alone(&self) -> Result<String> {
        let variables = self.template_variables(&OwnFields::default());
        let variables = Variables { think: false, analyze: false, ..variables };
        BuiltIn::Instructions.render(None, &variables, &self.variables, &mut Vec::new())
    }

    fn prompt<'a>(
        &self,
        mut variables: Variables<'a>,
        examples: &'a Examples,
        warnings: &mut Vec<Warning>,
    ) -> Result<String> {
        if self.is_guided() {
            // There is no reasoning tool to teach.
            (variables.think, variables.analyze) = (false, false);
        }
        let template = self.instructions_template.as_ref();
        let mut instructions =
            BuiltIn::Instructions.render(template, &variables, &self.variables, warnings)?;
        if !self.rules.iter().all(|rule| instructions.contains(&escape_closing_tags(rule.trim()))) {
            instructions = [instructions, self.rules_alone()?].join("\n\n").trim_start().into();
        }

        // Typed examples that follow each other are rendered together, and texts stand between.
        let (mut pieces, mut numbers) = (Vec::new(), 1..);
        for group in examples.entries.chunk_by(|a, b| a.example().and(b.example()).is_some()) {
            if let Some(text) = group.first().and_then(Entry::text) {
                pieces.push(text.to_owned());
            } else if !self.few_shot_as_turns && !self.is_guided() {
                let numbered = group.iter().filter_map(Entry::example).zip(&mut numbers);
                let view =
                    |(example, number)| ExampleView::new(number, example, |step| self.is_on(step));
                variables.examples = numbered.map(view).collect();
                let template = self.examples_template.as_ref();
                pieces.push(BuiltIn::Examples.render(
                    template,
                    &variables,
                    &self.variables,
                    warnings,
                )?);
            }
        }
        let sections = [
            Section::Instructions.around(&instructions),
            Section::Examples.around(&pieces.join("\n\n")),
        ];
        Ok(sections.into_iter().flatten().collect::<Vec<_>>().join("\n\n"))
    }
}
