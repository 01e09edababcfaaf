//! TGIT's settings, and how it ranks two flights.

use clap::ValueEnum;
use serde::Serialize;

use crate::eval::outcome::Outcome;

/// Flights whose rewards are closer than this make no pair.
const LEAST_GAP: f64 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Preset {
    /// A pool of 100, and 5 rounds of 20 cases with 3 candidates and Orig
    Paper,
    /// A pool of 400, and 5 rounds of 160 cases with 4 candidates
    Large,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Ranking {
    /// 0.5 SR + 0.3 SPL + 0.2 exp(-0.1 d)
    Weighted,
    Success,
    /// Success, then SPL, then the final distance
    SuccessFirst,
    /// SPL, then the final distance
    SplFirst,
}

/// Each of these overrides the preset.
#[derive(Debug, clap::Args)]
pub struct Options {
    #[arg(long, value_enum, default_value_t = Preset::Large)]
    preset: Preset,
    /// Cases in the pool
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=20_000))]
    pool: Option<u32>,
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=100))]
    rounds: Option<u32>,
    /// Cases drawn from the pool for each round
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=20_000))]
    cases: Option<u32>,
    /// For the ablation: a pool of any episodes, and not of those where Orig succeeds and Weak fails
    #[arg(long)]
    random_cases: bool,
    /// For the ablation: the first round's cases in every round
    #[arg(long)]
    fixed_cases: bool,
    #[arg(long, value_enum, default_value_t = Ranking::Weighted)]
    ranking: Ranking,
}

#[derive(Debug, Serialize)]
pub struct Recipe {
    pub pool: u32,
    pub rounds: u32,
    pub cases: u32,
    /// The likeliest command, and sampled ones.
    pub candidates: usize,
    pub temperature: f32,
    /// Orig wins by an exact bearing that no translator has, and its pairs credit that to its other fields.
    pub ranks_orig: bool,
    /// A round learns from the earlier rounds' pairs too.
    pub keeps_pairs: bool,
    pub random_cases: bool,
    pub fixed_cases: bool,
    pub ranking: Ranking,
}

impl Options {
    pub fn recipe(&self) -> Recipe {
        let &Self { random_cases, fixed_cases, ranking, .. } = self;
        let paper = self.preset == Preset::Paper;
        let (pool, cases, candidates, temperature) = if paper { (100, 20, 3, 1.0) } else { (400, 160, 4, 2.0) };
        Recipe {
            pool: self.pool.unwrap_or(pool),
            rounds: self.rounds.unwrap_or(5),
            cases: self.cases.unwrap_or(cases),
            candidates,
            temperature,
            ranks_orig: paper,
            keeps_pairs: !paper,
            random_cases,
            fixed_cases,
            ranking,
        }
    }
}

/// The terms of the reward: success, SPL, and the final distance in lengths of the reference path.
pub type Terms = [f64; 3];

pub fn terms(outcome: &Outcome) -> Terms {
    [outcome.cause.is_none().into(), outcome.spl(), outcome.final_m / outcome.reference_m.max(f64::EPSILON)]
}

pub fn reward([success, spl, distance]: Terms) -> f64 {
    0.5 * success + 0.3 * spl + 0.2 * (-0.1 * distance).exp()
}

impl Ranking {
    pub fn prefers(self, one: Terms, other: Terms) -> bool {
        let [success, spl, nearer] = [one[0] - other[0], one[1] - other[1], other[2] - one[2]];
        let leads: &[f64] = match self {
            Self::Weighted => &[reward(one) - reward(other)],
            Self::Success => &[success],
            Self::SuccessFirst => &[success, spl, nearer],
            Self::SplFirst => &[spl, nearer],
        };
        leads.iter().find(|lead| lead.abs() >= LEAST_GAP).is_some_and(|&lead| lead > 0.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_reward_is_the_papers_and_near_ties_make_no_pair() {
        assert!((reward([1.0, 0.5, 0.0]) - 0.85).abs() < 1e-9 && (reward([0.0, 0.0, 1.0]) - 0.180_967).abs() < 1e-6);
        let (direct, nearly, winding) = ([1.0, 1.0, 0.05], [1.0, 0.9, 0.05], [1.0, 0.6, 0.05]);
        let (near_miss, far_miss) = ([0.0, 0.0, 0.2], [0.0, 0.0, 1.0]);
        let pairs =
            [(direct, nearly), (direct, winding), (winding, near_miss), (near_miss, far_miss), (far_miss, direct)];
        let ranked = |ranking: Ranking| pairs.map(|(one, other)| ranking.prefers(one, other));
        assert_eq!(ranked(Ranking::Weighted), [false, true, true, false, false]);
        assert_eq!(ranked(Ranking::Success), [false, false, true, false, false]);
        assert_eq!(ranked(Ranking::SuccessFirst), [true, true, true, true, false]);
    }
}
