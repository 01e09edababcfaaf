//! Flight to a target: look for it, have it confirmed, then follow the navigator while sight keeps track of it.

mod briefing;
mod escort;
mod leads;
mod offer;
mod route;
mod seek;

use std::f64::consts::{FRAC_PI_4, TAU};
use std::sync::Arc;

use glam::{DVec2, DVec3};
use serde::{Deserialize, Serialize};

use self::briefing::{Briefing, to_nose};
use self::escort::Escort;
pub(crate) use self::offer::Offer;
use self::route::Route;
use self::seek::Seek;
use crate::camera::Lens;
use crate::command::Step;
use crate::context::{Context, PendingJob};
use crate::fault::Fault;
use crate::gate::{Demand, Limit, Standoff};
use crate::geometry::Pose;
use crate::hint::Hint;
use crate::mission::{Halt, Progress, turn};
use crate::navigation::{Choice, NavigatorInput, NavigatorOutput, WAYPOINTS};
use crate::perception::{Look, Sighting};
use crate::plan::{Plan, Viewpoint};
use crate::sweep::{Sweep, rounded_to_deg};
use crate::track::Track;
use crate::{Action, Answer, Job, JobId, Millis, millis};

/// A target in view is lost once it has gone unseen for both this long and this many decisions.
const LOST_AFTER_MS: Millis = 5000;
const LOST_AFTER_DECISIONS: u64 = 4;
/// The approach fails if it gains less than a metre, or a search no new view, in this time.
const NO_PROGRESS_MS: Millis = 20_000;
/// A seek has a new view once it has moved this far.
const NEW_VIEW_M: f64 = 3.0;
/// Stopping further than this beyond the standoff is not arriving.
const ARRIVAL_SLACK_M: f64 = 5.0;
/// Of the field of view, between the looks of a search.
const SEARCH_STEP_SHARE: f64 = 0.6;
/// With more doubt than this about its range, a target is looked at from one side before the flight ends.
pub(crate) const ARRIVAL_DOUBT_M: f64 = 6.0;
/// To the right and then, if that did not settle it, to the left.
pub(crate) const SIDESTEPS_M: [f64; 2] = [6.0, -6.0];
const SIDESTEP_MS: Millis = 5000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Approach {
    phrase: Arc<str>,
    /// How far out to look. With one, the flight follows the ground and the navigator may change its height.
    distance_m: Option<f64>,
    lens: Lens,
    phase: Phase,
    route: Route,
    /// With the pose that the navigator's answer is relative to.
    pending: Option<(PendingJob, Pose)>,
    looked_at: Millis,
    seen_at: Option<Millis>,
    progressed_at: Option<Millis>,
    nearest_yet_m: f64,
    /// The target has passed under the frame, so no further look can help.
    overtaken: bool,
    /// How many sidesteps it has begun, and when the last is over.
    #[serde(default)]
    sidesteps: (usize, Millis),
    pub blocked_by: Option<Limit>,
    /// The bearing as the operator said it.
    #[serde(default)]
    pub said_bearing_deg: Option<f64>,
    #[serde(default)]
    pub sweep: Sweep,
    #[serde(default)]
    briefing: Briefing,
    #[serde(default)]
    escort: Escort,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Phase {
    /// Turning on the spot.
    Search {
        yaw_rad: f64,
        turned_rad: f64,
        facing_since: Option<Millis>,
    },
    Seek {
        seek: Seek,
        progressed_ned_m: DVec3,
    },
    Confirm {
        offer: Offer,
        deadline: Millis,
    },
    Fly {
        track: Track,
    },
    Arrive {
        track: Track,
    },
}

impl Approach {
    /// With a `track`, the operator has already seen and confirmed the target.
    pub fn new(
        cx: &Context,
        phrase: &str,
        look_yaw_rad: f64,
        distance_m: Option<f64>,
        track: Option<Track>,
    ) -> Result<Self, String> {
        let lens = cx.settings.lens.ok_or("There is no camera, so Wilco cannot fly to a target.")?;
        if !cx.has_frames() {
            return Err("The camera has stopped, so Wilco cannot fly to a target.".into());
        }
        let search = Phase::Search { yaw_rad: look_yaw_rad, turned_rad: 0.0, facing_since: None };
        Ok(Self {
            phrase: phrase.into(),
            distance_m,
            lens,
            phase: track.map_or(search, |track| Phase::Fly { track }),
            route: Route::default(),
            pending: None,
            looked_at: 0,
            seen_at: None,
            progressed_at: None,
            nearest_yet_m: f64::MAX,
            overtaken: false,
            sidesteps: (0, 0),
            blocked_by: None,
            said_bearing_deg: None,
            sweep: Sweep::default(),
            briefing: Briefing::default(),
            escort: Escort::default(),
        })
    }

    /// The navigator gets the operator's hint at its next decisions.
    pub fn advise(&mut self, now: Millis, hint: Hint) {
        self.briefing.advise(now, hint);
    }

    pub fn awaits_confirm(&self) -> bool {
        matches!(self.phase, Phase::Confirm { .. })
    }

    /// The target's track, once the operator has confirmed it.
    pub fn track(&self) -> Option<&Track> {
        let (Phase::Fly { track } | Phase::Arrive { track }) = &self.phase else { return None };
        Some(track)
    }

    /// The outer error leaves the offer open; the inner one ends the flight.
    pub fn confirm(&mut self, cx: &Context, candidate: Option<usize>) -> Result<Result<(), Halt>, String> {
        let Phase::Confirm { offer, .. } = &self.phase else { return Ok(Ok(())) };
        let (track, step) = (offer.choose(candidate)?, self.step(None));
        (self.phase, self.blocked_by) = (Phase::Fly { track }, None);
        self.restart(cx.now);
        Ok(Plan::new(cx, &[step], &Viewpoint { yaw_rad: None, track: Some(track) }, true)
            .map(drop)
            .map_err(Halt::Failed))
    }

    /// What is left of the step once its target is found.
    fn step(&self, bearing_deg: Option<f64>) -> Step {
        let mut step = self.escort.step.clone().unwrap_or_else(|| Step::approach(&*self.phrase, None));
        if let Some(aim) = step.aim_mut() {
            (aim.bearing_deg, aim.heading_deg) = (bearing_deg, None);
            (aim.distance_m, aim.altitude_m, aim.sweep) = (self.distance_m, None, None);
        }
        step
    }

    /// After a wait: whatever the models said before it no longer holds.
    pub fn restart(&mut self, now: Millis) {
        (self.pending, self.seen_at, self.progressed_at) = (None, Some(now), Some(now));
        self.route = Route::default();
    }

    /// Level with `from_ned_m`.
    pub fn expected_end_ned_m(&self, cx: &Context, from_ned_m: DVec3) -> Option<DVec3> {
        let offset_m = match &self.phase {
            Phase::Search { yaw_rad, .. } => DVec2::from_angle(*yaw_rad) * self.distance_m?,
            Phase::Seek { seek, .. } => seek.end_m - from_ned_m.truncate(),
            Phase::Confirm { offer, .. } => self.to_standoff_m(cx, &offer.choose(None).ok()?, from_ned_m),
            Phase::Fly { track } | Phase::Arrive { track } => self.to_standoff_m(cx, track, from_ned_m),
        };
        Some(from_ned_m + offset_m.extend(0.0))
    }

    pub fn advance(&mut self, cx: &mut Context) -> Progress {
        cx.check_senses(self.pending.map(|(job, _)| job))?;
        let stalled = cx.now > *self.progressed_at.get_or_insert(cx.now) + NO_PROGRESS_MS;
        let (here, decision_due) = (cx.gate.motion().ned_m, self.decision_due(cx));
        match &mut self.phase {
            Phase::Search { .. } if stalled => Err(Halt::Failed("The aircraft did not turn to look.".into())),
            Phase::Search { yaw_rad, facing_since, .. } => {
                let demand = turn(cx, *yaw_rad);
                if demand.is_none() && cx.frame_at >= Some(*facing_since.get_or_insert(cx.now)) {
                    let scan_rad = self.sweep.scan_deg.to_radians();
                    match self.distance_m.map(|distance_m| Seek::new(here.truncate(), *yaw_rad, distance_m, scan_rad)) {
                        Some(seek) => self.phase = Phase::Seek { seek, progressed_ned_m: here },
                        None => self.look(cx, Look::Careful),
                    }
                }
                Ok(demand.or(Some(Demand::Brake)))
            }
            Phase::Seek { .. } if stalled => Err(Halt::Failed(format!("Gave up looking. {}", self.obstruction(cx)))),
            Phase::Seek { seek, .. } if seek.is_exhausted() => Err(self.not_seen()),
            Phase::Seek { seek, progressed_ned_m } => {
                if progressed_ned_m.distance(here) > NEW_VIEW_M {
                    (*progressed_ned_m, self.progressed_at, self.blocked_by) = (here, Some(cx.now), None);
                }
                let facing_m = seek.facing_m(self.route.way_m(here));
                if decision_due && self.pending.is_none() {
                    seek.swing(cx.now);
                    self.look(cx, Look::Quick);
                }
                Ok(Some(self.route.follow(cx, facing_m, f64::INFINITY)))
            }
            Phase::Confirm { deadline, .. } if cx.now > *deadline => {
                Err(Halt::Cancelled("The target was not confirmed in time.".into()))
            }
            Phase::Confirm { .. } => Ok(Some(Demand::Brake)),
            &mut Phase::Fly { track } => {
                let short_m = self.short_m(cx, &track);
                self.keep_off(cx, &track, track.standoff());
                let trusted_m = if self.overtaken { f64::INFINITY } else { track.trusted_for_m(here) };
                let demand = self.route.follow(cx, Some((track.ned_m() - here).truncate()), trusted_m);
                if short_m < self.nearest_yet_m - 1.0 || cx.now < self.sidesteps.1 {
                    (self.nearest_yet_m, self.progressed_at) = (short_m, Some(cx.now));
                } else if stalled
                    || (self.blocked_by.is_some() && short_m <= ARRIVAL_SLACK_M && cx.gate.motion().is_at_rest())
                {
                    self.phase = Phase::Arrive { track };
                }
                self.keep_sight(cx, &track).map(|()| Some(demand))
            }
            Phase::Arrive { .. } if !cx.gate.motion().is_at_rest() => Ok(Some(Demand::Brake)),
            &mut Phase::Arrive { track } => match self.short_m(cx, &track) {
                short_m if short_m <= ARRIVAL_SLACK_M => Ok(None),
                short_m => Err(Halt::Failed(format!("Stopped {short_m:.0} m short. {}", self.obstruction(cx)))),
            },
        }
    }

    fn decision_due(&self, cx: &Context) -> bool {
        cx.now >= self.looked_at + millis(cx.settings.flight.decision_s)
    }

    fn keep_sight(&mut self, cx: &mut Context, track: &Track) -> Result<(), Halt> {
        let lost_after_ms = LOST_AFTER_MS.max(LOST_AFTER_DECISIONS * millis(cx.settings.flight.decision_s));
        if cx.now > *self.seen_at.get_or_insert(cx.now) + lost_after_ms {
            return Err(Halt::Fault(Fault::TargetLost));
        }
        if self.decision_due(cx) {
            let shot = cx.frame_at.and_then(|captured_at| cx.shot_at(captured_at));
            self.look(cx, shot.map_or(Look::Quick, |shot| track.look(&shot)));
        }
        Ok(())
    }

    /// A thing that is only looked at from afar may be anywhere along the line of sight, which must not bar later
    /// flights. For a person it must.
    fn keep_off(&self, cx: &mut Context, track: &Track, before: Standoff) {
        if before.person || !self.escort.step.as_ref().is_some_and(Step::only_faces) {
            cx.airspace.keep_off(track.standoff(), Some(before));
        }
    }

    fn obstruction(&self, cx: &Context) -> String {
        self.blocked_by.map_or("The navigator found no way on.".into(), |limit| cx.would(limit))
    }

    fn not_seen(&self) -> Halt {
        Halt::Failed(format!("Did not see the {} on the way.", self.phrase))
    }

    fn look(&mut self, cx: &mut Context, look: Look) {
        if self.pending.is_none() {
            self.pending = Some((cx.infer(Job::See { phrase: self.phrase.clone(), look }), cx.aircraft.pose));
            self.looked_at = cx.now;
        }
    }

    pub fn expects(&self, now: Millis, job: JobId) -> bool {
        self.pending.is_some_and(|(pending, _)| pending.is(now, job))
    }

    pub fn answered(&mut self, cx: &mut Context, intent_id: &str, answer: Answer) -> Result<(), Halt> {
        match (answer, self.pending.take()) {
            (Answer::Seen { sighting, captured_at }, _) => match &mut self.phase {
                Phase::Search { .. } => return self.searched(cx, intent_id, &sighting, captured_at),
                Phase::Seek { seek, .. } => {
                    seek.take_in(cx, &sighting, captured_at, rounded_to_deg(self.said_bearing_deg));
                }
                _ => self.tracked(cx, &sighting, captured_at),
            },
            (Answer::Navigated(output), Some((_, pose))) => return self.navigated(cx, intent_id, &pose, &output),
            _ => return Err(Halt::Fault(Fault::BadModelOutput)),
        }
        self.navigate(cx);
        Ok(())
    }

    fn searched(
        &mut self,
        cx: &mut Context,
        intent_id: &str,
        sighting: &Sighting,
        captured_at: Millis,
    ) -> Result<(), Halt> {
        if let Some(offer) = Offer::of(cx, sighting, captured_at).map_err(Halt::Failed)? {
            self.ask(cx, intent_id, offer)?;
        } else if let Phase::Search { yaw_rad, turned_rad, .. } = self.phase {
            let step_rad = FRAC_PI_4.min(SEARCH_STEP_SHARE * self.lens.horizontal_fov_deg.to_radians());
            if turned_rad + 1.5 * step_rad > TAU {
                return Err(Halt::Failed(format!("Turned a full circle and did not see the {}.", self.phrase)));
            }
            self.phase =
                Phase::Search { yaw_rad: yaw_rad + step_rad, turned_rad: turned_rad + step_rad, facing_since: None };
            self.progressed_at = Some(cx.now);
        }
        Ok(())
    }

    /// Only now is there a path to the target to check against the limits and the battery.
    fn ask(&mut self, cx: &mut Context, intent_id: &str, offer: Offer) -> Result<(), Halt> {
        let reply = offer.reply(cx, vec![self.step(Some(offer.bearing_deg(cx)))], None).map_err(Halt::Failed)?;
        cx.reply(intent_id, reply);
        self.phase = Phase::Confirm { offer, deadline: cx.confirm_deadline() };
        Ok(())
    }

    fn tracked(&mut self, cx: &mut Context, sighting: &Sighting, captured_at: Millis) {
        let (Phase::Fly { track }, Some(shot)) = (&mut self.phase, cx.shot_at(captured_at)) else { return };
        let before = track.standoff();
        // A fixed camera tips down as the aircraft gathers speed, and from high up a target passes under the
        // frame. It is not lost while it cannot be in view, and the standoff still holds.
        let out_of_frame = shot.lens.project(&shot.pose, sighting.size_px, track.ned_m()).is_none();
        let axis = shot.lens.camera_to_ned(&if self.lens.on_gimbal { shot.pose } else { Pose::default() }) * DVec3::X;
        let below = (track.ned_m() - shot.eye_ned_m()).normalize_or_zero().z > axis.z;
        let seen = track.update(&cx.airspace, &shot, sighting);
        let track = *track;
        if seen.is_some() || (out_of_frame && !self.escort.must_see) {
            self.seen_at = Some(cx.now);
        }
        self.escort.sighted_at = seen.map(|_| captured_at).or(self.escort.sighted_at);
        self.overtaken = out_of_frame && below;
        let boxes_px = seen.iter().map(|seen| seen.box_px).collect();
        cx.actions.push(Action::Preview { captured_at, boxes_px, to_confirm: false });
        self.keep_off(cx, &track, before);
    }

    fn navigate(&mut self, cx: &mut Context) {
        let (motion, limits) = (cx.gate.motion(), &cx.settings.limits);
        let pose = Pose { ned_m: motion.ned_m, yaw_rad: motion.yaw_rad, ..Pose::default() };
        let (target_m, standoff_m, seeking) = match &self.phase {
            _ if self.escort.handed_over => return,
            Phase::Fly { track } => (self.to_aim_m(cx, track), self.standoff_m(cx, track), None),
            Phase::Seek { seek, .. } => {
                let rounded_to_deg = rounded_to_deg(self.said_bearing_deg);
                let seeking = seek.for_navigator(&pose, rounded_to_deg);
                (
                    seek.told_end_m(self.sweep.chase_from, rounded_to_deg).extend(0.0) - pose.ned_m,
                    limits.standoff_m,
                    Some(seeking),
                )
            }
            _ => return,
        };
        let input = NavigatorInput {
            phrase: self.phrase.clone(),
            target_m: to_nose(&pose, target_m),
            standoff_m,
            may_change_height: self.distance_m.is_some(),
            seeking,
            ..self.briefing.input(cx, &pose)
        };
        self.pending = Some((cx.infer(Job::Navigate(Box::new(input))), pose));
    }

    fn navigated(
        &mut self,
        cx: &mut Context,
        intent_id: &str,
        from: &Pose,
        output: &NavigatorOutput,
    ) -> Result<(), Halt> {
        match (&self.phase, output.choice) {
            (Phase::Fly { .. }, Choice::Go | Choice::Stop) if cx.now < self.sidesteps.1 => {}
            (Phase::Seek { .. } | Phase::Fly { .. }, Choice::Go) => {
                self.route = Route::new(cx, from, output.waypoints_m, self.distance_m.is_some());
            }
            (Phase::Seek { .. }, Choice::Stop) => return Err(self.not_seen()),
            (Phase::Seek { seek, .. }, Choice::Take(lead)) => {
                let offer = seek.leads.offer(cx, lead).ok_or(Halt::Fault(Fault::BadModelOutput))?;
                self.ask(cx, intent_id, offer)?;
            }
            (&Phase::Fly { track }, Choice::Stop) => match SIDESTEPS_M.get(self.sidesteps.0) {
                // Flying on is what would narrow the range, and the standoff from the nearest plausible place forbids it.
                Some(&right_m) if track.doubt_m() > ARRIVAL_DOUBT_M && self.short_m(cx, &track) <= ARRIVAL_SLACK_M => {
                    let facing = Pose { yaw_rad: (track.ned_m() - from.ned_m).truncate().to_angle(), ..*from };
                    self.route = Route::new(cx, &facing, [DVec3::Y * right_m; WAYPOINTS], false);
                    self.sidesteps = (self.sidesteps.0 + 1, cx.now + SIDESTEP_MS);
                }
                _ => self.phase = Phase::Arrive { track },
            },
            (Phase::Fly { .. }, Choice::Take(_)) => return Err(Halt::Fault(Fault::BadModelOutput)),
            _ => {}
        }
        Ok(())
    }

    fn standoff_m(&self, cx: &Context, track: &Track) -> f64 {
        cx.settings.limits.standoff_from_m(track.standoff().person).max(self.escort.standoff_m)
    }

    fn to_standoff_m(&self, cx: &Context, track: &Track, from_ned_m: DVec3) -> DVec2 {
        let (way, range_m) = (track.ned_m() - from_ned_m).truncate().normalize_and_length();
        way * (range_m - self.standoff_m(cx, track)).max(0.0)
    }

    fn to_aim_m(&self, cx: &Context, track: &Track) -> DVec3 {
        let here = cx.gate.motion().ned_m;
        track.aim_ned_m(here, self.standoff_m(cx, track)) - here
    }

    /// How far there is still to go.
    fn short_m(&self, cx: &Context, track: &Track) -> f64 {
        self.to_aim_m(cx, track).truncate().length() - self.standoff_m(cx, track)
    }
}
