//! The benchmark's figures, each with its 95% interval.

use std::collections::BTreeMap;

use serde::Serialize;
use wilco_sim::benchmark::SUCCESS_RADIUS_M;

use super::outcome::{Cause, Outcome};

const Z_95: f64 = 1.96;

/// Rates are in percent.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Estimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

impl Estimate {
    fn new(value: f64, centre: f64, spread: f64) -> Self {
        let [value, low, high] =
            [value, centre - spread, centre + spread].map(|part| (part * 10.0).round() / 10.0 + 0.0);
        Self { value, low, high }
    }

    /// Wilson's interval, which stays honest at 0 and 100.
    pub fn rate(flags: impl Iterator<Item = bool>) -> Self {
        let (count, hits) = flags.fold((0.0, 0.0), |(count, hits), flag| (count + 1.0, hits + f64::from(flag)));
        let widened = count + Z_95.powi(2);
        let spread = Z_95 * (hits * (count - hits) / count + Z_95.powi(2) / 4.0).sqrt() / widened;
        Self::new(100.0 * hits / count, 100.0 * (hits + Z_95.powi(2) / 2.0) / widened, 100.0 * spread)
    }

    /// Of a quantity that is never negative.
    fn mean(values: impl Iterator<Item = f64>) -> Self {
        let estimate = Self::signed_mean(values);
        Self { low: estimate.low.max(0.0), ..estimate }
    }

    /// The normal interval of a mean.
    pub fn signed_mean(values: impl Iterator<Item = f64>) -> Self {
        let values: Vec<f64> = values.collect();
        let count = values.len() as f64;
        let mean = values.iter().sum::<f64>() / count;
        let variance = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0).max(1.0);
        Self::new(mean, mean, Z_95 * (variance / count).sqrt())
    }
}

impl std::fmt::Display for Estimate {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.pad(&format!("{:.1} ({:.1} to {:.1})", self.value, self.low, self.high))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Metrics {
    pub episodes: usize,
    pub sr: Estimate,
    pub osr: Estimate,
    pub spl: Estimate,
    pub ne_m: Estimate,
    pub collision_rate: Estimate,
    pub questions: usize,
    pub causes: BTreeMap<Cause, usize>,
}

impl Metrics {
    pub const NAMES: [&str; 5] = ["SR", "OSR", "SPL", "NE (m)", "collisions"];

    /// `None` if there are no outcomes.
    pub fn of<'a>(outcomes: impl IntoIterator<Item = &'a Outcome>) -> Option<Self> {
        let all: Vec<&Outcome> = outcomes.into_iter().collect();
        let mut causes = BTreeMap::new();
        all.iter().filter_map(|one| one.cause).for_each(|cause| *causes.entry(cause).or_default() += 1);
        (!all.is_empty()).then(|| {
            let spl = Estimate::mean(all.iter().map(|one| 100.0 * one.spl()));
            Self {
                episodes: all.len(),
                sr: Estimate::rate(all.iter().map(|one| one.cause.is_none())),
                osr: Estimate::rate(all.iter().map(|one| one.nearest_m <= SUCCESS_RADIUS_M)),
                spl: Estimate { high: spl.high.min(100.0), ..spl },
                ne_m: Estimate::mean(all.iter().map(|one| one.final_m)),
                collision_rate: Estimate::rate(all.iter().map(|one| one.cause == Some(Cause::Collision))),
                questions: all.iter().map(|one| one.questions).sum(),
                causes,
            }
        })
    }

    /// In the order of [`Metrics::NAMES`].
    pub fn estimates(&self) -> [Estimate; 5] {
        [self.sr, self.osr, self.spl, self.ne_m, self.collision_rate]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wilsons_interval_matches_the_tables() {
        let rate = |hits, count| Estimate::rate((0..count).map(|index| index < hits));
        assert_eq!(rate(0, 200), Estimate { value: 0.0, low: 0.0, high: 1.9 });
        assert_eq!(rate(81, 263), Estimate { value: 30.8, low: 25.5, high: 36.6 });
    }

    #[test]
    fn spl_counts_failures_as_zero_and_the_reference_less_the_success_radius() {
        let outcome = |cause, flown_m, nearest_m, final_m| Outcome {
            number: 0,
            map: String::new(),
            kind: String::new(),
            intent: String::new(),
            easy: true,
            cause,
            detail: String::new(),
            final_m,
            nearest_m,
            flown_m,
            reference_m: 120.0,
            duration_s: 0.0,
            decisions: 0,
            questions: 1,
            evidence: None,
        };
        let outcomes = [
            outcome(None, 90.0, 10.0, 10.0),
            outcome(None, 200.0, 10.0, 10.0),
            outcome(Some(Cause::NotTaken), 100.0, 5.0, 80.0),
            outcome(Some(Cause::Collision), 10.0, 100.0, 100.0),
        ];
        let metrics = Metrics::of(&outcomes).unwrap();
        assert_eq!((metrics.estimates().map(|one| one.value), metrics.questions), ([50.0, 75.0, 37.5, 50.0, 25.0], 4));
        assert_eq!(Metrics::of([]), None);
    }
}
