//! Picks the answer's text out of a guided step while that is still arriving.

use std::sync::Arc;

use super::form::{Chosen, Form};
use crate::{
    input::{Scanner, is_blank},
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

    /// What a stream of this `reply` would show.
    pub fn in_whole(form: Arc<Form>, reply: &str) -> Option<String> {
        let shown = form.answers_in_text().then(|| Self::new(form, Some(false)).push(reply, true));
        shown.filter(|text| !is_blank(text))
    }

    pub fn push(&mut self, piece: &str, is_last: bool) -> String {
        self.json += &self.without_thinking.push(piece, is_last);
        if self.state == State::BeforeText {
            self.find_text();
        }
        match self.state {
            State::InText => self.decode(is_last),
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

    /// All that has come, up to where more is needed to tell. What breaks JSON's rules counts as text.
    fn decode(&mut self, is_last: bool) -> String {
        let mut text = String::new();
        while let Some(letter) = self.json[self.followed..].chars().next() {
            let rest = &self.json[self.followed..];
            let (piece, length) = match letter {
                '"' => match ends_text(&rest[1..]) {
                    Some(false) => (letter, 1),
                    None if !is_last => break,
                    _ => {
                        self.state = State::Done;
                        break;
                    }
                },
                '\\' => match escape_length(rest) {
                    length if length > rest.len() && !is_last => break,
                    length => unescape(rest, length).map_or((letter, 1), |meant| (meant, length)),
                },
                _ => (letter, letter.len_utf8()),
            };
            text.push(piece);
            self.followed += length;
        }
        text
    }
}

/// Whether a quotation mark ends the text, by what comes `after` it: a brace, or another key.
fn ends_text(after: &str) -> Option<bool> {
    let starts_with = |text: &str, mark| Some(text.trim_start().chars().next()? == mark);
    let Some(more) = after.trim_start().strip_prefix(',') else { return starts_with(after, '}') };
    match more.trim_start().strip_prefix('"') {
        Some(key) => starts_with(key.split_once('"')?.1, ':'),
        None => starts_with(more, '}'),
    }
}

fn escape_length(escape: &str) -> usize {
    match escape.as_bytes() {
        [_, b'u', b'd' | b'D', b'8' | b'9' | b'a' | b'b' | b'A' | b'B', ..] => 12,
        [_, b'u', ..] => 6,
        _ => 2,
    }
}

fn unescape(escape: &str, length: usize) -> Option<char> {
    serde_json::from_str(&format!("\"{}\"", escape.get(..length)?)).ok()
}
