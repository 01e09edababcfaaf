//! TGIT and the rows that measure it, as a user runs them.

mod command;

use std::fs;

use command::{SPLIT, error, summary};
use serde_json::{Value, json};

const ROW: &str = "--assistant none --sight stand-in --no-pictures --json";

#[test]
fn the_shipped_translator_does_better_for_what_it_learnt_from_flights() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    for translator in ["sft", "tgit"] {
        summary(
            folder,
            &format!("eval {SPLIT} {ROW} --input weak --translator {translator} --episodes 60 --out {translator}"),
        );
    }
    let lead = summary(folder, "compare tgit sft");
    assert!(lead["episodes"] == 60 && lead["sr"]["value"].as_f64().unwrap() > 0.0, "{lead}");
    assert_eq!(summary(folder, "compare sft sft")["sr"], json!({"value": 0.0, "low": 0.0, "high": 0.0}));

    summary(folder, &format!("eval {SPLIT} {ROW} --episodes 2 --seed 1 --out other"));
    assert!(error(folder, "compare tgit other").contains("different episodes"));
}

#[test]
fn given_intents_are_read_as_users_save_them() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let line = format!("eval {SPLIT} {ROW} --translator rules --intents words.jsonl --out row --episodes");
    fs::write(folder.join("words.jsonl"), "\u{feff}{\"text\": \"hello\"}\r\n\r\n{\"text\": \"\", \"note\": 1}\r\n")
        .unwrap();
    assert!(error(folder, &format!("{line} 3")).contains("2 intents for 3 episodes"));
    assert_eq!(summary(folder, &format!("{line} 2"))["sr"], 0.0);
    let report: Value = serde_json::from_slice(&fs::read(folder.join("row/report.json")).unwrap()).unwrap();
    assert!(report["outcomes"][0]["intent"] == "hello" && report["outcomes"][0]["cause"] == "not-flown");
}

#[test]
fn a_run_resumes_to_the_same_weights_with_no_new_flight_and_leaves_the_navigator_alone() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, run) = (folder.path(), folder.path().join("runs"));
    let line = "translator tgit --generated-only --preset paper --pool 3 --cases 2 --rounds 2 --check-episodes 2";
    let left = || {
        let flights = fs::read_dir(run.join("tgit-cache-1/flights")).unwrap().count();
        (flights, fs::read(run.join("translator-sweep.safetensors")).unwrap())
    };
    let (curves, first) = (summary(folder, line), left());
    assert_eq!(curves["rounds"].as_array().unwrap().len(), 2);
    fs::remove_file(run.join("translator-sweep.safetensors")).unwrap();
    assert!((summary(folder, line), left()) == (curves, first));

    let shipped = wilco_export::ensure_bundle().unwrap();
    let is_shipped = |file| fs::read(run.join("bundle").join(file)).unwrap() == fs::read(shipped.join(file)).unwrap();
    assert_eq!(["navigator.onnx", "translator.onnx"].map(is_shipped), [true, false]);
}
