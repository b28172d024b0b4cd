//! What a run leaves behind: steps, events, and the places that they go to.

mod call;
mod event;
mod failure;
mod filter;
mod line;
mod log_file;
mod log_reader;
mod memory;
mod outcome;
mod reason;
mod redact;
mod signal;
mod sink;
#[cfg(feature = "tracing")]
mod spans;
mod step;
mod usage;

pub use call::{Refusal, ToolCall};
pub use event::{Event, EventKind, Note};
pub use failure::FailureKind;
pub use filter::Detail;
pub use log_file::LogFile;
pub use log_reader::LogReader;
pub use outcome::Outcome;
pub use signal::Signal;
pub use sink::{FilteredSink, Sink};
#[cfg(feature = "tracing")]
pub use spans::tracing_sink;
pub use step::{NextAction, Step, StepKind};
pub use usage::Usage;

pub(crate) use event::Origin;
pub(crate) use memory::{Memory, lock};
pub(crate) use reason::Reason;
#[cfg(feature = "rig044")]
pub(crate) use spans::record_for_rig;
