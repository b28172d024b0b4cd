//! A command that scores a run.

use std::num::NonZeroU8;

use serde::{Deserialize, Serialize};

use super::texts::Texts;

#[derive(Clone, Deserialize, Serialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "expected a command, or an object with `run` and `fails_with` (1 to 255)"
)]
pub enum Check {
    Plain(Texts),
    /// With an exit status of its own for a failed run, which a crash does not give.
    WithStatus {
        run: Texts,
        #[serde(alias = "failsWith")]
        fails_with: NonZeroU8,
    },
}

impl Check {
    pub fn command(&self) -> &Texts {
        let (Self::Plain(run) | Self::WithStatus { run, .. }) = self;
        run
    }

    pub fn fails_with(&self) -> i32 {
        match self {
            Self::Plain(_) => 1,
            Self::WithStatus { fails_with, .. } => fails_with.get().into(),
        }
    }
}
