//! Tells whether a log's runs were made as today's would be.
//!
//! A fingerprint has two parts: what the user chose, and the first request that we made of it.
//! Only the first is the user's to keep the same, since a release may word its requests anew.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::suite::Task;

pub enum Fit {
    Same,
    /// Nothing of the user's has changed, but the run was sent other requests.
    OtherRequests,
    Changed,
}

pub struct Fingerprinter {
    /// Has taken in all the user's choices, but for the task.
    choices: Sha256,
    request: String,
    /// The same for the releases whose fingerprints had one part. rig wrote their requests.
    stored: Vec<Sha256>,
}

impl Fingerprinter {
    pub fn new(choices: &Value, first_request: &Value, stored: &[Value]) -> Self {
        let hasher = |value: &Value| Sha256::new_with_prefix(value.to_string());
        Self {
            choices: hasher(choices),
            request: format!("{:.8x}", hasher(first_request).finalize()),
            stored: stored.iter().map(hasher).collect(),
        }
    }

    pub fn of(&self, task: &Task) -> String {
        format!("{}-{}", finish(&self.choices, task), self.request)
    }

    pub fn fit(&self, task: &Task, fingerprint: &str) -> Fit {
        let (choices, request) = fingerprint.split_once('-').unwrap_or((fingerprint, ""));
        let mut known = [&self.choices].into_iter().chain(&self.stored);
        match known.any(|hasher| finish(hasher, task) == choices) {
            true if request == self.request => Fit::Same,
            true => Fit::OtherRequests,
            false => Fit::Changed,
        }
    }
}

fn finish(hasher: &Sha256, task: &Task) -> String {
    format!("{:.16x}", hasher.clone().chain_update(json!(task).to_string()).finalize())
}
