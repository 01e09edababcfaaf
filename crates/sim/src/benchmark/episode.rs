//! One task: where the aircraft starts, what it must find, and a way there.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use glam::{DVec2, DVec3};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wilco_core::geometry::wrap_deg;

use super::{EASY_M, Reference, SUCCESS_RADIUS_M, limits};
use crate::simulation::{Start, Wind};
use crate::world::{Object, Scene, World};

/// The version of the file format.
const FORMAT: u32 = 1;
const MAX_FILE_BYTES: u64 = 256 << 20;
/// A thing is "next to" another across a gap of at most this.
pub(super) const NEXT_TO_M: f64 = 12.0;
/// Nothing smaller is a landmark.
const LANDMARK_SIZE_M: f64 = 3.0;
/// A flown reference path keeps a point this often.
const FLOWN_SPACING_M: f64 = 4.0;
/// A flown reference path starts once the aircraft is this high.
const AIRBORNE_M: f64 = 5.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Episode {
    pub(super) format: u32,
    pub scene: Scene,
    pub start: Start,
    pub wind: Wind,
    /// Of the weather, the gusts and the sensors' noise.
    pub seed: u64,
    pub target_north_east_m: DVec2,
    pub description: Description,
    /// It starts at the height to which the aircraft takes off.
    pub reference: Reference,
}

/// All that the aircraft is told.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Description {
    /// From the nose at the start, clockwise, in whole degrees.
    pub bearing_deg: f64,
    /// Such as "red truck".
    pub object: String,
    /// The kind of thing that it stands next to.
    pub landmark: Option<String>,
    /// What it stands on.
    pub surface: String,
}

impl Description {
    /// What sight looks for.
    pub fn phrase(&self) -> String {
        self.landmark.as_ref().map_or(self.object.clone(), |landmark| format!("{} next to the {landmark}", self.object))
    }

    /// Direction, object and surroundings.
    pub fn instruction(&self) -> String {
        let side = if self.bearing_deg < 0.0 { "left" } else { "right" };
        let (degrees, phrase, surface) = (self.bearing_deg.abs(), self.phrase(), &self.surface);
        format!("Fly to the {phrase}, {degrees} degrees to your {side}. It is on the {surface}.")
    }
}

/// Between their footprints, or a little less.
fn gap_m(from: &Object, to: &Object) -> f64 {
    to.distance_m(from.north_east_m.extend(to.centre_ned_m().z)) - from.size_m.truncate().max_element() / 2.0
}

/// What lies within a gap of `object`, itself included.
pub(super) fn neighbours<'a>(world: &'a World, object: &Object, most_m: f64) -> impl Iterator<Item = &'a Object> {
    /// From its centre, nothing that one would call a landmark reaches further.
    const REACH_M: f64 = 45.0;
    let near = world.objects_near(object.north_east_m, most_m + REACH_M).into_iter().map(|id| world.object(id));
    near.filter(move |other| gap_m(object, other) <= most_m)
}

/// The nearest sizeable thing of another kind, if it is next to `object`.
pub(super) fn landmark<'a>(world: &'a World, object: &Object) -> Option<&'a Object> {
    let others = neighbours(world, object, NEXT_TO_M)
        .filter(|other| other.size_m.max_element() >= LANDMARK_SIZE_M && !other.kind.nouns.contains(&object.kind.name));
    others.min_by(|a, b| gap_m(object, a).total_cmp(&gap_m(object, b)))
}

impl Episode {
    pub(super) fn new(scene: Scene, world: &World, start: Start, target: &Object, reference: Reference) -> Self {
        let toward_deg = (target.north_east_m - start.north_east_m).to_angle().to_degrees();
        let description = Description {
            bearing_deg: wrap_deg(toward_deg - start.heading_deg).round() + 0.0,
            object: target.to_string(),
            landmark: landmark(world, target).map(|landmark| landmark.kind.name.clone()),
            surface: world.surface(target.north_east_m).name().into(),
        };
        let (wind, target_north_east_m) = (Wind::default(), target.north_east_m);
        Self { format: FORMAT, scene, start, wind, seed: 0, target_north_east_m, description, reference }
    }

    /// Makes a person's flight the reference. The target is the thing nearest to where it ended.
    pub fn from_flight(scene: &Scene, world: &World, start: Start, track_ned_m: &[DVec3]) -> Result<Self> {
        let is_airborne = |point: &DVec3| world.ground_down_m(point.truncate()) - point.z >= AIRBORNE_M;
        let end_m = track_ned_m.last().context("nothing was flown")?.truncate();
        let mut points: Vec<DVec3> = track_ned_m.iter().copied().filter(is_airborne).collect();
        points.dedup_by(|next, kept| next.distance(*kept) < FLOWN_SPACING_M);
        // The aircraft takes off by itself, so the climb on the spot is no part of the path.
        let climb =
            points.iter().take_while(|point| point.truncate().distance(start.north_east_m) < FLOWN_SPACING_M).count();
        let reference = Reference::try_from(points.split_off(climb.saturating_sub(1)));
        let reference = reference.ok().with_context(|| format!("the flight went nowhere above {AIRBORNE_M} m"))?;

        let range_m = |object: &Object| object.north_east_m.distance(end_m);
        let targets = world.objects().filter(|object| object.kind.is_target() && range_m(object) <= SUCCESS_RADIUS_M);
        let target = targets.min_by(|a, b| range_m(a).total_cmp(&range_m(b)));
        let target = target.with_context(|| format!("the flight ended over {SUCCESS_RADIUS_M} m from any target"))?;
        ensure!(
            target.north_east_m.distance(start.north_east_m) > SUCCESS_RADIUS_M,
            "the flight ended at the {target}, which is within {SUCCESS_RADIUS_M} m of its start"
        );
        Ok(Self::new(scene.clone(), world, start, target, reference))
    }

    pub fn is_easy(&self) -> bool {
        self.reference.length_m() <= EASY_M
    }

    /// The target's id in the episode's world.
    pub fn target(&self, world: &World) -> Result<usize> {
        let is_it = |object: &Object| {
            object.north_east_m.distance(self.target_north_east_m) < 0.5
                && object.to_string() == self.description.object
        };
        let (object, at) = (&self.description.object, self.target_north_east_m);
        world.objects().position(is_it).with_context(|| format!("its world has no {object:?} at {at}"))
    }

    /// The straight line to the target runs into something at every height up to the ceiling.
    pub fn is_blocked(&self, world: &World, target: usize) -> bool {
        is_blocked(world, self.start.north_east_m, self.target_north_east_m, Some(target))
    }

    /// Another of the target's kind is nearer to the start.
    pub fn has_decoy(&self, world: &World, target: usize) -> bool {
        let (target, range_m) =
            (world.object(target), |object: &Object| object.north_east_m.distance(self.start.north_east_m));
        world.objects().any(|other| other.kind.name == target.kind.name && range_m(other) < range_m(target))
    }

    /// One episode, or several, each a JSON object.
    pub fn read(path: &Path) -> Result<Vec<Self>> {
        let read = || {
            let episodes: Vec<Self> = read_json_lines(path)?;
            ensure!(!episodes.is_empty(), "it has no episodes");
            ensure!(episodes.iter().all(|episode| episode.format == FORMAT), "this program reads only format {FORMAT}");
            Ok(episodes)
        };
        read().with_context(|| format!("the episodes in {path:?} cannot be used"))
    }

    /// Never replaces a file.
    pub fn write(&self, path: &Path) -> Result<()> {
        let write = || anyhow::Ok(writeln!(File::create_new(path)?, "{}", serde_json::to_string(self)?)?);
        write().with_context(|| format!("cannot write {path:?}"))
    }
}

/// The JSON values in a file, one after another.
pub fn read_json_lines<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let text = std::io::read_to_string(File::open(path)?.take(MAX_FILE_BYTES + 1))?;
    ensure!(text.len() as u64 <= MAX_FILE_BYTES, "it is larger than {} MB", MAX_FILE_BYTES >> 20);
    Ok(serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}')).into_iter().collect::<Result<_, _>>()?)
}

/// Follows the ground at each of several heights, with rays against the real geometry.
pub(super) fn is_blocked(world: &World, from_m: DVec2, to_m: DVec2, ignoring: Option<usize>) -> bool {
    const HEIGHTS: u32 = 6;
    const LEG_M: f64 = 20.0;
    let legs = (from_m.distance(to_m) / LEG_M).ceil();
    (1..=HEIGHTS).rev().all(|level| {
        let at = |leg: u32| {
            let place_m = from_m.lerp(to_m, f64::from(leg) / legs);
            place_m.extend(world.ground_down_m(place_m) - limits().ceiling_m * f64::from(level) / f64::from(HEIGHTS))
        };
        (0..legs as u32).any(|leg| {
            let (way, length_m) = (at(leg + 1) - at(leg)).normalize_and_length();
            world.ray(at(leg), way, length_m).is_some_and(|hit| hit.object.is_none() || hit.object != ignoring)
        })
    })
}
