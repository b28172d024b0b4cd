//! Figures as a reader would round them.

/// The value with this many decimals, or a dash.
pub fn figure(value: Option<f64>, decimals: u8) -> String {
    value.map_or("-".into(), |value| {
        let scale = 10_f64.powi(decimals.into());
        format!("{:.*}", usize::from(decimals), round(value * scale) / scale)
    })
}

pub(super) fn points(share: f64) -> i64 {
    round(share * 100.0) as i64
}

/// A half goes away from zero, also one that falls just short as a float, as 0.575 × 100 does.
fn round(value: f64) -> f64 {
    (value + 1e-9_f64.copysign(value)).round()
}
