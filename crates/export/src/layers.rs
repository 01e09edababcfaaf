//! The layers of a transformer, written into a [`Graph`]. Activations are batch by tokens by width.

use ndarray::{Array1, Array2, ArrayRef2, Axis};

use crate::graph::Attribute::{Float, Int};
use crate::graph::{Graph, Value};
use crate::weights::{Linear, Norm};

/// Keeps a token that is all zeros from being divided by zero.
const SMALLEST_SCALE: f32 = 1e-6;
/// The largest weight in a product. An x86 processor without VNNI adds two products of a byte and a weight in 16 bits,
/// which larger weights overflow; the runtime's way round that is a quarter slower.
const LARGEST_WEIGHT: i8 = 64;

/// On an Intel processor with AMX, ONNX Runtime 1.23 gives wrong products for 32 tokens or more if the outputs end
/// part-way through a second tile. So they are padded to whole tiles.
const TILE_OUTPUTS: usize = 16;

/// How a linear layer multiplies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    Float,
    /// int8 weights with a scale for each output. The input is quantized as it runs, with one scale for all tokens.
    Int8,
    /// As `Int8`, with a scale for each token. For inputs where a few tokens are far larger than the rest, as after
    /// an MLP's activation: one scale would round the rest to nothing.
    Int8PerToken,
}

/// Which tokens a token sees. Inputs are never padded, so there is no mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Attend {
    All,
    /// Itself and those before it.
    Backward,
}

impl Graph {
    pub fn linear(&self, x: Value, layer: &Linear, precision: Precision) -> Value {
        let bias = || self.constant(&layer.bias);
        match precision {
            Precision::Float => self.add(self.op("MatMul", &[x, self.constant(&layer.weight.t())]), bias()),
            Precision::Int8 => self.int8_product(x, &layer.weight, Some(&layer.bias)),
            Precision::Int8PerToken => {
                let largest = self.op("ReduceMax", &[self.op("Abs", &[x]), self.ints(&[-1])]);
                let scale = self.add(largest, self.scalar(SMALLEST_SCALE));
                let product = self.int8_product(self.op("Div", &[x, scale]), &layer.weight, None);
                self.add(self.mul(product, scale), bias())
            }
        }
    }

    pub fn layer_norm(&self, x: Value, norm: &Norm) -> Value {
        let inputs = [x, self.constant(&norm.weight), self.constant(&norm.bias)];
        self.op_with("LayerNormalization", &inputs, &[Float("epsilon", norm.epsilon)])
    }

    /// Scaled dot-product attention on projected queries, keys and values, before the output projection.
    pub fn attention(&self, [queries, keys, values]: [Value; 3], heads: i64, attend: Attend) -> Value {
        let settings = [Int("num_heads", heads), Int("unidirectional", (attend == Attend::Backward).into())];
        self.op_with("com.microsoft.MultiHeadAttention", &[queries, keys, values], &settings)
    }

    /// Rows `ids` of a table, which is stored as int8 with a scale for each row.
    pub fn embedding(&self, ids: Value, table: &ArrayRef2<f32>) -> Value {
        let (rows, scales) = quantize_rows(table, i8::MAX);
        let rows = self.op("Gather", &[self.constant(&rows), ids]);
        self.mul(self.to_f32(rows), self.op("Gather", &[self.constant(&scales.insert_axis(Axis(1))), ids]))
    }

    /// Scales each token to length 1.
    pub fn unit_length(&self, x: Value) -> Value {
        self.op_with("LpNormalization", &[x], &[Int("axis", -1), Int("p", 2)])
    }

    fn int8_product(&self, x: Value, weight: &ArrayRef2<f32>, bias: Option<&Array1<f32>>) -> Value {
        let (outputs, padded) = (weight.nrows(), weight.nrows().next_multiple_of(TILE_OUTPUTS));
        let weight = Array2::from_shape_fn((padded, weight.ncols()), |at| weight.get(at).copied().unwrap_or(0.0));
        let pad = |bias: &Array1<f32>| Array1::from_shape_fn(padded, |at| bias.get(at).copied().unwrap_or(0.0));
        let bias = bias.map_or(Value::ABSENT, |bias| self.constant(&pad(bias)));
        let (rows, scales) = quantize_rows(&weight, LARGEST_WEIGHT);
        let zero_points = self.constant(&Array1::<i8>::zeros(scales.len()));
        let inputs = [x, self.constant(&rows.t()), self.constant(&scales), zero_points, bias];
        let product = self.op("com.microsoft.DynamicQuantizeMatMul", &inputs);
        if padded == outputs { product } else { self.slice(product, -1, 0, outputs as i64) }
    }
}

/// Symmetric int8, and the scale of each row.
fn quantize_rows(matrix: &ArrayRef2<f32>, largest_step: i8) -> (Array2<i8>, Array1<f32>) {
    let largest = matrix.map_axis(Axis(1), |row| row.fold(SMALLEST_SCALE, |largest, x| largest.max(x.abs())));
    let scales = largest / f32::from(largest_step);
    let steps = &matrix.view() / &scales.view().insert_axis(Axis(1));
    (steps.mapv(|step| step.round() as i8), scales)
}
