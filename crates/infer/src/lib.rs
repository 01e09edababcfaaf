//! Runs a Wilco model bundle with ONNX Runtime. Nothing here downloads anything.

pub mod bundle;
pub mod cache;
pub mod contract;
mod error;
pub mod language;
mod models;
pub mod navigator;
pub mod parallax;
mod picture;
pub mod runtime;
pub mod sight;
pub mod sweep;
pub mod translator;
mod understand;

pub use error::Error;
pub use models::{Models, Options};
pub use picture::{decode_image, draw_box};
pub use sight::EncodedFrame;
pub use understand::Heard;
