//! Commands, missions and the safety gate, with no I/O, clock or threads.
//!
//! [`Core`] is a state machine that is handed the time. Events go in and actions come out:
//!
//! ```
//! use wilco_core::{Action, Core, Event, TICK_MS, settings::Settings};
//!
//! let mut core = Core::new(Settings::default(), 0);
//! for now in (0..1000).step_by(TICK_MS as usize) {
//!     for action in core.handle(now, Event::Tick) {
//!         // Nobody has sent `enable`, so nothing goes to the autopilot.
//!         assert!(!matches!(action, Action::Stream(_) | Action::Command(_)));
//!     }
//! }
//! ```
//!
//! `machine/intents.rs` has the path of one intent, and `gate/` all that limits where the aircraft goes.
#![forbid(unsafe_code)]

pub mod aircraft;
mod approach;
pub mod camera;
pub mod command;
mod context;
pub mod depth;
pub mod dialogue;
mod event;
pub mod fault;
pub mod gate;
pub mod geometry;
mod height_map;
pub mod hint;
pub mod inbox;
mod machine;
mod mission;
pub mod navigation;
mod pace;
pub mod perception;
pub mod photo;
mod plan;
pub mod preflight;
pub mod readback;
mod search;
pub mod settings;
pub mod stop_words;
pub mod sweep;
pub mod telemetry;
mod track;
mod trajectory;
mod view;
mod visit;
mod way_home;
pub mod wire;
pub mod wording;

pub use event::{Action, Answer, AutopilotCommand, Event, Job, JobId};
pub use glam;
pub use machine::Core;

/// Milliseconds on the aircraft's own monotonic clock.
pub type Millis = u64;

/// The period of [`Event::Tick`], and so of the setpoint stream.
pub const TICK_MS: Millis = 50;

pub(crate) fn millis(seconds: f64) -> Millis {
    (seconds * 1000.0) as Millis
}

pub(crate) fn seconds(millis: Millis) -> f64 {
    millis as f64 / 1000.0
}

/// A value and the time at which it was true.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Timed<T> {
    pub at: Millis,
    pub value: T,
}

/// The value, unless it is absent or older than `max_age_ms`.
pub(crate) fn fresh<T: Copy>(timed: Option<Timed<T>>, now: Millis, max_age_ms: Millis) -> Option<T> {
    timed.filter(|timed| now.saturating_sub(timed.at) <= max_age_ms).map(|timed| timed.value)
}
