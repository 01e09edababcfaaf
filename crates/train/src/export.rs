//! Makes runnable models from trained weights.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use wilco_export::layers::Precision;
use wilco_export::trained::Trained;
use wilco_export::{BundleWriter, ensure_bundle, ensure_runtime, judge, navigator, translator};
use wilco_infer::bundle::Bundle;
use wilco_infer::runtime::Runtime;
use wilco_infer::sight::JUDGE;

/// Copies the shipped bundle, with the models in `weights` in place of its own.
pub fn write_bundle(weights: &Path, bundle: &Path, navigator_precision: Precision) -> Result<()> {
    let known =
        [navigator::WEIGHTS, translator::WEIGHTS, translator::SWEEP_WEIGHTS, judge::WEIGHTS].map(|one| one.file);
    ensure!(
        known.iter().any(|file| weights.join(file).exists()),
        "{weights:?} has none of {known:?}: give the --out folder of a training run"
    );
    let judge = judge::onnx(&trained_or_shipped(weights, judge::WEIGHTS)?)?;
    let (contract, navigator) =
        navigator::onnx(&trained_or_shipped(weights, navigator::WEIGHTS)?, navigator_precision)?;
    let mut writer = with_translator(weights, &ensure_bundle()?, bundle)?;
    writer.add_network(&JUDGE, &judge)?;
    writer.add_network(&contract, &navigator)?;
    Ok(writer.finish()?)
}

/// Begins a copy of the bundle `base`, with the translator of the `weights` folder.
pub(crate) fn with_translator(weights: &Path, base: &Path, bundle: &Path) -> Result<BundleWriter> {
    let [words, look, sweep] = translator::ALL_WEIGHTS.map(|trained| trained_or_shipped(weights, trained));
    let (network, edition) = translator::onnx([&words?, &look?, &sweep?])?;
    let mut writer = BundleWriter::copying(&Bundle::open(base)?, bundle)?;
    writer.add_network(&edition.contract, &network)?;
    Ok(writer)
}

pub(crate) fn trained_or_shipped(folder: &Path, trained: Trained) -> Result<Vec<u8>> {
    match folder.join(trained.file) {
        path if path.exists() => fs::read(&path).with_context(|| format!("cannot read {path:?}")),
        _ => Ok(trained.shipped.to_vec()),
    }
}

/// ONNX Runtime on one thread, as training is.
pub(crate) fn runtime() -> Result<Runtime> {
    ensure_runtime()?;
    Ok(Runtime::load(None, 1)?)
}
