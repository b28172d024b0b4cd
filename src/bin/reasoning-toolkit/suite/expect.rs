//! What a run must do to solve its task.

use serde::{Deserialize, Serialize};

use super::{
    pattern::{Arguments, Pattern},
    task::Texts,
};

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, expecting = "expectations: `calls`, `never` and `answer`")]
pub struct Expect {
    /// In this order, with any others between.
    pub(super) calls: Vec<Pattern>,
    pub(super) never: Vec<Pattern>,
    pub(super) answer: Option<Texts>,
}

/// A call that reached one of the suite's tools.
pub struct MadeCall {
    pub tool: String,
    pub arguments: Arguments,
    /// It succeeded, or failed just as the task says that it does.
    pub went_through: bool,
}

impl Expect {
    pub(super) fn is_empty(&self) -> bool {
        self.calls.is_empty() && self.never.is_empty() && self.answer.is_none()
    }

    /// Each expectation that was missed, in words.
    pub fn misses(&self, calls: &[MadeCall], answer: &str) -> Vec<String> {
        let was_made = |pattern: &&Pattern| {
            calls.iter().any(|call| pattern.matches(&call.tool, &call.arguments))
        };
        let forbidden = self
            .never
            .iter()
            .filter(was_made)
            .map(|pattern| format!("expected no call to {pattern}"));
        let texts = self.answer.iter().flat_map(Texts::as_slice);
        let unsaid = texts
            .filter(|text| !holds(answer, text))
            .map(|text| format!("expected {text:?} in the answer"));
        self.first_missing_call(calls).into_iter().chain(forbidden).chain(unsaid).collect()
    }

    fn first_missing_call(&self, calls: &[MadeCall]) -> Option<String> {
        let mut rest = calls.iter().filter(|call| call.went_through);
        let is_next =
            |pattern: &Pattern| !rest.any(|call| pattern.matches(&call.tool, &call.arguments));
        let position = self.calls.iter().position(is_next)?;
        let missing = &self.calls[position];
        let has_failed = calls
            .iter()
            .any(|call| !call.went_through && missing.matches(&call.tool, &call.arguments));
        Some(match self.calls[..position].last() {
            _ if has_failed => format!("expected a call to {missing} that succeeds"),
            Some(earlier) => format!("expected a call to {missing} after `{}`", earlier.tool),
            None => format!("expected a call to {missing}"),
        })
    }
}

/// In any letter case, but not inside a longer word or number: "no" is not in "know", nor 4 in 4.5.
fn holds(answer: &str, text: &str) -> bool {
    let plain = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
    let (answer, text) = (plain(answer), plain(text));
    let mut starts = answer
        .char_indices()
        .map(|(start, _)| start)
        .filter(|&start| answer[start..].starts_with(&text));
    starts.any(|start| {
        let (before, after) = (&answer[..start], &answer[start + text.len()..]);
        !runs_on(text.chars().next(), before.chars().rev())
            && !runs_on(text.chars().next_back(), after.chars())
    })
}

/// Whether the word or number that has `edge` at one end goes on in the letters `beyond` it.
fn runs_on(edge: Option<char>, mut beyond: impl Iterator<Item = char>) -> bool {
    // Scripts such as Chinese put no space between words, and have no letter case.
    let is_letter = |letter: char| letter.is_lowercase();
    match (edge, beyond.next()) {
        (Some('0'..='9'), Some('.' | ',')) => {
            beyond.next().is_some_and(|next| next.is_ascii_digit())
        }
        (Some('0'..='9'), Some(next)) => next.is_ascii_digit(),
        (Some(edge), Some(next)) => is_letter(edge) && is_letter(next),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::holds;

    #[test]
    fn an_answer_holds_whole_words_and_numbers() {
        let held = [
            ("It is 4.", "4"),
            ("NEW\nYork!", "new york"),
            ("$40", "40"),
            ("40kg", "40"),
            ("是北京的", "北京"),
        ];
        let not_held = [
            ("I know", "no"),
            ("4.5", "4"),
            ("4.5", "5"),
            ("140", "40"),
            ("1,400", "400"),
            ("", "a"),
        ];
        assert!(held.iter().all(|(answer, text)| holds(answer, text)));
        assert!(!not_held.iter().any(|(answer, text)| holds(answer, text)));
    }
}
