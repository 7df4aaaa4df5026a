//! The commented audit config.

use serde_json::{Value, json};

use super::{Folder, ONCE, example};

#[test]
fn values_cite_their_lines_and_the_rest_is_commented_out() {
    let child = "DATA_CONFIG:\n  _BASE_CONFIG_: base.yaml\n  SHIFT_COOR: [0, 0, 1]\n  DATASET: ActiveONCEDataset";
    let folder = Folder::with(&[("base.yaml", ONCE), ("a.yaml", child)]);
    let page = folder.page(&["a.yaml"]);
    for (start, end) in [
        ("volume = ", "# base.yaml:3 (POINT_CLOUD_RANGE)"),
        ("  { shift_m", "# a.yaml:3 (SHIFT_COOR)"),
        ("# count = 6144", "# default"),
        ("# convention = ", "there is no default"),
        ("# skips = ", "there is no default"),
    ] {
        assert!(page.lines().any(|line| line.starts_with(start) && line.ends_with(end)), "{start}");
    }
    assert_eq!(folder.init(&["a.yaml"])["pose"], json!({}));
    assert!(page.contains("QUESTION: How many rays"));
    assert!(!folder.page(&["a.yaml", "--set", "rays.count=6144"]).contains("How many rays"));
}

#[test]
fn the_saved_page_gives_the_same_report() {
    let folder = Folder::with(&[]);
    let report = |target: &str| {
        let output = folder.run(&["check", target, "--format", "json", "--set", "pairs.sample=2"]);
        let mut report: Value = serde_json::from_str(&output.stdout).unwrap();
        report["protocol"]["config"]["dataset"]["path"].take();
        report["protocol"].as_object_mut().unwrap().remove("from_training");
        report
    };
    for name in [
        "follow_training.toml",
        "mmdet3d_nuscenes.py",
        "once_as_inspected.toml",
        "../sample_scans/once",
    ] {
        folder.write("saved.toml", folder.page(&[&example(name)]));
        assert_eq!(report("saved.toml"), report(&example(name)), "{name}");
    }
}

#[test]
fn users_text_stays_text() {
    let text = format!("{ONCE}DATA_AUGMENTOR: [{{NAME: \"a\\\"]\\n[pose]\\e\\x7f\\\\\"}}]");
    let folder = Folder::with(&[("a.yaml", &text)]);
    let arguments = ["a.yaml", "--set", "conventions.a\n[pose] b=[]"];
    let config = folder.init(&arguments);
    assert_eq!(config["augmentation"]["unknown"], json!(["a\"]\n[pose]\u{1b}\u{7f}\\"]));
    assert_eq!(config["conventions"], json!({"a\n[pose] b": []}));
    assert!(!folder.page(&arguments).contains('\u{1b}'));
}
