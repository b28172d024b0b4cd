//! The arithmetic. The unit is the task, since the trials of one task are far from independent.

use statrs::distribution::{Beta, ContinuousCDF, StudentsT};

/// What a 95% interval leaves out at each end.
const TAIL: f64 = 0.025;

/// The chance that `k` of a task's trials, drawn without putting back, are all solved.
pub(super) fn pass_k(solved: usize, trials: usize, k: usize) -> f64 {
    (0..k).map(|drawn| solved.saturating_sub(drawn) as f64 / (trials - drawn) as f64).product()
}

/// Clopper and Pearson's 95% interval for the mean of the tasks' pass `rates`.
///
/// It takes each task for one trial, as several trials of it can all go the same way.
pub(super) fn pass_interval(rates: &[f64]) -> Option<(f64, f64)> {
    let tasks = Some(rates.len() as f64).filter(|tasks| *tasks > 0.0)?;
    let solved: f64 = rates.iter().sum();
    // With no hit there is no such distribution, and the interval reaches its end.
    let least =
        |hits: f64| Beta::new(hits, tasks - hits + 1.0).map_or(0.0, |beta| beta.inverse_cdf(TAIL));
    Some((least(solved), 1.0 - least(tasks - solved)))
}

/// A mean difference over tasks, and its 95% interval.
#[derive(Clone, Copy, Debug)]
pub(super) struct Estimate {
    pub mean: f64,
    pub deviation: f64,
    pub low: f64,
    pub high: f64,
}

impl Estimate {
    /// `None` without any value.
    pub fn of(values: &[f64]) -> Option<Self> {
        let (least, most) = (-1.0, 1.0);
        let count = Some(values.len() as f64).filter(|count| *count > 0.0)?;
        let mean = values.iter().sum::<f64>() / count;
        let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        let deviation = (squares / (count - 1.0).max(1.0)).sqrt();

        let (below, above) = if deviation < 1e-9 {
            // Equal values would give an interval of no width. But this share of all tasks could
            // be as different as can be, and still have gone unseen.
            let unseen = 1.0 - TAIL.powf(1.0 / count);
            (unseen * (mean - least), unseen * (most - mean))
        } else {
            let t = StudentsT::new(0.0, 1.0, count - 1.0).ok()?.inverse_cdf(1.0 - TAIL);
            let margin = t * deviation / count.sqrt();
            (margin, margin)
        };
        Some(Self {
            mean,
            deviation,
            low: (mean - below).max(least),
            high: (mean + above).min(most),
        })
    }

    /// About how many tasks would show a true mean of this `size`, four times in five.
    pub fn tasks_to_show(&self, size: f64) -> f64 {
        // The normal quantiles at 97.5% and 80%. The two further tasks make up for Student's t.
        ((1.96 + 0.84) * self.deviation / size).powi(2) + 2.0
    }
}
