//! Trains the translator on tagged intents, and scores its export.

mod corpus;
mod grammar;
mod look;
mod network;
mod noise;
mod upgrade;

use std::path::Path;

use anyhow::Result;
use burn::tensor::activation::log_softmax;
use burn::tensor::{Device, Tensor};
use ndarray::Array2;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use serde::Serialize;
use tokenizers::Tokenizer;
use wilco_core::command::Outcome;
use wilco_core::dialogue::Dialogue;
use wilco_core::perception::Situation;
use wilco_export::translator::{MiniLm, SWEEP_WEIGHTS, WEIGHTS, onnx, tokenizer};
use wilco_infer::language::{Role, Tag, Verb, Word, compose};
use wilco_infer::translator::{HEAD_WIDTHS, MAX_PIECES, Pieces, TAG_WIDTH, Translator};

use self::grammar::{Example, Grammar};
use self::network::{Encoder, Learnt};
use crate::export::runtime;
use crate::fit::{Run, percent};
use crate::tensors::{load, tensor};

const BATCH: usize = 32;
/// This many batches are drawn together and sorted by length, so that little of each is padding.
const BATCHES_PER_DRAW: usize = 32;
const PEAK_RATE: f64 = 3e-3;
/// A batch's loss is divided by this and not by its own words, so that every word weighs the same.
const WORDS_PER_BATCH: f32 = 300.0;
const EVALUATION_INTENTS: usize = 3000;

/// Draws tagged intents.
struct Source {
    grammar: Grammar,
    tokenizer: Tokenizer,
    /// Words of any meaning, real and coined.
    lexicon: Vec<String>,
}

impl Source {
    fn new(corpus: Option<&Path>) -> Result<Self> {
        let (mut grammar, tokenizer) = (Grammar::new()?, tokenizer()?);
        // The first ids are signs and the commonest words, which are seldom the name of a thing.
        let pieces: Vec<String> = (2500..).map_while(|id| tokenizer.id_to_token(id)).collect();
        let spelt = |piece: &&str| piece.chars().all(|letter| letter.is_ascii_lowercase());
        let (stems, whole): (Vec<&str>, Vec<&str>) =
            pieces.iter().map(String::as_str).filter(spelt).partition(|piece| piece.len() <= 3);
        // Coined words, so that a rare noun is not judged by its first piece: "giraffe" starts as "gimbal" does.
        let tails = pieces.iter().filter_map(|piece| piece.strip_prefix("##")).filter(spelt).cycle();
        let coined = stems.iter().cycle().zip(tails).map(|(stem, tail)| format!("{stem}{tail}")).take(whole.len());
        let lexicon: Vec<String> = coined.chain(whole.iter().map(|&word| word.to_owned())).collect();
        lexicon.iter().try_for_each(|word| grammar.add("word", word))?;
        if let Some(folder) = corpus {
            eprintln!("{} phrasings from {folder:?}", corpus::add_to(&mut grammar, folder)?);
        }
        Ok(Self { grammar, tokenizer, lexicon })
    }

    fn example(&self, rng: &mut StdRng) -> Result<Example> {
        let airborne = rng.random_bool(0.7);
        let altitude_m = if airborne { 120.0 * rng.random::<f64>().powi(2) } else { 0.0 };
        self.grammar.sample(
            "intent",
            Situation { airborne, altitude_m, heading_deg: rng.random_range(0.0..360.0) },
            rng,
        )
    }

    /// An example as it might be spoken or typed.
    fn lesson(&self, rng: &mut StdRng) -> Result<(Example, Pieces)> {
        loop {
            let mut example = self.example(rng)?;
            noise::roughen(&mut example, &self.lexicon, rng);
            let pieces = Pieces::new(&self.tokenizer, &example.words)?;
            if pieces.ids.len() <= MAX_PIECES && !example.words.is_empty() {
                return Ok((example, pieces));
            }
        }
    }

    fn batches(&self, rng: &mut StdRng) -> Result<Vec<Vec<(Example, Pieces)>>> {
        let mut lessons = (0..BATCH * BATCHES_PER_DRAW).map(|_| self.lesson(rng)).collect::<Result<Vec<_>>>()?;
        lessons.sort_by_key(|(_, pieces)| pieces.ids.len());
        let mut batches: Vec<_> = lessons.chunks(BATCH).map(<[_]>::to_vec).collect();
        batches.shuffle(rng);
        Ok(batches)
    }
}

/// The class of each head, where the command depends on it.
fn classes(word: &Word, tag: &Tag) -> [Option<usize>; 3] {
    let in_step = word.matters(tag.role) && tag.confidence > 0.0;
    let flown = tag.verb.refusal().is_none();
    [
        Role::ALL.iter().position(|&role| role == tag.role).filter(|_| flown || tag.confidence == 0.0),
        Verb::ALL.iter().position(|&verb| verb == tag.verb).filter(|_| in_step),
        (in_step && flown && tag.role.is_in_step()).then_some(tag.opens.into()),
    ]
}

fn loss(encoder: &Encoder, learnt: &Learnt, batch: &[(Example, Pieces)], device: &Device) -> Tensor<1> {
    let intents: Vec<_> = batch.iter().map(|(example, pieces)| (pieces, &example.situation)).collect();
    let logits = learnt.tag(encoder.encode(learnt, &intents));
    let starts = [0, HEAD_WIDTHS[0], HEAD_WIDTHS[0] + HEAD_WIDTHS[1]];
    let mut wanted = Array2::zeros((logits.dims()[0], TAG_WIDTH));
    let tagged = batch.iter().flat_map(|(example, _)| example.words.iter().zip(&example.tags));
    for (mut row, (word, tag)) in wanted.outer_iter_mut().zip(tagged) {
        for (start, class) in starts.iter().zip(classes(word, tag)) {
            class.into_iter().for_each(|class| row[start + class] = 1.0);
        }
    }
    let heads = logits.split_with_sizes(HEAD_WIDTHS.to_vec(), 1).into_iter().map(|head| log_softmax(head, 1));
    -(Tensor::cat(heads.collect(), 1) * tensor(&wanted, device)).sum() / WORDS_PER_BATCH
}

/// Percentages of generated intents that training never draws.
#[derive(Debug, Serialize)]
pub struct WordsReport {
    pub intents: usize,
    /// The outcome, and the steps if accepted, are those that the right tags give.
    pub right: f64,
    /// Accepted and not right.
    pub flown_wrong: f64,
}

#[derive(Debug, Serialize)]
pub struct Report {
    pub words: WordsReport,
    pub look: look::Report,
}

/// Trains the adapters and tags, and then, on them, the look head.
pub fn train(run: &Run, steps: usize, frames: usize, corpus: Option<&Path>) -> Result<Report> {
    upgrade::checkpoint(run)?;
    let (source, device) = (Source::new(corpus)?, run.device());
    let encoder = Encoder::new(MiniLm::fetch()?, &device);
    let (mut drawn, mut batches) = (None, Vec::new());
    let weights = run.fit(&WEIGHTS, Learnt::new(&device), steps, PEAK_RATE, |learnt, step| {
        let draw = step / BATCHES_PER_DRAW;
        if drawn.replace(draw) != Some(draw) {
            batches = source.batches(&mut run.rng(draw))?;
        }
        Ok(loss(&encoder, learnt, &batches[step % BATCHES_PER_DRAW], &device))
    })?;
    // Off the autodiff device, where each pass that has no backward pass would slow all later ones.
    let frozen = Device::flex();
    let (encoder, (learnt, _)) =
        (Encoder::new(MiniLm::fetch()?, &frozen), load(Learnt::new(&frozen), &WEIGHTS, &weights)?);
    let mut sight = crate::sight::shipped()?;
    let queries = look::Queries::new(&source, &encoder, &learnt, &mut run.rng(0))?;
    let mut translator = exported(&weights, &look::train(run, frames, &queries, &mut sight)?)?;
    let look = look::evaluate(&mut translator, &mut sight, frames.div_ceil(8))?;
    Ok(Report { words: evaluate(&mut translator, EVALUATION_INTENTS)?, look })
}

fn exported(weights: &[u8], look_weights: &[u8]) -> Result<Translator> {
    let (network, _) = onnx([weights, look_weights, SWEEP_WEIGHTS.shipped])?;
    Ok(Translator::new(&runtime()?, &network, tokenizer()?)?)
}

fn evaluate(translator: &mut Translator, intents: usize) -> Result<WordsReport> {
    let (source, mut rng) = (Source::new(None)?, StdRng::seed_from_u64(0));
    let mut results = Vec::new();
    for _ in 0..intents {
        let Example { text, situation, words, tags } = source.example(&mut rng)?;
        let wanted = compose(&text, &words, &tags, &situation, &Dialogue::default()).translation;
        let got = translator.read(&text, None, &situation, &Dialogue::default())?.reading.translation;
        let accepted = got.outcome == Outcome::Accept;
        results.push((got.outcome == wanted.outcome && (!accepted || got.steps == wanted.steps), accepted));
    }
    let flown_wrong = percent(&results, |&(right, accepted)| accepted && !right);
    Ok(WordsReport { intents, right: percent(&results, |&(right, _)| right), flown_wrong })
}

#[cfg(test)]
mod tests {
    use ndarray::Ix2;
    use wilco_export::translator::LOOK_WEIGHTS;
    use wilco_infer::translator::Edition;

    use super::*;
    use crate::tensors::array;

    #[test]
    fn the_int8_export_tags_as_the_network_does() {
        let (source, device, mut rng) = (Source::new(None).unwrap(), Device::flex(), StdRng::seed_from_u64(1));
        let encoder = Encoder::new(MiniLm::fetch().unwrap(), &device);
        let (learnt, _) = load(Learnt::new(&device), &WEIGHTS, WEIGHTS.shipped).unwrap();
        let mut translator = exported(WEIGHTS.shipped, LOOK_WEIGHTS.shipped).unwrap();
        let lessons: Vec<_> = (0..64).map(|_| source.lesson(&mut rng).unwrap()).collect();
        let intents: Vec<_> = lessons.iter().map(|(example, pieces)| (pieces, &example.situation)).collect();
        let float = array(learnt.tag(encoder.encode(&learnt, &intents))).into_dimensionality::<Ix2>().unwrap();

        let mut float = float.outer_iter().map(|logits| Edition::LATEST.best_tag(logits));
        let mut agree = Vec::new();
        for (example, pieces) in &lessons {
            let ([int8, _], _) = translator.run(pieces, None, &example.situation).unwrap();
            for (word, logits) in example.words.iter().zip(int8.outer_iter()) {
                agree.push(classes(word, &Edition::LATEST.best_tag(logits)) == classes(word, &float.next().unwrap()));
            }
        }
        assert!(percent(&agree, |&same| same) >= 98.0);
    }
}
