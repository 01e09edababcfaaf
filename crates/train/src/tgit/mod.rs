//! TGIT: teaches the translator what to fill in, from how the frozen navigator flies its candidates.
//!
//! Flights and drafts are kept on disk and learning takes seconds, so a run resumes by going through it all again.

mod field;
mod learn;
mod policy;
mod recipe;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use rand::seq::IndexedRandom;
use serde::Serialize;
use wilco_export::translator::{LOOK_WEIGHTS, SWEEP_WEIGHTS, WEIGHTS};
use wilco_infer::bundle::{Bundle, sha256_hex};
use wilco_infer::navigator::NAVIGATOR;
use wilco_infer::sweep::{Classes, Gap, likeliest_classes};
use wilco_infer::{Models, Options};
use wilco_sim::benchmark::Split;

use self::field::{Case, Field};
use self::learn::Example;
use self::policy::{Batch, Part, Policy, preference};
use self::recipe::{Recipe, Terms, reward, terms};
use crate::episodes::Objects;
use crate::eval::row::{Input, frames_parser};
use crate::export::{trained_or_shipped, with_translator};
use crate::fit::{Run, percent, replace};
use crate::parallel::Workers;
use crate::stand_in::StandIn;
use crate::{eval, tensors};

/// The name has the version of the folder's layout.
const CACHE: &str = "tgit-cache-1";
const CURVES_FILE: &str = "tgit-curves.json";
const BUNDLE: &str = "bundle";
/// Episodes from this number on are kept for the curves.
const FIRST_CHECK: u32 = 1 << 24;
/// A navigator that needs more episodes than this for each case of the pool flies too badly to be learnt from.
const EPISODES_PER_CASE: u32 = 20;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    run: Run,
    #[command(flatten)]
    options: recipe::Options,
    /// How many views the translator gets: the front one, then right, left and rear
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = frames_parser())]
    frames: u8,
    /// Episodes for each point of the curves
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = clap::value_parser!(u32).range(1..=20_000))]
    check_episodes: u32,
    /// Share drafts and flights with the run in this folder
    #[arg(long, value_name = "DIR")]
    flights: Option<PathBuf>,
    #[command(flatten)]
    objects: Objects,
    #[command(flatten)]
    bundle: eval::Bundle,
    #[command(flatten)]
    workers: Workers,
}

/// On episodes that are never learnt from, with the stand-in for sight.
#[derive(Debug, Serialize)]
pub struct Score {
    sr: f64,
    reward: f64,
    /// How often each veer, distance, scan and chase was chosen.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    classes: BTreeMap<String, usize>,
}

#[derive(Debug, Serialize)]
pub struct Round {
    pairs: usize,
    sft: Score,
    tgit: Score,
}

#[derive(Debug, Serialize)]
pub struct Curves {
    recipe: Recipe,
    frames: u8,
    /// How many were flown to fill the pool.
    episodes: u32,
    orig: Score,
    weak: Score,
    rounds: Vec<Round>,
}

struct Trainer<'a> {
    field: Field,
    options: Options,
    args: &'a Args,
}

pub fn train(args: &Args) -> Result<Curves> {
    let (run, recipe) = (&args.run, args.options.recipe());
    let (trainer, device) = (Trainer::new(args)?, run.device());
    let (pool, episodes) = trainer.pool(&recipe)?;
    let check = trainer.each(&Vec::from_iter(FIRST_CHECK..FIRST_CHECK + args.check_episodes), |&number, models| {
        trainer.field.case(number, models)
    })?;
    let [orig, weak] = [Input::Orig, Input::Weak].map(|input| {
        trainer.each(&check, |case, models| Ok((terms(&trainer.field.fly(case, input, None, models)?), None)))
    });
    let (orig, weak) = (score(&orig?), score(&weak?));
    let mut curves = Curves { recipe, frames: args.frames, episodes, orig, weak, rounds: Vec::new() };

    let (mut policy, mut seen, mut pairs) = (Policy::new(&device), BTreeMap::new(), Vec::new());
    for round in 0..curves.recipe.rounds as usize {
        let recipe = &curves.recipe;
        let rng = &mut run.rng(if recipe.fixed_cases { 0 } else { round });
        let drawn = pool.sample(rng, recipe.cases as usize).filter_map(|case| Some((case, example(case)?)));
        let drawn: Vec<_> = drawn.collect();
        seen.extend(drawn.iter().map(|&(case, example)| (case.number, example)));
        policy = learn::imitate(policy, &Vec::from_iter(seen.values().copied()), &device)?;

        let gaps: Vec<_> = drawn.iter().map(|(_, example)| example.gap).collect();
        let (logits, rng) = (policy.logits_of(&Batch::new(&gaps, &device), Part::Adapters), &mut run.rng(1000 + round));
        let candidates =
            logits.iter().map(|logits| learn::candidates(logits, recipe.candidates, recipe.temperature, rng));
        pairs.retain(|_| recipe.keeps_pairs);
        for (preferences, gap) in
            trainer.rank(&drawn.iter().zip(candidates).collect::<Vec<_>>(), recipe)?.iter().zip(gaps)
        {
            pairs.extend(preferences.iter().map(|&(better, worse)| (gap, preference(better, worse))));
        }
        policy = learn::prefer(policy, &pairs, &device)?;

        let gaps: Vec<&Gap> = check.iter().filter_map(|case| case.draft.gap.as_ref()).collect();
        let [sft, tgit] = [Part::Base, Part::Adapters]
            .map(|part| trainer.check(&check, &policy.logits_of(&Batch::new(&gaps, &device), part)));
        let (sft, tgit) = (sft?, tgit?);
        eprintln!("round {}: {} pairs, SR {} with SFT and {} with TGIT", round + 1, pairs.len(), sft.sr, tgit.sr);
        curves.rounds.push(Round { pairs: pairs.len(), sft, tgit });
        replace(&run.out.join(CURVES_FILE), &serde_json::to_vec_pretty(&curves)?)?;
    }
    replace(&run.out.join(SWEEP_WEIGHTS.file), &tensors::save(&policy, &SWEEP_WEIGHTS, curves.rounds.len())?)?;
    eprintln!("The adapted bundle is in {:?}.", export(args)?);
    Ok(curves)
}

/// Writes the navigator's bundle again, with this run's translator.
fn export(args: &Args) -> Result<PathBuf> {
    let (base, bundle) = (args.bundle.folder()?, args.run.out.join(BUNDLE));
    with_translator(&args.run.out, &base, &bundle)?.finish()?;
    Ok(bundle)
}

fn example(case: &Case) -> Option<Example<'_>> {
    Some(Example { gap: case.draft.gap.as_ref()?, orig_deg: case.episode.description.bearing_deg })
}

fn score(flights: &[(Terms, Option<Classes>)]) -> Score {
    let mut classes = BTreeMap::new();
    for chosen in flights.iter().filter_map(|(_, chosen)| *chosen) {
        *classes.entry(format!("{chosen:?}")).or_default() += 1;
    }
    let mean = flights.iter().map(|&(terms, _)| reward(terms)).sum::<f64>() / flights.len() as f64;
    Score { sr: percent(flights, |([success, ..], _)| *success > 0.0), reward: (mean * 1e3).round() / 1e3, classes }
}

impl<'a> Trainer<'a> {
    fn new(args: &'a Args) -> Result<Self> {
        let options = Options { bundle: Some(export(args)?), ..args.bundle.prepare()? };
        let bundle = Bundle::open(&args.run.out.join(BUNDLE))?;
        let hashes = |wanted: fn(&str) -> bool| {
            let files = bundle.manifest().files.iter().filter(|(file, _)| wanted(file));
            format!("{:?} {:?}", files.map(|(_, entry)| &entry.sha256).collect::<Vec<_>>(), args.objects)
        };
        // The sweep head is all that changes, and of a draft only the logits depend on it, which go unused here.
        let mut drafter = hashes(|file| file.starts_with("sight"));
        for trained in [WEIGHTS, LOOK_WEIGHTS] {
            drafter += &sha256_hex(&trained_or_shipped(&args.run.out, trained)?);
        }
        let field = Field {
            atlas: args.objects.atlas(Split::Train)?,
            stand_in: StandIn::shipped()?,
            seed: args.run.seed,
            frames: args.frames,
            cache: args.flights.as_ref().unwrap_or(&args.run.out).join(CACHE),
            drafter,
            flier: hashes(|file| file == NAVIGATOR.file),
        };
        Ok(Self { field, options, args })
    }

    fn each<T: Sync, U: Send>(&self, all: &[T], job: impl Fn(&T, &mut Models) -> Result<U> + Sync) -> Result<Vec<U>> {
        let (indices, load) = (Vec::from_iter(0..all.len() as u32), || Ok(Models::load(&self.options)?));
        self.args.workers.map(&indices, load, |models, index| job(&all[index as usize], models))
    }

    /// Cases that leave something to fill in, and how many episodes it took to find them.
    fn pool(&self, recipe: &Recipe) -> Result<(Vec<Case>, u32)> {
        let (mut pool, mut episodes) = (Vec::new(), 0);
        while pool.len() < recipe.pool as usize {
            let (found, wanted) = (pool.len() as u32, recipe.pool);
            ensure!(
                episodes < EPISODES_PER_CASE * wanted,
                "only {found} of {episodes} episodes make a case: Orig must succeed, Weak fail, and the translator read Weak"
            );
            let numbers = Vec::from_iter(episodes..episodes + (wanted - found).max(wanted / 5));
            episodes += numbers.len() as u32;
            let cases = self.each(&numbers, |&number, models| {
                let case = self.field.case(number, models)?;
                let mut succeeds = |input| anyhow::Ok(self.field.fly(&case, input, None, models)?.cause.is_none());
                let fits = case.draft.gap.is_some()
                    && (recipe.random_cases || succeeds(Input::Orig)? && !succeeds(Input::Weak)?);
                Ok(fits.then_some(case))
            })?;
            pool.extend(cases.into_iter().flatten());
        }
        pool.truncate(recipe.pool as usize);
        Ok((pool, episodes))
    }

    /// Flies each case's candidates, and gives each better one with each worse one.
    fn rank(
        &self,
        drawn: &[(&(&Case, Example), Vec<Classes>)],
        recipe: &Recipe,
    ) -> Result<Vec<Vec<(Classes, Classes)>>> {
        self.each(drawn, |((case, example), candidates), models| {
            let own = candidates.iter().map(|&classes| (classes, Input::Weak, Some(case.draft.filled(classes))));
            let mut flown = Vec::new();
            for (classes, input, command) in own.chain(recipe.ranks_orig.then(|| (example.orig(), Input::Orig, None))) {
                flown.push((classes, terms(&self.field.fly(case, input, command, models)?)));
            }
            let pairs = flown.iter().flat_map(|one| flown.iter().map(move |other| (one, other)));
            let pairs = pairs.filter(|(one, other)| one.0 != other.0 && recipe.ranking.prefers(one.1, other.1));
            Ok(pairs.map(|(one, other)| (one.0, other.0)).collect())
        })
    }

    /// `logits` are those of the cases that have a gap.
    fn check(&self, cases: &[Case], logits: &[Vec<f32>]) -> Result<Score> {
        let mut chosen = logits.iter().map(|logits| likeliest_classes(logits));
        let commands: Vec<_> =
            cases.iter().map(|case| (case, case.draft.gap.as_ref().and_then(|_| chosen.next()))).collect();
        let flights = self.each(&commands, |&(case, classes), models| {
            let command = case.draft.filled(classes.unwrap_or_default());
            Ok((terms(&self.field.fly(case, Input::Weak, Some(command), models)?), classes))
        })?;
        Ok(score(&flights))
    }
}
