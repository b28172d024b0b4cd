//! Changes to guided steps for a model that describes its calls in place of making them.

use std::sync::atomic::Ordering;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    Conversation,
    ask::{Incoming, kind_of},
    frame::Frame,
};
use crate::{
    error::{ErrorKind, Result},
    provider::{Format, ModelResponse, Reading, blames_request},
    run::{Ask, Fault, Misfit, Move, Offer},
    toolset::{AnswerForm, Toolset},
};

/// It is part of a saved conversation, so its variants keep their names.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Changeover {
    #[default]
    Watching,
    /// A stream has shown the narration, so the trial waits for the user's next message.
    Due,
    /// The next step tells whether the model had a call to make, or only talked about its tools.
    OnTrial,
    Done,
    /// The server takes no schema.
    RuledOut,
}

impl Changeover {
    fn is_guided(self) -> bool {
        matches!(self, Self::OnTrial | Self::Done)
    }
}

/// Knows a narration, where the conversation could change over for one.
pub(super) struct Watch {
    toolset: Toolset,
    format: Format,
    answer: AnswerForm,
}

impl Watch {
    pub fn narration_in<'a>(&self, response: &'a ModelResponse) -> Option<&'a str> {
        let can_guide = |tools| Frame::new(tools, self.format, "", &self.answer).is_ok();
        response.answer().filter(|text| {
            self.toolset.is_narration(text) && self.toolset.stand_in().is_some_and(can_guide)
        })
    }
}

impl Conversation {
    /// The toolset as the model has it now.
    pub(super) fn toolset(&self) -> &Toolset {
        self.run.toolset().in_use(self.changeover.is_guided())
    }

    /// Set if the response to this `offer` can lead to a change.
    pub(super) fn watch(&self, offer: &Offer) -> Option<Watch> {
        let is_watched = matches!(self.changeover, Changeover::Watching | Changeover::Due)
            && matches!(offer.ask, Ask::Tools | Ask::Typed)
            && offer.limit().is_none()
            && self.format.is_chat_completions()
            && self.format.takes_reply_schema();
        is_watched.then(|| Watch {
            toolset: self.run.toolset().clone(),
            format: self.format,
            answer: self.answer.clone(),
        })
    }

    /// Reads a response as its kind of request does, unless it starts or ends a trial.
    pub(super) fn read(&mut self, offer: &Offer, body: &Value) -> Result<(ModelResponse, Move)> {
        let reading = Reading {
            format: self.format,
            rename: &|name| self.run.toolset().name_for_history(name),
            earlier_ids: Some(self.history.call_ids()),
            opens_in_prompt: self.opens_in_prompt,
        };
        let read = kind_of(offer.ask).read(Incoming { chat: self, offer, reading, body });
        let aside = |made| Ok((ModelResponse::nothing(reading, body)?, made));
        let is_on_trial = self.changeover == Changeover::OnTrial;
        match &read {
            Ok((_, Move::Faulty(Fault::Misfit(misfit)))) if is_on_trial && misfit.breaks_schema => {
                return aside(Move::Unguided(misfit.clone()));
            }
            Err(error)
                if is_on_trial && error.kind() == ErrorKind::Provider && blames_request(body) =>
            {
                return aside(Move::Unguided(Misfit {
                    why: error.to_string(),
                    ..Misfit::default()
                }));
            }
            Ok((_, Move::Calls { .. })) => return read,
            Ok((_, Move::Answer(_))) if offer.ask == Ask::Typed => return read,
            _ => {}
        }
        let narration = self.watch(offer).and_then(|watch| {
            watch.narration_in(&ModelResponse::read_any(reading, body)?).map(str::to_owned)
        });
        match narration {
            Some(_) if self.has_shown_text.load(Ordering::Relaxed) => {
                self.changeover = Changeover::Due
            }
            Some(text) => return aside(Move::Narration(text)),
            None => {}
        }
        read
    }

    /// Takes a move that the policy has accepted, before any of its calls runs.
    pub(super) fn change_over_after(&mut self, made: &Move) {
        match (self.changeover, made) {
            (_, Move::Narration(_)) => self.set_changeover(Changeover::OnTrial),
            (_, Move::Unguided(_)) => self.set_changeover(Changeover::RuledOut),
            (Changeover::OnTrial, Move::Answer(_)) => self.set_changeover(Changeover::Watching),
            // The model has done that work with real calls.
            (_, Move::Barred(_, breach)) if breach.ends_the_work() => {}
            (Changeover::OnTrial, Move::Calls { .. } | Move::Barred(..)) => {
                self.changeover = Changeover::Done;
                self.run.record_change_over();
            }
            _ => {}
        }
    }

    pub(super) fn change_over_for_message(&mut self) {
        match self.changeover {
            Changeover::Due => self.set_changeover(Changeover::OnTrial),
            // The server may have refused the step with an error that never came here.
            Changeover::OnTrial => self.set_changeover(Changeover::Watching),
            _ => {}
        }
    }

    fn set_changeover(&mut self, changeover: Changeover) {
        self.changeover = changeover;
        self.run.with_thinking(|thinking| thinking.has_changed_over = changeover.is_guided());
        self.frame.take();
        // The cues in it have other words now.
        self.history.edit(|_| ());
    }
}
