//! The navigator's waypoints in the world, and the demand that follows them.

use glam::{DVec2, DVec3};
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::gate::{Demand, Limit};
use crate::geometry::{Pose, wrap_rad};
use crate::navigation::WAYPOINTS;
use crate::trajectory;

const WAYPOINT_PASSED_M: f64 = 2.5;
/// A waypoint nearer than this gives the nose no direction.
const POINTING_M: f64 = 1.0;
/// Waypoints stay this far inside the floor and the ceiling, where the gate would brake.
const HEIGHT_MARGIN_M: f64 = 1.0;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Route(heapless::Deque<DVec3, WAYPOINTS>);

impl Route {
    /// `waypoints_m` are forward, right and down of `from`. Unless the operator was told that the height is `free`,
    /// the route is level.
    pub fn new(cx: &Context, from: &Pose, waypoints_m: [DVec3; WAYPOINTS], free: bool) -> Self {
        let place = |waypoint_m: DVec3| {
            let level = from.ned_m + DVec2::from_angle(from.yaw_rad).rotate(waypoint_m.truncate()).extend(0.0);
            if !free {
                return level;
            }
            let over_ground = cx.airspace.at_height_of(from.ned_m, level);
            let room_m = |limit| (cx.airspace.room_m(cx.now, limit, over_ground) - HEIGHT_MARGIN_M).max(0.0);
            let sees_below = cx.senses(level - from.ned_m);
            let known_clear_m = if sees_below { f64::INFINITY } else { (cx.handover_down_m - over_ground.z).max(0.0) };
            over_ground
                + DVec3::Z * waypoint_m.z.clamp(-room_m(Limit::Ceiling), room_m(Limit::Floor).min(known_clear_m))
        };
        let mut route = Self::default();
        route.0.extend(waypoints_m.map(place));
        route
    }

    /// To the next waypoint, if that is far enough to give a direction.
    pub fn way_m(&self, here_ned_m: DVec3) -> Option<DVec2> {
        self.0.front().map(|next| (*next - here_ned_m).truncate()).filter(|way_m| way_m.length() > POINTING_M)
    }

    /// Flies on for `most_m` at most, with the nose on `facing_m` or else along the way.
    pub fn follow(&mut self, cx: &Context, facing_m: Option<DVec2>, most_m: f64) -> Demand {
        let (motion, waypoints) = (cx.gate.motion(), &mut self.0);
        let here = motion.ned_m;
        while waypoints.len() > 1 && waypoints.front().is_some_and(|next| next.distance(here) < WAYPOINT_PASSED_M) {
            waypoints.pop_front();
        }
        let legs = [&here].into_iter().chain(waypoints.iter()).zip(waypoints.iter());
        let path_left_m = legs.map(|(from, to)| from.distance(*to)).sum::<f64>();
        let offset_m = waypoints.front().map_or(DVec3::ZERO, |next| *next - here);
        let facing_m = facing_m.or(self.way_m(here));
        let turn_rad = facing_m.map_or(0.0, |way_m| wrap_rad(way_m.to_angle() - motion.yaw_rad));
        Demand::Fly {
            velocity_m_s: trajectory::velocity_m_s(offset_m, path_left_m.min(most_m), &cx.settings.limits),
            yaw_rate_rad_s: trajectory::yaw_rate_rad_s(turn_rad),
        }
    }
}
