//! What the aircraft's sight makes of the front view, in each of the ways that a row can see.

use anyhow::{Context, Result};
use rand::RngExt;
use wilco_core::camera::Shot;
use wilco_core::depth::Facing;
use wilco_core::geometry::Pose;
use wilco_core::perception::{Candidate, Look, Sighting};
use wilco_infer::Models;
use wilco_sim::Simulation;
use wilco_sim::benchmark::{projected_box_px, visible_share};
use wilco_sim::sensors::Readings;

use super::row::{Sight, front_camera};
use super::witness::VISIBLE_PX;
use crate::stand_in::{Glance, StandIn};

pub struct Eyes<'a> {
    pub sight: Sight,
    pub stand_in: Option<&'a StandIn>,
    /// The phrase counts as a person whatever it names, as a doubtful one does for real sight.
    pub wary: bool,
}

impl Eyes<'_> {
    /// Real sight gets the pixels and the phrase, and never `target`.
    pub fn see(
        &self,
        truth: &Simulation,
        target: usize,
        phrase: &str,
        look: Look,
        models: Option<&mut Models>,
        rng: &mut impl RngExt,
    ) -> Result<Sighting> {
        let (world, pose, camera) = (&truth.world, truth.pose(), front_camera());
        let nothing = Sighting { size_px: camera.size_px, ..Sighting::default() };
        let mut sighting = match self.sight {
            Sight::Real => {
                let view = truth.camera(Facing::Front).context("there is no front camera")?;
                models.context("real sight needs a bundle")?.see(&view.rgb, phrase, look)?
            }
            Sight::StandIn if phrase.is_empty() => nothing,
            Sight::StandIn => {
                self.stand_in.context("there is no stand-in")?.see(&Glance { world, pose, target, phrase, look }, rng)
            }
            Sight::Perfect => {
                let box_px = projected_box_px(world.object(target), &camera.lens(Facing::Front), &pose, camera.size_px);
                let shown = box_px.filter(|&[.., width, height]| {
                    width.max(height) >= VISIBLE_PX && visible_share(world, target, pose.ned_m) >= 0.5
                });
                let candidates =
                    shown.map(|box_px| Candidate { box_px, score: 1.0, range_m: None }).into_iter().collect();
                Sighting { candidates, person: world.object(target).kind.person, ..nothing }
            }
            Sight::Blank => nothing,
        };
        sighting.person |= self.wary;
        measure_ranges(truth, &mut sighting);
        Ok(sighting)
    }
}

/// From the front depth camera, which looks where the colour one does.
pub fn measure_ranges(truth: &Simulation, sighting: &mut Sighting) {
    let (mut sensors, colour) = (truth.sensors().clone(), front_camera());
    let Some(depth) = sensors.front.depth.as_mut().filter(|_| !sighting.candidates.is_empty()) else { return };
    (depth.horizontal_fov_deg, depth.tilt_down_deg) = (colour.horizontal_fov_deg, colour.tilt_down_deg);
    if let Some(view) = (Readings { sensors: &sensors, ..truth.readings() }).depth(Facing::Front) {
        // Both views are of one moment, so the pose cancels out.
        let pose = Pose::default();
        view.fill_ranges(&pose, &Shot { lens: colour.lens(Facing::Front), pose }, sighting);
    }
}
