//! Keeps a user's template from taking the stack, the memory or the afternoon.

use std::{
    io,
    sync::atomic::{AtomicUsize, Ordering},
};

use handlebars::{
    Context, Handlebars, Helper, HelperDef, HelperResult, Output, RenderContext, RenderErrorReason,
    Template, template::TemplateElement,
};

use crate::error::{Error, ErrorKind, Result};

const MAX_KIBIBYTES: usize = 256;
const MAX_NESTING: usize = 24;
/// The time to compile grows with the square of this.
const MAX_TAGS: usize = 2000;
const MAX_OUTPUT_MEBIBYTES: usize = 8;
const MAX_LOOP_PASSES: usize = 100_000;
const COUNTER: &str = "reasoning_toolkit_count_pass";

/// Handlebars recurses without limit, so deep nesting or a partial could overflow the stack.
pub(super) fn check_source(source: &str) -> Result<()> {
    if source.len() > MAX_KIBIBYTES << 10 {
        let message = format!("the template is larger than {MAX_KIBIBYTES} KiB");
        return Err(Error::new(ErrorKind::Template, message));
    }
    // The depth outside each open block. Every `else if` nests one deeper until its block ends.
    let mut open_blocks = Vec::new();
    let (mut depth, mut line) = (0, 1);
    for (position, piece) in source.split("{{").enumerate() {
        let tag = if position == 0 { "" } else { piece.split("}}").next().unwrap_or_default() };
        let tag = tag.trim_start_matches(|next: char| next.is_whitespace() || next == '~');
        if tag.starts_with(['#', '^']) {
            open_blocks.push(depth);
            depth += 1;
        } else if tag.starts_with("else") {
            depth += 1;
        } else if tag.starts_with('/') {
            depth = open_blocks.pop().unwrap_or_default();
        }
        let brackets = if tag.starts_with('!') { 0 } else { tag.matches(['(', '[', '{']).count() };
        let problem = if tag.trim_start_matches('#').trim_start().starts_with(['>', '*']) {
            "partials and decorators are not available".to_owned()
        } else if depth + brackets > MAX_NESTING {
            format!("the template nests deeper than {MAX_NESTING} levels")
        } else {
            line += piece.matches('\n').count();
            continue;
        };
        return Err(Error::new(ErrorKind::Template, problem).at_line(line));
    }
    if source.matches("{{").count() > MAX_TAGS {
        let message = format!("the template has more than {MAX_TAGS} tags");
        return Err(Error::new(ErrorKind::Template, message));
    }
    Ok(())
}

/// Makes every loop count its passes, since loops that write nothing can still run for hours.
pub(super) fn limit_loops(registry: &mut Handlebars<'_>, template: &mut Template) {
    registry.register_helper(COUNTER, Box::new(PassCounter::default()));
    if let Ok(counter) = Template::compile(&format!("{{{{{COUNTER}}}}}")) {
        append_to_loops(template, &counter.elements);
    }
}

fn append_to_loops(template: &mut Template, counter: &[TemplateElement]) {
    for element in &mut template.elements {
        let TemplateElement::HelperBlock(block) = element else { continue };
        for inner in block.template.iter_mut().chain(&mut block.inverse) {
            append_to_loops(inner, counter);
        }
        if let (Some("each"), Some(body)) = (block.name.as_name(), &mut block.template) {
            body.elements.extend_from_slice(counter);
        }
    }
}

#[derive(Default)]
struct PassCounter(AtomicUsize);

impl HelperDef for PassCounter {
    fn call<'reg: 'rc, 'rc>(
        &self,
        _: &Helper<'rc>,
        _: &'reg Handlebars<'reg>,
        _: &'rc Context,
        _: &mut RenderContext<'reg, 'rc>,
        _: &mut dyn Output,
    ) -> HelperResult {
        if self.0.fetch_add(1, Ordering::Relaxed) < MAX_LOOP_PASSES {
            return Ok(());
        }
        let message = format!("the template's loops make more than {MAX_LOOP_PASSES} passes");
        Err(RenderErrorReason::Other(message).into())
    }
}

#[derive(Default)]
pub(super) struct LimitedOutput(pub Vec<u8>);

impl io::Write for LimitedOutput {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > MAX_OUTPUT_MEBIBYTES << 20 {
            let message = format!("the template writes more than {MAX_OUTPUT_MEBIBYTES} MiB");
            return Err(io::Error::other(message));
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
