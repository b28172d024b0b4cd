//! Lets through only the streamed text that the turn policy can accept.

use std::mem::take;

use super::offer::MayAnswer;
use crate::{provider::VisibleText, toolset::Toolset};

pub(crate) struct TextGate {
    toolset: Toolset,
    may_answer: MayAnswer,
    visible: VisibleText,
    /// Text that can be judged only when it is whole.
    unjudged: String,
}

impl TextGate {
    /// `opens_in_prompt` is what is known of whether the chat template opens the thinking.
    pub fn new(toolset: &Toolset, may_answer: MayAnswer, opens_in_prompt: Option<bool>) -> Self {
        let visible =
            VisibleText::new(toolset.names().map(str::to_owned).collect(), opens_in_prompt);
        Self { toolset: toolset.clone(), may_answer, visible, unjudged: String::new() }
    }

    pub fn on_separate_thinking(&mut self) {
        self.visible.on_separate_thinking();
    }

    /// What the end user may see now.
    pub fn push(&mut self, piece: &str, is_last: bool) -> String {
        let text = self.visible.push(piece, is_last);
        match self.may_answer {
            MayAnswer::No => String::new(),
            MayAnswer::Yes | MayAnswer::Must(_) => text,
            MayAnswer::WithoutNamingAnAction => {
                self.unjudged += &text;
                let is_answer = is_last && !self.toolset.names_an_action(&self.unjudged);
                if is_answer { take(&mut self.unjudged) } else { String::new() }
            }
        }
    }
}
