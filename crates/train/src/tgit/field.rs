//! Flies commands on training episodes with the frozen navigator, and keeps each result, so that no run repeats one.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use wilco_core::perception::Understanding;
use wilco_infer::Models;
use wilco_infer::bundle::sha256_hex;
use wilco_infer::sweep::Draft;
use wilco_sim::benchmark::{Assistant, Atlas, Episode, Maps, Split};

use crate::eval::eyes::Eyes;
use crate::eval::flight::{Moment, Terms, fly};
use crate::eval::folder::read;
use crate::eval::outcome::Outcome;
use crate::eval::reader::{Reader, draft};
use crate::eval::row::{Input, Pilot, Row, Sight};
use crate::fit::replace;
use crate::stand_in::StandIn;

pub struct Field {
    pub atlas: Atlas,
    pub stand_in: StandIn,
    pub seed: u32,
    pub frames: u8,
    pub cache: PathBuf,
    /// Hashes of all that a draft depends on, and of all that a flight does.
    pub drafter: String,
    pub flier: String,
}

/// An episode, and what the translator's frozen part makes of its Weak text.
pub struct Case {
    pub number: u32,
    pub episode: Episode,
    pub draft: Draft,
}

impl Field {
    pub fn case(&self, number: u32, models: &mut Models) -> Result<Case> {
        let episode: Episode = self.kept("episodes", (&self.drafter, self.seed, number), || {
            self.atlas.episode_on(Maps::Selected, Split::Train, self.seed, number)
        })?;
        let draft = self.kept("drafts", (&self.drafter, &episode, self.frames), || {
            let world = self.atlas.world(&episode)?;
            let terms = Terms::new(&row(Input::Weak), &episode, &world);
            let rig = terms.take_off(&episode, &world)?;
            let core = rig.wilco.core();
            draft(&rig.truth, &terms.intent, &core.situation(&core.aircraft().pose), self.frames.into(), models)
        })?;
        Ok(Case { number, episode, draft })
    }

    /// Flies what the translator made of the input or, with no `command`, the input itself.
    pub fn fly(
        &self,
        case: &Case,
        input: Input,
        command: Option<Understanding>,
        models: &mut Models,
    ) -> Result<Outcome> {
        let Case { number, episode, .. } = case;
        // The box and the readback are in no way the navigator's.
        let flown = command
            .as_ref()
            .map(|command| (&command.translation.steps, command.translation.outcome, &command.sighting));
        self.kept("flights", serde_json::to_value((&self.flier, episode, input, flown))?, || {
            let world = self.atlas.world(episode)?;
            let mut terms = Terms::new(&row(input), episode, &world);
            terms.reader = command.map_or(terms.reader, |command| Reader::Given(Box::new(command)));
            let eyes = Eyes { sight: Sight::StandIn, stand_in: Some(&self.stand_in), wary: false };
            let decide = &mut |now: Moment| Pilot::Navigator.decide(episode, now);
            Ok(fly(&terms, *number, episode, &world, eyes, Some(models), decide)?.0)
        })
    }

    fn kept<T: Serialize + DeserializeOwned>(
        &self,
        kind: &str,
        key: impl Serialize,
        make: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let folder = self.cache.join(kind);
        let path = folder.join(&sha256_hex(&serde_json::to_vec(&key)?)[..32]).with_extension("json");
        if !path.exists() {
            fs::create_dir_all(&folder).with_context(|| format!("cannot create {folder:?}"))?;
            replace(&path, &serde_json::to_vec(&make()?)?)?;
        }
        // Always as it reads back, so that a resumed run has the very same numbers.
        read(&path)?.with_context(|| format!("{path:?} has gone"))
    }
}

fn row(input: Input) -> Row {
    Row { input, assistant: Assistant::None, ..Row::default() }
}
