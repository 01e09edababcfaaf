//! Draws episodes from seeds.

use std::f64::consts::TAU;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, ensure};
use glam::DVec2;
use rand::rngs::Xoshiro256PlusPlus as Random;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};

use super::chart::Chart;
use super::episode::{NEXT_TO_M, is_blocked, landmark, neighbours};
use super::{Episode, MAX_RANGE_M, Reference, SUCCESS_RADIUS_M, visible_share};
use crate::simulation::{Start, Wind};
use crate::world::{Catalogue, Colour, Habitat, Kind, MAPS, Object, Placement, Scene, Surface, Weather, World};

const RANGE_M: Range<f64> = 50.0..MAX_RANGE_M;
const START_HEIGHT_M: Range<f64> = 10.0..22.0;
/// Sixty decisions cover this, with some to spare for turning and for the final approach.
const LONGEST_REFERENCE_M: f64 = 470.0;
/// A reference path keeps this far inside the map and the gate's range.
const EDGE_M: f64 = 30.0;
/// The standoff from the end of anything longer lies outside the success radius.
const LONGEST_TARGET_M: f64 = 22.0;
const LAUNCH_CLEARING_M: f64 = 5.0;
const WIND_M_S: Range<f64> = 0.0..2.5;
/// The target shows from at least two of the points this far before the end of the reference path.
const SHOWS_FROM_M: [f64; 4] = [15.0, 22.0, 29.0, 36.0];
/// Nothing else that fits the description lies within this angle of the target's bearing.
const UNIQUE_WITHIN_DEG: f64 = 15.0;
const TRIES_PER_MAP: usize = 400;
const MAPS_PER_KIND: usize = 25;
const MAX_KINDS_TRIED: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Split {
    Train,
    /// Other episodes with the maps and kinds of training
    Seen,
    UnseenMap,
    UnseenObject,
}

impl Split {
    pub const ALL: [Self; 4] = [Self::Train, Self::Seen, Self::UnseenMap, Self::UnseenObject];

    /// How many episodes it has.
    pub fn size(self) -> usize {
        [9200, 1400, 1000, 700][self as usize]
    }
}

/// TGIT divides the maps into those that the translator learns on and the rest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Maps {
    #[default]
    All,
    /// All but the third of each biome
    Selected,
    /// The third of each biome
    Unselected,
}

/// The maps, each built when it is first needed.
pub struct Atlas {
    catalogue: Catalogue,
    /// The targets of the unseen-object split.
    unseen_kinds: Vec<Arc<Kind>>,
    seen_kinds: Vec<Arc<Kind>>,
    maps: Vec<OnceLock<(World, Chart)>>,
}

/// What an episode must be like. Drawing these first keeps a hard one from giving way to an easy one.
struct Brief<'a> {
    kind: &'a Kind,
    range_m: f64,
    blocked: bool,
    decoys: usize,
}

impl Atlas {
    /// The glTF models in `other_objects`, if given, take the place of the held-out kinds.
    pub fn new(mut catalogue: Catalogue, other_objects: Option<&std::path::Path>) -> Result<Self> {
        let targets = catalogue.kinds().iter().filter(|kind| is_target(kind)).cloned();
        let (mut unseen_kinds, seen_kinds): (Vec<_>, _) = targets.partition(|kind| kind.held_out);
        if let Some(folder) = other_objects {
            unseen_kinds = catalogue.add_gltf_folder(folder)?.into_iter().filter(|kind| is_target(kind)).collect();
            ensure!(!unseen_kinds.is_empty(), "{folder:?} has no model that measures from 1.5 to {LONGEST_TARGET_M} m");
        }
        Ok(Self { catalogue, unseen_kinds, seen_kinds, maps: MAPS.iter().map(|_| OnceLock::new()).collect() })
    }

    /// The kinds that a split's targets have.
    pub fn kinds(&self, split: Split) -> &[Arc<Kind>] {
        if split == Split::UnseenObject { &self.unseen_kinds } else { &self.seen_kinds }
    }

    fn map(&self, index: usize) -> &(World, Chart) {
        self.maps[index].get_or_init(|| {
            let world = World::of_map(&MAPS[index], &self.catalogue);
            let chart = Chart::of(&world);
            (world, chart)
        })
    }

    /// An episode's world, in its weather.
    pub fn world(&self, episode: &Episode) -> Result<World> {
        let Scene { map, objects, gltf_folders, .. } = &episode.scene;
        let world = match MAPS.iter().position(|known| known.name == map) {
            Some(index) if gltf_folders.is_empty() => {
                let mut world = self.map(index).0.clone();
                objects.iter().try_for_each(|placement| world.place(placement).map(drop))?;
                world
            }
            _ => episode.scene.build(&self.catalogue)?,
        };
        Ok(world.with_weather(Weather::random(episode.seed)))
    }

    /// The benchmark is the first [`Split::size`] episodes of seed 0. Other seeds and numbers give more of the same.
    pub fn episode(&self, split: Split, seed: u32, number: u32) -> Result<Episode> {
        self.episode_on(Maps::All, split, seed, number)
    }

    /// The same, on only some of the split's maps.
    pub fn episode_on(&self, part: Maps, split: Split, seed: u32, number: u32) -> Result<Episode> {
        let random = &mut Random::seed_from_u64(u64::from(seed) << 32 | u64::from(number));
        // Splits never share a stream of numbers.
        let random = &mut Random::seed_from_u64(random.random::<u64>() ^ split as u64);
        let is_in = |&map: &usize| {
            MAPS[map].held_out == (split == Split::UnseenMap)
                && (part == Maps::All || MAPS[map].name.ends_with("-3") == (part == Maps::Unselected))
        };
        let maps: Vec<_> = (0..MAPS.len()).filter(is_in).collect();
        ensure!(part == Maps::All || split != Split::UnseenMap, "only the maps of training are divided");
        let (range_m, blocked, decoys) = (random.random_range(RANGE_M), number % 5 < 3, [1, 2, 0][number as usize % 3]);
        let mut attempts = (0..MAX_KINDS_TRIED).filter_map(|_| {
            let brief = Brief { kind: self.kinds(split).choose(random)?, range_m, blocked, decoys };
            (0..MAPS_PER_KIND).find_map(|_| {
                let map = *maps.choose(random)?;
                (0..TRIES_PER_MAP).find_map(|_| self.attempt(map, &brief, random))
            })
        });
        let episode = attempts.next().context("no map has room for these kinds of object")?;
        let steady_m_s = heading(random) * random.random_range(WIND_M_S);
        let wind = Wind { north_m_s: steady_m_s.x, east_m_s: steady_m_s.y, gust_m_s: 0.2 + steady_m_s.length() / 5.0 };
        Ok(Episode { wind, seed: random.random::<u32>().into(), ..episode })
    }

    fn attempt(&self, map: usize, brief: &Brief, random: &mut Random) -> Option<Episode> {
        let (scenery, chart) = self.map(map);
        let inner_m = World::HALF_SIDE_M - EDGE_M;
        let target_m = DVec2::from([(); 2].map(|()| random.random_range(-inner_m..inner_m))).round();
        suits(scenery, brief.kind, target_m).then_some(())?;
        let start_m = (0..12).map(|_| (target_m + heading(random) * brief.range_m).round()).find(|&start_m| {
            start_m.abs().max_element() < inner_m
                && (RANGE_M.start..=RANGE_M.end).contains(&start_m.distance(target_m))
                && chart.needed_m(start_m).is_some()
                && scenery.surface(start_m) != Surface::Water
                && scenery.has_room(start_m, LAUNCH_CLEARING_M)
                && (!brief.blocked || is_blocked(scenery, start_m, target_m, None))
        })?;

        let mut site = Site { world: scenery.clone(), placed: Vec::new(), start_m };
        let colour = brief.kind.colours.choose(random).copied();
        let id = site.place(brief.kind, colour, target_m, random)?;
        let target = site.world.object(id).clone();
        if landmark(&site.world, &target).is_none() {
            let low = |kind: &&Arc<Kind>| kind.size_m.z < 10.0 && kind.size_m.max_element() >= 3.5;
            let kind = (0..20).filter_map(|_| self.seen_kinds.choose(random)).find(low)?;
            let apart_m = radius_m(kind) + radius_m(brief.kind) + random.random_range(2.0..6.0);
            site.place(kind, kind.colours.choose(random).copied(), target_m + heading(random) * apart_m, random)?;
        }
        let setting = landmark(&site.world, &target)?.kind.name.clone();
        for _ in 0..brief.decoys {
            (0..60).find_map(|_| site.place_decoy(&target, &setting, random))?;
        }
        site.is_unambiguous(id, &setting).then_some(())?;

        let Site { world, placed, .. } = site;
        let mut chart = chart.clone();
        world.objects().skip(id).for_each(|object| chart.add(&world, object));
        let reference =
            chart.plan(&world, start_m, random.random_range(START_HEIGHT_M), &target, LONGEST_REFERENCE_M)?;
        is_flyable(&world, id, &reference).then_some(())?;
        let start = Start { north_east_m: start_m, heading_deg: random.random_range(0..360).into() };
        Some(Episode::new(
            Scene { map: MAPS[map].name.into(), objects: placed, ..Scene::default() },
            &world,
            start,
            &target,
            reference,
        ))
    }
}

/// A map with an episode's objects being put on it.
struct Site {
    world: World,
    placed: Vec<Placement>,
    start_m: DVec2,
}

impl Site {
    fn place(&mut self, kind: &Kind, colour: Option<Colour>, at_m: DVec2, random: &mut Random) -> Option<usize> {
        let at_m = (at_m * 10.0).round() / 10.0;
        (suits(&self.world, kind, at_m) && at_m.distance(self.start_m) > radius_m(kind) + 2.0 * LAUNCH_CLEARING_M)
            .then_some(())?;
        let heading_deg = random.random_range(0..360).into();
        self.placed.push(Placement { kind: kind.name.clone(), colour, north_m: at_m.x, east_m: at_m.y, heading_deg });
        self.world.place(self.placed.last()?).ok()
    }

    /// Near the straight line, in another colour or, less often, in the same colour and another setting.
    fn place_decoy(&mut self, target: &Object, setting: &str, random: &mut Random) -> Option<usize> {
        let along_m = self.start_m.lerp(target.north_east_m, random.random_range(0.25..0.9));
        let at_m = along_m + heading(random) * random.random_range(0.0..25.0);
        let colour = if random.random_bool(0.25) { target.colour } else { target.kind.colours.choose(random).copied() };
        let decoy = Object { north_east_m: at_m, colour, ..target.clone() };
        let fits = at_m.distance(target.north_east_m) > SUCCESS_RADIUS_M + 1.0
            && at_m.distance(self.start_m) < target.north_east_m.distance(self.start_m) - 1.0
            && suits(&self.world, &target.kind, at_m)
            && !self.is_twin(&decoy, target, setting);
        fits.then(|| self.place(&target.kind, colour, at_m, random))?
    }

    /// The target's description fits it too, even with "next to" taken loosely.
    fn is_twin(&self, other: &Object, target: &Object, setting: &str) -> bool {
        target.colour.is_none_or(|colour| other.colour == Some(colour))
            && neighbours(&self.world, other, 1.5 * NEXT_TO_M).any(|near| near.kind.name == setting)
    }

    fn is_unambiguous(&self, id: usize, setting: &str) -> bool {
        let target = self.world.object(id);
        let others = self.world.objects().enumerate().filter(|&(other, _)| other != id).map(|(_, other)| other);
        others.filter(|other| other.kind.nouns.contains(&target.kind.name)).all(|other| {
            let (way_m, other_way_m) = (target.north_east_m - self.start_m, other.north_east_m - self.start_m);
            let that_way = way_m.angle_to(other_way_m).abs().to_degrees() < UNIQUE_WITHIN_DEG
                && other_way_m.length() < MAX_RANGE_M + SUCCESS_RADIUS_M;
            way_m.distance(other_way_m) > SUCCESS_RADIUS_M && !(that_way && self.is_twin(other, target, setting))
        })
    }
}

fn is_target(kind: &Kind) -> bool {
    kind.is_target() && kind.model_sizes_m().all(|size_m| size_m.truncate().max_element() <= LONGEST_TARGET_M)
}

fn is_flyable(world: &World, target: usize, reference: &Reference) -> bool {
    let shows = |before_m: &&f64| visible_share(world, target, reference.at(reference.length_m() - **before_m)) >= 0.5;
    let end_m = reference.end_ned_m().truncate().distance(world.object(target).north_east_m);
    end_m < SUCCESS_RADIUS_M * 0.7 && SHOWS_FROM_M.iter().filter(shows).count() >= 2
}

fn suits(world: &World, kind: &Kind, at_m: DVec2) -> bool {
    let habitat = match world.surface(at_m) {
        Surface::Water => Habitat::Water,
        Surface::Road => Habitat::Road,
        _ => Habitat::Land,
    };
    // Whatever drives on a road can also park beside it.
    let at_home = habitat == kind.habitat || (habitat, kind.habitat) == (Habitat::Land, Habitat::Road);
    at_home && world.has_room(at_m, radius_m(kind) + 1.0)
}

fn radius_m(kind: &Kind) -> f64 {
    kind.size_m.truncate().length() / 2.0
}

fn heading(random: &mut Random) -> DVec2 {
    DVec2::from_angle(random.random_range(0.0..TAU))
}
