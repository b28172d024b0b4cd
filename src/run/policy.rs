//! What happens between two requests. It knows no provider and does no I/O.

use serde::{Deserialize, Serialize};

use super::{
    Run,
    acting::Breach,
    moves::{Fault, Misfit, Move},
    offer::{Ask, Limit, MayAnswer, Offer, Opening},
    progress::Stage,
};
use crate::{
    error::{Error, ErrorKind},
    input::{is_blank, shorten},
    tool::{Ending, MAX_REFUSAL_CHARS, Nudge, Reply},
    toolset::{Actions, Toolset},
    trace::{NextAction, Signal, Step},
};

/// How many responses the model gets for one message, unless the host says otherwise.
pub(crate) const MAX_TURNS: usize = 32;

/// The way from one of the user's messages to the model's answer.
///
/// It is part of a saved conversation, so its fields keep their names.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct TurnPolicy {
    turns: usize,
    signal: Option<Signal>,
    /// The model gets one retry after a reply that is empty or lacks its call.
    has_asked_again: bool,
    latest: Latest,
    /// Set from a thought until the model has acted on it, or has been told once that it has not.
    thought: Option<Thought>,
    /// The tools that the latest thought has planned.
    planned: Vec<String>,
    /// The latest text beside calls.
    remark: Option<String>,
    opening: Opening,
    /// Set until the next call, in place of the choices that follow from the latest result.
    choices: Option<Choices>,
    /// A look-up that the latest results have made ready.
    now_offered: Option<String>,
}

/// What the model did last, where that matters for its next response.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Latest {
    #[default]
    Other,
    /// An analysis that chose to answer.
    Conclusion,
    Misfit,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Thought {
    /// It ends with an action to take.
    Plan,
    Other,
}

/// Which guided steps are offered beside the answer.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Choices {
    All,
    Lookups,
    None,
}

impl Choices {
    fn allow(self, actions: &Actions, tool: &str) -> bool {
        self == Self::All || self == Self::Lookups && actions.is_lookup(tool)
    }
}

/// How a host drives its model.
#[derive(Clone, Copy)]
pub(crate) struct Terms {
    /// What it asks for while no thought is owed.
    pub ask: Ask,
    /// Whether it hides the tools that are not ready.
    pub holds_back: bool,
    pub max_turns: usize,
}

/// What the host does with a response.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Next {
    /// Run any calls, and ask again.
    GoOn,
    /// Give the user this answer.
    Answer(String),
    /// Say this, and ask again.
    Tell(Nudge),
    /// Keep the response out of the history, and ask again.
    AskAgain,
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
    /// The same for a reply that does not fit its form.
    Misfit(Misfit),
}

impl TurnPolicy {
    pub fn offer(&self, run: &Run, toolset: &Toolset, terms: Terms) -> Offer {
        let (is_guided, actions) = (matches!(terms.ask, Ask::Step(_)), toolset.actions());
        let mut not_ready = if terms.holds_back { run.tools_not_ready() } else { Vec::new() };
        if is_guided {
            not_ready.extend(run.0.journal.with_order(|order| order.acting.not_ready(actions)));
        }
        let is_ready = |name: &&str| not_ready.iter().all(|(tool, _)| tool != name);
        let turns_left = terms.max_turns.saturating_sub(self.turns);
        let last_turn = (turns_left <= 1).then_some(Limit::Turns(terms.max_turns));
        let limit = self.signal.map(Limit::Guard).or(last_turn);
        let stage = if is_guided { run.0.journal.stage() } else { Stage::Gathering };
        // A thought between two look-ups invents the second result, unless the user wants one there.
        let is_in_chain = stage == Stage::InChain
            && self.choices.is_none()
            && toolset.cues().next().is_none()
            && turns_left > 3;
        let choices = match (limit, self.choices, &stage) {
            (Some(_), ..) | (_, _, Stage::GoingRound) => Choices::None,
            (_, Some(choices), _) => choices,
            (_, _, Stage::DeadEnd(_)) => Choices::Lookups,
            _ if is_in_chain => Choices::Lookups,
            _ => Choices::All,
        };
        // The thought and its step must both come before the turn that has to answer.
        let cue =
            run.thought_owed_after(toolset).filter(|_| choices == Choices::All && turns_left > 2);
        let pointer = self.now_offered.clone().filter(|_| self.signal.is_none());
        let is_dead_end = |name: &str| matches!(&stage, Stage::DeadEnd(lookup) if lookup == name);
        let is_chosen = |name: &&str| choices.allow(actions, name) && !is_dead_end(name);
        let has_actions = || toolset.names().any(|name| !actions.is_lookup(name));
        Offer {
            ask: match (terms.ask, self.opening) {
                _ if cue.is_some() => Ask::Thought,
                (Ask::Step(Opening::Missing), Opening::Missing) if run.may_think() => {
                    Ask::Step(if stage == Stage::Acted { Opening::Left } else { Opening::Missing })
                }
                (Ask::Step(_), _) => Ask::Step(Opening::Nothing),
                (usual, _) => usual,
            },
            tools: toolset.names().filter(is_ready).filter(is_chosen).map(str::to_owned).collect(),
            held: not_ready.iter().map(|(tool, _)| (*tool).into()).collect(),
            lookups: not_ready
                .iter()
                .map(|(_, lookup)| *lookup)
                .filter(is_ready)
                .map(str::to_owned)
                .collect(),
            answer: match (limit, self.thought) {
                (Some(limit), _) => MayAnswer::Must(limit),
                _ if is_in_chain && has_actions() => MayAnswer::NotYet,
                (None, Some(Thought::Plan)) => MayAnswer::OnlyWithAQuestion,
                (None, Some(Thought::Other)) => {
                    MayAnswer::WithoutClaiming(run.actions_never_done())
                }
                (None, None) => MayAnswer::Yes,
            },
            ending: cue.map(Ending::Cue).or(pointer.map(Ending::NowOffered)),
        }
    }

    /// Groq answers with an error to a call that the `offer` rules out, where other servers drop the
    /// call. This says whether such an error may count as an empty reply.
    pub fn forgives_refused_call(&self, offer: &Offer) -> bool {
        !self.has_asked_again && offer.limit().is_none() && !offer.lookups.is_empty()
    }

    pub fn has_begun(&self) -> bool {
        self.turns > 0
    }

    /// Takes the response to an `offer`, before any of its calls runs. If it fails, nothing has changed.
    pub fn on_response(&mut self, offer: &Offer, made: &Move) -> Result<Next, Stop> {
        let next = self.next_after(offer, made)?;
        if let Move::Calls { remark } = made {
            let concluding = self.remark.take().filter(|_| self.latest == Latest::Conclusion);
            self.remark = if is_blank(remark) { concluding } else { Some(remark.clone()) };
        }
        if let Move::Thought { planned } = made {
            self.planned.clone_from(planned);
        }
        self.thought = match made {
            Move::Thought { planned } if !planned.is_empty() => Some(Thought::Plan),
            Move::Thought { .. } => Some(Thought::Other),
            Move::Calls { .. }
            | Move::Faulty(Fault::Announcement(_))
            | Move::Barred(_, Breach::DoneBefore) => None,
            // It cannot take the action that it wanted, and must not say that it has.
            Move::Barred(..) => Some(Thought::Other),
            _ => self.thought,
        };
        self.latest = match made {
            Move::Faulty(Fault::Misfit(_)) => Latest::Misfit,
            _ => Latest::Other,
        };
        self.opening = match made {
            _ if offer.ask == Ask::Thought || self.latest == Latest::Misfit => Opening::Nothing,
            Move::Calls { .. } => Opening::Missing,
            _ => self.opening,
        };
        self.choices = match made {
            Move::Calls { .. } => None,
            Move::Barred(_, breach) if breach.ends_the_work() => Some(Choices::None),
            Move::Barred(..) => Some(Choices::Lookups),
            Move::EarlyAnswer => Some(Choices::All),
            _ => self.choices,
        };
        self.has_asked_again |= matches!(
            next,
            Next::Tell(
                Nudge::EmptyReply | Nudge::HeldTool(_) | Nudge::MissingCall | Nudge::CallAsText
            )
        );
        (self.turns, self.now_offered) = (self.turns.saturating_add(1), None);
        Ok(next)
    }

    fn next_after(&self, offer: &Offer, made: &Move) -> Result<Next, Stop> {
        // A model that has answered beside its final analysis often has nothing to add.
        let earlier_answer = self.remark.as_ref().filter(|_| self.latest == Latest::Conclusion);
        Ok(match (made, offer.limit()) {
            (Move::Answer(text), _) => Next::Answer(text.clone()),
            (Move::Thought { .. }, _) => Next::Tell(Nudge::TakeStep),
            (Move::Nothing, _) if offer.ask == Ask::Thought => Next::Tell(Nudge::TakeStep),
            (Move::Nothing, _) if let Some(answer) = earlier_answer => Next::Answer(answer.clone()),
            // Some servers give that reason with every answer.
            (Move::Faulty(Fault::MissingCall(text)), _) if self.has_asked_again => {
                Next::Answer(text.clone())
            }
            (Move::Faulty(Fault::Misfit(misfit)), limit)
                if self.latest == Latest::Misfit || limit.is_some() =>
            {
                return Err(Stop::Misfit(misfit.clone()));
            }
            (_, Some(limit)) => return Err(Stop::Stuck(limit)),
            (Move::Calls { .. } | Move::Pause, _) => Next::GoOn,
            (Move::Barred(..) | Move::EarlyAnswer | Move::Narration(_) | Move::Unguided(_), _) => {
                Next::AskAgain
            }
            (Move::Nothing, _) if self.has_asked_again => return Err(Stop::Nothing),
            // Ollama drops a call of a tool that is not listed.
            (Move::Nothing, _) => Next::Tell(
                offer.lookups.first().cloned().map_or(Nudge::EmptyReply, Nudge::HeldTool),
            ),
            (Move::Faulty(Fault::CallAsText(_)), _) if self.has_asked_again => {
                return Err(Stop::CallAsText);
            }
            (Move::Faulty(Fault::Announcement(_)), _)
                if let (Some(Thought::Plan), [tool]) = (self.thought, &self.planned[..]) =>
            {
                Next::Tell(Nudge::NotTaken(tool.clone()))
            }
            (Move::Faulty(fault), _) => Next::Tell(fault.nudge()),
        })
    }

    /// Takes the reply to each of a response's calls.
    pub fn on_reply(&mut self, reply: &Reply) {
        let concludes = reply.step().and_then(Step::next_action) == Some(NextAction::FinalAnswer);
        self.latest = if concludes { Latest::Conclusion } else { Latest::Other };
        self.now_offered = self.now_offered.take().or(reply.now_offered.clone());
        self.on_signal(reply.signal());
    }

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
            Stop::Misfit(Misfit { why, breaks_schema, .. }) => {
                let mut message = format!(
                    "the reply does not fit its form: {}",
                    shorten(&why, MAX_REFUSAL_CHARS)
                );
                if breaks_schema {
                    message +=
                        "; the server probably ignores the JSON schema, as some do in silence";
                }
                Self::new(ErrorKind::MalformedCall, message)
            }
            Stop::Nothing => Self::empty_response(),
            Stop::CallAsText => Self::call_as_text(),
        }
    }
}
