//! `wilco-train eval`: flies a row of the benchmark, and reports it.

mod evidence;
pub(crate) mod eyes;
pub(crate) mod flight;
pub(crate) mod folder;
mod metrics;
pub(crate) mod outcome;
mod page;
mod parser;
mod pilots;
pub(crate) mod reader;
mod report;
pub(crate) mod row;
mod witness;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
pub(crate) use metrics::Estimate;
use row::Row;
pub(crate) use row::front_camera;
use wilco_infer::bundle::{MANIFEST_FILE, sha256_hex};
use wilco_infer::{Models, Options};
use wilco_sim::benchmark::{Episode, limits, read_json_lines};
pub(crate) use witness::is_on;

use self::eyes::Eyes;
use self::flight::{Moment, Terms};
use self::folder::{FORMAT, Folder, Header};
use self::outcome::Outcome;
use self::report::Report;
use self::row::{Sight, Translator};
use crate::episodes::Objects;
use crate::parallel::Workers;
use crate::stand_in::StandIn;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    row: Row,
    /// Fly the episodes in this file instead of a split's
    #[arg(long, value_name = "FILE", conflicts_with_all = ["split", "maps", "seed", "episodes"])]
    from: Option<PathBuf>,
    /// Give the translator these words instead: a {"text"} line of JSON for each episode, in order
    #[arg(long, value_name = "FILE", conflicts_with = "input")]
    intents: Option<PathBuf>,
    /// Draw no pictures of the failures, which is faster
    #[arg(long)]
    no_pictures: bool,
    #[command(flatten)]
    objects: Objects,
    #[command(flatten)]
    bundle: Bundle,
    /// Fly only this part of the episodes; `wilco-train report` merges the parts
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    workers: Workers,
    /// The folder for results, from which an interrupted run resumes [default: a new one under runs/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// End with {"episodes", "sr", "osr", "spl", "ne_m", "collision_rate"}
    #[arg(long)]
    json: bool,
}

#[derive(Debug, clap::Args)]
pub struct Bundle {
    /// The model bundle [default: the shipped one]
    #[arg(long, value_name = "DIR")]
    models: Option<PathBuf>,
}

impl Bundle {
    /// On one thread, so that each episode has a core to itself.
    pub(crate) fn prepare(&self) -> Result<Options> {
        wilco_export::ensure_runtime()?;
        Ok(Options { bundle: Some(self.folder()?), threads: 1, ..Options::default() })
    }

    pub(crate) fn folder(&self) -> Result<PathBuf> {
        Ok(self.models.clone().map_or_else(wilco_export::ensure_bundle, Ok)?)
    }
}

#[derive(Clone, Copy)]
struct Shard {
    /// From 1.
    number: u32,
    count: u32,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text.split_once('/').and_then(|(number, count)| number.parse().ok().zip(count.parse().ok()));
        let shard = parts.map(|(number, count)| Self { number, count });
        shard.filter(|shard| (1..=shard.count).contains(&shard.number)).ok_or("write it as 2/8, counting from 1")
    }
}

pub fn run(args: &Args) -> Result<()> {
    let given = args.from.as_deref().map(Episode::read).transpose()?;
    let row = &Row { episodes: given.as_ref().map_or(args.row.episodes, |given| given.len() as u32), ..args.row };
    let intents = args.intents.as_deref().map(|path| intents(path, row)).transpose()?;
    let by_network = matches!(row.translator, Translator::Sft | Translator::Tgit);
    ensure!((row.scan, row.chase) == (0, None) || !by_network, "the translator chooses its own scan and chase");
    let atlas = args.objects.atlas(row.split)?;
    let options = row.needs_models().then(|| args.bundle.prepare()).transpose()?;
    let stand_in = (row.sight == Sight::StandIn).then(StandIn::shipped).transpose()?;

    let manifest = options.iter().flat_map(|options| &options.bundle).map(|bundle| bundle.join(MANIFEST_FILE));
    let files = [env::current_exe()?].into_iter().chain(manifest).chain(args.from.clone()).chain(args.intents.clone());
    let fingerprint = fingerprint((row, args.objects.generated_only), files.chain(args.objects.files()?))?;
    let name = format!(
        "{}-{}",
        row.choices()[..3].iter().map(|(_, value)| &**value).collect::<Vec<_>>().join("-"),
        &fingerprint[..8]
    );
    let path = args.out.clone().unwrap_or_else(|| Path::new("runs").join(name));
    let folder = Folder::create(path, Header { format: FORMAT, row: *row, gate: limits(), fingerprint })?;

    let Shard { number: shard, count } = args.shard.unwrap_or(Shard { number: 1, count: 1 });
    let mut to_fly = Vec::new();
    for number in (shard - 1..row.episodes).step_by(count as usize) {
        to_fly.extend(folder.outcome(number)?.is_none().then_some(number));
    }
    let fly = |models: &mut Option<Models>, number: u32| {
        let episode = match &given {
            Some(given) => given[number as usize].clone(),
            None => atlas.episode_on(row.maps, row.split, row.seed, number)?,
        };
        let eyes = Eyes { sight: row.sight, stand_in: stand_in.as_ref(), wary: false };
        let world = atlas.world(&episode)?;
        let terms = match &intents {
            Some(intents) => Terms::worded(row, &episode, &world, intents[number as usize].clone()),
            None => Terms::new(row, &episode, &world),
        };
        let decide = &mut |now: Moment| row.pilot.decide(&episode, now);
        let (mut outcome, witness) = flight::fly(&terms, number, &episode, &world, eyes, models.as_mut(), decide)?;
        let shown = outcome.cause.filter(|_| !args.no_pictures);
        let (evidence, jpegs) = shown.map(|_| evidence::gather(&witness, &world, &episode)).transpose()?.unzip();
        outcome.evidence = evidence;
        folder.keep(outcome, &jpegs.unwrap_or_default())
    };
    let load = || Ok(options.as_ref().map(Models::load).transpose()?);
    args.workers
        .map(&to_fly, load, |models, number| fly(models, number).with_context(|| format!("episode {number}")))?;

    if count == 1 {
        return Report::write(&folder)?.print(args.json);
    }
    eprintln!("Shard {shard} of {count} is done. Once all are, run: wilco-train report {:?}", folder.path);
    Ok(())
}

fn intents(path: &Path, row: &Row) -> Result<Vec<String>> {
    #[derive(serde::Deserialize)]
    struct Line {
        text: String,
    }
    ensure!(row.translator != Translator::None, "--intents needs a --translator");
    let lines: Vec<Line> = read_json_lines(path).with_context(|| format!("the intents in {path:?} cannot be used"))?;
    ensure!(lines.len() >= row.episodes as usize, "{path:?} has {} intents for {} episodes", lines.len(), row.episodes);
    Ok(lines.into_iter().map(|line| line.text).collect())
}

/// Merges the shards in a folder.
pub fn report(folder: &Path, json: bool) -> Result<()> {
    Report::write(&Folder::open(folder)?)?.print(json)
}

/// Prints how far one row's SR and SPL are above another's, over the episodes that both have.
pub fn compare(folders: [&Path; 2]) -> Result<()> {
    let [one, other] = folders.map(|folder| Folder::open(folder)?.outcomes());
    let (one, other) = (one?, other?);
    let pairs: Vec<_> = one.iter().zip(&other).collect();
    ensure!(
        pairs
            .iter()
            .all(|(one, other)| (&one.map, &one.kind, one.reference_m) == (&other.map, &other.kind, other.reference_m)),
        "the two rows flew different episodes"
    );
    let lead = |figure: fn(&Outcome) -> f64| {
        Estimate::signed_mean(pairs.iter().map(|(one, other)| 100.0 * (figure(one) - figure(other))))
    };
    let (sr, spl) = (lead(|outcome| outcome.cause.is_none().into()), lead(Outcome::spl));
    Ok(writeln!(io::stdout(), "{}", serde_json::json!({ "episodes": pairs.len(), "sr": sr, "spl": spl }))?)
}

fn fingerprint(options: impl serde::Serialize, files: impl Iterator<Item = PathBuf>) -> Result<String> {
    let mut all = serde_json::to_string(&options)?;
    for path in files {
        all += &sha256_hex(&fs::read(&path).with_context(|| format!("cannot read {path:?}"))?);
    }
    Ok(sha256_hex(all.as_bytes()))
}
