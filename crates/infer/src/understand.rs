//! Joins the translator to sight: the words give a command, and the frames the bearing of its first target.

use image::RgbImage;
use ndarray::{Array2, Axis};
use wilco_core::camera::Lens;
use wilco_core::command::{Outcome, Translation};
use wilco_core::dialogue::Dialogue;
use wilco_core::geometry::wrap_deg;
use wilco_core::perception::{Candidate, Sighting, Situation, Understanding};

use crate::language::Reading;
use crate::sight::{EMBEDDING_WIDTH, Located};
use crate::sweep::{Draft, Framed, Gap, MAX_FRAMES, Tuning, token_rays};
use crate::translator::Pass;
use crate::{EncodedFrame, Error, Models};

/// What to do when sight finds no target.
#[derive(Clone, Copy, PartialEq)]
enum Unseen {
    /// Accept, with where to look if the words or the translator say.
    Search,
    /// Ask about sight's best box.
    Ask,
}

/// All that the translator is given.
#[derive(Clone, Copy)]
pub struct Heard<'a> {
    pub text: &'a str,
    pub dialogue: &'a Dialogue,
    /// The camera's present frame, and then up to three that look other ways.
    pub frames: &'a [Framed<'a>],
    pub situation: &'a Situation,
}

impl Models {
    /// Translates an intent. If its first step has a target and there is a frame, the target is looked for in it. One
    /// that is not seen is still accepted, with no box.
    pub fn translate(
        &mut self,
        text: &str,
        frame: Option<&EncodedFrame>,
        situation: &Situation,
        lens: &Lens,
    ) -> Result<Understanding, Error> {
        self.converse(text, &Dialogue::default(), frame, situation, lens)
    }

    /// As [`Models::translate`], for an intent that may go on from earlier ones.
    pub fn converse(
        &mut self,
        text: &str,
        dialogue: &Dialogue,
        frame: Option<&EncodedFrame>,
        situation: &Situation,
        lens: &Lens,
    ) -> Result<Understanding, Error> {
        let framed = frame.map(|frame| Framed { frame, lens });
        let draft = self.draft(Heard { text, dialogue, frames: framed.as_slice(), situation })?;
        // With no camera there is no looking for anything.
        Ok(if frame.is_some() { draft.likeliest(Tuning::Tgit) } else { draft.understanding })
    }

    /// As [`Models::translate`], where there will be no other frame: a target that the quick look misses gets the
    /// careful look, and then a question about the best box.
    pub fn translate_photo(
        &mut self,
        text: &str,
        photo: &RgbImage,
        situation: &Situation,
        lens: &Lens,
    ) -> Result<Understanding, Error> {
        let understand = |models: &mut Self, frame: &EncodedFrame, unseen| {
            let heard = Heard { text, dialogue: &Dialogue::default(), frames: &[Framed { frame, lens }], situation };
            models.understand(heard, unseen).map(|draft| draft.understanding)
        };
        let frame = self.encode(photo)?;
        let quick = understand(self, &frame, Unseen::Search)?;
        if quick.sighting.is_none() || quick.translation.box_px.is_some() {
            return Ok(quick);
        }
        let frame = self.encode_carefully(photo)?;
        understand(self, &frame, Unseen::Ask)
    }

    /// The translator's one run on words and a frame, before sight has looked for the target.
    pub fn read(&mut self, text: &str, frame: &EncodedFrame, situation: &Situation) -> Result<Translation, Error> {
        let pass = self.translator.read(text, Some(&frame.tokens().embeddings), situation, &Dialogue::default())?;
        Ok(pass.reading.translation)
    }

    /// What the words and the frames say, before anything is filled in.
    pub fn draft(&mut self, heard: Heard) -> Result<Draft, Error> {
        self.understand(heard, Unseen::Search)
    }

    fn understand(&mut self, heard: Heard, unseen: Unseen) -> Result<Draft, Error> {
        let Heard { text, dialogue, frames, situation } = heard;
        if frames.len() > MAX_FRAMES {
            return Err(Error::Image(format!("the translator takes at most {MAX_FRAMES} at once")));
        }
        let each: Vec<_> = frames.iter().map(|framed| framed.frame.tokens().embeddings.view()).collect();
        let tokens = ndarray::concatenate(Axis(0), &each).ok();
        let Pass { mut reading, look, sweep } = self.translator.read(text, tokens.as_deref(), situation, dialogue)?;
        let said_deg = reading.first_target().and_then(|(_, said_deg)| said_deg);
        let tokens = tokens.unwrap_or_else(|| Array2::zeros((1, EMBEDDING_WIDTH)));

        let sighting = self.ground(&mut reading, frames, unseen)?;
        let unguided = sighting.is_some() && said_deg.is_none();
        let hinted = look.filter(|_| unguided && reading.translation.box_px.is_none());
        if let Some(ray) = hinted.and_then(|token| token_rays(frames).nth(token)) {
            // Only where to look first: nothing is flown to until sight has found it.
            reading.aim(ray.truncate().to_angle().to_degrees());
        }
        // A direction that only the models gave is no ground for flying off along it.
        let gap = sweep
            .filter(|_| !unguided)
            .and_then(|sweep| Gap::of(&reading.translation, situation.heading_deg, frames, &tokens, sweep));
        Ok(Draft { understanding: Understanding { translation: reading.translation, sighting }, gap })
    }

    /// Looks for the first step's target in the present frame, and gives it the bearing and the box of what is found.
    fn ground(&mut self, reading: &mut Reading, frames: &[Framed], unseen: Unseen) -> Result<Option<Sighting>, Error> {
        let (Some(&Framed { frame, lens }), Some((target, said_deg))) = (frames.first(), reading.first_target()) else {
            return Ok(None);
        };
        let Located { mut sighting, best } = self.locate(frame, target)?;
        let doubt = format!("I am not sure that I see the {target}. Is it the one in the box?");
        let (size_px, said) = (sighting.size_px, said_deg.zip(reading.slack_deg));
        let bearing_deg = |candidate: &Candidate| lens.bearing_deg(size_px, candidate.centre_px());
        let that_way = |candidate: &Candidate| {
            said.is_none_or(|(said_deg, slack_deg)| wrap_deg(bearing_deg(candidate) - said_deg).abs() < slack_deg)
        };
        let fitting = sighting.fitting().len();
        if sighting.fitting().iter().any(|seen| !that_way(seen)) {
            // The direction is part of the description: it may single one out, or rule out the chosen one.
            sighting.candidates = sighting.candidates[..fitting].iter().copied().filter(that_way).collect();
            sighting.several = sighting.candidates.len() > 1;
        }

        let guess = best.filter(|best| unseen == Unseen::Ask && that_way(best));
        if let Some(chosen) = sighting.candidates.first().or(guess.as_ref()) {
            if sighting.candidates.is_empty() && reading.translation.outcome == Outcome::Accept {
                reading.translation = Translation::ask(doubt, reading.translation.steps.clone());
            }
            reading.aim(bearing_deg(chosen));
            reading.translation.box_px = Some(chosen.box_px);
        }
        Ok(Some(sighting))
    }
}
