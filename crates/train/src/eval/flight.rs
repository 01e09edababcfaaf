//! Flies one episode, with a choice of translator, sight, assistant and pilot.

use std::collections::BTreeMap;

use anyhow::Result;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use wilco_core::camera::Shot;
use wilco_core::depth::Facing;
use wilco_core::gate::Motion;
use wilco_core::hint::Hint;
use wilco_core::navigation::{NavigatorInput, NavigatorOutput};
use wilco_core::settings::Settings;
use wilco_core::{Answer, Event, Job, Millis};
use wilco_infer::Models;
use wilco_infer::parallax::Parallax;
use wilco_sim::Simulation;
use wilco_sim::benchmark::{Assistant, DECISION_S, Episode, MAX_DECISIONS, SUCCESS_RADIUS_M, limits};
use wilco_sim::sensors::Sensors;
use wilco_sim::world::World;

use super::eyes::Eyes;
use super::outcome::Outcome;
use super::reader::Reader;
use super::row::{Input, Row, Sight, front_camera};
use super::witness::Witness;
use crate::rig::{Crew, Rig};

/// Half as often as the daemon, and on frames of half the size, to save time.
const PARALLAX_EVERY_MS: Millis = 800;

/// How an episode is flown.
#[derive(Clone)]
pub struct Terms {
    pub settings: Settings,
    pub sensors: Sensors,
    pub assistant: Assistant,
    /// Of the take-off.
    pub height_m: f64,
    pub intent: String,
    pub reader: Reader,
    pub cut_short: bool,
}

impl Terms {
    pub fn new(row: &Row, episode: &Episode, world: &World) -> Self {
        let intent = if row.input == Input::Orig { episode.description.instruction() } else { episode.weak().text };
        Self::worded(row, episode, world, intent)
    }

    pub fn worded(row: &Row, episode: &Episode, world: &World, intent: String) -> Self {
        let Episode { start, reference, .. } = episode;
        let lens = Some(front_camera().lens(Facing::Front));
        let mut settings = Settings { limits: limits(), lens, expects_terrain: true, ..Settings::default() };
        settings.flight.decision_s = DECISION_S;
        let height_m = world.ground_down_m(start.north_east_m) - reference.start_ned_m().z;
        Self {
            settings,
            sensors: row.sensors.sensors(),
            assistant: row.assistant,
            // A person's flight may have begun higher than the gate allows.
            height_m: height_m.min(limits().ceiling_m - 1.0),
            cut_short: row.cut_short,
            reader: Reader::new(row, episode, &intent),
            intent,
        }
    }

    pub fn take_off(&self, &Episode { start, wind, seed, .. }: &Episode, world: &World) -> Result<Rig> {
        let truth = Simulation::new(world.clone(), start, self.sensors.clone(), wind, seed);
        Rig::take_off(truth, self.settings.clone(), self.height_m)
    }
}

/// What is at hand for one decision. A navigator gets `input` alone.
pub struct Moment<'a> {
    pub input: NavigatorInput,
    pub truth: &'a Simulation,
    /// As the aircraft estimates it. The input is relative to this.
    pub motion: Motion,
    pub witness: &'a Witness,
    pub models: Option<&'a mut Models>,
    pub rng: &'a mut Xoshiro256PlusPlus,
}

pub type Decide<'a> = dyn FnMut(Moment) -> Result<NavigatorOutput> + 'a;

struct Flight<'a> {
    terms: &'a Terms,
    episode: &'a Episode,
    models: Option<&'a mut Models>,
    eyes: Eyes<'a>,
    decide: &'a mut Decide<'a>,
    rng: Xoshiro256PlusPlus,
    witness: Witness,
    /// What an assistant that knows the way has said, and when.
    advice: BTreeMap<Millis, Hint>,
    parallax: Parallax,
}

pub fn fly<'a>(
    terms: &'a Terms,
    number: u32,
    episode: &'a Episode,
    world: &World,
    eyes: Eyes<'a>,
    models: Option<&'a mut Models>,
    decide: &'a mut Decide<'a>,
) -> Result<(Outcome, Witness)> {
    let mut rig = terms.take_off(episode, world)?;
    let witness = Witness::new(episode.target(world)?, &rig.truth);
    let rng = Xoshiro256PlusPlus::seed_from_u64(episode.seed);
    let mut flight = Flight {
        terms,
        episode,
        models,
        eyes,
        decide,
        rng,
        witness,
        advice: BTreeMap::new(),
        parallax: Parallax::default(),
    };
    let ending = rig.order(&terms.intent, &mut flight)?;
    Ok((flight.witness.judge(&rig.truth, episode, number, terms.intent.clone(), &ending), flight.witness))
}

impl Crew for Flight<'_> {
    fn answer(&mut self, rig: &mut Rig, job: Job) -> Result<Option<Answer>> {
        let captured_at = rig.truth.time_ms();
        Ok(Some(match job {
            Job::Translate { text, situation, .. } => {
                let understanding =
                    self.terms.reader.read(&rig.truth, &text, &situation, self.models.as_deref_mut())?;
                understanding.sighting.iter().for_each(|sighting| self.witness.looked(&rig.truth, sighting));
                Answer::Translated { understanding, captured_at: Some(captured_at) }
            }
            Job::See { .. } if self.is_over(&rig.truth) => return Ok(None),
            Job::See { phrase, look } => {
                let (models, target) = (self.models.as_deref_mut(), self.witness.target);
                let stands_in = self.eyes.sight == Sight::StandIn;
                let phrase = if stands_in {
                    known_wording(&rig.truth.world, self.episode, target, &phrase)
                } else {
                    phrase.to_string()
                };
                let sighting = self.eyes.see(&rig.truth, target, &phrase, look, models, &mut self.rng)?;
                self.witness.looked(&rig.truth, &sighting);
                sense_depth(rig);
                Answer::Seen { sighting, captured_at }
            }
            Job::Navigate(input) => Answer::Navigated(self.navigate(rig, *input)?),
        }))
    }

    fn after_tick(&mut self, rig: &mut Rig) {
        self.witness.moved(&rig.truth, rig.wilco.core().target_ned_m());
        if rig.truth.time_ms().is_multiple_of(PARALLAX_EVERY_MS) && rig.wilco.core().needs_parallax() {
            let (lens, size_px) = (front_camera().lens(Facing::Front), front_camera().size_px.map(|side| side / 2));
            let frame = rig.truth.world.render(&lens, &rig.truth.pose(), size_px, self.rng.random()).rgb;
            let tops_ned_m = self.parallax.see(&frame, Shot { lens, pose: rig.wilco.core().aircraft().pose });
            rig.handle(Event::Parallax { tops_ned_m });
        }
    }

    fn shown(&mut self, captured_at: Millis, box_px: [f32; 4], to_confirm: bool) {
        self.witness.shown(captured_at, box_px, to_confirm);
    }
}

/// The stand-in knows only the episode's own wordings. This is the fullest that `phrase` contains, or else nothing.
fn known_wording(world: &World, episode: &Episode, target: usize, phrase: &str) -> String {
    let (description, phrase) = (&episode.description, phrase.to_lowercase());
    let has = |part: &&String| phrase.contains(&part.to_lowercase());
    match [&description.object].into_iter().chain(&world.object(target).kind.nouns).find(has) {
        Some(name) if *name == description.object && description.landmark.as_ref().is_some_and(|one| has(&one)) => {
            description.phrase()
        }
        name => name.cloned().unwrap_or_default(),
    }
}

/// Each view gives coarse depth, once a decision.
fn sense_depth(rig: &mut Rig) {
    let (captured_at, pose) = (rig.truth.time_ms(), rig.wilco.core().aircraft().pose);
    for facing in Facing::ALL {
        if let Some((view, sensor)) = rig.truth.coarse_depth(facing).zip(rig.truth.sensors().camera(facing).depth) {
            rig.handle(view.event(&pose, sensor.range_m, captured_at));
        }
    }
}

impl Flight<'_> {
    fn is_over(&self, truth: &Simulation) -> bool {
        let left = MAX_DECISIONS - self.witness.decisions;
        // With a tenth to spare, and one decision more to brake in.
        let reach_m = 1.1 * (left + 1) as f64 * DECISION_S * limits().speed_m_s + SUCCESS_RADIUS_M;
        let range_m = truth.pose().ned_m.truncate().distance(self.episode.target_north_east_m);
        left == 0 || (self.terms.cut_short && range_m > reach_m)
    }

    fn navigate(&mut self, Rig { truth, wilco, .. }: &Rig, mut input: NavigatorInput) -> Result<NavigatorOutput> {
        self.witness.decisions += 1;
        let assistant = self.terms.assistant;
        input.hint = assistant.hint(&self.episode.reference, &truth.pose(), &input);
        let advice = input.hint.filter(|_| assistant != Assistant::L3);
        input.advised = advice.is_some();
        input.visits.iter_mut().for_each(|visit| visit.advice = self.advice.get(&visit.at).copied());
        self.advice.extend(advice.map(|hint| (truth.time_ms(), hint)));
        let (motion, models) = (*wilco.core().motion(), self.models.as_deref_mut());
        (self.decide)(Moment { input, truth, motion, witness: &self.witness, models, rng: &mut self.rng })
    }
}
