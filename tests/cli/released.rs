//! What 0.1.0 stored still opens, with the same figures.

use serde_json::{Value, json};

use crate::harness::*;

fn stored(name: &str) -> String {
    own(&format!("tests/stored/0.1.0/{name}"))
}

fn read(name: &str) -> Value {
    serde_json::from_str(&std::fs::read_to_string(stored(name)).unwrap()).unwrap()
}

/// Every figure that the stored report has, over pairs and for each.
#[track_caller]
fn assert_has_the_figures_of(report: &Value, name: &str, tolerance: f64) {
    let expected = read(name);
    for field in ["summary", "floor", "origin_error_m", "slices", "coverage"] {
        assert_same_figures(&report[field], &expected[field], tolerance);
    }
    for field in ["/conventions", "/origin_error_m", "/offset", "/travel_m"] {
        assert_same_figures(&of_pairs(report, field), &of_pairs(&expected, field), tolerance);
    }
    assert_eq!(report["verdict"], expected["verdict"]);
}

#[test]
fn its_config_gives_the_same_figures() {
    assert_has_the_figures_of(&check(&stored("audit.toml"), &[]), "declared.json", 1e-5);
}

#[test]
fn its_shards_merge_into_its_report() {
    let shards = ["0.json", "1.json"].map(stored);
    let merged = Folder::with(&[]).run(&["merge", &shards[0], &shards[1], "--format=json"]).json();
    assert_has_the_figures_of(&merged, "declared.json", 0.0);
}

#[test]
fn its_recording_gives_the_same_figures_and_names_the_same_fault() {
    let arguments = ["check", &stored("audit.toml"), "--recording", &stored("recording")];
    let report = Folder::with(&[]).run(&[&arguments[..], &["--format=json"]].concat()).json();
    assert_has_the_figures_of(&report, "recorded.json", 1e-4);
    assert_eq!(report["findings"][0]["faults"], json!([["translation-dropped"]]));
}

#[test]
fn its_reports_open_in_every_command_that_takes_one() {
    let (folder, [declared, recorded]) =
        (Folder::with(&[]), ["declared.json", "recorded.json"].map(stored));
    let tables =
        folder.run(&["tables", &declared, &recorded, "--format=json", "--out=tables"]).json();
    assert_same_figures(&tables["targets"][1]["summary"], &read("recorded.json")["summary"], 0.0);
    assert_has(&folder.run(&["compare", &recorded, &recorded]).exits(0), &["SAME"]);
}
