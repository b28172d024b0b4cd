//! Holds streamed text back for as long as it could be thinking, or a call left as text.

use crate::provider::markup::{
    CALL_MARKS, REACH_BYTES, THINKING, call_in_text, starts_with_arguments,
};

pub(crate) struct VisibleText {
    tools: Vec<String>,
    held: String,
    state: State,
    /// Whether the held text starts a line.
    starts_line: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Start,
    /// Up to this tag.
    Thinking(&'static str),
    AfterThinking,
    Showing,
    Hidden,
}

impl VisibleText {
    pub fn new(tools: Vec<String>) -> Self {
        Self { tools, held: String::new(), state: State::Start, starts_line: true }
    }

    /// What may be shown now. After the last piece nothing is held any longer.
    pub fn push(&mut self, piece: &str, is_last: bool) -> String {
        self.held += piece;
        let mut shown = String::new();
        while self.advance(is_last, &mut shown) {}
        shown
    }

    /// Says whether there may be more to do with the held text.
    fn advance(&mut self, is_last: bool, shown: &mut String) -> bool {
        let start = self.held.trim_start();
        match self.state {
            State::Start | State::AfterThinking => {
                if let Some((_, closing)) =
                    THINKING.iter().find(|(opening, _)| start.starts_with(opening))
                {
                    self.state = State::Thinking(closing);
                } else if !is_last && self.is_undecided(start) {
                    return false;
                } else if self.call_in(start) == Some(0) {
                    self.state = State::Hidden;
                } else {
                    if self.state == State::AfterThinking {
                        self.held = start.into();
                    }
                    self.state = State::Showing;
                }
            }
            State::Thinking(closing) => {
                let Some((_, rest)) = self.held.split_once(closing) else {
                    self.held.drain(
                        ..self
                            .held
                            .floor_char_boundary(self.held.len().saturating_sub(closing.len())),
                    );
                    return false;
                };
                (self.held, self.state) = (rest.into(), State::AfterThinking);
            }
            State::Showing => {
                self.show(is_last, shown);
                return false;
            }
            State::Hidden => {
                self.held.clear();
                return false;
            }
        }
        true
    }

    /// Whether a reply that starts so could still turn out to be thinking, or a call as in Python.
    fn is_undecided(&self, start: &str) -> bool {
        let name = start.trim_start_matches('[');
        THINKING.iter().any(|(opening, _)| opening.starts_with(start))
            || self.tools.iter().any(|tool| {
                tool.starts_with(name)
                    || name.strip_prefix(tool.as_str()).is_some_and(|rest| rest.starts_with('('))
            })
    }

    fn call_in(&self, text: &str) -> Option<usize> {
        call_in_text(text, |name| self.tools.iter().any(|tool| tool == name))
            .map(|(start, _)| start)
    }

    fn show(&mut self, is_last: bool, shown: &mut String) {
        let mut end = self.held.len();
        for (start, letter) in self.held.char_indices() {
            let rest = &self.held[start..];
            let opens_json = self.starts_line && matches!(letter, '{' | '[');
            if opens_json
                || CALL_MARKS.iter().any(|mark| rest.starts_with(mark) || mark.starts_with(rest))
            {
                let reach = if starts_with_arguments(rest) { usize::MAX } else { REACH_BYTES };
                let near = &rest[..rest.floor_char_boundary(if is_last {
                    reach.saturating_mul(2)
                } else {
                    2 * REACH_BYTES
                })];
                if self.call_in(near) == Some(0) {
                    (end, self.state) = (start, State::Hidden);
                    break;
                }
                if !is_last && rest.len() < reach {
                    end = start;
                    break;
                }
            }
            self.starts_line = letter == '\n' || (self.starts_line && letter.is_whitespace());
        }
        shown.extend(self.held.drain(..end));
    }
}
