//! The translator's proposal for a target that is out of view and of which only a rough direction was said.

use glam::DVec2;
use serde::{Deserialize, Serialize};

use crate::command::{Aim, Step};
use crate::context::Context;
use crate::readback::rounded;

/// Compass points and clock positions are multiples of the first few.
const ROUND_STEPS_DEG: [f64; 6] = [45.0, 30.0, 22.5, 15.0, 10.0, 5.0];
/// A proposal that breaks a limit is cut to this share, again and again.
const CUT_SHARE: f64 = 0.8;
/// A turn on the spot sees about this far.
const SHORTEST_M: f64 = 30.0;
/// Beyond this the way ahead is out of the camera's view for too long.
const WIDEST_SCAN_DEG: f64 = 60.0;
/// The navigator may fly this far off the way that it was given, round something.
const DETOUR_DEG: f64 = 30.0;

/// How to look along an [`Aim`]'s direction. With one, the aim's distance is the translator's and not the operator's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sweep {
    /// How far clockwise of the direction to fly, within what its rounding leaves open.
    pub veer_deg: f64,
    /// How far the nose swings to each side of the way, so that the camera covers a wider strip.
    pub scan_deg: f64,
    /// The way bends toward a lead that has this much evidence: each look adds its score, and 1 if it was a find.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub chase_from: Option<f64>,
}

/// The step to which a bearing seems to have been rounded. No bearing at all is as vague as any.
pub fn rounded_to_deg(bearing_deg: Option<f64>) -> f64 {
    ROUND_STEPS_DEG.into_iter().find(|step_deg| bearing_deg.unwrap_or(0.0) % step_deg == 0.0).unwrap_or(1.0)
}

impl Sweep {
    pub(crate) fn note(&self) -> String {
        let side = if self.veer_deg < 0.0 { "left" } else { "right" };
        let parts = [
            (true, "You named no distance, so I chose one.".into()),
            (self.veer_deg != 0.0, format!("It keeps {} degrees {side} of that way.", rounded(self.veer_deg.abs()))),
            (self.scan_deg != 0.0, format!("Its nose swings {} degrees to each side.", rounded(self.scan_deg))),
            (self.chase_from.is_some(), "It turns aside for what may be the target.".into()),
        ];
        parts.into_iter().filter_map(|(applies, part)| applies.then_some(part)).collect::<Vec<String>>().join(" ")
    }
}

/// Takes the proposal out, which leaves what the operator said.
pub(crate) fn withdraw(steps: &mut [Step]) {
    for aim in steps.iter_mut().filter_map(Step::aim_mut).filter(|aim| aim.sweep.is_some()) {
        (aim.distance_m, aim.sweep) = (None, None);
    }
}

pub(crate) fn proposed(steps: &mut [Step]) -> Option<&mut Aim> {
    steps.iter_mut().filter_map(Step::aim_mut).find(|aim| aim.sweep.is_some())
}

/// Cuts a proposal down until it `is_flyable`. The operator asked for no distance, so none is ever the cause of a
/// refusal, and none is flown without obstacle sensing.
pub(crate) fn fit(cx: &Context, steps: &mut [Step], is_flyable: impl Fn(&[Step]) -> bool) {
    let senses = |deg: f64| cx.senses_level(DVec2::from_angle(cx.aircraft.pose.yaw_rad + deg.to_radians()).extend(0.0));
    let Some(Aim { sweep: Some(sweep), distance_m, .. }) = proposed(steps) else { return };
    let aside_deg = sweep.scan_deg + DETOUR_DEG;
    if !((0.0..=WIDEST_SCAN_DEG).contains(&sweep.scan_deg) && senses(aside_deg) && senses(-aside_deg)) {
        sweep.scan_deg = 0.0;
    }
    let mut try_m = distance_m.filter(|_| senses(0.0)).unwrap_or(0.0).min(2.0 * cx.settings.limits.range_m);
    while try_m >= SHORTEST_M {
        proposed(steps).into_iter().for_each(|aim| aim.distance_m = Some(try_m));
        if is_flyable(steps) {
            return;
        }
        try_m = (try_m * CUT_SHARE / 10.0).floor() * 10.0;
    }
    withdraw(steps);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_round_bearing_is_a_vague_one() {
        let bearings_deg = [None, Some(-90.0), Some(60.0), Some(67.5), Some(-20.0), Some(37.0)];
        assert_eq!(bearings_deg.map(rounded_to_deg), [45.0, 45.0, 30.0, 22.5, 10.0, 1.0]);
    }
}
