//! How often an expected call may be made.

use std::num::NonZeroU8;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(
    untagged,
    expecting = "`times` is a number from 1 to 255, or \"any\"; a call that must not be made goes under `never`"
)]
pub enum Times {
    Exactly(NonZeroU8),
    Any(Any),
}

#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Any {
    Any,
}
