//! Watches a flight with the simulator's truth, and judges it. Nothing here reaches the aircraft.

use wilco_core::Millis;
use wilco_core::depth::Facing;
use wilco_core::fault::Fault;
use wilco_core::geometry::Pose;
use wilco_core::glam::DVec3;
use wilco_core::perception::Sighting;
use wilco_core::wire::Status;
use wilco_sim::Simulation;
use wilco_sim::benchmark::{Episode, MAX_DECISIONS, SUCCESS_RADIUS_M, part_in_view_px, visible_share};

use super::outcome::{Cause, Outcome};
use super::row::front_camera;
use crate::rig::Ending;

/// A smaller target does not count as in view.
pub const VISIBLE_PX: f32 = 12.0;
/// A box may have this many times the area of what it is on.
const LOOSEST_BOX: f32 = 8.0;
/// The track is sampled this often, so that hovering does not count as flying.
const TRACK_STEP_M: f64 = 2.0;

/// One frame that sight looked at.
pub struct Shot {
    captured_at: Millis,
    pub pose: Pose,
    pub found_px: Vec<[f32; 4]>,
    /// The target's box, if any of it shows.
    pub target_px: Option<[f32; 4]>,
}

#[derive(Default)]
pub struct Witness {
    pub target: usize,
    pub track_ned_m: Vec<DVec3>,
    pub shots: Vec<Shot>,
    /// The shot in which the operator confirmed a target.
    pub confirmed: Option<usize>,
    pub decisions: usize,
    began_at: Millis,
    /// The last box that the core took for its target was on the true one.
    box_on_target: bool,
    /// Where the core last thought its target was.
    believed_ned_m: Option<DVec3>,
}

/// The rule by which boxes on photos are scored as well: its centre is inside, and it is not far larger.
pub fn is_on([x, y, width, height]: [f32; 4], [left, top, true_width, true_height]: [f32; 4]) -> bool {
    (left..=left + true_width).contains(&(x + width / 2.0))
        && (top..=top + true_height).contains(&(y + height / 2.0))
        && width * height <= LOOSEST_BOX * true_width * true_height
}

impl Shot {
    pub fn target_size_px(&self) -> f32 {
        self.target_px.map_or(0.0, |[.., width, height]| width.max(height))
    }

    fn is_on_target(&self, box_px: [f32; 4]) -> bool {
        self.target_px.is_some_and(|target_px| is_on(box_px, target_px))
    }
}

impl Witness {
    /// The take-off is over, and what follows is judged.
    pub fn new(target: usize, truth: &Simulation) -> Self {
        Self { target, track_ned_m: vec![truth.pose().ned_m], began_at: truth.time_ms(), ..Self::default() }
    }

    pub fn moved(&mut self, truth: &Simulation, believed_local_m: Option<DVec3>) {
        let here = truth.autopilot.airframe.ned_m;
        if self.track_ned_m.last().is_some_and(|last| last.distance(here) >= TRACK_STEP_M) {
            self.track_ned_m.push(here);
        }
        self.believed_ned_m = believed_local_m.map(|local_m| truth.to_world(local_m)).or(self.believed_ned_m);
    }

    pub fn looked(&mut self, truth: &Simulation, sighting: &Sighting) {
        let (pose, camera) = (truth.pose(), front_camera());
        let target_px =
            part_in_view_px(truth.world.object(self.target), &camera.lens(Facing::Front), &pose, camera.size_px)
                .filter(|_| visible_share(&truth.world, self.target, pose.ned_m) > 0.0);
        let found_px = sighting.candidates.iter().map(|seen| seen.box_px).collect();
        self.shots.push(Shot { captured_at: truth.time_ms(), pose, found_px, target_px });
    }

    /// Whether a box in the frame of that time was on the target.
    pub fn was_on_target(&self, captured_at: Millis, box_px: [f32; 4]) -> bool {
        self.shots.iter().rev().any(|shot| shot.captured_at == captured_at && shot.is_on_target(box_px))
    }

    pub fn shown(&mut self, captured_at: Millis, box_px: [f32; 4], to_confirm: bool) {
        if let Some(shot) = self.shots.iter().rposition(|shot| shot.captured_at == captured_at) {
            self.box_on_target = self.shots[shot].is_on_target(box_px);
            self.confirmed = to_confirm.then_some(shot).or(self.confirmed);
        }
    }

    pub fn judge(
        &mut self,
        truth: &Simulation,
        episode: &Episode,
        number: u32,
        intent: String,
        ending: &Ending,
    ) -> Outcome {
        self.track_ned_m.push(truth.pose().ned_m);
        let range_m = |point: &DVec3| point.truncate().distance(episode.target_north_east_m);
        let final_m = range_m(&truth.pose().ned_m);
        let misplaced = self.believed_ned_m.is_some_and(|at| range_m(&at) > SUCCESS_RADIUS_M);
        let Ending { status, reason, questions } = ending;
        let cause = match status {
            _ if truth.collision().is_some() => Some(Cause::Collision),
            None => Some(Cause::NotFlown),
            _ if self.confirmed.is_none() => Some(self.why_unconfirmed()),
            _ if !self.box_on_target => Some(Cause::WrongObject),
            _ if misplaced => Some(Cause::Misplaced),
            Some(Status::Done) if final_m <= SUCCESS_RADIUS_M => None,
            _ if reason == Fault::TargetLost.entry().text => Some(Cause::Lost),
            _ if self.decisions == MAX_DECISIONS => Some(Cause::OutOfDecisions),
            _ => Some(Cause::StoppedShort),
        };
        let struck = truth.collision().map(|collision| match collision.object {
            Some(object) => format!("It struck the {}.", truth.world.object(object)),
            None => "It struck the ground.".into(),
        });
        let called_off =
            (*status == Some(Status::Cancelled)).then(|| format!("It had made {} decisions.", self.decisions));
        let tenths = |value: f64| (value * 10.0).round() / 10.0;
        Outcome {
            number,
            map: episode.scene.map.clone(),
            kind: truth.world.object(self.target).kind.name.clone(),
            intent,
            easy: episode.is_easy(),
            cause,
            detail: struck.or(called_off).unwrap_or_else(|| reason.clone()),
            final_m: tenths(final_m),
            nearest_m: tenths(self.track_ned_m.iter().map(range_m).fold(f64::INFINITY, f64::min)),
            flown_m: tenths(self.track_ned_m.windows(2).map(|leg| leg[0].distance(leg[1])).sum()),
            reference_m: tenths(episode.reference.length_m()),
            duration_s: (truth.time_ms() - self.began_at) as f64 / 1000.0,
            decisions: self.decisions,
            questions: *questions,
            evidence: None,
        }
    }

    fn why_unconfirmed(&self) -> Cause {
        // Over its last few looks it went nowhere.
        let is_stuck = self.shots.last_chunk::<5>().is_some_and(|[first, .., last]| {
            self.decisions > 0 && first.pose.ned_m.distance(last.pose.ned_m) < 3.0 * TRACK_STEP_M
        });
        if is_stuck {
            Cause::Stuck
        } else if self.shots.iter().any(|shot| shot.found_px.iter().any(|&box_px| shot.is_on_target(box_px))) {
            Cause::NotTaken
        } else if self.shots.iter().any(|shot| shot.target_size_px() >= VISIBLE_PX) {
            Cause::NotRecognised
        } else {
            Cause::NeverInView
        }
    }
}
