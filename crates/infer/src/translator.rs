//! Runs the translator: one pass of the network tags each word, and [`compose`] builds the command.

use ndarray::{Array1, Array2, ArrayRef2, ArrayView1, Axis};
use ort::session::Session;
use ort::value::Tensor;
use tokenizers::Tokenizer;
use wilco_core::command::{Outcome, Step, Translation};
use wilco_core::dialogue::Dialogue;
use wilco_core::perception::Situation;
use wilco_core::stop_words::is_stop;

use crate::Error;
use crate::bundle::Bundle;
use crate::contract::{ANY, Contract, Port};
use crate::language::{Reading, Role, Tag, Verb, Word, compose, respelt_words};
use crate::runtime::Runtime;
use crate::sight::EMBEDDING_WIDTH;
use crate::sweep::{BANDS, SWEEP_WIDTH};

pub const TOKENIZER_FILE: &str = "translator-tokenizer.json";
/// The longest intent, in word pieces.
pub const MAX_PIECES: usize = 128;
/// Longer text cannot fit, and is refused before any work is spent on it.
const MAX_BYTES: usize = 2000;
/// Of an encoded word.
pub const WIDTH: usize = 384;
pub const STATE_WIDTH: usize = 2;
/// A piece's logits: its role, its verb, and whether it opens a step.
pub const HEAD_WIDTHS: [usize; 3] = [Role::ALL.len(), Verb::ALL.len(), 2];
pub const TAG_WIDTH: usize = HEAD_WIDTHS[0] + HEAD_WIDTHS[1] + HEAD_WIDTHS[2];
/// BERT's `[UNK]`, `[CLS]` and `[SEP]`.
const UNKNOWN: i64 = 100;
const OPENING: i64 = 101;
const CLOSING: i64 = 102;

/// `sight` is the frames' tokens, or one row of zeros. `looks` is the logit that each piece names each token's object.
/// The other outputs are [`SweepOutputs`].
pub const TRANSLATOR: Contract = Contract {
    file: "translator.onnx",
    inputs: &[
        Port::i64("ids", &[1, ANY]),
        Port::f32("state", &[1, 1, STATE_WIDTH as i64]),
        Port::f32("sight", &[1, ANY, EMBEDDING_WIDTH as i64]),
    ],
    outputs: &[TAGS, LOOKS, GIST, SWEEPS, PROMISES],
};
const TAGS: Port = Port::f32("tags", &[1, ANY, TAG_WIDTH as i64]);
const LOOKS: Port = Port::f32("looks", &[1, ANY, ANY]);
const GIST: Port = Port::f32("gist", &[1, 1, WIDTH as i64]);
const SWEEPS: Port = Port::f32("sweeps", &[1, 2, SWEEP_WIDTH as i64]);
const PROMISES: Port = Port::f32("promises", &[1, ANY, 2 * BANDS as i64]);

/// What differs between the translators that a bundle may hold.
#[derive(Clone, Copy, Debug)]
pub struct Edition {
    pub contract: Contract,
    pub head_widths: [usize; 3],
    pub max_pieces: usize,
    /// How many of the first verbs it has learnt the fields of.
    flown_verbs: usize,
}

impl Edition {
    pub const LATEST: Self =
        Self { contract: TRANSLATOR, head_widths: HEAD_WIDTHS, max_pieces: MAX_PIECES, flown_verbs: Verb::ALL.len() };
    /// It fills in no sweep.
    const SECOND: Self = Self { contract: Contract { outputs: &[TAGS, LOOKS], ..TRANSLATOR }, ..Self::LATEST };
    /// That of release 0.1.0.
    pub const FIRST: Self = Self {
        contract: Contract { outputs: &[Port::f32("tags", &[1, ANY, 48]), LOOKS], ..TRANSLATOR },
        head_widths: [18, 28, 2],
        max_pieces: 80,
        flown_verbs: 8,
    };

    pub fn sweeps(&self) -> bool {
        self.contract.outputs.iter().any(|port| port.name == SWEEPS.name)
    }

    /// The likeliest tag in one piece's logits.
    pub fn best_tag(&self, logits: ArrayView1<f32>) -> Tag {
        let mut rest = logits;
        let [role, verb, opens] = self.head_widths.map(|width| {
            let head;
            (head, rest) = rest.split_at(Axis(0), width);
            let best = likeliest(head);
            let odds = head.mapv(|logit| (logit - head[best]).exp());
            (best, &odds / odds.sum())
        });
        let chance = |(best, chances): &(usize, Array1<f32>)| chances[*best];
        let refusals = verb.1.iter().zip(Verb::ALL).filter(|(_, verb)| verb.refusal().is_some());
        let confidence = match Verb::ALL[verb.0].refusal() {
            Some(_) => refusals.map(|(chance, _)| chance).sum(),
            None if Role::ALL[role.0].is_in_step() => chance(&role).min(chance(&verb)).min(chance(&opens)),
            None => chance(&role),
        };
        let role_confidence = chance(&role);
        Tag { role: Role::ALL[role.0], verb: Verb::ALL[verb.0], opens: opens.0 == 1, confidence, role_confidence }
    }
}

/// The network's `state`. The heading is left out: only arithmetic needs it.
pub fn state(situation: &Situation) -> [f32; STATE_WIDTH] {
    [if situation.airborne { 0.0 } else { 1.0 }, (situation.altitude_m / 120.0).clamp(0.0, 1.0) as f32]
}

/// Words as the network's token ids.
#[derive(Clone, Debug)]
pub struct Pieces {
    pub ids: Vec<i64>,
    /// For each word, the index of its first piece, which carries its tag.
    pub firsts: Vec<usize>,
}

impl Pieces {
    /// `tokenizer` must neither pad nor truncate.
    pub fn new(tokenizer: &Tokenizer, words: &[Word]) -> Result<Self, Error> {
        let (mut ids, mut firsts) = (vec![OPENING], Vec::new());
        for word in words {
            firsts.push(ids.len());
            match tokenizer.encode_fast(word.for_network(), false).map_err(Error::Tokenizer)?.get_ids() {
                [] => ids.push(UNKNOWN),
                pieces => ids.extend(pieces.iter().map(|&id| i64::from(id))),
            }
        }
        ids.push(CLOSING);
        Ok(Self { ids, firsts })
    }
}

/// The index of the largest logit.
pub fn likeliest(logits: ArrayView1<f32>) -> usize {
    (0..logits.len()).max_by(|&one, &other| logits[one].total_cmp(&logits[other])).unwrap_or(0)
}

/// The indices of the words of the first target.
pub fn first_target_words(tags: &[Tag]) -> Vec<usize> {
    let in_target = |&index: &usize| tags[index].role == Role::Target;
    (0..tags.len()).skip_while(|index| !in_target(index)).take_while(in_target).collect()
}

/// What the sweep head took in and gave out. Each [`Tuning`](crate::sweep::Tuning) has a part of the last two.
pub struct SweepOutputs {
    /// The mean of the encoded pieces.
    pub gist: Array1<f32>,
    /// A row of logits for each tuning.
    pub sweeps: Array2<f32>,
    /// For each token, what it adds to the logit of a way that leads toward it: a column for each tuning and band.
    pub promises: Array2<f32>,
}

/// What one run of the network made of an intent.
pub struct Pass {
    pub reading: Reading,
    /// The sight token that the first target is likeliest to be, if it seems to be any.
    pub look: Option<usize>,
    pub sweep: Option<SweepOutputs>,
}

impl From<Translation> for Pass {
    fn from(translation: Translation) -> Self {
        Self { reading: translation.into(), look: None, sweep: None }
    }
}

pub struct Translator {
    session: Session,
    tokenizer: Tokenizer,
    edition: Edition,
}

impl Translator {
    /// `onnx` meets the contract of an [`Edition`].
    pub fn new(runtime: &Runtime, onnx: &[u8], tokenizer: Tokenizer) -> Result<Self, Error> {
        let session = runtime.unchecked_session(onnx, &TRANSLATOR)?;
        let is_met = |edition: &Edition| edition.contract.check(&session).is_ok();
        let edition = [Edition::LATEST, Edition::SECOND, Edition::FIRST].into_iter().find(is_met);
        let edition = edition.unwrap_or(Edition::LATEST);
        edition.contract.check(&session)?;
        Ok(Self { session, tokenizer, edition })
    }

    pub fn load(bundle: &Bundle, runtime: &Runtime) -> Result<Self, Error> {
        Self::new(runtime, &bundle.read(TRANSLATOR.file)?, bundle.tokenizer(TOKENIZER_FILE)?)
    }

    /// An intent that is no command by itself may answer a question, and is then read on from what was asked about.
    pub fn read(
        &mut self,
        intent: &str,
        sight: Option<&ArrayRef2<f32>>,
        situation: &Situation,
        dialogue: &Dialogue,
    ) -> Result<Pass, Error> {
        let mut read = |text: &str, dialogue: &Dialogue| self.read_alone(text, sight, situation, dialogue);
        let accepted = |pass: &Pass| pass.reading.translation.outcome == Outcome::Accept;
        if !dialogue.open.is_empty() && !accepted(&read(intent, &Dialogue::default())?) {
            for start in (0..dialogue.open.len()).rev() {
                let mut whole = read(&format!("{} {intent}", dialogue.open[start..].join(" ")), dialogue)?;
                if accepted(&whole) {
                    whole.reading.translation.confirm = true;
                    return Ok(whole);
                }
            }
        }
        read(intent, dialogue)
    }

    fn read_alone(
        &mut self,
        intent: &str,
        sight: Option<&ArrayRef2<f32>>,
        situation: &Situation,
        dialogue: &Dialogue,
    ) -> Result<Pass, Error> {
        const TOO_LONG: &str = "That is too long for me. Say it in fewer words.";
        let refuse = |reason| Ok(Translation::refuse(reason).into());
        if is_stop(intent) {
            return Ok(Translation::accept(vec![Step::Hold]).into());
        }
        if !(situation.altitude_m.is_finite() && situation.heading_deg.is_finite()) {
            return Err(Error::NotFinite);
        }
        if intent.len() > MAX_BYTES {
            return refuse(TOO_LONG);
        }
        let words = respelt_words(intent, |word| self.tokenizer.token_to_id(word).is_some());
        let pieces = Pieces::new(&self.tokenizer, &words)?;
        if pieces.ids.len() > self.edition.max_pieces {
            return refuse(TOO_LONG);
        }
        let ([tags, looks], sweep) = self.run(&pieces, sight, situation)?;
        let tags: Vec<Tag> = tags.outer_iter().map(|logits| self.edition.best_tag(logits)).collect();
        let unlearnt = |tag: &Tag| tag.verb.refusal().is_none() && tag.verb as usize >= self.edition.flown_verbs;
        if words.iter().zip(&tags).any(|(word, tag)| word.matters(tag.role) && unlearnt(tag)) {
            return refuse("This model bundle is too old to understand that. Run `wilco models build`.");
        }
        let look = looks
            .select(Axis(0), &first_target_words(&tags))
            .mean_axis(Axis(0))
            .and_then(|logits| Some(likeliest(logits.view())).filter(|&token| sight.is_some() && logits[token] > 0.0));
        Ok(Pass { reading: compose(intent, &words, &tags, situation, dialogue), look, sweep })
    }

    /// The network's `tags` and `looks`, with a row for each word, and its other outputs if it has them.
    pub fn run(
        &mut self,
        pieces: &Pieces,
        sight: Option<&ArrayRef2<f32>>,
        situation: &Situation,
    ) -> Result<([Array2<f32>; 2], Option<SweepOutputs>), Error> {
        let sight = sight.map_or_else(|| Array2::zeros((1, EMBEDDING_WIDTH)), ArrayRef2::to_owned);
        let (count, tokens) = (pieces.ids.len(), sight.nrows());
        let outputs = self.session.run(ort::inputs![
            "ids" => Tensor::from_array(([1, count], pieces.ids.clone()))?,
            "state" => Tensor::from_array(([1, 1, STATE_WIDTH], state(situation).to_vec()))?,
            "sight" => Tensor::from_array(sight.insert_axis(Axis(0)))?,
        ])?;
        let tags = TRANSLATOR.matrix(&outputs, "tags", (count, self.edition.head_widths.iter().sum()))?;
        let looks = TRANSLATOR.matrix(&outputs, "looks", (count, tokens))?;
        let sweep = || {
            Ok::<_, Error>(SweepOutputs {
                gist: TRANSLATOR.matrix(&outputs, GIST.name, (1, WIDTH))?.remove_axis(Axis(0)),
                sweeps: TRANSLATOR.matrix(&outputs, SWEEPS.name, (2, SWEEP_WIDTH))?,
                promises: TRANSLATOR.matrix(&outputs, PROMISES.name, (tokens, 2 * BANDS))?,
            })
        };
        let sweep = self.edition.sweeps().then(sweep).transpose()?;
        Ok(([tags, looks].map(|rows| rows.select(Axis(0), &pieces.firsts)), sweep))
    }
}
