//! The translator in burn: frozen MiniLM, and the small parts that learn.

use burn::module::{Initializer, Module};
use burn::nn::{Linear, LinearConfig};
use burn::tensor::activation::{gelu, softmax};
use burn::tensor::module::{layer_norm, linear};
use burn::tensor::{Device, Tensor, TensorData};
use ndarray::{Array2, Array3, Array4};
use wilco_core::perception::Situation;
use wilco_export::translator::{HEADS, LAYERS, Layer, MiniLm};
use wilco_export::weights;
use wilco_infer::translator::{Pieces, STATE_WIDTH, TAG_WIDTH, WIDTH, state};

use crate::tensors::{array, tensor};

const RANK: usize = 16;

/// A low-rank change to a frozen layer. Burn's own would compute a full-size gradient for each.
#[derive(Module, Debug)]
struct Lora {
    down: Linear,
    up: Linear,
}

#[derive(Module, Debug)]
struct Adapter {
    query: Lora,
    value: Lora,
    widen: Lora,
}

/// Everything that training changes.
#[derive(Module, Debug)]
pub struct Learnt {
    state: Linear,
    adapters: Vec<Adapter>,
    tags: Linear,
}

impl Learnt {
    /// Starts as plain MiniLM.
    pub fn new(device: &Device) -> Self {
        let zeros = |inputs, outputs| LinearConfig::new(inputs, outputs).with_initializer(Initializer::Zeros);
        let lora = |outputs| Lora {
            down: LinearConfig::new(WIDTH, RANK).with_bias(false).init(device),
            up: zeros(RANK, outputs).with_bias(false).init(device),
        };
        Self {
            state: zeros(STATE_WIDTH, WIDTH).init(device),
            adapters: (0..LAYERS)
                .map(|_| Adapter { query: lora(WIDTH), value: lora(WIDTH), widen: lora(4 * WIDTH) })
                .collect(),
            tags: LinearConfig::new(WIDTH, TAG_WIDTH).init(device),
        }
    }

    pub fn tag(&self, encoded: Tensor<2>) -> Tensor<2> {
        self.tags.forward(encoded)
    }
}

struct FrozenLinear(Tensor<2>, Tensor<1>);

impl FrozenLinear {
    fn apply(&self, x: &Tensor<2>) -> Tensor<2> {
        linear(x.clone(), self.0.clone(), Some(self.1.clone()))
    }

    fn adapted(&self, x: &Tensor<2>, lora: &Lora) -> Tensor<2> {
        self.apply(x) + lora.up.forward(lora.down.forward(x.clone()))
    }
}

struct FrozenNorm(Tensor<1>, Tensor<1>, f32);

impl FrozenNorm {
    fn apply(&self, x: Tensor<2>) -> Tensor<2> {
        layer_norm(x, self.0.clone(), Some(self.1.clone()), self.2.into())
    }
}

/// GELU as a table of short straight lines. Burn's calls `erf` for each number, both ways, which is slow.
struct Gelu {
    /// Slope and intercept.
    lines: Vec<(f32, f32)>,
}

impl Gelu {
    const POINTS_PER_UNIT: f32 = 256.0;
    const REACH: f32 = 6.0;

    fn new() -> Self {
        let at = |point: usize| point as f32 / Self::POINTS_PER_UNIT - Self::REACH;
        let knots: Vec<f32> = (0..=(2.0 * Self::REACH * Self::POINTS_PER_UNIT) as usize).map(at).collect();
        let values = array(gelu(Tensor::<1>::from_data(knots.as_slice(), &Device::flex())));
        let chord = |point: usize| {
            let slope = (values[point + 1] - values[point]) * Self::POINTS_PER_UNIT;
            (slope, values[point] - slope * knots[point])
        };
        Self { lines: (0..knots.len() - 1).map(chord).collect() }
    }

    fn apply(&self, x: Tensor<2>) -> Tensor<2> {
        let line = |value: &f32| {
            self.lines[(((value + Self::REACH) * Self::POINTS_PER_UNIT) as usize).min(self.lines.len() - 1)]
        };
        let data = x.to_data();
        let (slopes, intercepts): (Vec<f32>, Vec<f32>) =
            data.as_slice::<f32>().expect("the network is in f32").iter().map(line).unzip();
        let [slopes, intercepts] =
            [slopes, intercepts].map(|values| Tensor::from_data(TensorData::new(values, x.dims()), &x.device()));
        x * slopes + intercepts
    }
}

pub struct Encoder {
    gelu: Gelu,
    pieces: Array2<f32>,
    positions: Array2<f32>,
    norm: FrozenNorm,
    layers: Vec<Layer<FrozenLinear, FrozenNorm>>,
    device: Device,
}

impl Encoder {
    pub fn new(MiniLm { pieces, positions, norm, layers }: MiniLm, device: &Device) -> Self {
        let linear =
            |layer: weights::Linear| FrozenLinear(tensor(&layer.weight.t(), device), tensor(&layer.bias, device));
        let frozen =
            |norm: weights::Norm| FrozenNorm(tensor(&norm.weight, device), tensor(&norm.bias, device), norm.epsilon);
        let layers = layers.into_iter().map(|layer| Layer {
            query: linear(layer.query),
            key: linear(layer.key),
            value: linear(layer.value),
            attended: linear(layer.attended),
            attended_norm: frozen(layer.attended_norm),
            widen: linear(layer.widen),
            narrow: linear(layer.narrow),
            norm: frozen(layer.norm),
        });
        Self {
            gelu: Gelu::new(),
            pieces,
            positions,
            norm: frozen(norm),
            layers: layers.collect(),
            device: device.clone(),
        }
    }

    /// A row for each word of each intent, in order.
    pub fn encode(&self, learnt: &Learnt, intents: &[(&Pieces, &Situation)]) -> Tensor<2> {
        let (count, device) = (intents.len(), &self.device);
        let length = intents.iter().map(|(pieces, _)| pieces.ids.len()).max().unwrap_or(0);
        let id = |intent: usize, piece: usize| intents[intent].0.ids.get(piece).map(|&id| id as usize);
        let embedded = Array3::from_shape_fn((count, length, WIDTH), |(intent, piece, part)| {
            self.pieces[[id(intent, piece).unwrap_or(0), part]] + self.positions[[piece, part]]
        });
        let padding =
            Array4::from_shape_fn(
                (count, 1, 1, length),
                |(intent, _, _, piece)| {
                    if id(intent, piece).is_some() { 0.0 } else { -1e4 }
                },
            );
        let padding: Tensor<4> = tensor(&padding, device);
        let states =
            Array2::from_shape_fn((count * length, STATE_WIDTH), |(row, part)| state(intents[row / length].1)[part]);

        let rows = [count * length, WIDTH];
        let heads = |x: Tensor<2>| x.reshape([count, length, HEADS, WIDTH / HEADS]).swap_dims(1, 2);
        let mut x = self.norm.apply(tensor::<3>(&embedded, device).reshape(rows));
        x = x + learnt.state.forward(tensor::<2>(&states, device));
        for (layer, adapter) in self.layers.iter().zip(&learnt.adapters) {
            let scores = heads(layer.query.adapted(&x, &adapter.query)).matmul(heads(layer.key.apply(&x)).transpose());
            let weights = softmax(scores / ((WIDTH / HEADS) as f32).sqrt() + padding.clone(), 3);
            let attended = weights.matmul(heads(layer.value.adapted(&x, &adapter.value))).swap_dims(1, 2).reshape(rows);
            x = layer.attended_norm.apply(x + layer.attended.apply(&attended));
            let wide = self.gelu.apply(layer.widen.adapted(&x, &adapter.widen));
            x = layer.norm.apply(x + layer.narrow.apply(&wide));
        }
        let firsts = intents
            .iter()
            .enumerate()
            .flat_map(|(intent, (pieces, _))| pieces.firsts.iter().map(move |first| (intent * length + first) as i64));
        x.select(0, Tensor::from_data(firsts.collect::<Vec<_>>().as_slice(), device))
    }
}
