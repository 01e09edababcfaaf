//! What a hurried operator would say in place of an episode's instruction. The sentences are model-written.
//!
//! Results depend on every word and share here, so a test pins the texts.

use rand::rngs::Xoshiro256PlusPlus as Random;
use rand::{RngExt, SeedableRng};

use super::Episode;

const SENTENCES: [&str; 10] = [
    "go to the {target} {way}",
    "head for the {target} {way}",
    "fly toward the {target} {way}",
    "the {target} is {way}, go there",
    "hey drone, your destination is the {target} {way}",
    "fly over to the {target}, it's {way}",
    "can you get to the {target} {way}",
    "there's a {target} {way}. Go to it",
    "I need you at the {target} {way}",
    "approach the {target} {way} please",
];
const BESIDE: [&str; 3] = ["by", "near", "next to"];
const HOURS: [&str; 12] =
    ["twelve", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven"];
const POINTS: [&str; 16] = [
    "north",
    "north-northeast",
    "northeast",
    "east-northeast",
    "east",
    "east-southeast",
    "southeast",
    "south-southeast",
    "south",
    "south-southwest",
    "southwest",
    "west-southwest",
    "west",
    "west-northwest",
    "northwest",
    "north-northwest",
];
const SIDES: [&str; 8] = [
    "straight ahead",
    "ahead and to the right",
    "on your right",
    "behind you to the right",
    "behind you",
    "behind you to the left",
    "on your left",
    "ahead and to the left",
];

/// A short intent: a rough direction, the object, and half of the time its landmark.
#[derive(Clone, Debug, PartialEq)]
pub struct Weak {
    pub text: String,
    /// The words of the text that describe the target.
    pub target: String,
}

impl Episode {
    pub fn weak(&self) -> Weak {
        let (random, description) = (&mut Random::seed_from_u64(!self.seed), &self.description);
        let mut target = description.object.clone();
        if let Some(landmark) = description.landmark.as_ref().filter(|_| random.random_bool(0.5)) {
            target = format!("{target} {} the {landmark}", BESIDE[random.random_range(0..BESIDE.len())]);
        }
        let way = way(description.bearing_deg, self.start.heading_deg, random);
        let sentence = SENTENCES[random.random_range(0..SENTENCES.len())];
        Weak { text: sentence.replace("{way}", &way).replace("{target}", &target), target }
    }
}

/// People who direct drones by text give a clock position about three times in five, and a compass point once.
fn way(bearing_deg: f64, heading_deg: f64, random: &mut Random) -> String {
    let nearest = |deg: f64, count: usize| (deg.rem_euclid(360.0) / 360.0 * count as f64).round() as usize % count;
    let (hour, true_deg) = (nearest(bearing_deg, 12), heading_deg + bearing_deg);
    match random.random_range(0..20) {
        0..8 => format!("at {} o'clock", (hour + 11) % 12 + 1),
        8..12 => format!("at your {} o'clock", HOURS[hour]),
        12..15 => format!("to the {}", POINTS[2 * nearest(true_deg, 8)]),
        15 => format!("to the {}", POINTS[nearest(true_deg, 16)]),
        16..18 => SIDES[nearest(bearing_deg, 8)].into(),
        _ => {
            let side = if bearing_deg < 0.0 { "left" } else { "right" };
            format!("about {} degrees to the {side}", (bearing_deg.abs() / 10.0).round() * 10.0)
        }
    }
}
