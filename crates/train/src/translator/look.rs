//! Teaches the translator which of sight's tokens a target's words name, on rendered frames.
//!
//! The world's truth makes only the labels. The head sees what it sees in flight: words and sight tokens.

use std::f64::consts::TAU;

use anyhow::Result;
use burn::module::Module;
use burn::nn::{Linear, LinearConfig};
use burn::tensor::activation::softmax;
use burn::tensor::{Device, Tensor};
use indicatif::ProgressIterator;
use ndarray::{Array2, Axis, Ix2};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde::Serialize;
use wilco_core::camera::Lens;
use wilco_core::dialogue::Dialogue;
use wilco_core::geometry::Pose;
use wilco_core::glam::{DVec2, DVec3};
use wilco_core::perception::Situation;
use wilco_export::translator::LOOK_WEIGHTS;
use wilco_infer::language::words;
use wilco_infer::sight::{EMBEDDING_GAIN, EMBEDDING_WIDTH, Sight, boxes};
use wilco_infer::translator::{Pieces, Translator, WIDTH};
use wilco_sim::render::FRAME_SIZE_PX;
use wilco_sim::world::{Catalogue, Colour, Object, World};

use super::Source;
use super::network::{Encoder, Learnt};
use crate::fit::{Run, percent};
use crate::tensors::{array, tensor};

const MATCH_WIDTH: usize = 64;
const PEAK_RATE: f64 = 1.5e-3;
const FRAMES_PER_WORLD: usize = 10;
const FRAMES_PER_BATCH: usize = 4;
const STEPS_PER_FRAME: usize = 5;
/// Sight makes nothing of an object smaller than this.
const SMALLEST_PX: f64 = 12.0;
/// A hint is right if it is this near the bearing of a fitting object.
const RIGHT_WITHIN_DEG: f64 = 10.0;
const KINDS: [&str; 6] = ["car", "truck", "bus", "house", "barn", "tree"];
/// Nouns that the world has none of, so that the head learns to keep quiet about what it does not know.
const STRANGERS: usize = 60;
const OPENINGS: [&str; 3] = ["go to the", "fly toward the", "please approach that"];
const HOVER: Situation = Situation { airborne: true, altitude_m: 20.0, heading_deg: 0.0 };

#[derive(Module, Debug)]
struct Head {
    query: Linear,
    key: Linear,
}

impl Head {
    fn new(device: &Device) -> Self {
        let linear = |inputs| LinearConfig::new(inputs, MATCH_WIDTH).init(device);
        Self { query: linear(WIDTH), key: linear(EMBEDDING_WIDTH) }
    }

    /// A row for each phrase and a column for each token.
    fn logits(&self, phrases: Tensor<2>, tokens: Tensor<2>) -> Tensor<2> {
        let centred = (tokens.clone() - tokens.mean_dim(0)) * EMBEDDING_GAIN;
        self.query.forward(phrases).matmul(self.key.forward(centred).transpose())
    }
}

struct Phrase {
    colour: Option<Colour>,
    noun: String,
}

impl Phrase {
    /// Each noun of the world, alone and with each colour.
    fn of_the_world() -> Vec<Self> {
        let catalogue = Catalogue::generated();
        let kinds = KINDS.iter().filter_map(|name| catalogue.kind(name));
        let mut nouns: Vec<&str> = kinds.flat_map(|kind| &kind.nouns).map(String::as_str).collect();
        nouns.sort_unstable();
        nouns.dedup();
        let colours = Colour::ALL.map(Some).into_iter().chain([None]);
        colours.flat_map(|colour| nouns.iter().map(move |&noun| Self { colour, noun: noun.into() })).collect()
    }

    fn intent(&self, opening: &str) -> String {
        format!("{opening} {} {}", self.colour.map_or("", Colour::name), self.noun)
    }

    fn fits(&self, object: &Object) -> bool {
        object.kind.nouns.contains(&self.noun) && self.colour.is_none_or(|colour| Some(colour) == object.colour)
    }
}

/// Phrases as the trained translator encodes them: the mean of their words, after each opening.
pub struct Queries {
    phrases: Vec<Phrase>,
    encoded: Vec<Array2<f32>>,
}

impl Queries {
    pub(super) fn new(source: &Source, encoder: &Encoder, learnt: &Learnt, rng: &mut StdRng) -> Result<Self> {
        let mut phrases = Phrase::of_the_world();
        for _ in 0..STRANGERS {
            let colour = Colour::ALL.choose(rng).copied().filter(|_| rng.random());
            phrases.push(Phrase { colour, noun: source.grammar.sample("word", HOVER, rng)?.text });
        }
        let encode = |opening: &&str| {
            let mut rows = Array2::zeros((0, WIDTH));
            for phrase in &phrases {
                let pieces = Pieces::new(&source.tokenizer, &words(&phrase.intent(opening)))?;
                let encoded = array(encoder.encode(learnt, &[(&pieces, &HOVER)])).into_dimensionality::<Ix2>()?;
                let (_, target) = encoded.view().split_at(Axis(0), words(opening).len());
                rows.push_row((target.sum_axis(Axis(0)) / target.nrows() as f32).view())?;
            }
            Ok(rows)
        };
        let encoded = OPENINGS.iter().map(encode).collect::<Result<_>>()?;
        Ok(Self { phrases, encoded })
    }
}

/// What sight made of a rendered frame, and the objects in it.
struct Frame {
    tokens: Array2<f32>,
    token_centres_px: Vec<DVec2>,
    /// With the centre and radius of each in the frame.
    objects: Vec<(Object, DVec2, f64)>,
}

impl Frame {
    fn random(world: &World, sight: &mut Sight, rng: &mut StdRng) -> Result<Self> {
        let ned_m =
            DVec3::new(rng.random_range(-50.0..50.0), rng.random_range(-50.0..50.0), -rng.random_range(8.0..40.0));
        let (pose, lens) = (Pose { ned_m, yaw_rad: rng.random_range(0.0..TAU), ..Pose::default() }, Lens::default());
        let seen = sight.wide_views(&world.render(&lens, &pose, FRAME_SIZE_PX, 0).rgb, false)?.remove(0).view.tokens;
        let in_view = |object: &Object| {
            let centre_px = lens.project(&pose, FRAME_SIZE_PX, object.centre_ned_m())?;
            let size_px =
                object.size_m.max_element() * lens.focal_px(FRAME_SIZE_PX) / object.centre_ned_m().distance(ned_m);
            (size_px >= SMALLEST_PX).then(|| (object.clone(), centre_px, size_px / 2.0))
        };
        Ok(Self {
            tokens: seen.embeddings,
            token_centres_px: seen.boxes_px.into_iter().map(boxes::centre).collect(),
            objects: world.objects().filter_map(in_view).collect(),
        })
    }

    fn places(&self, phrase: &Phrase) -> Vec<(DVec2, f64)> {
        let fitting = self.objects.iter().filter(|(object, ..)| phrase.fits(object));
        fitting.map(|&(_, centre_px, radius_px)| (centre_px, radius_px)).collect()
    }

    /// For each phrase, 1 at each token on a fitting object; the last column is for none.
    fn answers(&self, phrases: &[Phrase]) -> Array2<f32> {
        let count = self.token_centres_px.len();
        let mut answers = Array2::zeros((phrases.len(), count + 1));
        for (mut row, phrase) in answers.outer_iter_mut().zip(phrases) {
            for (centre_px, radius_px) in self.places(phrase) {
                let on_it = |&token: &usize| self.token_centres_px[token].distance(centre_px) < radius_px;
                (0..count).filter(on_it).for_each(|token| row[token] = 1.0);
            }
            row[count] = if row.sum() == 0.0 { 1.0 } else { 0.0 };
        }
        answers
    }
}

fn frames(count: usize, seed_of_world: impl Fn(usize) -> u64, sight: &mut Sight) -> Result<Vec<Frame>> {
    let mut frames = Vec::new();
    for seed in (0..count.div_ceil(FRAMES_PER_WORLD)).progress().map(seed_of_world) {
        let (world, mut rng) = (World::demo(seed), StdRng::seed_from_u64(seed));
        for _ in 0..FRAMES_PER_WORLD {
            frames.push(Frame::random(&world, sight, &mut rng)?);
        }
    }
    Ok(frames)
}

pub fn train(run: &Run, count: usize, queries: &Queries, sight: &mut Sight) -> Result<Vec<u8>> {
    let (device, mut rendered) = (run.device(), Vec::new());
    run.fit(&LOOK_WEIGHTS, Head::new(&device), count * STEPS_PER_FRAME, PEAK_RATE, |head, step| {
        if rendered.is_empty() {
            rendered = frames(count, |world| run.case(world), sight)?;
        }
        let losses = rendered.sample(&mut run.rng(step), FRAMES_PER_BATCH).map(|frame| {
            let phrases = tensor(&queries.encoded[step % OPENINGS.len()], &device);
            let logits = head.logits(phrases, tensor(&frame.tokens, &device));
            // "None" has the fixed logit 0, so a positive logit means likelier than none.
            let chances = softmax(Tensor::cat(vec![logits, Tensor::zeros([queries.phrases.len(), 1], &device)], 1), 1);
            -((chances * tensor(&frame.answers(&queries.phrases), &device)).sum_dim(1) + 1e-9).log().mean()
        });
        Ok(Tensor::cat(losses.collect(), 0).mean())
    })
}

/// Percentages of phrases, in worlds that training never draws.
#[derive(Debug, Serialize)]
pub struct Report {
    pub frames: usize,
    /// Of those in view: the hint points at a fitting object.
    pub hinted_right: f64,
    /// Of those in view: it points elsewhere.
    pub hinted_wrong: f64,
    /// Of those not in view: there is a hint.
    pub hinted_absent: f64,
}

pub fn evaluate(translator: &mut Translator, sight: &mut Sight, count: usize) -> Result<Report> {
    let (phrases, frames) = (Phrase::of_the_world(), frames(count, |world| world as u64, sight)?);
    let (mut present, mut absent, mut rng) = (Vec::new(), Vec::new(), StdRng::seed_from_u64(0));
    let bearing_deg = |pixel| Lens::default().bearing_deg(FRAME_SIZE_PX, pixel);
    for frame in &frames {
        for phrase in phrases.sample(&mut rng, 20) {
            let intent = phrase.intent("head to the");
            let look = translator.read(&intent, Some(&frame.tokens), &HOVER, &Dialogue::default())?.look;
            let (hint_deg, places) =
                (look.map(|token| bearing_deg(frame.token_centres_px[token])), frame.places(phrase));
            let right =
                |deg: f64| places.iter().any(|&(place, _)| (bearing_deg(place) - deg).abs() <= RIGHT_WITHIN_DEG);
            if places.is_empty() { &mut absent } else { &mut present }.push(hint_deg.map(right));
        }
    }
    Ok(Report {
        frames: frames.len(),
        hinted_right: percent(&present, |&hint| hint == Some(true)),
        hinted_wrong: percent(&present, |&hint| hint == Some(false)),
        hinted_absent: percent(&absent, Option::is_some),
    })
}

#[cfg(test)]
mod tests {
    use wilco_export::translator::WEIGHTS;

    use super::*;

    #[test]
    fn the_frame_tells_the_shipped_translator_where_to_look() {
        let mut translator = super::super::exported(WEIGHTS.shipped, LOOK_WEIGHTS.shipped).unwrap();
        let report = evaluate(&mut translator, &mut crate::sight::shipped().unwrap(), 20).unwrap();
        assert!(report.hinted_right > 40.0 && report.hinted_wrong < 15.0 && report.hinted_absent < 10.0, "{report:?}");
    }
}
