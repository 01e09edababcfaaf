//! Plans the steps that have a target. Where they end is a guess, so what follows them is planned again then.

use std::f64::consts::{FRAC_PI_2, PI};

use glam::{DVec2, DVec3};

use super::{Leg, Planner};
use crate::approach::Approach;
use crate::command::{Aim, Step};
use crate::gate::Limit;
use crate::geometry::wrap_rad;
use crate::search::{self, Search};
use crate::settings::SEARCH_LIMITS_S;
use crate::sweep::Sweep;
use crate::track::Track;
use crate::visit::Visit;
use crate::{millis, seconds};

/// A search that the battery cuts short leaves this much besides the way home, for the wait to be confirmed.
const SPARE_S: f64 = 40.0;

impl Planner<'_> {
    /// Goes to the aim's height, and returns the direction that it names.
    fn set_out(&mut self, aim: &Aim) -> Result<Option<f64>, String> {
        let cx = self.cx;
        if aim.distance_m.is_some_and(|distance_m| !(0.0..=cx.settings.limits.range_m * 2.0).contains(&distance_m)) {
            return Err(cx.would(Limit::Range));
        }
        if let Some(altitude_m) = aim.altitude_m {
            self.shift(DVec3::Z * (cx.altitude_m(self.ned_m) - altitude_m))?;
        }
        let by_heading = aim.heading_deg.map(|deg| self.yaw_rad + wrap_rad(deg.to_radians() - self.yaw_rad));
        Ok(by_heading.or(aim.bearing_deg.map(|deg| self.meant_yaw_rad + wrap_rad(deg.to_radians()))))
    }

    pub(super) fn target(
        &mut self,
        step: &Step,
        aim: &Aim,
        track: Option<Track>,
        after: &[Step],
    ) -> Result<(), String> {
        let (cx, visit) = (self.cx, Visit::new(self.cx, step)?);
        let sweep = aim.sweep.unwrap_or_default();
        let look_yaw_rad = self.set_out(aim)?.unwrap_or(self.yaw_rad) + sweep.veer_deg.to_radians();
        let mut approach = Box::new(Approach::new(cx, &aim.target, look_yaw_rad, aim.distance_m, track)?);
        (approach.said_bearing_deg, approach.sweep) = (aim.heading_deg.or(aim.bearing_deg), sweep);
        approach.serve(step);
        self.follows_ground |= aim.distance_m.is_some();
        if track.is_none() && self.notes.is_empty() {
            let note = match aim.distance_m {
                _ if step.only_faces() => {
                    "It will turn on the spot to look for the target, and ask again when it sees it."
                }
                None => "It will turn on the spot to look for the target, and ask again before flying to it.",
                Some(_) => "It will look for the target on the way, and ask again before flying to it.",
            };
            self.notes.push(note.into());
        }
        self.notes.extend(aim.sweep.as_ref().map(Sweep::note));
        match (&visit, &track) {
            _ if step.only_faces() => {}
            (Some(visit), Some(track)) => self.visit(step, aim, visit, track)?,
            _ => {
                let end_ned_m = approach.expected_end_ned_m(cx, self.ned_m);
                end_ned_m.map_or(Ok(()), |end_ned_m| self.navigate(end_ned_m, aim.distance_m.is_some()))?;
                let aside = DVec2::from_angle(look_yaw_rad + FRAC_PI_2).extend(0.0);
                self.flies_blind |= visit.as_ref().is_some_and(Visit::goes_round) && !cx.senses_level(aside);
            }
        }
        self.legs.push_back(Leg::Approach { approach, after: after.to_vec(), visit: visit.map(Box::new) });
        match step {
            // The standoffs are checked once the target's place is settled.
            Step::Land { .. } => self.land(&[]),
            Step::Photo { .. } => self.photo(),
            _ => Ok(()),
        }
    }

    /// The navigator steers round what it senses, but not round a fence.
    fn navigate(&mut self, to: DVec3, over_the_ground: bool) -> Result<(), String> {
        let (cx, from) = (self.cx, self.ned_m);
        let corners = match over_the_ground {
            true => cx.airspace.over_the_ground(cx.now, &Limit::FIXED, from, to),
            false => cx.airspace.check_path(cx.now, &Limit::FIXED, from, to).map(|()| vec![to]),
        };
        corners.map_err(|limit| cx.would(limit))?.into_iter().for_each(|corner| self.travel(corner));
        Ok(())
    }

    fn visit(&mut self, step: &Step, aim: &Aim, visit: &Visit, track: &Track) -> Result<(), String> {
        let (cx, front_rad) = (self.cx, (self.ned_m - track.ned_m()).truncate().to_angle());
        let ring = visit.ring(cx, track, self.ned_m.z)?.settled();
        match aim.standoff_m {
            Some(asked_m) => ring.check_asked(cx, track, asked_m)?,
            None => self.notes.push(format!("It keeps at least {:.0} m from the target.", ring.radius_m.floor())),
        }
        self.navigate(ring.at(front_rad), aim.distance_m.is_some())?;
        let ring = ring.at_down_m(self.ned_m.z);
        let sweep_rad = visit.way_round_rad(cx, &ring, front_rad)?;
        for (from_rad, sweep_rad) in [(front_rad, sweep_rad), (front_rad + sweep_rad, visit.orbit_rad())] {
            let before_s = self.duration_s;
            ring.corners(from_rad, sweep_rad).into_iter().for_each(|corner| self.travel(corner));
            // It does not stop at the corners.
            let speed_m_s = ring.speed_m_s(cx).min(self.speed_m_s.unwrap_or(f64::INFINITY));
            self.duration_s = before_s + sweep_rad.abs() * ring.radius_m / speed_m_s;
        }
        if let Step::Pass(_) = step {
            self.navigate(self.ned_m + DVec2::from_angle(front_rad + PI).extend(0.0) * ring.radius_m, false)?;
        }
        Ok(())
    }

    pub(super) fn search(
        &mut self,
        step: &Step,
        aim: &Aim,
        duration_s: Option<f64>,
        after: &[Step],
    ) -> Result<(), String> {
        let (cx, look_rad) = (self.cx, self.set_out(aim)?);
        if let Some(descent_m) = search::descent_m(cx, aim, self.ned_m)? {
            self.shift(DVec3::Z * descent_m)?;
        }
        let look_rad = look_rad.or(aim.distance_m.and(Some(self.meant_yaw_rad)));
        let mut search = Box::new(Search::new(cx, step, self.ned_m, look_rad)?);
        let from_ned_m = self.ned_m;
        search.way_in(cx, from_ned_m)?.into_iter().for_each(|corner| self.travel(corner));
        self.flies_blind |= !cx.senses_level(DVec2::from_angle(cx.aircraft.pose.yaw_rad).extend(0.0));
        self.follows_ground |= cx.settings.expects_terrain;

        // It may end anywhere in the area.
        let limits = &cx.settings.limits;
        self.duration_s += search.furthest_m(self.ned_m.truncate()).min(2.0 * limits.range_m) / limits.speed_m_s;
        let (least_s, most_s) = SEARCH_LIMITS_S.into_inner();
        let limit_s = match duration_s {
            Some(said_s) if SEARCH_LIMITS_S.contains(&said_s) => said_s,
            Some(_) => return Err(format!("A search takes from {least_s} to {most_s} s.")),
            None => {
                let spare_percent = cx.aircraft.battery_percent().unwrap_or(100.0) - self.battery_needed_percent()?;
                let spare_s = spare_percent / 100.0 * 60.0 * limits.endurance_min - SPARE_S;
                ((spare_s / least_s).floor() * least_s).clamp(least_s, cx.settings.flight.search_limit_s)
            }
        };
        search.limit_ms = millis(limit_s);
        self.duration_s += seconds(search.limit_ms);
        self.notes.push(search.note(cx, from_ned_m)?);
        self.legs.push_back(Leg::Search { search, after: after.to_vec() });
        Ok(())
    }
}
