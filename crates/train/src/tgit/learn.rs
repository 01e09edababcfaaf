//! One round's learning: imitation of Orig, candidates, and DPO on how they flew.

use anyhow::Result;
use burn::tensor::{Device, Tensor};
use ndarray::Array2;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use wilco_core::geometry::wrap_deg;
use wilco_infer::sweep::{Classes, DISTANCES_M, Gap, HEAD_WIDTHS, SWEEP_WIDTH, classes, likeliest_classes};

use super::policy::{Batch, Part, Policy};
use crate::fit::Descent;
use crate::tensors::tensor;

const STEPS: usize = 150;
const IMITATION_RATE: f64 = 3e-3;
const DPO_RATE: f64 = 4e-3;
/// Imitation leaves this much chance to what Orig never says, or no sample would ever try it.
const SMOOTHING: f32 = 0.3;
/// The weights of [`Policy::unevenness`].
const IMITATION_EVENNESS: f32 = 0.3;
const DPO_EVENNESS: f32 = 0.03;
const DRAWS_PER_CANDIDATE: usize = 20;

/// A case as it is learnt from. Only here does its true bearing come in.
#[derive(Clone, Copy)]
pub struct Example<'a> {
    pub gap: &'a Gap,
    pub orig_deg: f64,
}

impl Example<'_> {
    /// The nearest that the translator can come to Orig: its way, as far as it goes, with no scan or chase.
    pub fn orig(&self) -> Classes {
        likeliest_classes(&self.wanted())
    }

    fn wanted(&self) -> [f32; SWEEP_WIDTH] {
        let ways_deg = self.gap.ways_deg;
        let step_deg = (ways_deg[1] - ways_deg[0]).max(1.0);
        // A near miss is worth something, so where nothing tells the ways apart the middle one is best.
        let near = ways_deg.map(|way_deg| (-(wrap_deg(way_deg - self.orig_deg) / step_deg).powi(2) / 2.0).exp() + 1e-9);
        let said = |head: usize, class: usize| match head {
            0 => (near[class] / near.iter().sum::<f64>()) as f32,
            1 => f32::from(class + 1 == DISTANCES_M.len()),
            _ => f32::from(class == 0),
        };
        let mut all = HEAD_WIDTHS.into_iter().enumerate().flat_map(|(head, width)| {
            let smoothing = if head == 0 { 0.0 } else { SMOOTHING };
            (0..width).map(move |class| (1.0 - smoothing) * said(head, class) + smoothing / width as f32)
        });
        std::array::from_fn(|_| all.next().unwrap_or(0.0))
    }
}

pub fn imitate(policy: Policy, examples: &[Example], device: &Device) -> Result<Policy> {
    let batch = Batch::new(&examples.iter().map(|example| example.gap).collect::<Vec<_>>(), device);
    let wanted = tensor(&Array2::from(examples.iter().map(Example::wanted).collect::<Vec<_>>()), device);
    descend(policy, IMITATION_RATE, |policy| {
        policy.imitation_loss(&batch, wanted.clone()) + policy.unevenness(&batch, Part::Base) * IMITATION_EVENNESS
    })
}

/// Each pair is a case and a row of [`preference`](super::policy::preference).
pub fn prefer(policy: Policy, pairs: &[(&Gap, [f32; SWEEP_WIDTH])], device: &Device) -> Result<Policy> {
    if pairs.is_empty() {
        return Ok(policy);
    }
    let (gaps, preferences): (Vec<_>, Vec<_>) = pairs.iter().copied().unzip();
    let (batch, preferences) = (Batch::new(&gaps, device), tensor(&Array2::from(preferences), device));
    descend(policy, DPO_RATE, |policy| {
        policy.dpo_loss(&batch, preferences.clone()) + policy.unevenness(&batch, Part::Adapters) * DPO_EVENNESS
    })
}

fn descend(mut policy: Policy, peak_rate: f64, loss: impl Fn(&Policy) -> Tensor<1>) -> Result<Policy> {
    let mut descent = Descent::new(STEPS, peak_rate);
    for step in 0..STEPS {
        let loss = loss(&policy);
        policy = descent.step(policy, loss, step)?.0;
    }
    Ok(policy)
}

/// The likeliest command first, and then samples, all different.
pub fn candidates(logits: &[f32], count: usize, temperature: f32, rng: &mut StdRng) -> Vec<Classes> {
    let mut sample = |head: &[f32]| {
        let (all, most) = (Vec::from_iter(0..head.len()), head.iter().copied().fold(f32::MIN, f32::max));
        all.choose_weighted(rng, |&class| ((head[class] - most) / temperature).exp()).map_or(0, |&class| class)
    };
    let mut chosen = vec![likeliest_classes(logits)];
    for _ in 0..DRAWS_PER_CANDIDATE * count {
        let drawn = classes(logits, &mut sample);
        if chosen.len() < count && !chosen.contains(&drawn) {
            chosen.push(drawn);
        }
    }
    chosen
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use wilco_core::camera::Lens;
    use wilco_core::dialogue::Dialogue;
    use wilco_core::geometry::Pose;
    use wilco_core::glam::DVec3;
    use wilco_core::perception::Situation;
    use wilco_export::translator::SWEEP_WEIGHTS;
    use wilco_infer::sweep::Framed;
    use wilco_infer::{Heard, Models, Options};
    use wilco_sim::render::FRAME_SIZE_PX;
    use wilco_sim::world::World;

    use super::super::policy::preference;
    use super::*;
    use crate::tensors::load;

    fn gap(text: &str) -> Option<Gap> {
        let options = Options { bundle: Some(wilco_export::ensure_bundle().unwrap()), ..Options::default() };
        let (mut models, lens) = (Models::load(&options).unwrap(), &Lens::new(80.0, 20.0));
        let pose = Pose { ned_m: DVec3::NEG_Z * 20.0, ..Pose::default() };
        let frame = &models.encode(&World::demo(0).render(lens, &pose, FRAME_SIZE_PX, 0).rgb).unwrap();
        let situation = &Situation { airborne: true, altitude_m: 20.0, heading_deg: 90.0 };
        let heard = Heard { text, dialogue: &Dialogue::default(), frames: &[Framed { frame, lens }], situation };
        models.draft(heard).unwrap().gap
    }

    #[test]
    fn only_a_direction_with_no_distance_leaves_a_gap() {
        let ways_deg = |text| gap(text).map(|gap| gap.ways_deg);
        assert_eq!(ways_deg("go to the giraffe at 2 o'clock"), Some([50.0, 60.0, 70.0]));
        assert_eq!(ways_deg("turn left 90 degrees, then go to the giraffe to the south"), Some([75.0, 90.0, 105.0]));
        assert_eq!(ways_deg("go to the giraffe 37 degrees to the right"), Some([37.0; 3]));
        for text in ["go to the giraffe", "fly 80 m east to the giraffe", "photograph the giraffe on your left"] {
            assert_eq!(ways_deg(text), None, "{text}");
        }
    }

    #[test]
    fn the_export_gives_the_logits_of_both_heads() {
        let (gap, device) = (gap("go to the giraffe at 12 o'clock").unwrap(), Device::flex());
        assert!(gap.outlooks.iter().any(|&part| part != 0.0));
        let (policy, _) = load(Policy::new(&device), &SWEEP_WEIGHTS, SWEEP_WEIGHTS.shipped).unwrap();
        for (part, exported) in [Part::Base, Part::Adapters].into_iter().zip(&gap.logits) {
            let own = &policy.logits_of(&Batch::new(&[&gap], &device), part)[0];
            assert!(
                own.iter().zip(exported).all(|(own, exported)| (own - exported).abs() < 1e-2),
                "{own:?} {exported:?}"
            );
        }
    }

    #[test]
    fn imitation_follows_orig_and_dpo_moves_only_the_adapters_toward_the_better_flight() {
        let (gap, device) = (gap("go to the giraffe at 12 o'clock").unwrap(), Device::flex().autodiff());
        device.seed(0);
        let example = Example { gap: &gap, orig_deg: 19.0 };
        let answer = |policy: &Policy, part| policy.logits_of(&Batch::new(&[&gap], &device), part).remove(0);
        let imitated = imitate(Policy::new(&device), &[example], &device).unwrap();
        let reference = answer(&imitated, Part::Base);
        assert_eq!([likeliest_classes(&reference), example.orig()], [[2, 2, 0, 0]; 2]);

        let tuned = prefer(imitated, &[(&gap, preference([2, 2, 1, 3], example.orig()))], &device).unwrap();
        assert_eq!(likeliest_classes(&answer(&tuned, Part::Adapters))[2..], [1, 3]);
        assert_eq!(answer(&tuned, Part::Base), reference);

        let tried = candidates(&reference, 3, 1.0, &mut StdRng::seed_from_u64(0));
        assert!(
            tried.len() == 3 && tried[0] == example.orig() && tried[1] != tried[2] && !tried[1..].contains(&tried[0])
        );
    }
}
