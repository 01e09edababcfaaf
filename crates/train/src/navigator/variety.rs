//! What training varies, so that one bundle serves any aircraft, settings and command.

use rand::RngExt;
use rand::seq::IndexedRandom;
use wilco_core::glam::DVec2;
use wilco_core::hint::{DANGER_BESIDE_M, Hint};
use wilco_core::navigation::NavigatorInput;
use wilco_sim::benchmark::{Assistant, Episode};
use wilco_sim::world::World;

use super::teacher::Station;
use crate::eval::flight::Terms;
use crate::eval::row::{Payload, Row};

const ASSISTANTS: [(Assistant, u32); 4] =
    [(Assistant::L1, 28), (Assistant::L2, 22), (Assistant::L3, 38), (Assistant::None, 12)];
/// An errand stays this far inside the map.
const EDGE_M: f64 = 60.0;

/// The benchmark's terms, with hints, views and depth dropped at random, and other settings and commands.
pub fn terms(episode: &Episode, world: &World, rng: &mut impl RngExt) -> Terms {
    let assistant = ASSISTANTS.choose_weighted(rng, |&(_, weight)| weight).map_or(Assistant::None, |drawn| drawn.0);
    let sensors = if rng.random_bool(0.12) { Payload::OneCamera } else { Payload::Full };
    let mut terms = Terms::new(&Row { assistant, sensors, ..Row::default() }, episode, world);
    let Terms { settings, sensors, reader, .. } = &mut terms;
    if rng.random_bool(0.18) {
        for camera in [&mut sensors.front, &mut sensors.left, &mut sensors.right, &mut sensors.rear, &mut sensors.down]
        {
            camera.depth.take_if(|_| rng.random_bool(0.6));
        }
        sensors.lidar.take_if(|_| rng.random_bool(0.3));
    }
    if rng.random_bool(0.2) {
        settings.limits.clearance_m = rng.random_range(2.0..5.0);
        settings.limits.ceiling_m = rng.random_range(28.0..120.0);
        settings.limits.person_standoff_m = rng.random_range(10.0..25.0);
        settings.flight.decision_s = [0.5, 1.0, 2.0][rng.random_range(0..3)];
    }
    if let Some(aim) = reader.aim_mut() {
        if rng.random_bool(0.1) {
            let step_deg = [15.0, 30.0, 45.0][rng.random_range(0..3)];
            aim.bearing_deg = aim.bearing_deg.map(|bearing_deg| (bearing_deg / step_deg).round() * step_deg);
        }
        if rng.random_bool(0.12) {
            let range_m = episode.start.north_east_m.distance(episode.target_north_east_m);
            aim.distance_m = aim.distance_m.map(|most_m| most_m.min(range_m * rng.random_range(0.6..1.6)));
        }
        if rng.random_bool(0.1) {
            aim.target.clone_from(&episode.description.object);
        }
    }
    terms
}

/// A flight to a place, told to the navigator as a confirmed target. The benchmark's own approaches are too short to
/// teach the way round obstacles, low flight, other standoffs or an operator's hints.
pub struct Errand {
    place_m: DVec2,
    standoff_m: f64,
    level: bool,
    /// What the aircraft is told of its height, if it is to differ from the truth. Level flight does not depend on it.
    height_m: Option<f64>,
    /// And for how many more decisions.
    advice: (Hint, u32),
}

impl Errand {
    /// Most go on roughly ahead, and some are over at once.
    pub fn new(at: Station, level: bool, rng: &mut impl RngExt) -> Self {
        let standoff_m = if rng.random_bool(0.5) { 8.0 } else { rng.random_range(3.0..32.0) };
        let to_go_m = if rng.random_bool(0.4) { rng.random_range(-2.0..6.0) } else { rng.random_range(6.0..90.0) };
        let turn_rad = rng.random_range(-1.0..1.0) * if rng.random_bool(0.7) { 0.6 } else { std::f64::consts::PI };
        let inside_m = DVec2::splat(World::HALF_SIDE_M - EDGE_M);
        Self {
            place_m: at.to_world(DVec2::from_angle(turn_rad) * (standoff_m + to_go_m)).clamp(-inside_m, inside_m),
            standoff_m,
            level,
            height_m: (level && rng.random_bool(0.4)).then(|| rng.random_range(0.7..4.5_f64).exp()),
            advice: (Hint::Cruise, 0),
        }
    }

    pub fn tell(&mut self, input: &NavigatorInput, at: Station, rng: &mut impl RngExt) -> NavigatorInput {
        self.advice.1 = self.advice.1.saturating_sub(1);
        if rng.random_bool(0.06) {
            self.advice = ([Hint::Left, Hint::Right, Hint::TakeOff, Hint::Cruise][rng.random_range(0..4)], 2);
        }
        let (advised, height_m) = (self.advice.1 > 0, self.height_m.unwrap_or(input.height_m));
        let warning = if height_m < DANGER_BESIDE_M { Some(Hint::TakeOff) } else { input.hint };
        let mut visits = input.visits.clone();
        visits.truncate(rng.random_range(0..=2 * visits.len()));
        visits
            .iter_mut()
            .take(rng.random_range(0..3))
            .for_each(|visit| visit.advice = advised.then_some(self.advice.0));
        NavigatorInput {
            target_m: at.to_nose(self.place_m),
            standoff_m: self.standoff_m,
            may_change_height: !self.level,
            height_m,
            hint: if advised { Some(self.advice.0) } else { warning },
            advised,
            visits,
            seeking: None,
            ..input.clone()
        }
    }
}
