//! What came of one episode, by the simulator's truth.

use serde::{Deserialize, Serialize};
use wilco_core::glam::DVec2;
use wilco_sim::benchmark::SUCCESS_RADIUS_M;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub number: u32,
    pub map: String,
    pub kind: String,
    /// The words that the aircraft was given.
    pub intent: String,
    pub easy: bool,
    /// `None` for a success.
    pub cause: Option<Cause>,
    /// What the aircraft said at the end, or what it struck.
    pub detail: String,
    pub final_m: f64,
    pub nearest_m: f64,
    pub flown_m: f64,
    pub reference_m: f64,
    pub duration_s: f64,
    pub decisions: usize,
    pub questions: usize,
    /// Of a failure.
    pub evidence: Option<Evidence>,
}

impl Outcome {
    /// From 0 to 1.
    pub fn spl(&self) -> f64 {
        let needed_m = (self.reference_m - SUCCESS_RADIUS_M).max(f64::EPSILON);
        if self.cause.is_none() { needed_m / needed_m.max(self.flown_m) } else { 0.0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    Collision,
    NotFlown,
    Stuck,
    NeverInView,
    NotRecognised,
    NotTaken,
    WrongObject,
    Misplaced,
    Lost,
    StoppedShort,
    OutOfDecisions,
}

impl Cause {
    pub fn text(self) -> &'static str {
        match self {
            Self::Collision => "Collided",
            Self::NotFlown => "The command was refused or questioned",
            Self::Stuck => "Stuck on the way",
            Self::NeverInView => "The target never came into view",
            Self::NotRecognised => "The target was in view, and sight missed it",
            Self::NotTaken => "Sight found the target, and it was not taken",
            Self::WrongObject => "Went for something else",
            Self::Misplaced => "Saw the target, and misjudged where it was",
            Self::Lost => "Lost the target",
            Self::StoppedShort => "Stopped short of the target",
            Self::OutOfDecisions => "Ran out of decisions on the final approach",
        }
    }
}

/// Places are in pixels of the picture from above.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    pub track_px: Vec<DVec2>,
    pub reference_px: Vec<DVec2>,
    pub target_px: DVec2,
    pub success_radius_px: f64,
    /// Others of the target's kind.
    pub look_alikes_px: Vec<DVec2>,
    pub frames: Vec<Frame>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    pub caption: String,
    pub found_px: Vec<[f32; 4]>,
    pub target_px: Option<[f32; 4]>,
}
