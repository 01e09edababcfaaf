//! The baseline for the translator: rules that pick a direction and a target out of a sentence.

use wilco_core::command::Aim;
use wilco_core::geometry::wrap_deg;
use wilco_core::glam::DVec2;
use wilco_infer::language::{Kind, Quantity, Unit, Word, words};

const ARTICLES: [&str; 3] = ["the", "a", "an"];
/// Before "the", these go on with the target's description.
const LINKS: [&[&str]; 4] = [&["next", "to"], &["by"], &["near"], &["beside"]];
const ENDINGS: [&str; 14] =
    ["at", "to", "on", "in", "is", "its", "about", "ahead", "straight", "behind", "and", "then", "please", "which"];
const NO_TARGETS: [&str; 6] = ["left", "right", "destination", "goal", "direction", "drone"];

/// `None` if it finds no target.
pub fn parse(text: &str) -> Option<Aim> {
    let words = words(text);
    let has = |wanted: &[&str]| f64::from(words.iter().any(|word| wanted.contains(&&*word.text)));
    let rough =
        DVec2::new(has(&["ahead", "forward", "front"]) - has(&["behind", "back"]), has(&["right"]) - has(&["left"]));
    let exact = words.iter().find_map(|word| match word.kind {
        Kind::Compass { heading_deg } => Some((None, Some(heading_deg))),
        Kind::Number(Quantity { value, unit: Unit::Clock, .. }) => Some((Some(wrap_deg(value * 30.0)), None)),
        Kind::Number(Quantity { value, unit: Unit::Degrees, .. }) => Some((Some(value.copysign(rough.y)), None)),
        _ => None,
    });
    let (bearing_deg, heading_deg) = exact.unwrap_or((Some(rough.to_angle().to_degrees().round()), None));
    let starts = (0..words.len()).filter(|&index| ARTICLES.contains(&&*words[index].text));
    let target = starts.into_iter().find_map(|article| target(&words[article + 1..]))?;
    let target = &text[target.first()?.span.start..target.last()?.span.end];
    Some(Aim { bearing_deg, heading_deg, ..Aim::at(target.to_lowercase()) })
}

/// The description that `words` open with.
fn target(words: &[Word]) -> Option<&[Word]> {
    let texts: Vec<&str> = words.iter().map(|word| &*word.text).collect();
    let mut length = 0;
    while let Some(word) = words.get(length) {
        let links = |link: &&&[&str]| texts[length..].starts_with(&[link, &["the"][..]].concat());
        let is_naming = word.kind == Kind::Plain
            && (word.text == "-" || word.text.contains(char::is_alphanumeric))
            && !ENDINGS.contains(&texts[length]);
        match LINKS.iter().find(links) {
            Some(link) => length += link.len() + 1,
            None if is_naming => length += 1,
            None => break,
        }
    }
    (length > 0 && !NO_TARGETS.contains(&texts[0])).then(|| &words[..length])
}

#[cfg(test)]
mod tests {
    use wilco_infer::bundle::sha256_hex;
    use wilco_sim::benchmark::{Atlas, Split};
    use wilco_sim::world::Catalogue;

    use super::*;

    #[test]
    fn it_reads_every_weak_text_and_orig_and_the_weak_texts_are_frozen() {
        let atlas = Atlas::new(Catalogue::generated(), None).unwrap();
        let (mut episode, mut all) = (atlas.episode(Split::UnseenMap, 0, 0).unwrap(), String::new());
        for seed in 0..500 {
            (episode.seed, episode.description.bearing_deg) = (seed, (seed * 37 % 359) as f64 - 179.0);
            let (weak, description) = (episode.weak(), &episode.description);
            let aim = parse(&weak.text).unwrap();
            let read_deg = aim.heading_deg.map(|deg| deg - episode.start.heading_deg).or(aim.bearing_deg).unwrap();
            assert!(
                aim.target == weak.target && wrap_deg(read_deg - description.bearing_deg).abs() <= 22.5,
                "{weak:?}"
            );
            let aim = parse(&description.instruction()).unwrap();
            assert_eq!((aim.target, aim.bearing_deg), (description.phrase(), Some(description.bearing_deg)));
            all += &weak.text;
        }
        assert_eq!(&sha256_hex(all.as_bytes())[..16], "52ed299175197b61");
    }
}
