//! Turns tagged words into a command. If any part cannot be honoured or is in doubt, none of it is accepted.

use wilco_core::command::{Aim, MAX_STEPS, Step, Translation};
use wilco_core::dialogue::Dialogue;
use wilco_core::perception::Situation;
use wilco_core::readback::{readback, rounded};
use wilco_core::wording::{Measure, Wording};

use super::clause::{Clause, SURE, commonest, is_binding, what_is_meant};
use super::corrections::corrected;
use super::plan::Plan;
use super::{Kind, Role, Tag, Tagged, Unit, Verb, Word, vocabulary};

/// What the words alone say.
#[derive(Clone, Debug, PartialEq)]
pub struct Reading {
    pub translation: Translation,
    /// If the first step has a target with a direction: how far off that bearing it may lie.
    pub slack_deg: Option<f64>,
}

impl Reading {
    /// The target of the first step and the bearing that was said for it, if that step is about one thing.
    pub fn first_target(&self) -> Option<(&str, Option<f64>)> {
        let aim = self.translation.steps.first()?.single_aim()?;
        (!aim.target.is_empty()).then_some((aim.target.as_str(), aim.bearing_deg))
    }

    /// Sets the bearing of that target, in the readback too.
    pub fn aim(&mut self, deg: f64) {
        rewrite(&mut self.translation, 0, |aim| (aim.bearing_deg, aim.heading_deg) = (Some(rounded(deg)), None));
    }
}

/// Changes the aim of a step, in the readback too.
pub(crate) fn rewrite(translation: &mut Translation, step: usize, change: impl FnOnce(&mut Aim)) {
    let Translation { steps, readback: sentence, wording, .. } = translation;
    let before = wording.apply(&readback(steps));
    if let Some(aim) = steps.get_mut(step).and_then(Step::aim_mut) {
        change(aim);
    }
    *sentence = sentence.take().map(|sentence| sentence.replacen(&before, &wording.apply(&readback(steps)), 1));
}

impl From<Translation> for Reading {
    fn from(translation: Translation) -> Self {
        Self { translation, slack_deg: None }
    }
}

/// `tags` has one tag for each of the `words` of `intent`.
pub fn compose(intent: &str, words: &[Word], tags: &[Tag], situation: &Situation, dialogue: &Dialogue) -> Reading {
    let tagged: Vec<Tagged> =
        words.iter().zip(tags.iter().copied()).filter(|(word, tag)| word.matters(tag.role)).collect();
    let refuse = |reason: &str| Translation::refuse(reason).into();
    if let Some(reason) = refused_verb(&tagged).and_then(Verb::refusal) {
        return refuse(reason);
    }
    if tagged.iter().any(|(_, tag)| tag.verb == Verb::Standoff) {
        return Translation::ask("I cannot back away from a thing. Which way, and how far?", Vec::new()).into();
    }
    if tagged.iter().all(|(_, tag)| tag.verb == Verb::Status) {
        return dialogue.status(situation).into();
    }

    let (doubtful, tagged): (Vec<Tagged>, Vec<Tagged>) =
        tagged.into_iter().partition(|(_, tag)| tag.verb.refusal().is_some());
    let (asides, tagged): (Vec<Tagged>, Vec<Tagged>) = tagged.into_iter().partition(|(_, tag)| tag.role == Role::Route);
    let corrected = corrected(&tagged);
    let clauses = corrected.steps.into_iter().map(|step| Clause::new(intent, step)).collect();
    let mut plan = Plan::new(clauses, !asides.is_empty(), situation, dialogue);
    if let Some(reason) = plan.refusal {
        return refuse(reason);
    }
    if plan.steps.len() > MAX_STEPS {
        return refuse(&format!("That is more than {MAX_STEPS} steps. Give them in two intents."));
    }

    let unclear = doubtful.first().map(|&(word, _)| word).or(corrected.unclear).or_else(|| binding_aside(&asides));
    let question = unknown_unit(intent, words, tags)
        .or(unclear.map(|word| what_is_meant(intent, word)))
        .or(plan.question)
        .or_else(|| {
            plan.unsure.then(|| format!("I am not sure of that. I read: {} Say it another way.", readback(&plan.steps)))
        });
    if let Some(question) = question {
        return Reading { translation: Translation::ask(question, plan.steps), slack_deg: plan.slack_deg };
    }

    plan.unused.extend(asides.iter().map(|&(word, _)| word).chain(corrected.taken_back));
    let wording = Wording {
        units: [Unit::Metres, Unit::MetresPerSecond].into_iter().filter_map(|unit| measure(words, unit)).collect(),
        unused: stretches(intent, words, tags, &plan.unused),
    };
    let guessed = plan.guessed || !wording.unused.is_empty() || words.iter().any(|word| word.respelt);
    let mut translation = Translation::accept(plan.steps).worded(wording);
    // A hold never waits.
    translation.confirm |= guessed && translation.steps != [Step::Hold];
    if let (Some(readback), Some(warning)) = (&mut translation.readback, plan.warning) {
        *readback = format!("{readback} {warning}");
        translation.confirm = true;
    }
    Reading { translation, slack_deg: plan.slack_deg }
}

/// A few doubtful words, or a little chatter, in what is otherwise a command get a question and not a refusal.
fn refused_verb(tagged: &[Tagged]) -> Option<Verb> {
    let tags = tagged.iter().map(|(_, tag)| tag);
    let refused = tags.clone().filter(|tag| tag.verb.refusal().is_some());
    let mostly = 2 * refused.clone().count() >= tagged.len();
    let surely =
        refused.clone().any(|tag| tag.confidence >= SURE && !matches!(tag.verb, Verb::Chatter | Verb::Question));
    // Checked here and not left to the network. A hold is exempt: "don't move" is one, and stopping is safe.
    let negated = tagged.iter().any(|(word, tag)| vocabulary::is_negation(&word.text) && tag.role != Role::Route)
        && tags.clone().any(|tag| tag.verb != Verb::Hold);
    let avoids = tagged.windows(2).any(|pair| vocabulary::is_avoidance(&pair[0].0.text, &pair[1].0.text));
    let idle = !tags.clone().any(|tag| tag.role.is_in_step() && tag.verb.refusal().is_none());
    commonest(refused)
        .filter(|_| mostly || surely || negated)
        .or(negated.then_some(Verb::Negation))
        .or(avoids.then_some(Verb::Avoid))
        .or(idle.then_some(Verb::Chatter))
}

/// A word that the network took for mere description, and that may be a negation, a limit or a step.
fn binding_aside<'a>(asides: &[Tagged<'a>]) -> Option<&'a Word> {
    let binds = |&index: &usize| {
        let text = |index: Option<usize>| index.and_then(|index| asides.get(index)).map_or("", |(word, _)| &word.text);
        let (word, before, after) = (asides[index].0, text(index.checked_sub(1)), text(Some(index + 1)));
        is_binding(word) || (vocabulary::is_negation(&word.text) && !vocabulary::only_states(before, &word.text, after))
    };
    (0..asides.len()).find(binds).map(|index| asides[index].0)
}

/// A bare number is metres or degrees, unless the word after it might be a unit.
fn unknown_unit(intent: &str, words: &[Word], tags: &[Tag]) -> Option<String> {
    words.windows(2).zip(tags.windows(2)).find_map(|(words, tags)| {
        let bare = words[0].unit() == Some(Unit::None);
        let idle = matches!(tags[1].role, Role::Plain | Role::Route) && !words[1].stammer;
        let unit_like = idle && !vocabulary::may_follow_bare_number(&words[1].text);
        let length = matches!(tags[0].role, Role::Distance | Role::Climb | Role::Altitude | Role::Range | Role::Gap);
        (bare && unit_like && length).then(|| {
            let said = &intent[words[0].span.start..words[1].span.end];
            format!("How far is \"{said}\"? Use metres, feet or yards.")
        })
    })
}

/// What all the lengths, or all the speeds, were said in, unless that is metric.
fn measure(words: &[Word], unit: Unit) -> Option<Measure> {
    let mut said = words.iter().filter_map(|word| match word.kind {
        Kind::Number(quantity) if quantity.unit == unit => Some(quantity.measure),
        _ => None,
    });
    let first = said.next()??;
    said.all(|other| other == Some(first)).then_some(first)
}

/// The stretches of the intent that these words cover.
fn stretches(intent: &str, words: &[Word], tags: &[Tag], chosen: &[&Word]) -> Vec<String> {
    let tagged: Vec<_> = words.iter().zip(tags).collect();
    let stretch = |run: &[(&Word, &Tag)]| {
        let mut named =
            run.iter().filter(|(word, _)| chosen.contains(word) && word.text.contains(char::is_alphanumeric));
        let first = named.next()?.0;
        let last = named.rfind(|(word, _)| vocabulary::may_end(&word.text)).map_or(first, |(last, _)| last);
        let text = &intent[first.span.start..last.span.end];
        Some(text.split_whitespace().collect::<Vec<_>>().join(" "))
    };
    tagged.split(|(word, tag)| word.matters(tag.role) && !chosen.contains(word)).filter_map(stretch).collect()
}

#[cfg(test)]
mod tests {
    use wilco_core::command::Outcome;

    use super::*;
    use crate::language::words;
    use Role::*;

    /// Composes an intent as if a sure network had given these roles, and one verb and step to all of it.
    fn read(intent: &str, verb: Verb, roles: &[Role]) -> Translation {
        let tags: Vec<Tag> =
            roles.iter().map(|&role| Tag { role, verb, opens: false, confidence: 1.0, role_confidence: 1.0 }).collect();
        assert_eq!(words(intent).len(), tags.len(), "{intent}");
        let situation = Situation { airborne: true, altitude_m: 30.0, heading_deg: 40.0 };
        compose(intent, &words(intent), &tags, &situation, &Dialogue::default()).translation
    }

    #[test]
    fn a_word_that_the_network_overlooks_is_never_dropped() {
        assert_eq!(read("go left 5 m", Verb::Move, &[Plain, Left, Distance]).steps, [Step::level_move(-90.0, 5.0)]);
        for extra in ["twice", "7", "north", "left", "backflip", "never", "不"] {
            for (intent, roles) in [
                (format!("go left 5 m {extra}"), [Plain, Left, Distance, Plain]),
                (format!("{extra} go left 5 m"), [Plain, Plain, Left, Distance]),
            ] {
                assert_ne!(read(&intent, Verb::Move, &roles).outcome, Outcome::Accept, "{intent}");
            }
        }
    }

    #[test]
    fn a_negation_a_limit_or_a_step_never_passes_for_a_description() {
        let go = |extra: &str, role| {
            let roles = [vec![Plain, Plain, Target], vec![role; words(extra).len()]].concat();
            read(&format!("go to barn {extra}"), Verb::Approach, &roles)
        };
        let across = go("across the road", Route);
        assert_eq!(across.readback.unwrap(), "Fly to the barn. Not used: \"across the road\".");
        for extra in
            ["not across the road", "avoiding trees", "staying low", "keep off it", "below 20 m", "and land", "if safe"]
        {
            for role in [Route, Plain, Correction] {
                assert_ne!(go(extra, role).outcome, Outcome::Accept, "{extra} as {role:?}");
            }
        }
    }

    #[test]
    fn directions_with_no_end_give_a_short_leg_to_confirm_and_a_bare_move_a_question() {
        let leg = read("head to 3 o'clock", Verb::Move, &[Plain, Plain, Clock]);
        assert_eq!((leg.steps, leg.confirm), (vec![Step::level_move(90.0, 30.0)], true));
        assert!(leg.readback.unwrap().contains("no distance or target"));
        assert_eq!(read("go left", Verb::Move, &[Plain, Left]).outcome, Outcome::Ask);
        assert_eq!(read("go to the destination", Verb::Approach, &[Plain; 4]).outcome, Outcome::Ask);
    }

    #[test]
    fn a_negation_that_only_states_may_go_unused() {
        let after = |remark: &str| {
            let roles = [vec![Route; words(remark).len()], vec![Plain, Plain, Target]].concat();
            read(&format!("{remark} go to barn"), Verb::Approach, &roles).outcome
        };
        assert_eq!(["it is not in view", "you aren't there"].map(after), [Outcome::Accept; 2]);
        assert_eq!(
            ["not over the road", "you are not to cross", "it is not the red one"].map(after),
            [Outcome::Ask; 3]
        );
    }

    #[test]
    fn a_compass_point_gives_the_side_of_a_turn_that_does_not_pass_it() {
        let turn = read("turn 20 degrees north", Verb::Turn, &[Plain, Angle, Compass]);
        assert_eq!((turn.steps, turn.confirm), (vec![Step::turn(-20.0)], true));
        assert_eq!(read("turn 90 degrees north", Verb::Turn, &[Plain, Angle, Compass]).outcome, Outcome::Ask);
    }

    #[test]
    fn a_doubtful_reading_needs_confirming_and_an_unlikely_one_gets_a_question() {
        let with = |confidence| {
            let tag = |role| Tag { role, verb: Verb::Move, opens: false, confidence, role_confidence: confidence };
            let situation = Situation { airborne: true, altitude_m: 30.0, heading_deg: 0.0 };
            let reading =
                compose("left 5 m", &words("left 5 m"), &[Left, Distance].map(tag), &situation, &Dialogue::default());
            (reading.translation.outcome, reading.translation.confirm)
        };
        assert_eq!(
            [0.9, 0.6, 0.4].map(with),
            [(Outcome::Accept, false), (Outcome::Accept, true), (Outcome::Ask, false)]
        );
        let turn = read("turn right 20 degrees", Verb::Turn, &[Plain, Plain, Angle]);
        assert_eq!((turn.steps, turn.confirm), (vec![Step::turn(20.0)], true));
    }

    #[test]
    fn a_correction_replaces_only_what_is_said_again_and_needs_confirming() {
        let turn = read("left 45 no 90 degrees", Verb::Turn, &[Left, Angle, Correction, Angle]);
        assert_eq!((turn.steps, turn.confirm), (vec![Step::turn(-90.0)], true));
        assert_eq!(read("left 45 no", Verb::Turn, &[Left, Angle, Correction]).outcome, Outcome::Ask);
        assert_eq!(read("45 no left", Verb::Turn, &[Angle, Correction, Left]).outcome, Outcome::Ask);
    }

    #[test]
    fn a_number_must_have_the_unit_of_its_field() {
        assert_eq!(read("left 5 degrees", Verb::Move, &[Left, Distance]).outcome, Outcome::Ask);
        assert_eq!(read("left 5 in", Verb::Move, &[Left, Distance, Plain]).outcome, Outcome::Ask);
        assert_eq!(read("face 400", Verb::Turn, &[Plain, Heading]).outcome, Outcome::Ask);
    }

    #[test]
    fn a_turn_to_a_heading_keeps_the_side_that_was_said() {
        assert_eq!(read("left to 090", Verb::Turn, &[Left, Plain, Heading]).steps, [Step::turn(-310.0)]);
        let short_way = Step::Turn { turn_deg: None, heading_deg: Some(90.0) };
        assert_eq!(read("right to 090", Verb::Turn, &[Right, Plain, Heading]).steps, [short_way]);
    }

    #[test]
    fn a_climb_that_descends_needs_confirming() {
        let translation = read("climb to 20 m", Verb::Move, &[Up, Plain, Altitude]);
        assert!(translation.confirm);
        assert_eq!(translation.readback.unwrap(), "Go to 20 m above launch. That is down from 30 m.");
    }
}
