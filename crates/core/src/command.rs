//! The typed command that an intent translates to.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::hint::Hint;
use crate::readback::readback;
use crate::sweep::Sweep;
use crate::wording::Wording;

/// The most steps in one command.
pub const MAX_STEPS: usize = 4;
/// The most things that a question offers.
pub const MAX_CANDIDATES: usize = 5;

/// One step of a command. Bearings and turns are clockwise from the nose at the start of the step, headings from
/// true north. `distance_m` is horizontal, `climb_m` a change and `altitude_m` a height above launch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self", tag = "verb", rename_all = "lowercase")]
pub enum Step {
    /// With no altitude, climbs to the configured take-off height.
    Takeoff {
        #[serde(skip_serializing_if = "Option::is_none")]
        altitude_m: Option<f64>,
    },
    /// Where the aircraft is, or at the standoff from a target.
    Land {
        #[serde(flatten)]
        beside: Option<Aim>,
    },
    Return,
    Hold,
    Resume,
    /// `heading_deg`, when present, overrides `bearing_deg`; `altitude_m` overrides `climb_m`.
    Move {
        #[serde(skip_serializing_if = "Option::is_none")]
        bearing_deg: Option<f64>,
        #[serde(skip_serializing_if = "Option::is_none")]
        heading_deg: Option<f64>,
        distance_m: f64,
        #[serde(skip_serializing_if = "Option::is_none")]
        climb_m: Option<f64>,
        #[serde(skip_serializing_if = "Option::is_none")]
        altitude_m: Option<f64>,
        #[serde(skip_serializing_if = "Option::is_none")]
        speed_m_s: Option<f64>,
    },
    /// Has one of the two fields.
    Turn {
        #[serde(skip_serializing_if = "Option::is_none")]
        turn_deg: Option<f64>,
        #[serde(skip_serializing_if = "Option::is_none")]
        heading_deg: Option<f64>,
    },
    /// A `turn` to a target. It is about the nose, where a look is about the camera.
    #[serde(rename(serialize = "turn"))]
    Face(Aim),
    /// Ends at the standoff from the target, facing it.
    Approach(Aim),
    /// Searches an area and reports each candidate, without flying to any. The area is the configured polygon of that
    /// name, or else a circle. The circle is round the aircraft, unless the aim has a direction: then its centre lies
    /// `distance_m` that way, or one radius. The aim has no side and no standoff.
    Find {
        #[serde(flatten)]
        aim: Aim,
        #[serde(skip_serializing_if = "Option::is_none")]
        area: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        radius_m: Option<f64>,
        /// The longest that it may take.
        #[serde(skip_serializing_if = "Option::is_none")]
        duration_s: Option<f64>,
    },
    /// Flies by the target at the standoff and ends beyond it. The side is left or right; with none, the one that is free.
    Pass(Aim),
    /// Circles the target, facing it. The standoff is the radius.
    Orbit {
        #[serde(flatten)]
        aim: Aim,
        /// How far round, clockwise as seen from above. With none, once clockwise.
        #[serde(skip_serializing_if = "Option::is_none")]
        turn_deg: Option<f64>,
    },
    /// Saves the camera's frame, after turning on the spot to face a target if there is one.
    Photo {
        #[serde(flatten)]
        of: Option<Aim>,
    },
    /// Turns on the spot to face a target. Wilco drives no gimbal, so a tilt is met only if it is in the frame already.
    Look {
        #[serde(flatten)]
        at: Option<Aim>,
        #[serde(skip_serializing_if = "Option::is_none")]
        tilt_down_deg: Option<f64>,
    },
    /// Advice to the navigator during a flight to a target, as in "more to the left". It stands alone.
    Hint {
        hint: Hint,
    },
    /// Sets the speed of the command being flown, or multiplies it by `factor`. It has one of the two, and stands alone.
    Speed {
        #[serde(skip_serializing_if = "Option::is_none")]
        speed_m_s: Option<f64>,
        #[serde(skip_serializing_if = "Option::is_none")]
        factor: Option<f64>,
    },
}

impl Serialize for Step {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

/// Two variants share the verb `turn`, and the target tells them apart.
impl<'de> Deserialize<'de> for Step {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(tag = "verb", rename_all = "lowercase")]
        enum Written {
            Turn(Aim),
            #[serde(untagged, with = "Step")]
            Other(Step),
        }
        Ok(match Written::deserialize(deserializer)? {
            Written::Turn(aim) => Self::Face(aim),
            Written::Other(step) => step,
        })
    }
}

/// A target, where to look for it and how to come to it. A turn, a look or a photo takes only the target and a direction.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Aim {
    pub target: String,
    /// That of the chosen box if the target is in view, else where the operator said to look.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bearing_deg: Option<f64>,
    /// Where to look, from true north. It overrides `bearing_deg`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub heading_deg: Option<f64>,
    /// How far that way to fly while looking. Without it the aircraft only turns on the spot.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub distance_m: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sweep: Option<Sweep>,
    /// The height above launch to go to first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub altitude_m: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub side: Option<Side>,
    /// How far from the target to keep, level. Never less than the configured standoff.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub standoff_m: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub speed_m_s: Option<f64>,
}

/// A side of a target as the camera sees it: the front is the near side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    Left,
    Right,
    Front,
    Behind,
}

impl Aim {
    pub fn at(target: impl Into<String>) -> Self {
        Self { target: target.into(), ..Self::default() }
    }

    fn numbers(&self) -> [Option<f64>; 7] {
        let Self { bearing_deg, heading_deg, distance_m, altitude_m, standoff_m, speed_m_s, .. } = *self;
        let sweep = self.sweep.map(|sweep| sweep.veer_deg + sweep.scan_deg + sweep.chase_from.unwrap_or(0.0));
        [bearing_deg, heading_deg, distance_m, altitude_m, standoff_m, speed_m_s, sweep]
    }
}

impl Step {
    /// A landing where the aircraft is.
    pub const LAND: Self = Self::Land { beside: None };

    /// A level move.
    pub fn level_move(bearing_deg: f64, distance_m: f64) -> Self {
        Self::relative_move(Some(bearing_deg), distance_m, 0.0)
    }

    /// A climb on the spot; negative descends.
    pub fn climb(climb_m: f64) -> Self {
        Self::relative_move(None, 0.0, climb_m)
    }

    fn relative_move(bearing_deg: Option<f64>, distance_m: f64, climb_m: f64) -> Self {
        let climb_m = Some(climb_m);
        Self::Move { bearing_deg, heading_deg: None, distance_m, climb_m, altitude_m: None, speed_m_s: None }
    }

    /// To a target that is in view, or that a turn on the spot finds.
    pub fn approach(target: impl Into<String>, bearing_deg: Option<f64>) -> Self {
        Self::Approach(Aim { bearing_deg, ..Aim::at(target) })
    }

    pub fn turn(turn_deg: f64) -> Self {
        Self::Turn { turn_deg: Some(turn_deg), heading_deg: None }
    }

    /// The step's target, if it has one.
    pub fn aim(&self) -> Option<&Aim> {
        match self {
            Self::Approach(aim) | Self::Pass(aim) | Self::Face(aim) => Some(aim),
            Self::Find { aim, .. } | Self::Orbit { aim, .. } => Some(aim),
            Self::Land { beside: aim } | Self::Photo { of: aim } | Self::Look { at: aim, .. } => aim.as_ref(),
            _ => None,
        }
    }

    pub fn aim_mut(&mut self) -> Option<&mut Aim> {
        match self {
            Self::Approach(aim) | Self::Pass(aim) | Self::Face(aim) => Some(aim),
            Self::Find { aim, .. } | Self::Orbit { aim, .. } => Some(aim),
            Self::Land { beside: aim } | Self::Photo { of: aim } | Self::Look { at: aim, .. } => aim.as_mut(),
            _ => None,
        }
    }

    /// The aim of a step that is about one thing, which the operator is shown. A search is for all that fit.
    pub fn single_aim(&self) -> Option<&Aim> {
        self.aim().filter(|_| !matches!(self, Self::Find { .. }))
    }

    /// It turns to a target and flies nowhere.
    pub fn only_faces(&self) -> bool {
        matches!(self, Self::Face(_) | Self::Photo { .. } | Self::Look { .. })
    }

    /// Whether every number in the step is finite.
    pub fn is_finite(&self) -> bool {
        let finite = |numbers: &[Option<f64>]| numbers.iter().flatten().all(|number| number.is_finite());
        let own = match *self {
            Self::Move { bearing_deg, heading_deg, distance_m, climb_m, altitude_m, speed_m_s } => {
                finite(&[bearing_deg, heading_deg, Some(distance_m), climb_m, altitude_m, speed_m_s])
            }
            Self::Takeoff { altitude_m } => finite(&[altitude_m]),
            Self::Turn { turn_deg, heading_deg } => finite(&[turn_deg, heading_deg]),
            Self::Find { radius_m, duration_s, .. } => finite(&[radius_m, duration_s]),
            Self::Orbit { turn_deg, .. } => finite(&[turn_deg]),
            Self::Look { tilt_down_deg, .. } => finite(&[tilt_down_deg]),
            Self::Speed { speed_m_s, factor } => finite(&[speed_m_s, factor]),
            Self::Approach(_) | Self::Pass(_) | Self::Face(_) | Self::Land { .. } | Self::Photo { .. } => true,
            Self::Return | Self::Hold | Self::Resume | Self::Hint { .. } => true,
        };
        own && self.aim().is_none_or(|aim| finite(&aim.numbers()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Accept,
    Ask,
    Refuse,
}

/// What Wilco made of an intent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Translation {
    pub outcome: Outcome,
    /// Nothing is flown until the operator confirms.
    pub confirm: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub readback: Option<String>,
    /// The question of an `ask`, or the cause of a `refuse`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<Step>,
    /// The chosen target's box in the frame: x, y, width and height in pixels.
    #[serde(rename = "box", skip_serializing_if = "Option::is_none")]
    pub box_px: Option<[f32; 4]>,
    /// The boxes that an `ask` offers, in the order of their numbers.
    #[serde(rename = "candidates", default, skip_serializing_if = "Vec::is_empty")]
    pub candidates_px: Vec<[f32; 4]>,
    #[serde(default, skip_serializing_if = "Wording::is_plain")]
    pub wording: Wording,
    /// The intent was a question about the aircraft. It is a `refuse`, as nothing is flown, and `reason` answers it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub answer: bool,
}

impl Translation {
    pub fn accept(steps: Vec<Step>) -> Self {
        let grave = |step: &Step| {
            matches!(step, Step::Takeoff { .. } | Step::Land { .. } | Step::Return) || step.aim().is_some()
        };
        let confirm = steps.iter().any(grave);
        Self {
            outcome: Outcome::Accept,
            confirm,
            readback: Some(readback(&steps)),
            reason: None,
            steps,
            ..Self::refuse("")
        }
    }

    /// `steps` are those understood so far.
    pub fn ask(question: impl Into<String>, steps: Vec<Step>) -> Self {
        Self { outcome: Outcome::Ask, steps, ..Self::refuse(question) }
    }

    pub fn refuse(reason: impl Into<String>) -> Self {
        Self {
            outcome: Outcome::Refuse,
            confirm: false,
            readback: None,
            reason: Some(reason.into()),
            steps: Vec::new(),
            box_px: None,
            candidates_px: Vec::new(),
            wording: Wording::default(),
            answer: false,
        }
    }

    /// With its metric readback put as the operator spoke.
    pub fn worded(self, wording: Wording) -> Self {
        Self { readback: self.readback.map(|sentence| wording.apply(&sentence)), wording, ..self }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_step_is_one_flat_object_with_only_what_was_said() {
        let barn = Aim { side: Some(Side::Left), standoff_m: Some(12.0), ..Aim::at("barn") };
        let cases = [
            (Step::LAND, json!({"verb": "land"})),
            (Step::Land { beside: Some(Aim::at("barn")) }, json!({"verb": "land", "target": "barn"})),
            (Step::approach("barn", Some(5.0)), json!({"verb": "approach", "target": "barn", "bearing_deg": 5.0})),
            (
                Step::Orbit { aim: barn, turn_deg: Some(-180.0) },
                json!({"verb": "orbit", "target": "barn", "side": "left", "standoff_m": 12.0, "turn_deg": -180.0}),
            ),
            (Step::Look { at: None, tilt_down_deg: Some(30.0) }, json!({"verb": "look", "tilt_down_deg": 30.0})),
            (Step::Turn { turn_deg: None, heading_deg: Some(9.0) }, json!({"verb": "turn", "heading_deg": 9.0})),
            (
                Step::Face(Aim { heading_deg: Some(9.0), ..Aim::at("barn") }),
                json!({"verb": "turn", "target": "barn", "heading_deg": 9.0}),
            ),
            (Step::Hint { hint: Hint::Left }, json!({"verb": "hint", "hint": "left"})),
        ];
        for (step, json) in cases {
            assert_eq!(serde_json::to_value(&step).unwrap(), json);
            assert_eq!(serde_json::from_value::<Step>(json).unwrap(), step);
        }
    }
}
