//! Turns an episode's words into the command that is flown, in each of the ways that a row can.

use anyhow::{Context, Result};
use wilco_core::command::{Aim, Step, Translation};
use wilco_core::depth::Facing;
use wilco_core::dialogue::Dialogue;
use wilco_core::perception::{Situation, Understanding};
use wilco_core::sweep::Sweep;
use wilco_infer::sweep::{Draft, Framed, MAX_FRAMES, Tuning};
use wilco_infer::{Heard, Models};
use wilco_sim::Simulation;
use wilco_sim::benchmark::{Episode, MAX_RANGE_M, SUCCESS_RADIUS_M};

use super::eyes::measure_ranges;
use super::parser::parse;
use super::row::{Input, Row, Translator, front_camera};

/// A command that no model wrote says to look this far, so it tells nothing of the target's range.
pub const SEARCH_M: f64 = MAX_RANGE_M + SUCCESS_RADIUS_M;
const VIEWS: [Facing; MAX_FRAMES] = [Facing::Front, Facing::Right, Facing::Left, Facing::Rear];

#[derive(Clone)]
pub enum Reader {
    Given(Box<Understanding>),
    /// The bundle's translator, on the first few of the views round the aircraft.
    Network {
        tuning: Tuning,
        frames: usize,
    },
}

impl Reader {
    pub fn new(row: &Row, episode: &Episode, intent: &str) -> Self {
        let (description, frames) = (&episode.description, row.frames.into());
        let aim = match (row.translator, row.input) {
            (Translator::Sft, _) => return Self::Network { tuning: Tuning::Sft, frames },
            (Translator::Tgit, _) => return Self::Network { tuning: Tuning::Tgit, frames },
            (Translator::Rules, _) => parse(intent),
            (Translator::None, Input::Orig) => {
                Some(Aim { bearing_deg: Some(description.bearing_deg), ..Aim::at(description.phrase()) })
            }
            (Translator::None, Input::Weak) => Some(Aim::at(episode.weak().target)),
        };
        let sweep = Sweep { veer_deg: 0.0, scan_deg: row.scan.into(), chase_from: row.chase.map(f64::from) };
        let sweep = (sweep != Sweep::default()).then_some(sweep);
        let translation = match aim {
            Some(aim) => Translation::accept(vec![Step::Approach(Aim { distance_m: Some(SEARCH_M), sweep, ..aim })]),
            None => Translation::refuse("The rules found no target."),
        };
        Self::Given(Box::new(Understanding { translation, sighting: None }))
    }

    pub fn aim_mut(&mut self) -> Option<&mut Aim> {
        let Self::Given(understanding) = self else { return None };
        understanding.translation.steps.first_mut()?.aim_mut()
    }

    pub fn read(
        &self,
        truth: &Simulation,
        text: &str,
        situation: &Situation,
        models: Option<&mut Models>,
    ) -> Result<Understanding> {
        Ok(match *self {
            Self::Given(ref understanding) => (**understanding).clone(),
            Self::Network { tuning, frames } => {
                let models = models.context("the translator needs a bundle")?;
                draft(truth, text, situation, frames, models)?.likeliest(tuning)
            }
        })
    }
}

/// The translator gets the words, the pixels and the aircraft's own state. `truth` only draws the views.
pub fn draft(
    truth: &Simulation,
    text: &str,
    situation: &Situation,
    frames: usize,
    models: &mut Models,
) -> Result<Draft> {
    let mut views = Vec::new();
    for facing in VIEWS.into_iter().take(frames) {
        let view = truth.camera(facing).with_context(|| format!("there is no {} camera", facing.name()))?;
        views.push((models.encode(&view.rgb)?, front_camera().lens(facing)));
    }
    let frames: Vec<_> = views.iter().map(|(frame, lens)| Framed { frame, lens }).collect();
    let mut draft = models.draft(Heard { text, dialogue: &Dialogue::default(), frames: &frames, situation })?;
    draft.understanding.sighting.iter_mut().for_each(|sighting| measure_ranges(truth, sighting));
    Ok(draft)
}

#[cfg(test)]
mod tests {
    use wilco_core::glam::DVec2;
    use wilco_infer::Options;
    use wilco_sim::benchmark::{Atlas, Split};
    use wilco_sim::world::Catalogue;

    use super::*;
    use crate::eval::flight::Terms;

    #[test]
    fn the_translator_answers_to_words_and_pixels_and_never_to_the_goal() {
        let atlas = Atlas::new(Catalogue::generated(), None).unwrap();
        let options = Options { bundle: Some(wilco_export::ensure_bundle().unwrap()), ..Options::default() };
        let (mut models, episode) = (Models::load(&options).unwrap(), atlas.episode(Split::UnseenMap, 0, 0).unwrap());
        let mut drafted = |episode: &Episode, frames| {
            let (row, world) = (Row { translator: Translator::Tgit, ..Row::default() }, atlas.world(episode).unwrap());
            let terms = Terms::worded(&row, episode, &world, "go to the yellow submarine at 1 o'clock".into());
            assert!(matches!(terms.reader, Reader::Network { .. }));
            let rig = terms.take_off(episode, &world).unwrap();
            let situation = rig.wilco.core().situation(&rig.wilco.core().aircraft().pose);
            serde_json::to_string(&draft(&rig.truth, &terms.intent, &situation, frames, &mut models).unwrap()).unwrap()
        };
        let mut other_goal = episode.clone();
        other_goal.target_north_east_m += DVec2::splat(90.0);
        (other_goal.description.bearing_deg, other_goal.description.object) = (-77.0, "green bus".into());
        let start_ned_m = episode.reference.start_ned_m();
        other_goal.reference = vec![start_ned_m, start_ned_m + 50.0].try_into().unwrap();
        let mut other_view = episode.clone();
        other_view.start.heading_deg += 180.0;

        let [one, four] = [1, 4].map(|frames| drafted(&episode, frames));
        assert!(one.contains("logits") && one != four && one != drafted(&other_view, 1));
        assert!([one, four] == [1, 4].map(|frames| drafted(&other_goal, frames)));
    }
}
