//! The examples that stand before a conversation as turns.

use serde_json::Value;

use super::{AnswerForm, Origin, Toolset};
use crate::{
    error::Result,
    provider::{Format, read_message},
    tool::{Part, Toolkit, example_id, is_example_id},
};

impl Toolset {
    /// The examples of all toolkits, with an id for each call and its result.
    pub(crate) fn few_shot(&self) -> Vec<Part> {
        let mut parts: Vec<_> =
            self.0.toolkits.iter().flat_map(Toolkit::few_shot).cloned().collect();
        let mut position = 0;
        for part in &mut parts {
            match part {
                Part::Call(call, _) => call.id = example_id(position),
                Part::Result(result) => result.id = example_id(position),
                _ => {}
            }
            position += usize::from(!matches!(part, Part::Call(..)));
        }
        // Several providers refuse a user's text straight after a result.
        for end in (1..=parts.len()).rev() {
            if let [Part::Result(_)] | [Part::Result(_), Part::UserMessage(_), ..] =
                parts[end - 1..]
            {
                parts.insert(end, Part::Answer("That is done.".into()));
            }
        }
        if self.guide().is_some() { self.in_form(parts, &AnswerForm::default()) } else { parts }
    }

    /// The parts of the `messages` that follow any examples.
    pub(crate) fn read_history(&self, format: Format, messages: &[Value]) -> Result<Vec<Part>> {
        let mut parts = Vec::new();
        for (number, message) in (1..).zip(messages) {
            parts.extend(Part::join_texts(read_message(format, number, message)?, "\n"));
        }
        self.mark_own_words(&mut parts, Origin::Outside);
        Ok(parts.split_off(self.count_example_parts(&parts)))
    }

    /// How many of a conversation's first `parts` are examples, and never happened.
    ///
    /// Those of another toolset are told by the ids of their calls.
    pub(crate) fn count_example_parts(&self, parts: &[Part]) -> usize {
        let own = self.few_shot();
        if (1..=parts.len()).contains(&own.len()) && own.iter().zip(parts).all(is_same) {
            return own.len();
        }
        let mut end = 0;
        for (position, part) in parts.iter().enumerate() {
            match part {
                Part::Call(call, _) if !is_example_id(&call.id) => break,
                Part::Result(result) if !is_example_id(&result.id) => break,
                Part::Call(..) | Part::Result(_) => end = position + 1,
                Part::Answer(_) if end > 0 && end == position => end += 1,
                _ => {}
            }
        }
        end
    }
}

fn is_same(pair: (&Part, &Part)) -> bool {
    match pair {
        (Part::UserMessage(ours), Part::UserMessage(theirs))
        | (Part::Answer(ours), Part::Answer(theirs)) => ours == theirs,
        (Part::Call(ours, _), Part::Call(theirs, _)) => {
            ours.name == theirs.name && (theirs.id.is_empty() || is_example_id(&theirs.id))
        }
        (Part::Result(ours), Part::Result(theirs)) => ours.content == theirs.content,
        _ => false,
    }
}
