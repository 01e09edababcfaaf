//! The training loop that every model shares: AdamW on a schedule, with checkpoints.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use burn::grad_clipping::GradientClippingConfig;
use burn::module::Module;
use burn::optim::{AdamWConfig, GradientsParams, ModuleOptimizer};
use burn::tensor::{Device, Tensor};
use rand::SeedableRng;
use rand::rngs::StdRng;
use wilco_export::trained::Trained;

use crate::parallel::progress_bar;
use crate::tensors;

const CHECKPOINTS: usize = 40;
const WARM_UP_SHARE: f64 = 0.03;

/// What every training command takes.
#[derive(Clone, Debug, clap::Args)]
pub struct Run {
    /// The folder for weights and checkpoints
    #[arg(long, value_name = "DIR", default_value = "runs")]
    pub out: PathBuf,
    #[arg(long, default_value_t = 0)]
    pub seed: u32,
}

impl Run {
    /// The seed of a training case. Those below 2^32 are kept for evaluation.
    pub(crate) fn case(&self, index: usize) -> u64 {
        (u64::from(self.seed) % u64::from(u32::MAX) + 1) << 32 | index as u64
    }

    pub(crate) fn rng(&self, index: usize) -> StdRng {
        StdRng::seed_from_u64(self.case(index))
    }

    /// A device on which new parameters are seeded and get gradients.
    pub(crate) fn device(&self) -> Device {
        let device = Device::flex().autodiff();
        device.seed(self.seed.into());
        device
    }

    /// Trains up to `steps`, from the checkpoint if there is one, and returns the weights file. `loss` gets the step.
    pub(crate) fn fit<M: Module>(
        &self,
        trained: &Trained,
        fresh: M,
        steps: usize,
        peak_rate: f64,
        mut loss: impl FnMut(&M, usize) -> Result<Tensor<1>>,
    ) -> Result<Vec<u8>> {
        fs::create_dir_all(&self.out).with_context(|| format!("cannot create {:?}", self.out))?;
        let (path, moments) = (self.out.join(trained.file), self.out.join(trained.file).with_extension("adam"));
        let mut descent = Descent::new(steps, peak_rate);
        let mut weights = tensors::save(&fresh, trained, 0)?;
        if path.exists() {
            weights = fs::read(&path).with_context(|| format!("cannot read {path:?}"))?;
        }
        let (mut model, done) = tensors::load(fresh, trained, &weights)?;
        if done > 0 && moments.exists() {
            let loaded = descent.optimiser.load(&moments);
            descent.optimiser = loaded.with_context(|| format!("cannot read {moments:?}: delete it"))?;
        }

        let bar = progress_bar(steps)?.with_position(done as u64);
        let mut losses = Vec::new();
        for step in done..steps {
            let batch_loss = loss(&model, step)?;
            let value;
            (model, value) = descent.step(model, batch_loss, step)?;
            losses.push(value);
            bar.inc(1);

            let done = step + 1;
            if done == steps || done.is_multiple_of(steps.div_ceil(CHECKPOINTS)) {
                weights = tensors::save(&model, trained, done)?;
                replace(&moments, &descent.optimiser.into_bytes()?)?;
                replace(&path, &weights)?;
                let mean = losses.iter().sum::<f32>() / losses.len() as f32;
                bar.suspend(|| eprintln!("{}: step {done} of {steps}, loss {mean:.4}", trained.file));
                losses.clear();
            }
        }
        bar.finish_and_clear();
        Ok(weights)
    }
}

/// AdamW, at a rate that rises quickly to its peak and then falls to nothing.
pub(crate) struct Descent {
    optimiser: ModuleOptimizer,
    steps: usize,
    peak_rate: f64,
}

impl Descent {
    pub fn new(steps: usize, peak_rate: f64) -> Self {
        let optimiser = AdamWConfig::new().with_grad_clipping(Some(GradientClippingConfig::Norm(1.0))).init();
        Self { optimiser, steps, peak_rate }
    }

    /// The model after one step down `loss`, and the loss before it.
    pub fn step<M: Module>(&mut self, model: M, loss: Tensor<1>, step: usize) -> Result<(M, f32)> {
        let value: f32 = loss.clone().into_scalar();
        ensure!(value.is_finite(), "the loss is {value} at step {step}: try another --seed");
        let gradients = GradientsParams::from_grads(loss.backward(), &model);
        let share = (step as f64 + 0.5) / self.steps as f64;
        Ok((self.optimiser.step(self.peak_rate * (share / WARM_UP_SHARE).min(1.0 - share), model, gradients), value))
    }
}

/// Writes a file whole or not at all.
pub(crate) fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    let partial = path.with_added_extension(format!("{}.partial", std::process::id()));
    fs::write(&partial, bytes)
        .and_then(|()| fs::rename(&partial, path))
        .with_context(|| format!("cannot write {path:?}"))
}

/// A share in percent, to one decimal.
pub(crate) fn percent<T>(all: &[T], counts: impl Fn(&T) -> bool) -> f64 {
    (all.iter().filter(|&one| counts(one)).count() as f64 * 1000.0 / all.len() as f64).round() / 10.0
}
