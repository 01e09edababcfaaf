//! The HTML report: figures, plots, and each failure's track, frames and cause.

use std::collections::BTreeMap;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use wilco_core::glam::DVec2;

use super::evidence::MAP_PX;
use super::folder::Folder;
use super::metrics::{Estimate, Metrics};
use super::outcome::{Evidence, Outcome};
use super::report::Report;
use super::row::front_camera;

const BAR_PX: f64 = 200.0;
const LINE_PX: usize = 22;

pub fn render(report: &Report) -> String {
    let (row, gate, all) = (&report.header.row, &report.header.gate, &report.outcomes);
    let options = Vec::from_iter(row.choices().iter().map(|(option, value)| format!("--{option} {value}"))).join(" ");
    let mut causes: Vec<_> = report.full.causes.iter().collect();
    causes.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let share = |cause| Estimate::rate(all.iter().map(|one| one.cause == Some(cause)));
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            meta charset="utf-8";
            meta name="viewport" content="width=device-width";
            title { "UAV-Need-Help: " (options) }
            style { (PreEscaped(include_str!("page.css"))) }
            h1 { "UAV-Need-Help in Wilco's simulator" }
            p { code { "wilco-train eval " (options) " --episodes " (row.episodes) } }
            @if let Some(caveat) = report.caveat { p.caveat { (caveat) } }
            table {
                tr { th {} th { "episodes" } @for name in Metrics::NAMES { th { (name) } } th { "questions" } }
                @for (name, metrics) in report.subsets() {
                    tr { th { (name) } td { (metrics.episodes) } @for one in metrics.estimates() { td { (one) } } td { (metrics.questions) } }
                }
            }
            p { small {
                "Rates are in percent, with 95% intervals. They cannot be compared with those from the paper's own scenes. "
                (format!("The gate: ceiling {} m, floor {} m, clearance {} m, speed {} m/s, standoff {} m and {} m from people.",
                    gate.ceiling_m, gate.floor_m, gate.clearance_m, gate.speed_m_s, gate.standoff_m, gate.person_standoff_m))
            } }
            div.row {
                (plot("Failures, in percent of episodes", 310, causes.iter().map(|&(&cause, _)| (cause.text().into(), share(cause)))))
                (success_by("Success by length of the reference path", all, |one| format!("{:>3} m and up", (one.reference_m / 100.0) as u32 * 100)))
                (success_by("Success by type of map", all, |one| one.map.split('-').next().unwrap_or_default().into()))
            }
            @for &(&cause, count) in &causes {
                h2 { (cause.text()) " (" (count) ")" }
                @for outcome in all.iter().filter(|one| one.cause == Some(cause)) { (failure(outcome)) }
            }
        }
    };
    page.into_string()
}

fn success_by(title: &str, all: &[Outcome], group: impl Fn(&Outcome) -> String) -> Markup {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    all.iter().for_each(|one| groups.entry(group(one)).or_default().push(one.cause.is_none()));
    plot(
        title,
        130,
        groups.into_iter().map(|(name, won)| (format!("{name} ({})", won.len()), Estimate::rate(won.into_iter()))),
    )
}

/// Bars from 0 to 100, each with its interval.
fn plot(title: &str, label_px: u32, bars: impl ExactSizeIterator<Item = (String, Estimate)>) -> Markup {
    let at = |percent: f64| f64::from(label_px) + BAR_PX * percent / 100.0;
    html! {
        figure {
            h3 { (title) }
            svg width=(at(120.0)) height=(LINE_PX * bars.len()) {
                @for (line, (name, rate)) in bars.enumerate() {
                    g transform=(format!("translate(0 {})", LINE_PX * line)) {
                        text y="14" { (name) }
                        rect.bar x=(label_px) y="2" width=(at(rate.value) - at(0.0)) height="16" {}
                        line.interval x1=(at(rate.low)) x2=(at(rate.high)) y1="10" y2="10" {}
                        text x=(at(rate.high) + 5.0) y="14" { (rate.value) }
                    }
                }
            }
        }
    }
}

fn failure(outcome: &Outcome) -> Markup {
    html! {
        section.failure {
            h3 { (outcome.number) ", " (outcome.map) ": " (outcome.intent) }
            p { (outcome.detail) (format!(" It ended {} m from the target, after {} decisions.", outcome.final_m, outcome.decisions)) }
            @if let Some(evidence) = &outcome.evidence { (pictures(outcome.number, evidence)) }
        }
    }
}

fn pictures(number: u32, evidence: &Evidence) -> Markup {
    let points = |line: &[DVec2]| line.iter().map(|at| format!("{},{}", at.x, at.y)).collect::<Vec<_>>().join(" ");
    let outline = |class: &str, [x, y, width, height]: [f32; 4]| html! { rect class=(class) x=(x) y=(y) width=(width) height=(height) {} };
    let [width, height] = front_camera().size_px;
    html! {
        div.row {
            figure {
                svg.picture width=(MAP_PX) height=(MAP_PX) {
                    image href=(Folder::picture(number, 0)) {}
                    polyline.reference points=(points(&evidence.reference_px)) {}
                    polyline.track points=(points(&evidence.track_px)) {}
                    circle.target cx=(evidence.target_px.x) cy=(evidence.target_px.y) r=(evidence.success_radius_px) {}
                    @for at in &evidence.look_alikes_px { circle.look-alike cx=(at.x) cy=(at.y) r="4" {} }
                }
                figcaption { "Flown: cyan. Reference: white. Target: pink." br; "Others of its kind: amber. North is up." }
            }
            @for (index, frame) in evidence.frames.iter().enumerate() {
                figure {
                    svg.picture width=(width / 2) height=(height / 2) viewBox=(format!("0 0 {width} {height}")) {
                        image href=(Folder::picture(number, index + 1)) width=(width) height=(height) {}
                        @for &box_px in &frame.found_px { (outline("found", box_px)) }
                        @if let Some(box_px) = frame.target_px { (outline("target", box_px)) }
                    }
                    figcaption { (frame.caption) }
                }
            }
        }
    }
}
