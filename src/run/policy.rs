//! What happens between two requests. It knows no provider and does no I/O.

use serde::{Deserialize, Serialize};

use super::offer::{Limit, MayAnswer, Offer};
use crate::{
    error::{Error, ErrorKind},
    input::{is_blank, shorten},
    tool::{
        MAX_REFUSAL_CHARS, Reply, ReplyKind,
        wording::{
            AFTER_ANNOUNCEMENT, AFTER_CALL_AS_TEXT, AFTER_EMPTY_REPLY, AFTER_HELD_TOOL,
            AFTER_MISFIT, AFTER_MISSING_CALL, AFTER_THOUGHT, BEFORE_CUE,
        },
    },
    trace::{NextAction, Reason, Signal, Step},
};

/// The way from one of the user's messages to the model's answer.
///
/// It is part of a saved conversation, so its fields keep their names.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct TurnPolicy {
    #[serde(skip)]
    max_turns: Option<usize>,
    turns: usize,
    signal: Option<Signal>,
    has_asked_again: bool,
    /// Whether the latest response did not fit its form.
    is_after_misfit: bool,
    /// The latest text beside calls.
    remark: Option<String>,
    /// Whether the latest call was an analysis that chose to answer.
    has_concluded: bool,
    thought: Thought,
    /// Set once a thought was due, or a guided step did not fit.
    skips_missing: bool,
    /// It holds for the whole conversation. Such a model is asked for no thought.
    thinks_natively: bool,
}

/// How far the host has come with asking for a thought. Each text is the cue.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Thought {
    #[default]
    None,
    /// A result calls for one, and the turn's other results are still to come.
    Wanted(String),
    /// The next response is to be one.
    Due(String),
    /// The model gave none. It is asked again if a checkpoint needs one.
    Skipped(String),
    /// The latest response was one.
    Given { names_an_action: bool },
}

/// What a response holds.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Said<'a> {
    /// Calls, with this text beside them.
    Calls(&'a str),
    /// Text alone.
    Text(&'a str),
    /// The same, if it speaks of a tool that acts.
    Plan(&'a str),
    /// The same, if its stop reason speaks of a call.
    MissingCall(&'a str),
    /// A call that the server left in the text.
    CallAsText,
    /// An answer in the form that was asked for, which is more than an announcement.
    Answer(&'a str),
    /// A guided step or a typed answer that does not fit its form, for this reason.
    Misfit(&'a str),
    /// Neither text nor a call.
    Nothing,
    /// Only commentary, or the work of the provider's own tools.
    Pause,
}

/// What the host does with a response.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Next {
    /// Run any calls, and ask again.
    GoOn,
    /// Give the user this answer.
    Answer(String),
    /// Say this in the user's place, and ask again. The same request would get the same reply.
    Tell(String),
}

/// Why the host gives up.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Stop {
    /// The model had to answer. Some servers ignore `tool_choice`, and Bedrock has no `none`.
    Stuck(Limit),
    /// It gave nothing, and had been asked again already.
    Nothing,
    /// The same for a call left as text.
    CallAsText,
    /// The same for a guided step that does not fit.
    Misfit(String),
}

impl TurnPolicy {
    /// Makes the turn with this number the last.
    pub fn set_max_turns(&mut self, turns: usize) {
        self.max_turns = Some(turns);
    }

    /// The policy for the user's next message.
    pub fn afresh(&self) -> Self {
        Self { max_turns: self.max_turns, thinks_natively: self.thinks_natively, ..Self::default() }
    }

    pub(super) fn may_answer(&self) -> MayAnswer {
        let turns = self.max_turns.filter(|&max| self.turns.saturating_add(1) >= max);
        match (self.signal.map(Limit::Guard).or(turns.map(Limit::Turns)), &self.thought) {
            (Some(limit), _) => MayAnswer::Must(limit),
            (None, Thought::Due(_) | Thought::Given { names_an_action: true }) => MayAnswer::No,
            (None, Thought::Given { .. }) => MayAnswer::WithoutNamingAnAction,
            (None, _) => MayAnswer::Yes,
        }
    }

    pub(super) fn may_ask_what_is_missing(&self) -> bool {
        !self.skips_missing
    }

    /// Whether the next response is to be a thought. That request forbids calls too.
    pub(super) fn is_thought_due(&self) -> bool {
        matches!(self.thought, Thought::Due(_))
    }

    /// What to add to the last result of a turn, once all its replies have been taken.
    pub fn take_cue(&mut self) -> Option<String> {
        let Thought::Wanted(cue) = &self.thought else { return None };
        // The thought and its step must both come before the turn that has to answer.
        let has_room = self.signal.is_none()
            && self.max_turns.is_none_or(|max| self.turns.saturating_add(2) < max);
        let addition = has_room.then(|| [BEFORE_CUE, cue].concat());
        self.thought = if has_room { Thought::Due(cue.clone()) } else { Thought::None };
        addition
    }

    /// Groq answers with an error to a call that the `offer` rules out, where other servers drop the
    /// call. This says whether such an error may count as an empty reply.
    pub fn forgives_refused_call(&self, offer: &Offer) -> bool {
        let may_ask_again = !self.has_asked_again && offer.limit().is_none();
        offer.thought_first || may_ask_again && !offer.lookups.is_empty()
    }

    pub fn has_begun(&self) -> bool {
        self.turns > 0
    }

    pub fn set_thinks_natively(&mut self, thinks: bool) {
        self.thinks_natively = thinks;
    }

    /// Takes the response to an `offer`, before any of its calls runs. If it fails, nothing has changed.
    pub fn on_response(&mut self, offer: &Offer, said: Said<'_>) -> Result<Next, Stop> {
        if let Thought::Due(cue) = &self.thought {
            return Ok(self.on_thought(said, cue.clone()));
        }
        // A model that has answered beside its final analysis often has nothing to add.
        let earlier_answer = self.remark.as_ref().filter(|_| self.has_concluded);
        let next = match (said, earlier_answer, offer.answer) {
            (Said::Text(_) | Said::Plan(_), _, MayAnswer::No)
            | (Said::Plan(_), _, MayAnswer::WithoutNamingAnAction) => {
                Next::Tell(AFTER_ANNOUNCEMENT.into())
            }
            (Said::Text(text) | Said::Plan(text) | Said::Answer(text), ..) => {
                Next::Answer(text.into())
            }
            // Some servers give that reason with every answer.
            (Said::MissingCall(text), ..) if self.has_asked_again => Next::Answer(text.into()),
            (Said::Nothing, Some(answer), _) => Next::Answer(answer.clone()),
            (Said::Misfit(why), ..) if self.is_after_misfit || offer.limit().is_some() => {
                return Err(Stop::Misfit(why.into()));
            }
            (Said::Misfit(why), ..) => {
                Next::Tell(AFTER_MISFIT.join(&shorten(why, MAX_REFUSAL_CHARS)))
            }
            (.., MayAnswer::Must(limit)) => return Err(Stop::Stuck(limit)),
            (Said::Calls(_) | Said::Pause, ..) => Next::GoOn,
            (Said::Nothing, ..) if self.has_asked_again => return Err(Stop::Nothing),
            (Said::CallAsText, ..) if self.has_asked_again => return Err(Stop::CallAsText),
            // Ollama drops a call of a tool that is not listed.
            (Said::Nothing, ..) => Next::Tell(
                offer
                    .lookups
                    .first()
                    .map_or(AFTER_EMPTY_REPLY.into(), |tool| AFTER_HELD_TOOL.join(tool)),
            ),
            (Said::MissingCall(_), ..) => Next::Tell(AFTER_MISSING_CALL.into()),
            (Said::CallAsText, ..) => Next::Tell(AFTER_CALL_AS_TEXT.into()),
        };
        self.turns = self.turns.saturating_add(1);
        self.has_asked_again |=
            matches!(said, Said::Nothing | Said::CallAsText | Said::MissingCall(_));
        self.is_after_misfit = matches!(said, Said::Misfit(_));
        self.skips_missing |= self.is_after_misfit;
        if let Thought::Given { .. } = self.thought {
            self.thought = Thought::None;
        }
        if let Said::Calls(remark) = said {
            let concluding = self.remark.take().filter(|_| self.has_concluded);
            self.remark = if is_blank(remark) { concluding } else { Some(remark.into()) };
        }
        Ok(next)
    }

    /// Nothing that the model gives in place of a thought ends the run. Its calls go through the guards.
    fn on_thought(&mut self, said: Said<'_>, cue: String) -> Next {
        self.turns = self.turns.saturating_add(1);
        self.skips_missing = true;
        self.thought = match said {
            Said::Pause if !matches!(self.may_answer(), MayAnswer::Must(_)) => Thought::Due(cue),
            Said::Calls(text) if !is_blank(text) => Thought::None,
            Said::Text(_) => Thought::Given { names_an_action: false },
            Said::Plan(_) | Said::MissingCall(_) => Thought::Given { names_an_action: true },
            _ => Thought::Skipped(cue),
        };
        if matches!(said, Said::Calls(_) | Said::Pause) {
            Next::GoOn
        } else {
            Next::Tell(AFTER_THOUGHT.into())
        }
    }

    /// Takes the reply to each of a response's calls.
    pub fn on_reply(&mut self, reply: &Reply) {
        self.has_concluded =
            reply.step().and_then(Step::next_action) == Some(NextAction::FinalAnswer);
        self.on_signal(reply.signal());
        let needs_thought = reply.kind == ReplyKind::Refused(Reason::Checkpoint);
        self.skips_missing &= !needs_thought;
        match (&reply.cue, &self.thought) {
            (Some(cue), _) if self.thinks_natively && !needs_thought => {
                self.thought = Thought::Skipped(cue.to_string())
            }
            (Some(cue), _) => self.thought = Thought::Wanted(cue.to_string()),
            (None, Thought::Skipped(cue)) if needs_thought => {
                self.thought = Thought::Wanted(cue.clone())
            }
            _ => {}
        }
    }

    /// The same for a host that has only the signal.
    pub fn on_signal(&mut self, signal: Option<Signal>) {
        self.signal = self.signal.or(signal);
    }
}

impl From<Stop> for Error {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Stuck(Limit::Guard(signal)) => {
                Self::new(ErrorKind::Stuck, signal.to_string()).caused_by(signal)
            }
            Stop::Stuck(Limit::Turns(turns)) => {
                Self::new(ErrorKind::Stuck, format!("there was no answer after {turns} turns"))
            }
            Stop::Misfit(why) => Self::new(
                ErrorKind::MalformedCall,
                format!("the reply does not fit its form: {}", shorten(&why, MAX_REFUSAL_CHARS)),
            ),
            Stop::Nothing => Self::empty_response(),
            Stop::CallAsText => Self::call_as_text(),
        }
    }
}
