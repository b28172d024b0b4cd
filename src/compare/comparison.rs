//! All setups, and each against its baselines.

use serde::Serialize;

use super::{pair::Pair, summary::Summary};

/// How each setup did, and how they differ. It prints as the table of `log compare`, and
/// serializes as that command's JSON.
#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    setups: Vec<Summary>,
    comparisons: Vec<Pair>,
    pub(super) notes: Vec<String>,
    /// How many of the notes must be read before the figures. They are the first ones.
    #[serde(skip)]
    pub(super) warnings: usize,
}

impl Comparison {
    /// The first `baselines` of the `setups` are those that the later ones are judged against.
    pub(super) fn new(setups: Vec<Summary>, baselines: usize, runs_without_outcome: usize) -> Self {
        let mut comparisons = Vec::new();
        for (position, baseline) in setups.iter().enumerate().take(baselines) {
            comparisons
                .extend(setups[position + 1..].iter().map(|setup| Pair::new(setup, baseline)));
        }
        Self::of(setups, comparisons, runs_without_outcome)
    }

    pub(super) fn of(
        setups: Vec<Summary>,
        comparisons: Vec<Pair>,
        runs_without_outcome: usize,
    ) -> Self {
        let (mut warnings, mut notes) = (Vec::new(), Vec::new());
        for setup in &setups {
            let mut own = setup.notes.iter().map(|note| format!("{}: {note}", setup.name()));
            warnings.extend(own.by_ref().take(setup.is_in_doubt().into()));
            notes.extend(own);
        }
        for pair in &comparisons {
            let (setup, baseline) = (pair.setup(), pair.baseline());
            notes.extend(
                pair.notes.iter().map(|note| format!("{setup} against {baseline}: {note}")),
            );
        }
        if runs_without_outcome > 0 {
            notes.push(format!("runs with no outcome are left out: {runs_without_outcome}"));
        }
        Self { setups, comparisons, warnings: warnings.len(), notes: [warnings, notes].concat() }
    }

    /// Each setup, with the baselines first.
    pub fn setups(&self) -> &[Summary] {
        &self.setups
    }

    /// Each setup against each baseline.
    pub fn pairs(&self) -> &[Pair] {
        &self.comparisons
    }
}
