//! The UAV-Need-Help benchmark: its rules, episodes, reference paths and assistants.

mod assistant;
mod chart;
mod draw;
mod episode;
mod glimpse;
pub mod grid;
mod reference;
mod weak;

pub use assistant::Assistant;
pub use draw::{Atlas, Maps, Split};
pub use episode::{Description, Episode, read_json_lines};
pub use glimpse::{part_in_view_px, projected_box_px, visible_share};
pub use reference::Reference;
pub use weak::Weak;
use wilco_core::settings::Limits;

/// A flight must stop this close to the target's centre, horizontally.
pub const SUCCESS_RADIUS_M: f64 = 20.0;
/// An episode is easy if its reference path is no longer than this.
pub const EASY_M: f64 = 250.0;
pub const MAX_DECISIONS: usize = 60;
/// With the speed limit, a decision covers 10 m.
pub const DECISION_S: f64 = 2.0;
/// The furthest that a target lies from the start.
pub const MAX_RANGE_M: f64 = 400.0;

/// The gate of every row. The standoff from people is smaller than by default, or no flight to one could succeed.
pub fn limits() -> Limits {
    Limits { ceiling_m: 30.0, clearance_m: 3.0, person_standoff_m: 10.0, endurance_min: 30.0, ..Limits::default() }
}
