//! The things seen on a search that may be its target, each with the evidence of every look.

use glam::{DVec2, DVec3};
use serde::{Deserialize, Serialize};

use super::offer::{Offer, Spotted};
use crate::Millis;
use crate::camera::Shot;
use crate::context::Context;
use crate::gate::Standoff;
use crate::navigation::{Evidence, Lead, MAX_LEADS};
use crate::perception::{Candidate, LEAD_MEMORY_LOOKS, Sighting};
use crate::track::Track;

/// A box that no track claims continues a lead this near to it, if their sizes agree.
const SAME_PLACE_M: f64 = 4.0;
const SAME_SIZE_RATIO: f32 = 1.7;
/// What a lead's promise gains while it is new, since more looks are to come. It is a logarithm.
const NEW_PROMISE: f64 = 2.0;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Leads(Vec<Kept>);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Kept {
    thing: Spotted,
    sightings: u32,
    looks_ago: usize,
    /// Its frame had others that fit the phrase as well.
    one_of_several: bool,
    #[serde(default)]
    evidence: Evidence,
    /// What the gate keeps off, if it is a person.
    #[serde(default)]
    kept_off: Option<Standoff>,
}

/// One look, and what it counts for.
pub(super) struct Looked<'a> {
    pub shot: Shot,
    pub sighting: &'a Sighting,
    pub captured_at: Millis,
    pub weight: f32,
}

impl Looked<'_> {
    fn size_m(&self, track: &Track, seen: &Candidate) -> f32 {
        let size_rad = 2.0 * seen.half_px().element_product().sqrt() / self.shot.lens.focal_px(self.sighting.size_px);
        (size_rad * track.ned_m().distance(self.shot.eye_ned_m())) as f32
    }
}

impl Kept {
    fn new(thing: Spotted) -> Self {
        Self { thing, sightings: 0, looks_ago: 0, one_of_several: false, evidence: Evidence::default(), kept_off: None }
    }

    fn weight(&self) -> f64 {
        (self.evidence.score_sum + self.evidence.fits).into()
    }

    fn seen_again(&mut self, cx: &mut Context, look: &Looked, track: Track, seen: Candidate) {
        let &Looked { sighting, captured_at, weight, .. } = look;
        let fits = sighting.fitting().contains(&seen);
        (self.thing, self.looks_ago) = (Spotted { track, seen, captured_at }, 0);
        self.one_of_several = fits && sighting.several;
        self.sightings += u32::from(fits);
        let evidence = &mut self.evidence;
        evidence.glimpses += weight;
        evidence.fits += weight * f32::from(fits);
        evidence.sole_fits += weight * f32::from(fits && !sighting.several);
        evidence.score_sum += weight * seen.score;
        evidence.best_score = evidence.best_score.max(seen.score);
        evidence.size_m = look.size_m(&track, &seen);
        // A person is kept clear of from the first find, whether or not the flight is confirmed.
        if sighting.person && (self.kept_off.is_some() || sighting.candidates.contains(&seen)) {
            cx.airspace.keep_off(track.standoff(), self.kept_off.replace(track.standoff()));
        }
    }

    /// Whether a track that starts in this look is of the same thing, seen from another side or after a gap.
    fn is_continued_by(&self, track: &Track, size_m: f32) -> bool {
        let apart_m = (track.ned_m() - self.thing.track.ned_m()).truncate().length();
        self.looks_ago > 0
            && apart_m < SAME_PLACE_M + f64::from(size_m) / 2.0
            && (size_m / self.evidence.size_m).ln().abs() < SAME_SIZE_RATIO.ln()
    }
}

impl Leads {
    /// `astray` says how far a place is from where the target was said to be, in units of that report's doubt.
    pub fn take_in(&mut self, cx: &mut Context, look: &Looked, astray: impl Fn(DVec2) -> f64) {
        let Looked { shot, sighting, .. } = look;
        let all = Sighting { candidates: [&sighting.candidates[..], &sighting.faint].concat(), ..(*sighting).clone() };
        let mut unclaimed = all.clone();
        for kept in &mut self.0 {
            let mut track = kept.thing.track;
            kept.looks_ago += 1;
            if let Some(seen) = track.update(&cx.airspace, shot, &unclaimed) {
                unclaimed.candidates.retain(|other| *other != seen);
                kept.seen_again(cx, look, track, seen);
            }
        }
        for seen in unclaimed.candidates {
            let Some(track) = Track::start(cx.now, &cx.airspace, shot, &all, &seen) else { continue };
            let same = self.0.iter().position(|kept| kept.is_continued_by(&track, look.size_m(&track, &seen)));
            let index = same.unwrap_or_else(|| {
                self.0.push(Kept::new(Spotted { track, seen, captured_at: look.captured_at }));
                self.0.len() - 1
            });
            self.0[index].seen_again(cx, look, track, seen);
        }
        for Kept { thing, looks_ago, evidence, .. } in &mut self.0 {
            if *looks_ago == 0 || shot.lens.project(&shot.pose, sighting.size_px, thing.track.ned_m()).is_some() {
                evidence.chances += look.weight;
            }
        }
        let promise = |kept: &Kept| {
            kept.weight().ln() + NEW_PROMISE / (kept.looks_ago as f64 + 1.0)
                - astray(kept.thing.track.ned_m().truncate()).ln_1p()
        };
        self.0.sort_by(|a, b| promise(b).total_cmp(&promise(a)));
        self.0.truncate(MAX_LEADS);
    }

    /// Of the leads that can still be offered and have this much evidence, the most promising first.
    pub fn places_m(&self, evidence: f64) -> impl Iterator<Item = DVec2> {
        let counts = move |kept: &&Kept| kept.looks_ago < LEAD_MEMORY_LOOKS && kept.weight() >= evidence;
        self.0.iter().filter(counts).map(|kept| kept.thing.track.ned_m().truncate())
    }

    /// `relative` turns a place into forward and right of the aircraft.
    pub fn for_navigator(&self, relative: impl Fn(DVec3) -> DVec2) -> Vec<Lead> {
        let lead =
            |&Kept { thing: Spotted { track, seen, captured_at }, sightings, looks_ago, evidence, .. }: &Kept| {
                let (offset_m, doubt_m) = (relative(track.ned_m()), track.doubt_m());
                Lead { offset_m, doubt_m, seen, captured_at, sightings, looks_ago, evidence }
            };
        self.0.iter().map(lead).collect()
    }

    /// Shows the lead that the navigator took, and after it those that sight could not tell from it.
    pub fn offer(&self, cx: &mut Context, lead: usize) -> Option<Offer> {
        let taken = self.0.get(lead).filter(|kept| kept.looks_ago < LEAD_MEMORY_LOOKS)?;
        let rivals = self.0.iter().filter(|other| {
            taken.one_of_several
                && other.one_of_several
                && other.thing.captured_at == taken.thing.captured_at
                && other.thing != taken.thing
        });
        Offer::show(cx, [taken].into_iter().chain(rivals).map(|kept| kept.thing))
    }
}
