//! Fills in what a short intent leaves out: how far to look for a target, which way exactly, how widely,
//! and how readily to turn aside.
//!
//! Each is a class, so that candidates can be sampled and their probability is exact.

use ndarray::{Array1, Array2, ArrayRef2, ArrayView1, Axis};
use serde::{Deserialize, Serialize};
use wilco_core::camera::Lens;
use wilco_core::command::{Aim, Outcome, Step, Translation};
use wilco_core::geometry::{Pose, wrap_deg};
use wilco_core::glam::DVec3;
use wilco_core::perception::Understanding;
use wilco_core::sweep::{Sweep, rounded_to_deg};

use crate::EncodedFrame;
use crate::language::rewrite;
use crate::sight::{EMBEDDING_GAIN, boxes};
use crate::translator::{SweepOutputs, likeliest};

pub const DISTANCES_M: [f64; 3] = [150.0, 280.0, 420.0];
/// In thirds of the step to which the direction was rounded.
pub const VEERS: [f64; 3] = [-1.0, 0.0, 1.0];
pub const SCANS_DEG: [f64; 3] = [0.0, 20.0, 40.0];
pub const CHASES: [Option<f64>; 4] = [None, Some(1.0), Some(3.0), Some(6.0)];
pub const HEAD_WIDTHS: [usize; 4] = [VEERS.len(), DISTANCES_M.len(), SCANS_DEG.len(), CHASES.len()];
pub const SWEEP_WIDTH: usize = HEAD_WIDTHS[0] + HEAD_WIDTHS[1] + HEAD_WIDTHS[2] + HEAD_WIDTHS[3];
/// The skyline and the far ground, by the least elevation of each. What is lower is too near to tell ways apart.
const BANDS_DEG: [f64; 2] = [-3.0, -20.0];
pub const BANDS: usize = BANDS_DEG.len();
pub const MAX_FRAMES: usize = 4;

/// A veer, a distance, a scan and a chase.
pub type Classes = [usize; HEAD_WIDTHS.len()];

/// Which of the network's two sets of answers counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tuning {
    /// Taught to imitate detailed commands. It is the reference that the other was trained from.
    Sft,
    /// Taught by what the navigator made of its commands.
    #[default]
    Tgit,
}

/// A frame, and the lens through which it was taken as seen from the nose.
#[derive(Clone, Copy)]
pub struct Framed<'a> {
    pub frame: &'a EncodedFrame,
    pub lens: &'a Lens,
}

/// An understanding with nothing filled in yet.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Draft {
    pub understanding: Understanding,
    /// `None` if it leaves nothing to fill in.
    pub gap: Option<Gap>,
}

/// All that the network's sweep head takes in, and what it makes of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Gap {
    step: usize,
    /// From the nose, where each of the [`VEERS`] leads.
    pub ways_deg: [f64; VEERS.len()],
    /// The mean of the encoded words.
    pub gist: Vec<f32>,
    /// The mean of the sight tokens.
    pub scene: Vec<f32>,
    /// For each veer and band, how the tokens there differ from the scene.
    pub outlooks: Vec<f32>,
    /// For each [`Tuning`].
    pub logits: [Vec<f32>; 2],
}

/// The step that flies to a target in a direction, with no distance said. Also that direction from the present nose.
fn open_step(translation: &Translation, heading_deg: f64) -> Option<(usize, &Aim, f64)> {
    let mut nose_deg = 0.0;
    for (index, step) in translation.steps.iter().enumerate().filter(|_| translation.outcome == Outcome::Accept) {
        if let &Step::Turn { turn_deg, heading_deg: to_deg } = step {
            nose_deg = to_deg.map_or(nose_deg + turn_deg.unwrap_or(0.0), |to_deg| to_deg - heading_deg);
            continue;
        }
        let aim = step.single_aim().filter(|aim| aim.distance_m.is_none() && !step.only_faces())?;
        let from_nose = aim.bearing_deg.or((index > 0).then_some(0.0)).map(|deg| nose_deg + deg);
        return Some((index, aim, aim.heading_deg.map(|deg| deg - heading_deg).or(from_nose)?));
    }
    None
}

impl Gap {
    /// `tokens` are those of `frames`, in order.
    pub(crate) fn of(
        translation: &Translation,
        heading_deg: f64,
        frames: &[Framed],
        tokens: &ArrayRef2<f32>,
        outputs: SweepOutputs,
    ) -> Option<Self> {
        let (step, aim, way_deg) = open_step(translation, heading_deg)?;
        let third_deg = (rounded_to_deg(aim.heading_deg.or(aim.bearing_deg)) / 3.0).floor();
        let ways_deg = VEERS.map(|veer| way_deg + veer * third_deg);
        let pools = pools(frames, tokens.nrows(), ways_deg, third_deg);
        let logits = [Tuning::Sft, Tuning::Tgit].map(|tuning| {
            let mut logits = outputs.sweeps.row(tuning as usize).to_vec();
            for (index, pool) in pools.outer_iter().enumerate() {
                logits[index / BANDS] += pool.dot(&outputs.promises.column(tuning as usize * BANDS + index % BANDS));
            }
            logits
        });
        let scene = tokens.mean_axis(Axis(0))?;
        let outlooks = (pools.dot(&(&tokens.view() - &scene)) * EMBEDDING_GAIN).into_iter().collect();
        Some(Self { step, ways_deg, gist: outputs.gist.to_vec(), scene: scene.to_vec(), outlooks, logits })
    }
}

/// Toward each token's box: forward, right and down of a level aircraft.
pub(crate) fn token_rays(frames: &[Framed]) -> impl Iterator<Item = DVec3> {
    frames.iter().flat_map(|&Framed { frame, lens }| {
        let ray = move |&box_px| lens.ray_ned(&Pose::default(), frame.size_px(), boxes::centre(box_px));
        frame.tokens().boxes_px.iter().map(ray)
    })
}

/// For each way and band, weights that take the mean of the tokens there.
fn pools(frames: &[Framed], tokens: usize, ways_deg: [f64; VEERS.len()], width_deg: f64) -> Array2<f32> {
    let mut pools = Array2::zeros((VEERS.len() * BANDS, tokens));
    for (token, ray) in token_rays(frames).enumerate() {
        let (bearing_deg, elevation_deg) = (ray.truncate().to_angle().to_degrees(), -ray.z.asin().to_degrees());
        let way = ways_deg.iter().position(|way_deg| wrap_deg(bearing_deg - way_deg).abs() < width_deg / 2.0);
        if let Some((way, band)) = way.zip(BANDS_DEG.iter().position(|&least_deg| elevation_deg > least_deg)) {
            pools[[way * BANDS + band, token]] = 1.0;
        }
    }
    let counts: Array1<f32> = pools.sum_axis(Axis(1)).mapv(|count: f32| count.max(1.0));
    pools / counts.insert_axis(Axis(1))
}

/// `choose` gets the logits of each head in turn.
pub fn classes(mut logits: &[f32], mut choose: impl FnMut(&[f32]) -> usize) -> Classes {
    HEAD_WIDTHS.map(|width| choose(logits.split_off(..width).unwrap_or_default()))
}

pub fn likeliest_classes(logits: &[f32]) -> Classes {
    classes(logits, |head| likeliest(ArrayView1::from(head)))
}

impl Draft {
    pub fn filled(&self, [veer, distance, scan, chase]: Classes) -> Understanding {
        let mut understanding = self.understanding.clone();
        if let Some(Gap { step, ways_deg, .. }) = self.gap {
            let veer_deg = (ways_deg[veer] - ways_deg[VEERS.len() / 2]).round();
            rewrite(&mut understanding.translation, step, |aim| {
                aim.distance_m = Some(DISTANCES_M[distance]);
                aim.sweep = Some(Sweep { veer_deg, scan_deg: SCANS_DEG[scan], chase_from: CHASES[chase] });
            });
        }
        understanding
    }

    pub fn likeliest(self, tuning: Tuning) -> Understanding {
        match &self.gap {
            Some(gap) => self.filled(likeliest_classes(&gap.logits[tuning as usize])),
            None => self.understanding,
        }
    }
}
