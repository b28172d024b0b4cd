//! Holds streamed text back for as long as it could be thinking, or a call left as text.
//!
//! Held text is not searched again for each piece, which would take quadratic time.

use crate::{
    input::Scanner,
    provider::markup::{
        CALL_MARKS, REACH_BYTES, THINKING, first_closing_tag, python_call, split_thinking,
        starts_with_arguments, starts_with_call,
    },
};

const LONGEST_TAG_BYTES: usize = 32;

pub(crate) struct VisibleText {
    tools: Vec<String>,
    /// What is known of whether the chat template opens the thinking in the prompt.
    opens_in_prompt: Option<bool>,
    held: String,
    /// White space that started the reply. It shows unless thinking follows.
    indent: String,
    state: State,
    /// Whether the held text starts a line.
    starts_line: bool,
    /// How far the JSON at the start of the held text has been followed.
    json: (usize, Scanner),
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Start,
    /// It may be thinking without an opening tag. So many bytes hold no closing one.
    Untagged(usize),
    /// Up to this tag.
    Thinking(&'static str),
    AfterThinking,
    Showing,
    Hidden,
}

impl VisibleText {
    pub fn new(tools: Vec<String>, opens_in_prompt: Option<bool>) -> Self {
        let (held, indent, json) = Default::default();
        Self { tools, opens_in_prompt, held, indent, state: State::Start, starts_line: true, json }
    }

    /// The server sends thinking apart from the text.
    pub fn on_separate_thinking(&mut self) {
        self.opens_in_prompt = Some(false);
        if let State::Untagged(_) = self.state {
            self.state = State::Start;
        }
    }

    /// What may be shown now. After the last piece nothing is held any longer.
    pub fn push(&mut self, piece: &str, is_last: bool) -> String {
        self.held += piece;
        loop {
            let next = match self.state {
                State::Start | State::AfterThinking => self.after_start(is_last),
                State::Untagged(searched) => self.after_untagged(searched, is_last),
                State::Thinking(closing) => self.after_thinking(closing),
                State::Showing => return self.show(is_last),
                State::Hidden => {
                    self.held.clear();
                    None
                }
            };
            let Some(next) = next else { return String::new() };
            self.state = next;
        }
    }

    fn after_start(&mut self, is_last: bool) -> Option<State> {
        let indent = self.held.drain(..self.held.len() - self.held.trim_start().len());
        self.indent.extend(indent.filter(|_| self.state == State::Start));
        if let Some((_, closing)) = THINKING.iter().find(|(tag, _)| self.held.starts_with(tag)) {
            self.indent.clear();
            Some(State::Thinking(closing))
        } else if !is_last && THINKING.iter().any(|(tag, _)| tag.starts_with(&self.held)) {
            None
        } else if self.state == State::Start && self.opens_in_prompt != Some(false) {
            Some(State::Untagged(0))
        } else if !is_last && self.could_be_python_call() {
            None
        } else if python_call(&self.held).is_some_and(|name| self.is_tool(name)) {
            Some(State::Hidden)
        } else {
            Some(State::Showing)
        }
    }

    fn after_untagged(&mut self, searched: usize, is_last: bool) -> Option<State> {
        let tag_end = first_closing_tag(&self.held[searched..]).map(|(_, end)| searched + end);
        // What follows the tag helps to tell whether it is only mentioned.
        if !is_last && tag_end.is_none_or(|end| end == self.held.len()) {
            self.state = State::Untagged(self.start_of_tail().max(searched));
            return None;
        }
        let split = split_thinking(&self.held, self.opens_in_prompt);
        self.opens_in_prompt = Some(false);
        if !split.was_opened_in_prompt {
            return Some(State::Start);
        }
        (self.held, self.indent) = (split.rest.into(), String::new());
        Some(State::AfterThinking)
    }

    fn after_thinking(&mut self, closing: &str) -> Option<State> {
        let end = self.held.find(closing).map(|start| start + closing.len());
        self.held.drain(..end.unwrap_or(self.start_of_tail()));
        end.map(|_| State::AfterThinking)
    }

    /// From here on, the held text could be the start of a tag.
    fn start_of_tail(&self) -> usize {
        self.held.floor_char_boundary(self.held.len().saturating_sub(LONGEST_TAG_BYTES))
    }

    fn could_be_python_call(&self) -> bool {
        let name = self.held.strip_prefix('[').unwrap_or(&self.held);
        self.tools.iter().any(|tool| {
            tool.starts_with(name)
                || name.strip_prefix(tool.as_str()).is_some_and(|rest| rest.starts_with('('))
        })
    }

    fn is_tool(&self, name: &str) -> bool {
        self.tools.iter().any(|tool| tool == name)
    }

    fn show(&mut self, is_last: bool) -> String {
        let mut end = self.held.len();
        for (start, letter) in self.held.char_indices().take_while(|_| !self.tools.is_empty()) {
            let rest = &self.held[start..];
            let opens_json = self.starts_line && matches!(letter, '{' | '[');
            if opens_json
                || CALL_MARKS.iter().any(|mark| rest.starts_with(mark) || mark.starts_with(rest))
            {
                // The tool's name can stand behind arguments of any length.
                let awaits_name =
                    !is_last && starts_with_arguments(rest) && !has_closed(&mut self.json, rest);
                if !awaits_name && starts_with_call(rest, |name| self.is_tool(name)) {
                    (end, self.state) = (start, State::Hidden);
                    break;
                }
                if awaits_name || !is_last && rest.len() < REACH_BYTES {
                    end = start;
                    break;
                }
                self.json = Default::default();
            }
            self.starts_line = letter == '\n' || (self.starts_line && letter.is_whitespace());
        }
        if end == 0 {
            return String::new();
        }
        self.indent.drain(..).chain(self.held.drain(..end)).collect()
    }
}

/// Whether the first JSON value in `text` has ended. It goes on from where it last stopped.
fn has_closed((followed, scanner): &mut (usize, Scanner), text: &str) -> bool {
    for letter in text[*followed..].chars() {
        if scanner.depth == 1 && !scanner.is_in_string() && matches!(letter, '}' | ']') {
            return true;
        }
        scanner.advance(letter);
        *followed += letter.len_utf8();
    }
    false
}
