//! What the translator is told of earlier intents, so that "again" or the answer to a question means something.

use serde::{Deserialize, Serialize};

use crate::command::{Outcome, Step, Translation};
use crate::perception::Situation;
use crate::readback::readback;
use crate::wire::AircraftState;
use crate::wording::Wording;
use crate::{Millis, sweep};

/// How long a question waits for its answer.
const OPEN_MS: Millis = 60_000;
/// How many questions in a row may build up one command.
const MAX_OPEN: usize = 3;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Dialogue {
    /// The last command that the translator accepted, whether or not it was flown.
    pub last: Vec<Step>,
    /// The intents since then that got a question, oldest first.
    pub open: Vec<String>,
    /// A flight to a target, or a search, is under way.
    pub navigating: bool,
}

impl Dialogue {
    /// The answer to a question about the aircraft.
    pub fn status(&self, situation: &Situation) -> Translation {
        let place = match situation.airborne {
            true => format!("At {:.0} m above launch", situation.altitude_m),
            false => "On the ground".into(),
        };
        let last = if self.last.is_empty() { String::new() } else { format!(" Last heard: {}", readback(&self.last)) };
        let heading_deg = situation.heading_deg.round().rem_euclid(360.0);
        Translation { answer: true, ..Translation::refuse(format!("{place}, heading {heading_deg:03} true.{last}")) }
    }
}

/// Adds to an answer what the translator is not told.
pub(crate) fn completed(mut answer: Translation, aircraft: Option<AircraftState>) -> Translation {
    if let (Some(reason), Some(AircraftState { north_m, east_m, battery_percent, .. })) = (&mut answer.reason, aircraft)
    {
        let battery = battery_percent.map_or("unknown".into(), |percent| format!("{percent:.0}%"));
        *reason = format!("Battery {battery}, {:.0} m from launch. {reason}", north_m.hypot(east_m));
    }
    answer
}

/// The core's record of the dialogue.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Memory {
    dialogue: Dialogue,
    /// The newest intent.
    id: String,
    heard: String,
    wording: Wording,
    asked_at: Millis,
}

impl Memory {
    /// Notes an intent, and gives what came before it.
    pub fn hear(&mut self, now: Millis, id: &str, text: &str, navigating: bool) -> Dialogue {
        if now > self.asked_at + OPEN_MS {
            self.dialogue.open.clear();
        }
        (self.id, self.heard, self.wording) = (id.into(), text.into(), Wording::default());
        Dialogue { navigating, ..self.dialogue.clone() }
    }

    /// Notes what the translator made of that intent.
    pub fn note(&mut self, now: Millis, translation: &Translation) {
        self.wording = translation.wording.clone();
        let Dialogue { last, open, .. } = &mut self.dialogue;
        match (translation.outcome, &translation.steps[..]) {
            _ if translation.answer => {}
            (Outcome::Ask, _) => {
                open.push(std::mem::take(&mut self.heard));
                open.drain(..open.len().saturating_sub(MAX_OPEN));
                self.asked_at = now;
            }
            (Outcome::Refuse, _) | (_, [Step::Hold | Step::Resume | Step::Hint { .. } | Step::Speed { .. }]) => {
                open.clear()
            }
            (Outcome::Accept, steps) => {
                (*last, *open) = (steps.to_vec(), Vec::new());
                sweep::withdraw(last);
            }
        }
    }

    /// The core writes each readback itself, in metres. Those of the newest intent get its wording.
    pub fn reword(&self, id: &str, reply: Translation) -> Translation {
        if id == self.id && reply.wording.is_plain() { reply.worded(self.wording.clone()) } else { reply }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_question_stays_open_for_a_minute_or_until_the_next_command() {
        let mut memory = Memory::default();
        let mut exchange = |now, text, translation| {
            let before = memory.hear(now, "a", text, false);
            memory.note(now, &translation);
            before
        };
        let ask = || Translation::ask("How far?", Vec::new());
        exchange(0, "fly east", ask());
        assert_eq!(exchange(1000, "20 m", Translation::accept(vec![Step::climb(1.0)])).open, ["fly east"]);
        assert_eq!(exchange(2000, "fly west", ask()), Dialogue { last: vec![Step::climb(1.0)], ..Dialogue::default() });
        assert!(exchange(2001 + OPEN_MS, "20 m", ask()).open.is_empty());
    }
}
