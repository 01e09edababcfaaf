//! Writes the translator as int8: MiniLM-L6 with our LoRA adapters merged into it, and our heads.

use ndarray::{Array2, Ix2, s};
use tokenizers::Tokenizer;
use wilco_infer::bundle::SIGHT_VERSION;
use wilco_infer::sight::EMBEDDING_GAIN;
use wilco_infer::translator::{Edition, MAX_PIECES, TOKENIZER_FILE};

use crate::graph::Attribute::Int;
use crate::graph::{Graph, Value};
use crate::layers::Attend;
use crate::layers::Precision::{Float, Int8PerToken};
use crate::trained::Trained;
use crate::weights::{Linear, Norm, Weights};
use crate::{BundleWriter, Error, pins};

pub const WEIGHTS: Trained = Trained {
    file: "translator.safetensors",
    format: 2,
    shipped: include_bytes!("../../../models/translator.safetensors"),
};
/// The weights of [`Edition::FIRST`], which still export.
pub const FIRST_WEIGHTS: Trained = Trained { format: 1, ..WEIGHTS };
/// The head that matches a target's words with sight's tokens. It belongs to one set of [`WEIGHTS`], and its format
/// also counts the sight version that it learnt on.
pub const LOOK_WEIGHTS: Trained = Trained {
    file: "translator-look.safetensors",
    format: 200 + SIGHT_VERSION as u16,
    shipped: include_bytes!("../../../models/translator-look.safetensors"),
};
/// The head that fills in a sweep, with TGIT's adapters. Like the look head, it belongs to one set of [`WEIGHTS`].
pub const SWEEP_WEIGHTS: Trained = Trained {
    file: "translator-sweep.safetensors",
    format: 100 + SIGHT_VERSION as u16,
    shipped: include_bytes!("../../../models/translator-sweep.safetensors"),
};
/// What [`onnx`] takes.
pub const ALL_WEIGHTS: [Trained; 3] = [WEIGHTS, LOOK_WEIGHTS, SWEEP_WEIGHTS];
pub const LAYERS: usize = 6;
pub const HEADS: usize = 12;
/// LoRA's alpha over its rank, for the sweep head's adapters.
pub const ADAPTER_GAIN: f32 = 2.0;
const NORM_EPSILON: f32 = 1e-12;

/// The published MiniLM, which the trainer and the exporter both build on.
pub struct MiniLm {
    pub pieces: Array2<f32>,
    /// With the embedding of the one segment added.
    pub positions: Array2<f32>,
    pub norm: Norm,
    pub layers: Vec<Layer<Linear, Norm>>,
}

/// One encoder layer, over any form of linear layer and of norm.
pub struct Layer<L, N> {
    pub query: L,
    pub key: L,
    pub value: L,
    pub attended: L,
    pub attended_norm: N,
    pub widen: L,
    pub narrow: L,
    pub norm: N,
}

impl MiniLm {
    pub fn fetch() -> Result<Self, Error> {
        let safetensors = pins::MINILM_WEIGHTS.read()?;
        let weights = Weights::parse(&safetensors)?;
        let table = |name| weights.array::<Ix2>(&format!("embeddings.{name}_embeddings.weight"));
        let layer = |index| {
            let linear = |name| weights.linear(&format!("encoder.layer.{index}.{name}"));
            let norm = |name| weights.norm(&format!("encoder.layer.{index}.{name}.LayerNorm"), NORM_EPSILON);
            Ok(Layer {
                query: linear("attention.self.query")?,
                key: linear("attention.self.key")?,
                value: linear("attention.self.value")?,
                attended: linear("attention.output.dense")?,
                attended_norm: norm("attention.output")?,
                widen: linear("intermediate.dense")?,
                narrow: linear("output.dense")?,
                norm: norm("output")?,
            })
        };
        Ok(Self {
            pieces: table("word")?,
            positions: &table("position")?.slice(s![..MAX_PIECES, ..]) + &table("token_type")?.row(0),
            norm: weights.norm("embeddings.LayerNorm", NORM_EPSILON)?,
            layers: (0..LAYERS).map(layer).collect::<Result<_, Error>>()?,
        })
    }
}

/// MiniLM's tokenizer without its padding and truncation: an intent that is too long is refused, never cut.
pub fn tokenizer() -> Result<Tokenizer, Error> {
    let mut tokenizer = Tokenizer::from_bytes(pins::MINILM_TOKENIZER.read()?).map_err(wilco_infer::Error::Tokenizer)?;
    tokenizer.with_padding(None).with_truncation(None).map_err(wilco_infer::Error::Tokenizer)?;
    Ok(tokenizer)
}

pub(crate) fn export(bundle: &mut BundleWriter) -> Result<(), Error> {
    let json = tokenizer()?.to_string(false).map_err(wilco_infer::Error::Tokenizer)?;
    bundle.add_file(TOKENIZER_FILE, json.as_bytes())?;
    let (network, edition) = onnx(ALL_WEIGHTS.map(|trained| trained.shipped))?;
    bundle.add_network(&edition.contract, &network)
}

pub fn onnx(
    [safetensors, look_safetensors, sweep_safetensors]: [&[u8]; 3],
) -> Result<(Vec<u8>, &'static Edition), Error> {
    let (trained, edition) = match FIRST_WEIGHTS.parse(safetensors) {
        Ok(trained) => (trained, &Edition::FIRST),
        Err(_) => (WEIGHTS.parse(safetensors)?, &Edition::LATEST),
    };
    let (base, graph) = (MiniLm::fetch()?, Graph::new(&edition.contract));
    let ids = graph.input("ids");
    let count = graph.op_with("Shape", &[ids], &[Int("start", 1)]);
    let positions = graph.op("Slice", &[graph.constant(&base.positions), graph.ints(&[0]), count]);
    let embedded = graph.layer_norm(graph.add(graph.embedding(ids, &base.pieces), positions), &base.norm);
    let mut x = graph.add(embedded, graph.linear(graph.input("state"), &trained.linear("state")?, Float));

    let linear = |x, layer: &Linear| graph.linear(x, layer, Int8PerToken);
    for (index, layer) in base.layers.iter().enumerate() {
        let adapted = |layer, name| merged(layer, &trained, &format!("adapters.{index}.{name}"), 1.0);
        let projections = [&adapted(&layer.query, "query")?, &layer.key, &adapted(&layer.value, "value")?];
        let attended = graph.attention(projections.map(|layer| linear(x, layer)), HEADS as i64, Attend::All);
        x = graph.layer_norm(graph.add(x, linear(attended, &layer.attended)), &layer.attended_norm);
        let wide = graph.op("Gelu", &[linear(x, &adapted(&layer.widen, "widen")?)]);
        x = graph.layer_norm(graph.add(x, linear(wide, &layer.narrow)), &layer.norm);
    }
    graph.output("tags", graph.linear(x, &trained.linear("tags")?, Float));

    let look = LOOK_WEIGHTS.parse(look_safetensors)?;
    let sight = graph.input("sight");
    let mean = |tokens| graph.op("ReduceMean", &[tokens, graph.ints(&[1])]);
    let scene = mean(sight);
    let contrasts = graph.mul(graph.op("Sub", &[sight, scene]), graph.scalar(EMBEDDING_GAIN));
    let keys = graph.linear(contrasts, &look.linear("key")?, Float);
    let queries = graph.linear(x, &look.linear("query")?, Float);
    graph.output("looks", graph.op("MatMul", &[queries, graph.transpose(keys, &[0, 2, 1])]));
    if edition.sweeps() {
        sweep_head(&graph, &SWEEP_WEIGHTS.parse(sweep_safetensors)?, [mean(x), scene, contrasts])?;
    }
    Ok((graph.finish(), edition))
}

/// Writes the head twice: as imitation left it, and with the adapters.
fn sweep_head(graph: &Graph, trained: &Weights, [gist, scene, contrasts]: [Value; 3]) -> Result<(), Error> {
    let (mut sweeps, mut promises) = (Vec::new(), Vec::new());
    for gain in [0.0, ADAPTER_GAIN] {
        let linear = |x, name| {
            let base = trained.linear(&format!("{name}.base"))?;
            Ok::<_, Error>(graph.linear(x, &merged(&base, trained, name, gain)?, Float))
        };
        let hidden = graph.op("Tanh", &[graph.add(linear(gist, "words")?, linear(scene, "scene")?)]);
        sweeps.push(linear(hidden, "classes")?);
        promises.push(linear(contrasts, "promise")?);
    }
    graph.output("gist", gist);
    graph.output("sweeps", graph.concat(&sweeps, 1));
    graph.output("promises", graph.concat(&promises, 2));
    Ok(())
}

fn merged(base: &Linear, trained: &Weights, adapter: &str, gain: f32) -> Result<Linear, Error> {
    let factor = |name| trained.array::<Ix2>(&format!("{adapter}.{name}.weight"));
    let (down, up) = (factor("down")?, factor("up")?);
    if (up.nrows(), down.ncols()) != base.weight.dim() || up.ncols() != down.nrows() {
        return Err(Error::Weights(format!("{adapter} has the wrong shape")));
    }
    Ok(Linear { weight: &base.weight + up.dot(&down) * gain, bias: base.bias.clone() })
}
