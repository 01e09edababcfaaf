//! `wilco-train episodes`: draws the benchmark's episodes, and says what they are like.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use wilco_core::depth::Facing;
use wilco_core::geometry::Pose;
use wilco_sim::benchmark::{Atlas, Episode, Maps, Split};
use wilco_sim::world::{Catalogue, World};

use crate::eval::front_camera;
use crate::fit::{percent, replace};
use crate::parallel::Workers;

/// Which objects the maps and the targets are made of.
#[derive(Debug, clap::Args)]
pub struct Objects {
    /// With --split unseen-object, take the targets from this folder of glTF models
    #[arg(long, value_name = "DIR")]
    objects: Option<PathBuf>,
    /// Leave out Debian's sweethome3d-furniture, which makes other episodes than the benchmark's
    #[arg(long)]
    pub(crate) generated_only: bool,
}

impl Objects {
    pub(crate) fn atlas(&self, split: Split) -> Result<Atlas> {
        ensure!(self.objects.is_none() || split == Split::UnseenObject, "--objects needs --split unseen-object");
        Atlas::new(
            if self.generated_only { Catalogue::generated() } else { Catalogue::standard()? },
            self.objects.as_deref(),
        )
    }

    pub(crate) fn files(&self) -> Result<BTreeSet<PathBuf>> {
        let Some(folder) = &self.objects else { return Ok(BTreeSet::new()) };
        let paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
        paths.filter(|path| path.as_ref().map_or(true, |path: &PathBuf| path.is_file())).collect()
    }
}

#[derive(clap::Args)]
pub struct Args {
    /// [default: each in turn]
    #[arg(long, value_enum)]
    split: Option<Split>,
    /// Which of the maps of training to keep to
    #[arg(long, value_enum, default_value_t = Maps::All)]
    maps: Maps,
    /// How many of each split [default: all]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=100_000))]
    episodes: Option<u32>,
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u32,
    #[command(flatten)]
    objects: Objects,
    #[command(flatten)]
    workers: Workers,
    /// Write them to this new file, as JSON lines
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Write each one's texts and first view into this folder, for a translator of your own
    #[arg(long, value_name = "DIR", requires = "split")]
    briefs: Option<PathBuf>,
}

/// Shares are in percent.
#[derive(Serialize)]
struct Census {
    split: Split,
    episodes: usize,
    maps: usize,
    kinds: usize,
    easy: f64,
    blocked: f64,
    decoy_nearer: f64,
    mean_reference_m: f64,
}

struct Drawn {
    episode: Episode,
    kind: String,
    blocked: bool,
    decoy_nearer: bool,
}

fn write_brief(folder: &Path, number: u32, episode: &Episode, world: &World) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot create {folder:?}"))?;
    let (Episode { description, start, .. }, weak, camera) = (episode, episode.weak(), front_camera());
    let pose =
        Pose { ned_m: episode.reference.start_ned_m(), yaw_rad: start.heading_deg.to_radians(), ..Pose::default() };
    let path = folder.join(format!("{number:05}.jpg"));
    let view = world.render(&camera.lens(Facing::Front), &pose, camera.size_px, episode.seed).rgb;
    view.save(&path).with_context(|| format!("cannot write {path:?}"))?;
    let brief = serde_json::json!({
        "orig": description.instruction(), "weak": weak.text, "target": weak.target,
        "bearing_deg": description.bearing_deg, "heading_deg": start.heading_deg,
    });
    replace(&path.with_extension("json"), &serde_json::to_vec(&brief)?)
}

pub fn run(args: &Args) -> Result<()> {
    let atlas = args.objects.atlas(args.split.unwrap_or(Split::Train))?;
    let create =
        |path| fs::File::create_new(path).map(io::BufWriter::new).with_context(|| format!("cannot create {path:?}"));
    let mut file = args.out.as_ref().map(create).transpose()?;
    for split in args.split.map_or(Split::ALL.to_vec(), |split| vec![split]) {
        let numbers: Vec<u32> = (0..args.episodes.unwrap_or(split.size() as u32)).collect();
        let draw = |(): &mut (), number| {
            let episode = atlas.episode_on(args.maps, split, args.seed, number)?;
            let world = atlas.world(&episode)?;
            let target = episode.target(&world)?;
            args.briefs.iter().try_for_each(|folder| write_brief(folder, number, &episode, &world))?;
            let (blocked, decoy_nearer) = (episode.is_blocked(&world, target), episode.has_decoy(&world, target));
            Ok(Drawn { kind: world.object(target).kind.name.clone(), blocked, decoy_nearer, episode })
        };
        let all = args.workers.map(&numbers, || Ok(()), draw)?;
        if let Some(file) = &mut file {
            all.iter().try_for_each(|one| anyhow::Ok(writeln!(file, "{}", serde_json::to_string(&one.episode)?)?))?;
            file.flush()?;
        }
        let census = Census {
            split,
            episodes: all.len(),
            maps: all.iter().map(|one| &one.episode.scene.map).collect::<BTreeSet<_>>().len(),
            kinds: all.iter().map(|one| &one.kind).collect::<BTreeSet<_>>().len(),
            easy: percent(&all, |one| one.episode.is_easy()),
            blocked: percent(&all, |one| one.blocked),
            decoy_nearer: percent(&all, |one| one.decoy_nearer),
            mean_reference_m: (all.iter().map(|one| one.episode.reference.length_m()).sum::<f64>() / all.len() as f64)
                .round(),
        };
        writeln!(io::stdout(), "{}", serde_json::to_string(&census)?)?;
    }
    Ok(())
}
