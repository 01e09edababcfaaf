//! `wilcod bench`: how long each stage takes on this machine.

use std::fs;
use std::io::{self, Cursor, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use image::imageops::{self, FilterType};
use image::{ImageFormat, Rgb, RgbImage};
use serde_json::json;
use wilco_core::camera::Lens;
use wilco_core::glam::DVec2;
use wilco_core::navigation::NavigatorInput;
use wilco_core::perception::{Look, SECTORS, Situation};
use wilco_infer::{Models, Options, decode_image};

const FRAME_PX: (u32, u32) = (640, 480);
const LARGE_FRAME_PX: (u32, u32) = (3840, 2160);
/// A stage runs until it has had the most runs, or the fewest and its time.
const RUNS: std::ops::Range<usize> = 7..100;
const TIME_PER_STAGE: Duration = Duration::from_secs(3);
/// The looks of a flight that seeks its target, acquires it, and follows it in.
const FLIGHT: [(&str, f64); 3] = [("quick", 30.0), ("careful", 1.0), ("around", 30.0)];
const INTENT: &str = "go check out that white car";
const TARGET: &str = "white car";

struct Timing {
    stage: &'static str,
    runs: usize,
    p50_ms: f64,
    p99_ms: f64,
}

/// Times each stage on `image`, scaled to 640 x 480, or on a drawn scene.
pub fn run(options: &Options, image: Option<&Path>, json: bool) -> Result<()> {
    let mut jpeg = Cursor::new(Vec::new());
    image.map_or_else(|| Ok(drawn_scene()), photo)?.write_to(&mut jpeg, ImageFormat::Jpeg)?;
    let decode = || Ok::<_, wilco_infer::Error>(decode_image(jpeg.get_ref())?.into_rgb8());
    let (models, image) = (&mut Models::load(options)?, decode()?);
    let (frame, lens) = (models.encode(&image)?, Lens::default());
    let situation = Situation { airborne: true, altitude_m: 30.0, heading_deg: 0.0 };
    let ahead = NavigatorInput {
        target_m: DVec2::new(60.0, 5.0),
        standoff_m: 10.0,
        clearance_m: 4.0,
        velocity_m_s: DVec2::X,
        obstacles_m: vec![Some(25.0); SECTORS],
        ..NavigatorInput::default()
    };
    let located = models.locate(&frame, TARGET)?;
    let found = !located.sighting.candidates.is_empty();
    let around = Look::Around { box_px: located.best.context("sight proposed no box at all")?.box_px };
    let large = imageops::resize(&image, LARGE_FRAME_PX.0, LARGE_FRAME_PX.1, FilterType::Triangle);

    let timings = [
        time("decode", decode)?,
        time("careful", || models.see(&image, TARGET, Look::Careful))?,
        time("quick", || models.see(&image, TARGET, Look::Quick))?,
        time("around", || models.see(&image, TARGET, around))?,
        time("careful_4k", || models.see(&large, TARGET, Look::Careful))?,
        time("quick_4k", || models.see(&large, TARGET, Look::Quick))?,
        time("translator", || models.translate(INTENT, None, &situation, &lens))?,
        time("translator_encoded", || models.read(INTENT, &frame, &situation))?,
        time("navigator", || models.navigate(&ahead))?,
        time("intent_to_command", || {
            let frame = models.encode(&image)?;
            models.translate(INTENT, Some(&frame), &situation, &lens)
        })?,
        time("intent_to_command_encoded", || models.translate(INTENT, Some(&frame), &situation, &lens))?,
        time("frame_to_waypoints", || {
            models.see(&image, TARGET, Look::Quick)?;
            models.navigate(&ahead)
        })?,
    ];

    let median_ms = |look| timings.iter().find(|timing| timing.stage == look).map_or(f64::NAN, |timing| timing.p50_ms);
    let flight_ms = FLIGHT.iter().map(|&(look, frames)| frames * median_ms(look)).sum::<f64>()
        / FLIGHT.iter().map(|(_, frames)| frames).sum::<f64>();

    let out = &mut io::stdout();
    if json {
        let stage = |&Timing { stage, runs, p50_ms, p99_ms }| {
            (stage.into(), json!({"runs": runs, "p50_ms": p50_ms, "p99_ms": p99_ms}))
        };
        let stages: serde_json::Map<_, _> = timings.iter().map(stage).collect();
        return Ok(writeln!(
            out,
            "{}",
            json!({"target_found": found, "stages": stages, "flight_frame_ms": flight_ms})
        )?);
    }
    writeln!(out, "{:26} {:>8} {:>8} {:>5}", "stage", "p50 ms", "p99 ms", "runs")?;
    for Timing { stage, runs, p50_ms, p99_ms } in timings {
        writeln!(out, "{stage:26} {p50_ms:8.2} {p99_ms:8.2} {runs:5}")?;
    }
    let mix = FLIGHT.map(|(look, frames)| format!("{frames} {look}")).join(", ");
    writeln!(out, "A flight of {mix} looks takes {flight_ms:.2} ms a frame")?;
    let seen = if found { "found" } else { "not found, so there may have been fewer close-ups" };
    Ok(writeln!(out, "{INTENT:?} on a decoded {} x {} frame; the car was {seen}", FRAME_PX.0, FRAME_PX.1)?)
}

/// The first run is not counted: it fills caches, the phrase's among them.
fn time<T>(stage: &'static str, mut work: impl FnMut() -> Result<T, wilco_infer::Error>) -> Result<Timing> {
    work()?;
    let (mut times_ms, began) = (Vec::new(), Instant::now());
    while times_ms.len() < if began.elapsed() < TIME_PER_STAGE { RUNS.end } else { RUNS.start } {
        let start = Instant::now();
        work()?;
        times_ms.push(start.elapsed().as_micros() as f64 / 1000.0);
    }
    times_ms.sort_by(f64::total_cmp);
    let runs = times_ms.len();
    Ok(Timing { stage, runs, p50_ms: times_ms[runs / 2], p99_ms: times_ms[(runs * 99).div_ceil(100) - 1] })
}

fn photo(path: &Path) -> Result<RgbImage> {
    let bytes = fs::read(path).with_context(|| format!("cannot read the image {path:?}; check the path"))?;
    Ok(decode_image(&bytes)?.resize_exact(FRAME_PX.0, FRAME_PX.1, FilterType::Triangle).into_rgb8())
}

/// A white car on a road through grass, so that sight has something to look closely at.
fn drawn_scene() -> RgbImage {
    RgbImage::from_fn(FRAME_PX.0, FRAME_PX.1, |x, y| {
        let wheel = [298, 346].iter().any(|&hub| x.abs_diff(hub).pow(2) + y.abs_diff(252).pow(2) < 64);
        let grain = ((x * 7919 + y * y * 104_729) % 23) as u8;
        Rgb(match (x, y) {
            _ if wheel => [20, 20, 20],
            (304..320 | 323..340, 221..231) => [40, 55, 75],
            (280..364, 232..252) | (300..344, 218..232) => [240, 240, 240],
            (_, 200..300) => [85 + grain; 3],
            _ => [70 + grain, 110 + grain, 50],
        })
    })
}
