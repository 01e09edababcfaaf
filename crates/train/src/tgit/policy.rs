//! The sweep head in burn, and its two losses: imitation of Orig, and DPO.

use burn::module::{Initializer, Module};
use burn::nn::{Linear, LinearConfig};
use burn::tensor::activation::{log_sigmoid, log_softmax};
use burn::tensor::{Device, Tensor, TensorData};
use ndarray::Array2;
use wilco_export::translator::ADAPTER_GAIN;
use wilco_infer::sight::EMBEDDING_WIDTH;
use wilco_infer::sweep::{BANDS, Classes, Gap, HEAD_WIDTHS, SWEEP_WIDTH, VEERS};
use wilco_infer::translator::WIDTH;

use crate::tensors::{array, tensor};

const HIDDEN: usize = 16;
const RANK: usize = 4;
const BETA: f32 = 0.1;

/// What is being learnt, if anything.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    /// The head alone.
    Base,
    /// The adapters, on a head that stays as it is.
    Adapters,
}

#[derive(Module, Debug)]
struct Layer {
    base: Linear,
    down: Linear,
    up: Linear,
}

impl Layer {
    fn new(base: LinearConfig, device: &Device) -> Self {
        let up = LinearConfig::new(RANK, base.d_output).with_initializer(Initializer::Zeros);
        Self {
            down: LinearConfig::new(base.d_input, RANK).with_bias(false).init(device),
            up: up.with_bias(false).init(device),
            base: base.init(device),
        }
    }

    fn forward(&self, x: Tensor<2>, part: Part) -> Tensor<2> {
        match part {
            Part::Base => self.base.forward(x),
            Part::Adapters => {
                self.base.clone().no_grad().forward(x.clone()) + self.up.forward(self.down.forward(x)) * ADAPTER_GAIN
            }
        }
    }
}

#[derive(Module, Debug)]
pub struct Policy {
    words: Layer,
    scene: Layer,
    classes: Layer,
    promise: Layer,
}

/// The head's inputs, a row for each case.
pub struct Batch {
    gists: Tensor<2>,
    scenes: Tensor<2>,
    /// A row for each veer and band of each case.
    outlooks: Tensor<2>,
    /// 1 in the column of a row's own band, unless no token lay there.
    bands: Tensor<2>,
}

impl Batch {
    pub fn new(gaps: &[&Gap], device: &Device) -> Self {
        let rows = |part: fn(&Gap) -> &[f32], width: usize| {
            let all: Vec<f32> = gaps.iter().flat_map(|gap| part(gap)).copied().collect();
            let shape = [all.len() / width, width];
            Tensor::from_data(TensorData::new(all, shape), device)
        };
        let seen: Vec<bool> = (gaps.iter().flat_map(|gap| gap.outlooks.chunks(EMBEDDING_WIDTH)))
            .map(|outlook| outlook.iter().any(|&part| part != 0.0))
            .collect();
        let bands =
            Array2::from_shape_fn((seen.len(), BANDS), |(row, band)| f32::from(seen[row] && row % BANDS == band));
        Self {
            gists: rows(|gap| &gap.gist, WIDTH),
            scenes: rows(|gap| &gap.scene, EMBEDDING_WIDTH),
            outlooks: rows(|gap| &gap.outlooks, EMBEDDING_WIDTH),
            bands: tensor(&bands, device),
        }
    }
}

impl Policy {
    pub fn new(device: &Device) -> Self {
        let layer = |inputs, outputs| Layer::new(LinearConfig::new(inputs, outputs), device);
        let promise = LinearConfig::new(EMBEDDING_WIDTH, BANDS).with_initializer(Initializer::Zeros);
        Self {
            words: layer(WIDTH, HIDDEN),
            scene: layer(EMBEDDING_WIDTH, HIDDEN),
            classes: layer(HIDDEN, SWEEP_WIDTH),
            promise: Layer::new(promise, device),
        }
    }

    fn logits(&self, batch: &Batch, part: Part) -> Tensor<2> {
        let hidden = self.words.forward(batch.gists.clone(), part) + self.scene.forward(batch.scenes.clone(), part);
        let logits = self.classes.forward(hidden.tanh(), part);
        let count = logits.dims()[0];
        let promises = self.promise.forward(batch.outlooks.clone(), part) * batch.bands.clone();
        let promises = promises.reshape([count * VEERS.len(), BANDS * BANDS]).sum_dim(1).reshape([count, VEERS.len()]);
        let others = Tensor::zeros([count, SWEEP_WIDTH - VEERS.len()], &logits.device());
        logits + Tensor::cat(vec![promises, others], 1)
    }

    /// For each case, as the exported head gives them.
    pub fn logits_of(&self, batch: &Batch, part: Part) -> Vec<Vec<f32>> {
        let all: Vec<f32> = array(self.logits(batch, part)).into_iter().collect();
        all.chunks(SWEEP_WIDTH).map(<[f32]>::to_vec).collect()
    }

    fn log_chances(&self, batch: &Batch, part: Part) -> Tensor<2> {
        let heads = self.logits(batch, part).split_with_sizes(HEAD_WIDTHS.to_vec(), 1);
        Tensor::cat(heads.into_iter().map(|head| log_softmax(head, 1)).collect(), 1)
    }

    /// How much its answers differ from case to case. A few hundred cases are easily learnt by heart.
    pub fn unevenness(&self, batch: &Batch, part: Part) -> Tensor<1> {
        let logits = self.logits(batch, part);
        (logits.clone() - logits.mean_dim(0)).square().sum_dim(1).mean()
    }

    /// `wanted` has each case's chance of each class.
    pub fn imitation_loss(&self, batch: &Batch, wanted: Tensor<2>) -> Tensor<1> {
        -(self.log_chances(batch, Part::Base) * wanted).sum_dim(1).mean()
    }

    /// `preferences` has a row of [`preference`] for each case.
    pub fn dpo_loss(&self, batch: &Batch, preferences: Tensor<2>) -> Tensor<1> {
        let gain = self.log_chances(batch, Part::Adapters) - self.log_chances(batch, Part::Base).detach();
        -log_sigmoid((gain * preferences).sum_dim(1) * BETA).mean()
    }
}

/// 1 for each class of the better command and -1 for each of the worse one's.
pub fn preference(better: Classes, worse: Classes) -> [f32; SWEEP_WIDTH] {
    let (mut row, mut start) = ([0.0; SWEEP_WIDTH], 0);
    for (head, width) in HEAD_WIDTHS.into_iter().enumerate() {
        row[start + better[head]] += 1.0;
        row[start + worse[head]] -= 1.0;
        start += width;
    }
    row
}
