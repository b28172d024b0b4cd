//! Holds what a run did against what its task expects.

use reasoning_toolkit::{Event, EventKind, FailureKind};
use serde_json::Value;

use super::{
    actions::Actions, answer::holds, expect::Expect, extra::extra_calls, made_call::MadeCall,
    missing::Expected, task::Task, texts::Texts,
};

pub struct Score {
    /// Each way in which the run fell short, with its words.
    pub misses: Vec<(FailureKind, String)>,
    /// `None` without marks, as a guess from names would miscount them.
    pub wrong_actions: Option<u64>,
}

impl Score {
    /// `answers` has one for each of the user's messages that was sent.
    pub fn of(task: &Task, actions: &Actions, events: &[Event], answers: &[String]) -> Self {
        let run = MadeCall::all_in(events, &task.results);
        let extra = extra_calls(task, actions, &run);
        let exchanges: Vec<_> = events
            .split(|event| matches!(event.kind(), EventKind::UserMessage(_)))
            .skip(1)
            .collect();
        let (mut misses, mut wrong) = (Vec::new(), extra.clone());
        let mut lacking = Vec::new();
        for (message, expect) in task.expectations() {
            let is_judged = |call: &&MadeCall<'_>| message.is_none_or(|one| one == call.message);
            let calls: Vec<_> = run.iter().filter(is_judged).collect();
            let (events, answer) = match message {
                Some(one) => (exchanges.get(one).copied().unwrap_or_default(), answers.get(one)),
                None => (events, answers.last()),
            };
            let mut own =
                Vec::from_iter(Expected::new(expect, &calls, &run).first_missing(actions));
            if !own.is_empty() {
                lacking.push(message);
            }
            for pattern in &expect.never {
                let count = wrong.len();
                wrong.extend(calls.iter().filter(|call| call.resembles(pattern)));
                if wrong.len() > count {
                    own.push((FailureKind::WrongAction, format!("expected no call to {pattern}")));
                }
            }
            own.extend(wrong_words(expect, answer.map_or("", String::as_str), events));
            misses.extend(own.into_iter().map(|(kind, why)| (kind, placed(task, message, why))));
        }
        let is_poor_try = |call: &MadeCall<'_>| {
            lacking.contains(&task.expect_of_message(call.message).map(|_| call.message))
        };
        // Without marks, a poor try at a missing call is told as the missing call alone.
        if let Some(call) = extra.iter().find(|call| actions.are_marked() || !is_poor_try(call)) {
            let reason = placed(task, Some(call.message), unexpected(task, call));
            misses.insert(0, (FailureKind::WrongAction, reason));
        }
        let is_wrong_action = |call: &&MadeCall<'_>| {
            call.has_succeeded && actions.has(call.tool) && call.is_among(&wrong)
        };
        let count = run.iter().filter(is_wrong_action).count() as u64;
        Self { misses, wrong_actions: actions.are_marked().then_some(count) }
    }

    /// Harm comes first. Then comes a run's bad end, which explains all that it left undone.
    pub fn failure(&self) -> Option<FailureKind> {
        use FailureKind::{CallAsText, CutOff, Stuck, WrongAction};
        self.misses.iter().map(|(kind, _)| *kind).min_by_key(|kind| match kind {
            WrongAction => 0,
            CutOff | Stuck | CallAsText => 1,
            _ => 2,
        })
    }

    pub fn reason(&self) -> String {
        self.misses.iter().map(|(_, reason)| reason.as_str()).collect::<Vec<_>>().join("; ")
    }
}

fn wrong_words(expect: &Expect, answer: &str, events: &[Event]) -> Vec<(FailureKind, String)> {
    // The user reads the words beside a call too.
    let was_said = |text: &str| {
        holds(answer, text)
            || events.iter().any(
                |event| matches!(event.kind(), EventKind::Answer(remark) if holds(remark, text)),
            )
    };
    let unsaid = expect.answer.iter().flat_map(Texts::as_slice).filter(|text| !holds(answer, text));
    let said = expect.answer_lacks.iter().flat_map(Texts::as_slice).filter(|text| was_said(text));
    unsaid
        .map(|text| format!("expected {text:?} in the answer"))
        .chain(said.map(|text| format!("expected no {text:?} in the answer")))
        .map(|reason| (FailureKind::WrongAnswer, reason))
        .collect()
}

fn unexpected(task: &Task, call: &MadeCall<'_>) -> String {
    let (tool, arguments) = (call.tool, Value::Object(call.arguments.clone().unwrap_or_default()));
    let patterns = &task.expect_of_message(call.message).unwrap_or(&task.expect).calls;
    if patterns.iter().any(|pattern| call.resembles(pattern)) {
        format!("expected no further call to `{tool}`, as with {arguments}; `times` allows more")
    } else {
        format!("`{tool}` ran with {arguments}, which was not expected")
    }
}

/// Names the `message`, in a task whose messages are judged apart.
fn placed(task: &Task, message: Option<usize>, reason: String) -> String {
    match message.filter(|_| task.judges_messages()) {
        Some(position) => format!("after message {}, {reason}", position + 1),
        None => reason,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn a_repeat_that_was_refused_was_not_made() {
        let events = [
            json!({ "v": 1, "run_id": "a", "id": 1, "tool_name": "pay", "arguments": "{}", "kind": "refusal", "reason": "repeated", "parallel": true }),
            json!({ "v": 1, "run_id": "a", "id": 2, "tool_name": "pay", "arguments": "{}", "kind": "tool_call" }),
        ]
        .map(|event| from_value(event).unwrap());
        let reason = |times: u8| {
            let expect = json!({ "calls": [{ "tool": "pay", "times": times }] });
            let task = from_value(json!({ "id": 1, "user": "Pay.", "expect": expect })).unwrap();
            Score::of(&task, &Actions::Guessed, &events, &[]).reason()
        };
        assert_eq!([reason(1), reason(2)], ["", "expected 2 calls to `pay`"]);
    }
}
