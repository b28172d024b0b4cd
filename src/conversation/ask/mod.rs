//! The kinds of request. Each writes its request and reads its reply, side by side.
//!
//! A new kind needs a variant of [`Ask`], a rule in the turn policy for when to ask for it, and a
//! file here.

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
