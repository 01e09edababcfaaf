//! The path of one intent: translated, planned, read back, confirmed, flown.

use serde::{Deserialize, Serialize};

use super::Core;
use super::authority::Authority;
use crate::approach::Offer;
use crate::command::{Outcome, Step, Translation};
use crate::context::PendingJob;
use crate::fault::{Fault, Reaction};
use crate::geometry::Pose;
use crate::inbox::Request;
use crate::mission::Mission;
use crate::perception::{Situation, Understanding};
use crate::plan::{Leg, Plan, Viewpoint};
use crate::wire::{ControlAction, Status};
use crate::{Answer, Job, JobId, Millis, dialogue, sweep};

const SUPERSEDED: &str = "A newer command replaced it.";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Proposal {
    pub id: String,
    /// The heading that "left" refers to.
    yaw_rad: f64,
    stage: Stage,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Stage {
    Translating(PendingJob),
    Confirming { steps: Vec<Step>, offer: Option<Offer>, deadline: Millis },
}

impl Proposal {
    pub fn awaits_confirm(&self) -> bool {
        matches!(self.stage, Stage::Confirming { .. })
    }
}

impl Core {
    pub(super) fn on_request(&mut self, request: Request) {
        if !matches!(request, Request::Refused { .. }) {
            self.watch.broker_heard_at = self.cx.now;
            // Someone who sends no heartbeat has taken over from the client whose heartbeat stopped.
            if self.operator_is_overdue() {
                self.watch.operator_heard_at = None;
            }
        }
        match request {
            Request::Intent { id, text, tick } => self.on_intent(id, text, tick),
            Request::Control { action, id, candidate, tick } => self.on_control(action, id, candidate, tick),
            Request::Refused { id, reason, pauses: true } => self.decline(&id, Translation::refuse(reason)),
            Request::Refused { id, reason, pauses: false } => self.cx.reply(&id, Translation::refuse(reason)),
        }
    }

    /// What the translator is told of an aircraft at `pose`.
    pub fn situation(&self, pose: &Pose) -> Situation {
        Situation {
            airborne: self.authority != Authority::Ready,
            altitude_m: self.cx.altitude_m(pose.ned_m),
            heading_deg: pose.yaw_rad.to_degrees().round().rem_euclid(360.0),
        }
    }

    fn on_intent(&mut self, id: String, text: String, tick: Millis) {
        if let Err(reason) = self.check_enabled() {
            return self.cx.reply(&id, Translation::refuse(reason));
        }
        self.end_proposal(Status::Cancelled, SUPERSEDED);
        let pose = self.cx.aircraft.pose_at(tick).unwrap_or(self.cx.aircraft.pose);
        let situation = self.situation(&pose);
        let navigating = self
            .mission
            .as_mut()
            .is_some_and(|mission| mission.approach_mut().is_some() || mission.coverage_percent().is_some());
        let dialogue = self.cx.dialogue.hear(self.cx.now, &id, &text, navigating);
        let job = self.cx.infer(Job::Translate { text, situation, dialogue });
        self.proposal = Some(Proposal { id, yaw_rad: pose.yaw_rad, stage: Stage::Translating(job) });
    }

    pub(super) fn on_answer(&mut self, job: JobId, answer: Answer) {
        let now = self.cx.now;
        let for_proposal =
            matches!(self.proposal, Some(Proposal { stage: Stage::Translating(pending), .. }) if pending.is(now, job));
        let for_mission = self.mission.as_ref().is_some_and(|mission| mission.expects(now, job));
        match answer {
            _ if !for_proposal && !for_mission => {}
            Answer::Failed(_) => self.raise(Fault::InferenceFailed),
            _ if !answer.is_finite() => self.raise(Fault::BadModelOutput),
            Answer::Translated { understanding, captured_at } if for_proposal => {
                self.on_translated(understanding, captured_at)
            }
            _ if for_proposal => self.raise(Fault::BadModelOutput),
            _ => {
                if let Some(Err(halt)) = self.mission.as_mut().map(|mission| mission.answered(&mut self.cx, answer)) {
                    self.halt(halt);
                }
            }
        }
    }

    fn on_translated(&mut self, Understanding { translation, sighting }: Understanding, captured_at: Option<Millis>) {
        let Some(Proposal { id, yaw_rad, .. }) = self.proposal.take() else { return };
        self.cx.dialogue.note(self.cx.now, &translation);
        if translation.answer {
            let answer = dialogue::completed(translation, self.state().aircraft);
            return self.cx.reply(&id, answer);
        }
        if let (Outcome::Accept, [step]) = (translation.outcome, &translation.steps[..])
            && let Some(taken) = self.aside(&id, step)
        {
            return taken.unwrap_or_else(|reason| self.decline(&id, Translation::refuse(reason)));
        }
        let mut steps = translation.steps.clone();
        let offer = match (translation.outcome, &translation.steps[..], sighting.zip(captured_at)) {
            (Outcome::Ask | Outcome::Refuse, ..) => return self.decline(&id, translation),
            (_, [Step::Hold], _) => return self.hold(id),
            (_, [Step::Resume], _) => return self.resume(&id),
            (_, [first, ..], Some((sighting, at)))
                if first.single_aim().is_some() && self.authority == (Authority::Flying { launch: None }) =>
            {
                match Offer::of(&mut self.cx, &sighting, at) {
                    Ok(offer) => offer,
                    // It is too far off to place, and a sweep is the way to get nearer.
                    Err(_) if sweep::proposed(&mut steps).is_some() => None,
                    Err(reason) => return self.decline(&id, Translation::refuse(reason)),
                }
            }
            _ => None,
        };
        for step in &mut steps {
            if let Step::Takeoff { altitude_m } = step {
                altitude_m.get_or_insert(self.cx.settings.flight.takeoff_height_m);
            }
        }
        if offer.is_some() {
            sweep::withdraw(&mut steps);
        }
        let viewpoint = Viewpoint { yaw_rad: Some(yaw_rad), track: None };
        sweep::fit(&self.cx, &mut steps, |steps| self.plan(steps, &viewpoint).is_ok());
        // The model can ask for a confirmation, but cannot waive one or word the readback.
        self.propose(id, yaw_rad, steps, offer, translation.confirm);
    }

    fn propose(&mut self, id: String, yaw_rad: f64, steps: Vec<Step>, offer: Option<Offer>, confirm: bool) {
        let reply = match &offer {
            Some(offer) => offer.reply(&self.cx, steps.clone(), Some(yaw_rad)),
            None => match self.plan(&steps, &Viewpoint { yaw_rad: Some(yaw_rad), track: None }) {
                Ok(plan) => {
                    let reply = plan.read_back(steps.clone());
                    if !(reply.confirm || confirm || plan.needs_confirm) {
                        self.cx.reply(&id, reply);
                        return self.start(id, plan);
                    }
                    Ok(reply)
                }
                Err(reason) => Err(reason),
            },
        };
        match reply {
            Ok(reply) => {
                self.decline(&id, Translation { confirm: true, ..reply });
                let stage = Stage::Confirming { steps, offer, deadline: self.cx.confirm_deadline() };
                self.proposal = Some(Proposal { id, yaw_rad, stage });
            }
            Err(reason) => self.decline(&id, Translation::refuse(reason)),
        }
    }

    fn on_control(&mut self, action: ControlAction, id: Option<String>, candidate: Option<usize>, tick: Millis) {
        let name = |fallback: &str| id.clone().unwrap_or_else(|| fallback.into());
        let (id, outcome) = match action {
            ControlAction::Heartbeat => return self.watch.operator_heard_at = Some(self.cx.now),
            ControlAction::Hold => return self.hold(name("hold")),
            ControlAction::Land => return self.order(&name("land"), Step::LAND),
            ControlAction::Return => return self.order(&name("return"), Step::Return),
            ControlAction::Resume => return self.resume(&name("resume")),
            ControlAction::Enable => (name("enable"), self.enable(&name("enable"), tick)),
            ControlAction::Confirm => (name("confirm"), self.confirm(id.as_deref(), candidate)),
            ControlAction::Cancel => (name("cancel"), self.cancel(id.as_deref())),
        };
        if let Err(reason) = outcome {
            self.cx.reply(&id, Translation::refuse(reason));
        }
    }

    /// Clears everything, and puts a braking setpoint on the wire without waiting for the next tick.
    fn hold(&mut self, id: String) {
        if let Err(reason) = self.check_enabled() {
            return self.cx.reply(&id, Translation::refuse(reason));
        }
        self.end_all(Status::Cancelled, "The operator said to hold.");
        self.cx.reply(&id, Translation::accept(vec![Step::Hold]));
        if self.authority == Authority::Ready || self.authority.is_taking_off() {
            self.cx.report(&id, Status::Done, None);
        } else {
            self.cx.report(&id, Status::Executing, None);
            self.mission = Some(Mission::new(id, [Leg::Rest].into(), self.cx.now));
        }
        self.tick();
    }

    /// Flies a step that no model had a hand in, and so needs no confirmation.
    pub(super) fn order(&mut self, id: &str, step: Step) {
        self.end_proposal(Status::Cancelled, SUPERSEDED);
        let steps = vec![step];
        match self.plan(&steps, &Viewpoint::default()) {
            Ok(plan) => {
                self.cx.reply(id, Translation { confirm: false, ..plan.read_back(steps) });
                self.start(id.into(), plan);
            }
            Err(reason) => self.decline(id, Translation::refuse(reason)),
        }
    }

    fn confirm(&mut self, id: Option<&str>, candidate: Option<usize>) -> Result<(), String> {
        let id = id.ok_or("A confirm must name the intent's id.")?;
        self.expire_proposal();
        if let Some(Proposal { yaw_rad, stage: Stage::Confirming { steps, offer, .. }, .. }) =
            self.proposal.as_ref().filter(|proposal| proposal.id == id)
        {
            let track = match offer {
                Some(offer) => Some(offer.choose(candidate)?),
                None if candidate.is_some() => return Err("No candidates were offered.".into()),
                None => None,
            };
            // Battery, fence and obstacles may have changed during the wait.
            let plan = self.plan(steps, &Viewpoint { yaw_rad: Some(*yaw_rad), track });
            self.proposal = None;
            match plan {
                Ok(plan) => self.start(id.into(), plan),
                Err(reason) => self.cx.report(id, Status::Failed, Some(&reason)),
            }
            return Ok(());
        }
        let waiting = self.mission.as_mut().filter(|mission| mission.id == id && mission.awaits_confirm());
        let approach =
            waiting.and_then(Mission::approach_mut).ok_or("Nothing with this id is waiting for confirmation.")?;
        match approach.confirm(&self.cx, candidate)? {
            Ok(()) => self.cx.report(id, Status::Executing, None),
            Err(halt) => self.halt(halt),
        }
        Ok(())
    }

    fn cancel(&mut self, id: Option<&str>) -> Result<(), String> {
        const REASON: &str = "The operator cancelled it.";
        let named = |other: &String| id.is_none_or(|id| id == other);
        if self.proposal.as_ref().is_some_and(|proposal| named(&proposal.id)) {
            self.end_proposal(Status::Cancelled, REASON);
        } else if self.mission.as_ref().is_some_and(|mission| named(&mission.id)) {
            self.end_mission(Status::Cancelled, Some(REASON));
        } else {
            return Err("There is nothing with this id to cancel.".into());
        }
        Ok(())
    }

    fn resume(&mut self, id: &str) {
        let Some(mission) = self.mission.as_mut().filter(|mission| mission.is_paused()) else {
            return self.resume_search(id);
        };
        mission.resume(self.cx.now);
        self.cx.reply(id, Translation::accept(vec![Step::Resume]));
        self.cx.report(id, Status::Done, None);
        self.cx.report(&mission.id, Status::Executing, Some("Resumed."));
        self.end_proposal(Status::Cancelled, "The earlier command was resumed.");
    }

    /// A search that was stopped is no longer live, so going on with it is read back and confirmed like a new one.
    fn resume_search(&mut self, id: &str) {
        let from_ned_m = self.cx.gate.motion().stopping_point(&self.cx.settings.limits);
        let searching = self.mission.as_ref().is_some_and(|mission| mission.coverage_percent().is_some());
        let step = self.cx.searched.as_ref().filter(|_| !searching).map(|searched| searched.step_from(from_ned_m));
        match self.check_enabled().and(step.ok_or_else(|| "Nothing is paused.".into())) {
            Ok(step) => {
                self.end_proposal(Status::Cancelled, SUPERSEDED);
                self.propose(id.into(), self.cx.aircraft.pose.yaw_rad, vec![step], None, true);
            }
            Err(reason) => self.cx.reply(id, Translation::refuse(reason)),
        }
    }

    fn plan(&self, steps: &[Step], viewpoint: &Viewpoint) -> Result<Plan, String> {
        self.check_enabled()?;
        if self.authority.is_taking_off() {
            return Err("The aircraft has not left the ground yet.".into());
        }
        let plan = Plan::new(&self.cx, steps, viewpoint, self.authority != Authority::Ready)?;
        if self.authority == Authority::Ready {
            self.check_preflight()?;
        }
        Ok(plan)
    }

    fn start(&mut self, id: String, plan: Plan) {
        self.end_mission(Status::Cancelled, Some(SUPERSEDED));
        if self.authority == Authority::Ready {
            self.begin_takeoff();
        }
        self.cx.report(&id, Status::Executing, None);
        (self.mission, self.fault) = (Some(Mission::new(id, plan.legs, self.cx.now)), None);
    }

    fn check_enabled(&self) -> Result<(), String> {
        if self.is_enabled() {
            return Ok(());
        }
        let cause = self
            .fault
            .map(Fault::entry)
            .filter(|entry| matches!(entry.reaction, Reaction::HandBack | Reaction::Withdraw));
        let why = cause.map_or("The pilot has control.", |entry| entry.text);
        Err(format!("{why} Wilco sends nothing to the autopilot until `enable`."))
    }

    /// The operator meant to change something, so the old motion does not simply go on.
    fn decline(&mut self, id: &str, translation: Translation) {
        self.cx.reply(id, translation);
        self.pause();
    }

    fn pause(&mut self) {
        if self.authority.is_taking_off() {
            self.end_mission(Status::Cancelled, Some("Another intent came before the aircraft had left the ground."));
        } else if let Some(mission) = &mut self.mission
            && mission.pause()
        {
            self.cx.report(&mission.id, Status::Executing, Some("Paused. Say \"resume\" to continue."));
        }
    }

    pub(super) fn expire_proposal(&mut self) {
        match self.proposal.as_ref().map(|proposal| &proposal.stage) {
            Some(Stage::Translating(job)) if self.cx.now > job.deadline => self.raise(Fault::InferenceHung),
            Some(Stage::Confirming { deadline, .. }) if self.cx.now > *deadline => {
                self.end_proposal(Status::Cancelled, "It was not confirmed in time.");
            }
            _ => {}
        }
    }

    pub(super) fn end_proposal(&mut self, status: Status, reason: &str) {
        if let Some(proposal) = self.proposal.take() {
            self.cx.report(&proposal.id, status, Some(reason));
        }
    }
}
