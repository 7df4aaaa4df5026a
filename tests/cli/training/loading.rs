//! Which scans training loads for a sample, and how it reads them.

use serde_json::{Value, json};

use super::mmdet3d::{release_one, release_zero};
use super::{Folder, ONCE};
use crate::harness::{SOUND, codes, list, own};

fn init(name: &str, text: &str) -> Value {
    Folder::with(&[(name, text)]).init(&[name])
}

#[test]
fn scans_are_read_at_the_width_that_training_reads_them() {
    let root = format!("dataset.path={}", own("sample_scans/nuscenes"));
    let check = |parameters: &str| {
        let text = release_one(&format!("dict(type='LoadPointsFromFile', {parameters})"));
        Folder::with(&[("a.py", &text)]).check("a.py", &[&root, SOUND, "dataset.infos="])
    };
    assert_eq!(check("load_dim=5, use_dim=4")["verdict"], "pass");
    // The default is 6.
    for parameters in ["load_dim=4, use_dim=4", "use_dim=3"] {
        assert_eq!(codes(&check(parameters), "error"), ["scan-unreadable"]);
    }
    for parameters in ["load_dim=5, use_dim=[1, 0, 2]", "load_dim=5, coord_type='CAMERA'"] {
        assert_eq!(codes(&check(parameters), "inconclusive"), ["pipeline-undeclared"]);
    }
}

#[test]
fn sweeps_and_keyframes_of_two_widths_are_refused() {
    let text = release_one(
        "dict(type='LoadPointsFromFile', load_dim=5),\ndict(type='LoadPointsFromMultiSweeps', load_dim=4)",
    );
    Folder::with(&[("a.py", &text)])
        .assert_refused(&["a.py"], &["a.py:3", "4 here and 5 at a.py:2"]);
}

#[test]
fn past_sweeps_are_counted_without_the_keyframe() {
    let merged =
        |more: &str| release_zero(&format!("dict(type='LoadPointsFromMultiSweeps', {more})"));
    let nuscenes = ONCE.replace("ONCE", "NuScenes");
    for (name, text, sweeps) in [
        ("a.py", merged("sweeps_num=9"), json!(9)),
        ("a.py", merged(""), json!(10)),
        ("a.yaml", format!("{nuscenes}MAX_SWEEPS: 10"), json!(9)),
        ("a.yaml", format!("{ONCE}MAX_SWEEPS: 10"), Value::Null),
        (
            "a.yaml",
            format!("{ONCE}SEQUENCE_CONFIG: {{ENABLED: True, SAMPLE_OFFSET: [-3, 0]}}"),
            json!(3),
        ),
        (
            "a.yaml",
            format!("{ONCE}SEQUENCE_CONFIG: {{ENABLED: False, SAMPLE_OFFSET: [-3, 0]}}"),
            Value::Null,
        ),
    ] {
        assert_eq!(init(name, &text)["pairs"]["sweeps"], sweeps, "{text}");
    }
}

#[test]
fn vidar_has_an_offset_for_each_step_of_each_interval_and_a_moving_volume() {
    for (keys, offsets) in [
        ("future_length=3, rand_frame_interval=(-1, 1, 2)", json!([-3, -2, -1, 1, 2, 3, 4, 6])),
        ("future_length=2", json!([1, 2])),
    ] {
        let text = release_zero("")
            .replace("NuScenesDataset'", &format!("NuScenesViDARDatasetV1', {keys}"));
        let config = init("a.py", &text);
        assert_eq!(
            (&config["pairs"]["offsets"], &config["rays"]["frame"]),
            (&offsets, &json!("future"))
        );
    }
}

#[test]
fn openpcdet_pairs_only_the_annotated_frames_of_once() {
    let folder = Folder::with_sample("once");
    folder.write("a.yaml", ONCE.replace("../data/once", ".") + "DATA_SPLIT: {train: train}");
    folder.write("ImageSets/raw_small.txt", "000001");
    let first_gap = |more: &str| {
        let report = folder.check("a.yaml", &["dataset.sequences=000001", more]);
        list(&report["pairs"])[0]["gap_s"].as_f64()
    };
    let annotate = |is_annotated: fn(usize) -> bool| {
        folder.edit_json("data/000001/000001.json", |file| {
            for (index, frame) in file["frames"].as_array_mut().unwrap().iter_mut().enumerate() {
                frame.as_object_mut().unwrap().shift_remove("annos");
                if is_annotated(index) {
                    frame["annos"] = json!({"names": ["Car"], "boxes_3d": [[9, 0, 0, 4, 2, 2, 0]]});
                }
            }
        })
    };
    annotate(|index| index % 2 == 0);
    assert_eq!(first_gap(SOUND), Some(1.0));
    assert_eq!(first_gap("dataset.split=raw_small"), Some(0.5));
    // Only a loader that keeps every frame can train on data with no labels.
    annotate(|_| false);
    assert_eq!(first_gap(SOUND), Some(0.5));
}
