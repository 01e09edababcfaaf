//! Trains and evaluates Wilco's models.
#![forbid(unsafe_code)]

pub mod episodes;
pub mod eval;
pub mod export;
mod fit;
pub mod navigator;
mod parallel;
pub mod rig;
pub mod sight;
pub mod stand_in;
pub mod survey;
mod tensors;
pub mod tgit;
pub mod translator;

pub use fit::Run;
pub use parallel::Workers;
