//! The graph builder's layers, run by ONNX Runtime, against the same arithmetic in ndarray.

use ndarray::{Array1, Array2, Axis, Ix3, s};
use ort::value::Tensor;
use wilco_export::graph::{Graph, Value};
use wilco_export::layers::{Attend, Precision};
use wilco_export::weights::{Linear, Norm};
use wilco_infer::contract::{ANY, Contract, Port};
use wilco_infer::runtime::Runtime;

/// With many tokens, this width is one that AMX gets wrong unless it is padded.
const WIDTH: usize = 24;
const SHAPE: &[i64] = &[1, ANY, WIDTH as i64];
const LAYER: Contract =
    Contract { file: "layer.onnx", inputs: &[Port::f32("x", SHAPE)], outputs: &[Port::f32("y", SHAPE)] };

fn ripple(rows: usize, phase: f32) -> Array2<f32> {
    Array2::from_shape_fn((rows, WIDTH), |(row, column)| ((row * WIDTH + column).pow(2) as f32 * 0.37 + phase).sin())
}

fn run(x: &Array2<f32>, layer: impl Fn(&Graph, Value) -> Value) -> Array2<f32> {
    wilco_export::ensure_runtime().unwrap();
    let graph = Graph::new(&LAYER);
    graph.output("y", layer(&graph, graph.input("x")));
    let mut session = Runtime::load(None, 1).unwrap().session(&graph.finish(), &LAYER).unwrap();
    let outputs = session.run(ort::inputs![Tensor::from_array(x.clone().insert_axis(Axis(0))).unwrap()]).unwrap();
    outputs["y"].try_extract_array().unwrap().into_dimensionality::<Ix3>().unwrap().index_axis(Axis(0), 0).to_owned()
}

fn largest(error: Array2<f32>) -> f32 {
    error.fold(0.0, |largest, x| x.abs().max(largest))
}

/// The largest error on all tokens but the first, which is multiplied by `first_token_gain`.
fn linear_error(precision: Precision, first_token_gain: f32) -> f32 {
    let layer = Linear { weight: ripple(WIDTH, 1.0), bias: Array1::linspace(-1.0, 1.0, WIDTH) };
    let mut x = ripple(36, 2.0);
    x.row_mut(0).mapv_inplace(|x| x * first_token_gain);
    let error = run(&x, |graph, x| graph.linear(x, &layer, precision)) - (x.dot(&layer.weight.t()) + &layer.bias);
    largest(error.slice_move(s![1.., ..]))
}

#[test]
fn linear_layers_match_the_product() {
    assert!(linear_error(Precision::Float, 1.0) < 1e-5);
    assert!(linear_error(Precision::Int8, 1.0) < 0.1);
}

#[test]
fn per_token_scaling_protects_small_tokens_from_a_huge_one() {
    assert!(linear_error(Precision::Int8, 300.0) > 1.0);
    assert!(linear_error(Precision::Int8PerToken, 300.0) < 0.1);
}

#[test]
fn layer_norm_standardises_each_token() {
    let norm = Norm { weight: Array1::from_elem(WIDTH, 2.0), bias: Array1::ones(WIDTH), epsilon: 1e-5 };
    for token in run(&ripple(3, 0.0), |graph, x| graph.layer_norm(x, &norm)).rows() {
        assert!((token.mean().unwrap() - 1.0).abs() < 1e-3 && (token.std(0.0) - 2.0).abs() < 1e-3);
    }
}

#[test]
fn attention_mixes_each_head_by_its_own_softmax() {
    let x = ripple(4, 0.0);
    let mixed = run(&x, |graph, x| graph.attention([x, x, x], 2, Attend::All));
    for columns in [s![.., ..12], s![.., 12..]] {
        let head = x.slice(columns);
        let weights = (head.dot(&head.t()) / 12_f32.sqrt()).exp();
        let expected = (&weights / &weights.sum_axis(Axis(1)).insert_axis(Axis(1))).dot(&head);
        assert!(largest(expected - mixed.slice(columns)) < 1e-5);
    }
}
