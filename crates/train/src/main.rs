//! The `wilco-train` command.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use wilco_export::layers::Precision;
use wilco_train::{Run, Workers, episodes, eval, export, navigator, sight, stand_in, survey, tgit, translator};

/// Trains Wilco's models. A run that was interrupted resumes from its folder.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Train a navigator: imitation, DAgger with rewinds, then real sight
    Navigator {
        #[command(flatten)]
        run: Run,
        #[command(flatten)]
        recipe: navigator::Recipe,
        #[command(flatten)]
        workers: Workers,
    },
    /// Train the translator on generated phrasings, then score its export on unseen ones
    #[command(args_conflicts_with_subcommands = true)]
    Translator {
        #[command(subcommand)]
        stage: Option<TranslatorStage>,
        #[command(flatten)]
        run: Run,
        /// Batches of 32 intents
        #[arg(long, default_value_t = 6_400)]
        steps: usize,
        /// Rendered frames for learning which way to look
        #[arg(long, default_value = "400")]
        frames: NonZeroUsize,
        /// A folder with scout, clinc150, huric and refdrone .jsonl files, and perhaps openfly, to learn from as well
        #[arg(long, value_name = "DIR")]
        corpus: Option<PathBuf>,
    },
    /// Adapt sight to labelled photos, or train it anew, then score its export on unseen maps
    Sight {
        #[command(flatten)]
        run: Run,
        #[command(flatten)]
        course: sight::Course,
    },
    /// Score sight on renders of unseen maps: single targets, held-out kinds and look-alikes
    EvalSight {
        /// A bundle to score instead of the built-in one
        #[arg(long, value_name = "DIR")]
        models: Option<PathBuf>,
        /// Frames with a target of a trained kind; the other two tests get half as many
        #[arg(long, default_value = "120")]
        cases: NonZeroUsize,
        /// Use the per-frame path instead of the careful look
        #[arg(long)]
        quick: bool,
    },
    /// Fly a row of the UAV-Need-Help benchmark
    Eval(eval::Args),
    /// Merge the shards of a row into its report
    Report {
        /// The --out folder that the shards share
        folder: PathBuf,
        /// End with the line of `eval --json`
        #[arg(long)]
        json: bool,
    },
    /// Print how far one row is above another on the same episodes, with paired 95% intervals
    Compare {
        /// The --out folder of a row
        folder: PathBuf,
        baseline: PathBuf,
    },
    /// Draw the benchmark's episodes, and count their properties
    Episodes(episodes::Args),
    /// Measure how often sight finds the benchmark's targets from a given range
    Survey(survey::Args),
    /// Fit the stand-in for sight to the real one, and check it
    StandIn(stand_in::Args),
    /// Write a model bundle from trained weights; a model that the folder lacks is the shipped one
    Export {
        /// The folder of a training run
        weights: PathBuf,
        /// The bundle's folder, for `--models`
        bundle: PathBuf,
        /// Keep the navigator in floats instead of int8, to measure what quantizing costs
        #[arg(long)]
        float: bool,
    },
}

#[derive(clap::Subcommand)]
enum TranslatorStage {
    /// Adapt it to a frozen navigator, from how that flies its candidates
    Tgit(tgit::Args),
}

fn main() -> ExitCode {
    match run(Command::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("wilco-train: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::Navigator { run, recipe, workers } => {
            println!("{}", serde_json::to_string(&navigator::train(&run, &recipe, workers)?)?)
        }
        Command::Translator { stage: Some(TranslatorStage::Tgit(args)), .. } => {
            println!("{}", serde_json::to_string(&tgit::train(&args)?)?);
        }
        Command::Translator { stage: None, run, steps, frames, corpus } => {
            println!("{}", serde_json::to_string(&translator::train(&run, steps, frames.get(), corpus.as_deref())?)?);
        }
        Command::Sight { run, course } => println!("{}", serde_json::to_string(&sight::train(&run, &course)?)?),
        Command::EvalSight { models, cases, quick } => {
            println!("{}", serde_json::to_string(&sight::evaluate(models.as_deref(), cases.get(), !quick)?)?);
        }
        Command::Eval(args) => eval::run(&args)?,
        Command::Report { folder, json } => eval::report(&folder, json)?,
        Command::Compare { folder, baseline } => eval::compare([&folder, &baseline])?,
        Command::Episodes(args) => episodes::run(&args)?,
        Command::Survey(args) => survey::run(&args)?,
        Command::StandIn(args) => stand_in::run(&args)?,
        Command::Export { weights, bundle, float } => {
            export::write_bundle(&weights, &bundle, if float { Precision::Float } else { Precision::Int8PerToken })?;
        }
    }
    Ok(())
}
