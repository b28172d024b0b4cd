//! Takes text out of an event before a sink sees it.

use std::borrow::Cow;

use super::{
    event::{Event, EventKind},
    reason::Reason,
    redact::redact,
};

/// How much text a [`Sink`](crate::Sink) sees. Kinds, tool names, ids, times, `next_action`,
/// confidence, tokens and scores are there at every level.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Detail {
    /// No text at all.
    NoText,
    /// The titles of steps. A derived title holds the opening words of its thought.
    Titles,
    /// Everything.
    #[default]
    Full,
}

type Redaction = Box<dyn Fn(&str) -> String + Send + Sync>;

#[derive(Default)]
pub(super) struct Filter {
    pub detail: Detail,
    pub redactions: Vec<Redaction>,
}

impl Filter {
    pub fn apply<'a>(&self, event: &'a Event) -> Cow<'a, Event> {
        if self.detail == Detail::Full && self.redactions.is_empty() {
            return Cow::Borrowed(event);
        }
        let mut event = event.clone();
        let mut texts: Vec<_> = event.notes.iter_mut().map(|note| &mut note.message).collect();
        match &mut event.kind {
            EventKind::Step(step) => {
                let redacted = || step.redacted(|text| self.redact(text));
                *step = match self.detail {
                    Detail::NoText => step.with_texts("", |_| None),
                    Detail::Titles => step.with_texts(redacted().title(), |_| None),
                    Detail::Full => redacted(),
                };
            }
            EventKind::ToolCall(call) => texts.extend(call.texts_mut()),
            EventKind::Refusal(refusal) => {
                // The name of a tool that does not exist is the model's text, not the host's.
                if refusal.is(Reason::UnknownTool) {
                    texts.extend(&mut event.tool);
                }
                texts.extend(refusal.texts_mut());
            }
            EventKind::UserMessage(text)
            | EventKind::Answer(text)
            | EventKind::Waiting(text)
            | EventKind::Started(text) => texts.push(text),
            EventKind::Outcome(outcome) => texts.push(outcome.reason_mut()),
            EventKind::Reminder(_)
            | EventKind::Signal(_)
            | EventKind::Usage(_)
            | EventKind::Guided
            | EventKind::Unknown => {}
        }
        for text in texts {
            *text = if self.detail == Detail::Full { self.redact(text) } else { String::new() };
        }
        event.tool.take_if(|name| name.is_empty());
        Cow::Owned(event)
    }

    fn redact(&self, text: &str) -> String {
        redact(text, &|text| self.redactions.iter().fold(text.into(), |text, next| next(&text)))
    }
}
