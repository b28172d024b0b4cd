//! Tells whether one setup solves more tasks than another.
//!
//! Run each task under each setup, record an [`Outcome`](crate::Outcome) in each run, and hand the
//! events to a [`Scoreboard`]. They can come from runs, from a sink or from a log.
//!
//! ```
//! use reasoning_toolkit::compare::{Scoreboard, Verdict};
//! use reasoning_toolkit::{Outcome, Toolset};
//!
//! let tools = Toolset::builder().build()?;
//! let mut scoreboard = Scoreboard::default();
//! for (setup, solves) in [("none", 4), ("toolkit", 26)] {
//!     for task in 0..30 {
//!         let run = tools.start_run();
//!         // Your agent works on the task here.
//!         run.record_outcome(Outcome::new(setup, format!("task {task}"), task < solves));
//!         scoreboard.extend(&run.events());
//!     }
//! }
//! let comparison = scoreboard.compare();
//! println!("{comparison}");
//! assert_eq!(comparison.pairs()[0].verdict(), Verdict::Better);
//! # Ok::<(), reasoning_toolkit::Error>(())
//! ```

mod comparison;
mod harm;
mod pair;
pub(crate) mod rounding;
mod scoreboard;
mod statistics;
mod summary;
mod table;
mod tally;

pub use comparison::Comparison;
pub use pair::{Pair, Verdict};
pub use scoreboard::Scoreboard;
pub use summary::Summary;
