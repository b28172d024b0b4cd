//! The kinds of request. Each writes its request and reads its reply, side by side.
//!
//! `docs/architecture.md` says what a new kind needs.

mod kind;
mod step;
mod thought;
mod tools;
mod typed;

pub(super) use self::kind::{Incoming, Kind, Shown};
use crate::run::Ask;

pub(super) fn kind_of(ask: Ask) -> &'static dyn Kind {
    match ask {
        Ask::Tools => &tools::Tools,
        Ask::Thought => &thought::Thought,
        Ask::Step(_) => &step::Step,
        Ask::Typed => &typed::Typed,
    }
}
