//! Picks the answer's text out of a guided step while that is still arriving.

use std::sync::Arc;

use super::form::{Chosen, Form};
use crate::{
    input::Scanner,
    provider::{VisibleText, split_thinking},
};

/// The root, `step` and `parameters` lie around the text.
const TEXT_DEPTH: usize = 3;

pub(super) struct AnswerText {
    form: Arc<Form>,
    opens_in_prompt: Option<bool>,
    without_thinking: VisibleText,
    json: String,
    /// How many of its bytes have been followed.
    followed: usize,
    scanner: Scanner,
    state: State,
}

#[derive(PartialEq)]
enum State {
    BeforeText,
    InText,
    /// It does not start as an answer, so only the whole can tell.
    Waiting,
    Done,
}

impl AnswerText {
    pub fn new(form: Arc<Form>, opens_in_prompt: Option<bool>) -> Self {
        // Thinking without a tag does not start as an answer, so it needs no holding back here.
        let without_thinking = VisibleText::new(Vec::new(), opens_in_prompt.or(Some(false)));
        let (json, followed, scanner) = Default::default();
        Self {
            form,
            opens_in_prompt,
            without_thinking,
            json,
            followed,
            scanner,
            state: State::BeforeText,
        }
    }

    pub fn push(&mut self, piece: &str, is_last: bool) -> String {
        self.json += &self.without_thinking.push(piece, is_last);
        if self.state == State::BeforeText {
            self.find_text();
        }
        match self.state {
            State::InText => self.decode(),
            State::BeforeText | State::Waiting if is_last => {
                let whole = split_thinking(&self.json, self.opens_in_prompt).rest.to_owned();
                self.show_whole(&whole)
            }
            _ => String::new(),
        }
    }

    /// The answer in a whole step, unless one has been shown.
    pub fn show_whole(&mut self, step: &str) -> String {
        let answer = self.answer_in(step).filter(|_| self.state != State::Done);
        answer.inspect(|_| self.state = State::Done).unwrap_or_default()
    }

    fn answer_in(&self, json: &str) -> Option<String> {
        let Chosen::Answer(text) = self.form.read(json, &[]).ok()?.step else { return None };
        Some(text)
    }

    fn find_text(&mut self) {
        while let Some(letter) = self.json[self.followed..].chars().next() {
            let opens_value = letter == '"'
                && !self.scanner.is_in_string()
                && self.scanner.depth == TEXT_DEPTH
                && self.json[..self.followed].trim_end().ends_with(':');
            self.scanner.advance(letter);
            self.followed += letter.len_utf8();
            if opens_value {
                let closed = [&self.json[..self.followed], "?\"}}}"].concat();
                self.state =
                    if self.answer_in(&closed).is_some() { State::InText } else { State::Waiting };
                return;
            }
        }
    }

    /// All that has come, up to an escape that is not whole yet.
    fn decode(&mut self) -> String {
        let (rest, mut end) = (&self.json.as_bytes()[self.followed..], 0);
        loop {
            let length = match rest[end..] {
                [b'\\', b'u', b'd' | b'D', b'8' | b'9' | b'a' | b'b' | b'A' | b'B', ..] => 12,
                [b'\\', b'u', ..] => 6,
                [b'\\', ..] => 2,
                [b'"', ..] => {
                    self.state = State::Done;
                    break;
                }
                _ => 1,
            };
            if end + length > rest.len() {
                break;
            }
            end += length;
        }
        let decoded = serde_json::from_slice(&[b"\"", &rest[..end], b"\""].concat());
        self.followed += end;
        decoded.inspect_err(|_| self.state = State::Done).unwrap_or_default()
    }
}
