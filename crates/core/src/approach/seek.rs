//! The way out toward a target that is not yet in view, and how much of it has been looked at.

use glam::{DVec2, DVec3};
use serde::{Deserialize, Serialize};

use super::briefing::to_nose;
use super::leads::{Leads, Looked};
use crate::Millis;
use crate::camera::Shot;
use crate::context::Context;
use crate::geometry::Pose;
use crate::navigation::{STRETCH_M, Seeking, VISIT_EVERY_MS, sector_of};
use crate::perception::Sighting;

/// Ground that is further than this, horizontally, does not count as looked at.
const LOOKED_WITHIN_M: f64 = 50.0;
/// Even on an exact bearing, a thing may seem to be this far off the way.
const PLACE_DOUBT_M: f64 = 5.0;
/// A way through a lead that is nearer to the start than this could point anywhere.
const CHASED_BEYOND_M: f64 = 30.0;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Seek {
    start_m: DVec2,
    pub end_m: DVec2,
    /// The length of the way so far, counted from look to look.
    flown_m: f64,
    looked_from_m: DVec2,
    pub leads: Leads,
    #[serde(default)]
    reached_m: f64,
    #[serde(default)]
    looked: Vec<bool>,
    #[serde(default)]
    looked_at: Millis,
    /// How far the nose is held off the way, and since when.
    #[serde(default)]
    scan: (f64, Millis),
}

impl Seek {
    pub fn new(start_m: DVec2, yaw_rad: f64, distance_m: f64, scan_rad: f64) -> Self {
        Self {
            start_m,
            end_m: start_m + DVec2::from_angle(yaw_rad) * distance_m,
            flown_m: 0.0,
            looked_from_m: start_m,
            leads: Leads::default(),
            reached_m: 0.0,
            looked: vec![false; (distance_m / STRETCH_M).ceil() as usize],
            looked_at: 0,
            scan: (scan_rad, 0),
        }
    }

    /// Where the nose should point on a flight along `way_m`, if not that way.
    pub fn facing_m(&self, way_m: Option<DVec2>) -> Option<DVec2> {
        way_m.filter(|_| self.scan.0 != 0.0).map(|way_m| DVec2::from_angle(self.scan.0).rotate(way_m))
    }

    /// A frame has just been taken, so the nose may swing to the other side.
    pub fn swing(&mut self, now: Millis) {
        if now >= self.scan.1 + VISIT_EVERY_MS {
            self.scan = (-self.scan.0, now);
        }
    }

    /// The end of the way as the navigator is told it. It takes little that is off its way, so the way runs through the
    /// best lead that has enough evidence and lies within what the direction's rounding leaves open.
    pub fn told_end_m(&self, chase_from: Option<f64>, rounded_to_deg: f64) -> DVec2 {
        let (out_m, length_m) = (|place_m: DVec2| place_m - self.start_m, self.start_m.distance(self.end_m));
        let is_within = |&place_m: &DVec2| {
            self.astray(place_m, rounded_to_deg) <= 1.0 && out_m(place_m).dot(self.way()) > CHASED_BEYOND_M
        };
        let lead_m = chase_from.and_then(|evidence| self.leads.places_m(evidence).find(is_within));
        lead_m.map_or(self.end_m, |lead_m| self.start_m + out_m(lead_m).normalize() * length_m)
    }

    /// How far a place is off the way, in units of the doubt that the direction leaves there.
    fn astray(&self, place_m: DVec2, rounded_to_deg: f64) -> f64 {
        let doubt_m = PLACE_DOUBT_M + place_m.distance(self.start_m) * (rounded_to_deg / 2.0).to_radians();
        self.way().perp_dot(place_m - self.start_m).abs() / doubt_m
    }

    /// However the navigator wanders, a search ends.
    pub fn is_exhausted(&self) -> bool {
        self.flown_m > 2.0 * self.start_m.distance(self.end_m)
    }

    fn way(&self) -> DVec2 {
        (self.end_m - self.start_m).normalize_or_zero()
    }

    pub fn take_in(&mut self, cx: &mut Context, sighting: &Sighting, captured_at: Millis, rounded_to_deg: f64) {
        let Some(shot) = cx.shot_at(captured_at) else { return };
        cx.height_map.wanted_at = Some(cx.now);
        let (here_m, start_m, way) = (shot.pose.ned_m.truncate(), self.start_m, self.way());
        self.flown_m += std::mem::replace(&mut self.looked_from_m, here_m).distance(here_m);
        self.reached_m = self.reached_m.max((here_m - start_m).dot(way));
        self.mark_looked(cx, &shot, sighting.size_px);

        let since_ms = captured_at.saturating_sub(std::mem::replace(&mut self.looked_at, captured_at));
        let weight = (since_ms as f32 / VISIT_EVERY_MS as f32).clamp(0.01, 1.0);
        let mut leads = std::mem::take(&mut self.leads);
        leads.take_in(cx, &Looked { shot, sighting, captured_at, weight }, |place_m| {
            self.astray(place_m, rounded_to_deg)
        });
        self.leads = leads;
    }

    fn mark_looked(&mut self, cx: &Context, shot: &Shot, size_px: [u32; 2]) {
        let (from, way) = (Pose { ned_m: shot.pose.ned_m, ..Pose::default() }, self.way());
        let obstacles_m = cx.airspace.obstacles.ranges_m(cx.now, &from, cx.settings.limits.clearance_m);
        let below_ned_m = from.ned_m + DVec3::Z * cx.airspace.height_m(cx.now, from.ned_m);
        for (stretch, looked) in self.looked.iter_mut().enumerate().filter(|(_, looked)| !**looked) {
            let middle_m = self.start_m + way * (stretch as f64 + 0.5) * STRETCH_M;
            let offset_m = middle_m - from.ned_m.truncate();
            let open_m = obstacles_m[sector_of(offset_m.to_angle())].unwrap_or(f64::INFINITY);
            let ground_ned_m = || cx.airspace.mapped_ground_down_m(middle_m.extend(0.0)).unwrap_or(below_ned_m.z);
            *looked = offset_m.length() < LOOKED_WITHIN_M.min(open_m)
                && shot.lens.project(&shot.pose, size_px, middle_m.extend(ground_ned_m())).is_some();
        }
    }

    pub fn for_navigator(&self, pose: &Pose, rounded_to_deg: f64) -> Seeking {
        let relative = |place_ned_m: DVec3| to_nose(pose, place_ned_m - pose.ned_m);
        Seeking {
            start_m: relative(self.start_m.extend(0.0)),
            rounded_to_deg,
            reached_m: self.reached_m,
            looked: self.looked.clone(),
            leads: self.leads.for_navigator(relative),
        }
    }
}
