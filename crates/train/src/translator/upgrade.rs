//! Lets a run go on from weights of format 1, which lack the later classes.

use std::fs;

use anyhow::{Context, Result};
use ndarray::{ArrayD, Axis, IxDyn, arr1};
use safetensors::SafeTensors;
use wilco_export::trained::FORMAT_TENSOR;
use wilco_export::translator::{FIRST_WEIGHTS, LOOK_WEIGHTS, WEIGHTS};
use wilco_export::weights::Weights;
use wilco_infer::translator::Edition;

use crate::fit::{Run, replace};
use crate::tensors::{STEPS_TENSOR, serialize};

/// Makes such a checkpoint the start of a new run. The old run's files move to `format-1` in the run's folder.
pub fn checkpoint(run: &Run) -> Result<()> {
    let (path, kept) = (run.out.join(WEIGHTS.file), run.out.join("format-1"));
    let Some(old) = fs::read(&path).ok().filter(|old| FIRST_WEIGHTS.parse(old).is_ok()) else { return Ok(()) };
    let cannot = || format!("cannot keep the earlier run in {kept:?}");
    fs::create_dir_all(&kept).with_context(cannot)?;
    replace(&kept.join(WEIGHTS.file), &old)?;
    let look = run.out.join(LOOK_WEIGHTS.file);
    for file in [path.with_extension("adam"), look.with_extension("adam"), look].iter().filter(|file| file.exists()) {
        fs::rename(file, kept.join(file.file_name().unwrap_or_default())).with_context(cannot)?;
    }
    eprintln!("{path:?} has format 1: training starts again from it, and it is kept in {kept:?}");
    replace(&path, &converted(&old, [&Edition::FIRST, &Edition::LATEST], WEIGHTS.format)?)
}

/// The same weights for another edition, with a row of zeros for each class that is new, and no steps done.
fn converted(safetensors: &[u8], editions: [&Edition; 2], format: u16) -> Result<Vec<u8>> {
    let weights = Weights::parse(safetensors)?;
    let tensor = |name: &str| {
        let old = weights.array::<IxDyn>(name)?;
        let new = match name {
            FORMAT_TENSOR => arr1(&[format.into()]).into_dyn(),
            STEPS_TENSOR => arr1(&[0.0]).into_dyn(),
            "tags.weight" | "tags.bias" => with_classes(&old, editions)?,
            _ => old,
        };
        Ok((name.to_owned(), new))
    };
    serialize(&SafeTensors::deserialize(safetensors)?.names().into_iter().map(tensor).collect::<Result<Vec<_>>>()?)
}

fn with_classes(old: &ArrayD<f32>, [from, to]: [&Edition; 2]) -> Result<ArrayD<f32>> {
    let (mut rows, zeros) = (old.outer_iter(), ArrayD::zeros(&old.shape()[1..]));
    let mut new = Vec::new();
    for (before, now) in from.head_widths.into_iter().zip(to.head_widths) {
        let head: Vec<_> = rows.by_ref().take(before).collect();
        new.extend(head.into_iter().chain(std::iter::repeat(zeros.view())).take(now));
    }
    Ok(ndarray::stack(Axis(0), &new)?)
}

#[cfg(test)]
mod tests {
    use burn::tensor::Device;
    use wilco_core::command::Step;
    use wilco_core::dialogue::Dialogue;
    use wilco_core::perception::Situation;

    use super::super::exported;
    use super::super::network::Learnt;
    use super::*;
    use crate::tensors::load;

    #[test]
    fn weights_of_format_1_still_translate_and_train() {
        let old = converted(WEIGHTS.shipped, [&Edition::LATEST, &Edition::FIRST], FIRST_WEIGHTS.format).unwrap();
        let mut translator = exported(&old, LOOK_WEIGHTS.shipped).unwrap();
        let situation = Situation { airborne: true, altitude_m: 30.0, heading_deg: 0.0 };
        let mut read =
            |text| translator.read(text, None, &situation, &Dialogue::default()).unwrap().reading.translation;
        assert_eq!(read("turn left 30 degrees").steps, [Step::turn(-30.0)]);
        assert!(read("orbit the tower").reason.unwrap().contains("too old"));

        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(WEIGHTS.file);
        fs::write(&path, &old).unwrap();
        checkpoint(&Run { out: folder.path().into(), seed: 0 }).unwrap();
        assert_eq!(load(Learnt::new(&Device::flex()), &WEIGHTS, &fs::read(path).unwrap()).unwrap().1, 0);
        assert_eq!(fs::read(folder.path().join("format-1").join(WEIGHTS.file)).unwrap(), old);
    }
}
