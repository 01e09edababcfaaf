//! What one row of results is a measurement of.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use wilco_infer::sweep::MAX_FRAMES;
use wilco_sim::benchmark::{Assistant, Maps, Split};
use wilco_sim::sensors::{Colour, Sensors};

/// The aircraft leans some 25 degrees at full speed, so the front camera looks less far down than it would in a hover.
const FRONT_TILT_DEG: f64 = 20.0;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::Args)]
pub struct Row {
    #[arg(long, value_enum, default_value_t = Split::Seen)]
    pub split: Split,
    /// Which of the maps of training to keep to
    #[arg(long, value_enum, default_value_t = Maps::All)]
    #[serde(default)]
    pub maps: Maps,
    #[arg(long, value_enum, default_value_t = Assistant::L1)]
    pub assistant: Assistant,
    #[arg(long, value_enum, default_value_t = Input::Orig)]
    pub input: Input,
    #[arg(long, value_enum, default_value_t = Translator::None)]
    pub translator: Translator,
    /// How many views the translator gets: the front one, then right, left and rear
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = frames_parser())]
    #[serde(default = "one_frame")]
    pub frames: u8,
    /// With no network to translate, swing the nose this far to each side of the way
    #[arg(long, value_name = "DEG", default_value_t = 0, value_parser = clap::value_parser!(u8).range(..=60))]
    #[serde(default)]
    pub scan: u8,
    /// With no network to translate, turn aside for a lead that has this much evidence
    #[arg(long, value_name = "N")]
    pub chase: Option<u8>,
    /// End a flight once the target is out of its reach, which is faster and leaves NE and collisions too low
    #[arg(long)]
    #[serde(default)]
    pub cut_short: bool,
    /// What makes the decisions
    #[arg(long, value_enum, default_value_t = Pilot::Navigator)]
    pub pilot: Pilot,
    /// Only `real` gives a figure that may be quoted
    #[arg(long, value_enum, default_value_t = Sight::Real)]
    pub sight: Sight,
    #[arg(long, value_enum, default_value_t = Payload::Full)]
    pub sensors: Payload,
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    pub episodes: u32,
    /// Seed 0 gives the benchmark's own episodes, and another seed others like them
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u32,
}

pub fn frames_parser() -> clap::builder::RangedI64ValueParser<u8> {
    clap::value_parser!(u8).range(..=MAX_FRAMES as i64)
}

fn one_frame() -> u8 {
    1
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Input {
    /// Direction, object and surroundings
    Orig,
    /// A rough direction, the object, and half of the time its landmark
    Weak,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Translator {
    /// `orig` arrives as a typed command, and `weak` as a bare description of the target
    None,
    /// Rules pick out a direction and a target
    Rules,
    /// The bundle's translator, without what it learnt from the navigator's flights
    Sft,
    /// The bundle's translator, as the daemon runs it
    Tgit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Pilot {
    /// The bundle's
    Navigator,
    /// Stops where it starts
    Nothing,
    /// Picks each waypoint, and when to stop, at random
    Random,
    /// Turns each of the assistant's words into one set move
    Fixed,
    /// Flies the bearing, and goes to the first detection
    Bearing,
    /// Knows the reference path and the target
    Planner,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Sight {
    /// The bundle's, on rendered frames
    Real,
    /// Misses and false alarms fitted to the real one's, with no rendering
    StandIn,
    /// Finds the target whenever half of it shows at 12 pixels or more, and nothing else
    Perfect,
    /// Finds nothing
    Blank,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Payload {
    /// Five RGB-D views, a lidar and a rangefinder
    Full,
    /// The front RGB camera alone
    OneCamera,
}

impl Payload {
    pub fn sensors(self) -> Sensors {
        let mut sensors = if self == Self::Full { Sensors::full() } else { Sensors::one_camera() };
        for camera in [&mut sensors.front, &mut sensors.left, &mut sensors.right, &mut sensors.rear] {
            camera.colour = camera.colour.map(|_| front_camera());
        }
        sensors
    }
}

pub(crate) fn front_camera() -> Colour {
    Colour { tilt_down_deg: Some(FRONT_TILT_DEG), ..Colour::default() }
}

impl Default for Row {
    fn default() -> Self {
        use clap::{Args, FromArgMatches};
        let no_options = Self::augment_args(clap::Command::default()).get_matches_from([""]);
        Self::from_arg_matches(&no_options).expect("every option has a default")
    }
}

impl Row {
    /// Each choice as its option and value.
    pub fn choices(&self) -> Vec<(&'static str, String)> {
        fn name(choice: impl ValueEnum) -> String {
            choice.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
        }
        let always = [
            ("split", name(self.split)),
            ("assistant", name(self.assistant)),
            ("pilot", name(self.pilot)),
            ("sight", name(self.sight)),
            ("sensors", name(self.sensors)),
            ("input", name(self.input)),
            ("translator", name(self.translator)),
            ("maps", name(self.maps)),
            ("frames", self.frames.to_string()),
            ("scan", self.scan.to_string()),
            ("seed", self.seed.to_string()),
        ];
        always.into_iter().chain(self.chase.map(|chase| ("chase", chase.to_string()))).collect()
    }

    pub fn needs_models(&self) -> bool {
        self.pilot == Pilot::Navigator
            || self.sight == Sight::Real
            || matches!(self.translator, Translator::Sft | Translator::Tgit)
    }

    /// Why its figures say nothing of the product, if they do not.
    pub fn caveat(&self) -> Option<&'static str> {
        match self.sight {
            Sight::StandIn => Some("Sight is the stand-in, so this is no headline figure."),
            Sight::Perfect => Some("Sight is the simulator's truth, so this is only an upper bound."),
            _ if self.cut_short => Some("Hopeless flights were cut short, so NE and collisions are too low."),
            _ => (self.pilot == Pilot::Planner).then_some("The planner knows the simulator's truth."),
        }
    }
}
