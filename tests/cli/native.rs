//! The nuScenes and ONCE layouts, whole and damaged.

use std::fs;

use lidar_audit::internals::Transform;
use serde_json::{Value, json};

use crate::harness::*;

const SCAN: &str = "data/000001/lidar_roof/1616100000500.bin";

#[test]
fn simulate_writes_the_sample_scans_and_overwrites_nothing() {
    let folder = Folder::with(&[]);
    folder.run(&["simulate", ".", "--sweeps=2"]).exits(0);
    let files = files_in(folder.0.path());
    assert_eq!(files.len(), files_in(own("sample_scans").as_ref()).len() + 5);
    for file in files.iter().map(|file| file.to_str().unwrap()) {
        assert!(
            fs::read(folder.path(file)).unwrap() == fs::read(own(file)).unwrap(),
            "{file} is stale"
        );
    }
    assert!(
        files.iter().map(|file| folder.0.path().join(file).metadata().unwrap().len()).sum::<u64>()
            < 12_000_000
    );
    folder.write("configs/once.toml", "mine");
    folder.run(&["simulate", "."]).assert_refused(&["once.toml", "nothing was written"]);
}

#[test]
fn an_unreadable_scan_fails_and_the_other_pairs_are_still_audited() {
    let folder = Folder::with_sample("once");
    let scan = floats(folder.path(SCAN));
    let five_floats = scan
        .chunks(4)
        .take(8000)
        .zip(0..)
        .flat_map(|(point, index)| [point, &[(index % 40) as f32]].concat());
    let float64 = scan.iter().flat_map(|&value| (f64::from(value) * 1.1).to_le_bytes());
    for (damaged, cause) in [
        (bytes(scan[..scan.len() - 2].to_vec()), "truncated"),
        (bytes(five_floats), "columns = 5"),
        (float64.collect(), "float"),
        (vec![0; 16 * 5_000_001], "over the limit"),
    ] {
        folder.write(SCAN, damaged);
        let report = folder.check(".", &[SOUND]);
        assert_eq!(
            (codes(&report, "error"), list(&report["pairs"]).len()),
            (vec!["scan-unreadable"], 14)
        );
        assert_has(message(&report, "scan-unreadable"), &[SCAN, "2 pairs", cause]);
    }
}

#[test]
fn a_scan_cut_short_is_named_and_one_that_is_only_smaller_is_not() {
    let folder = Folder::with_sample("once");
    let scan = fs::read(folder.path(SCAN)).unwrap();
    let (rows, blocks) = (scan.len() / 16, scan.len() / 4096);
    for (size, is_cut) in [
        (4096 * (blocks / 8), true),
        (4096 * (blocks * 7 / 10), true),
        (16 * ((rows * 4 / 10) | 1), true),
        (16 * ((rows * 7 / 10) | 1), false),
        (4096 * blocks, false),
    ] {
        folder.write(SCAN, &scan[..size]);
        let report = folder.check(".", &[SOUND]);
        assert_eq!(codes(&report, "error").contains(&"scan-unreadable"), is_cut, "{size}");
        if is_cut {
            assert_has(message(&report, "scan-unreadable"), &[SCAN, "2 pairs", "neighbours"]);
        }
    }
}

#[test]
fn the_scan_that_lyft_ships_two_floats_short_is_read() {
    let folder = Folder::with_sample("nuscenes");
    let name = "samples/LIDAR_TOP/simulated__LIDAR_TOP__1533100000500000.pcd.bin";
    let short = bytes(floats(folder.path(name)).into_iter().chain([5.0, 5.0, 0.0]));
    let figures = |report: &Value| of_pairs(report, "/conventions/corrected/distance_m");
    let whole = folder.check(".", &[SOUND]);
    folder.write(name, &short);
    assert_eq!(codes(&folder.check(".", &[SOUND]), "error"), ["scan-unreadable"]);
    let (lyfts, table) =
        ("lidar/host-a011_lidar1_1233090652702363606.bin", "v1.0-mini/sample_data.json");
    folder.write(lyfts, &short);
    folder.write(table, folder.read(table).replace(name, lyfts));
    assert_eq!(figures(&folder.check(".", &[SOUND])), figures(&whole));
}

#[test]
fn only_annotated_frames_count_on_request() {
    let (folder, only) = (Folder::with_sample("once"), "dataset.annotated_only=true");
    let annotate = |sequence: &str, frames: &[usize]| {
        folder.edit_json(&format!("data/{sequence}/{sequence}.json"), |file| {
            for (index, frame) in file["frames"].as_array_mut().unwrap().iter_mut().enumerate() {
                let annos = json!({ "names": ["Car"], "boxes_3d": [[9, 9, 0, 4, 2, 2, 0]] });
                frame["annos"] = if frames.contains(&index) { annos } else { Value::Null };
            }
        })
    };
    annotate("000001", &[]);
    annotate("000002", &[]);
    folder.run_with("check", ".", &[only]).assert_refused(&["annotated_only", "`annos`"]);
    annotate("000001", &[0, 2, 4]);
    for frames in ["pairs.frames=keyframes", "pairs.frames=all"] {
        assert_eq!(of_pairs(&folder.check(".", &[only, frames]), "/gap_s"), json!([1.0, 1.0]));
    }
    assert_eq!(list(&folder.check(".", &[])["pairs"]).len(), 16);
}

#[test]
fn returns_that_are_no_numbers_are_dropped_and_counted() {
    let folder = Folder::with_sample("once");
    let clean = folder.check(".", &[SOUND, "pairs.supervision=1"]);
    let spoilt =
        [f32::NAN, 5.0, 0.0, 0.0, 5.0, f32::INFINITY, 0.0, 0.0, 5.0, 5.0, f32::NEG_INFINITY, 0.0];
    folder.write(SCAN, bytes(spoilt.into_iter().chain(floats(folder.path(SCAN)))));
    let report = folder.check(".", &[SOUND, "pairs.supervision=1"]);
    assert_eq!(report["pairs"][0]["non_finite_returns"], json!({ "present": 0, "future": 3 }));
    assert_eq!(report["pairs"][0]["conventions"], clean["pairs"][0]["conventions"]);
    assert_ne!(report["protocol"]["fingerprint"], clean["protocol"]["fingerprint"]);
}

#[test]
fn a_partial_download_is_audited_and_counted_by_reason() {
    let folder = Folder::with_sample("once");
    fs::remove_file(folder.path(SCAN)).unwrap();
    folder.write("data/000001/lidar_roof/1616100005000.bin", "");
    folder.write("ImageSets/train.txt", "000002\r\n\r\n000001\r\n000009");
    folder.edit_json("data/000002/000002.json", |file| file["frames"][0]["pose"] = json!(null));
    let report = folder.check(".", &[SOUND, "dataset.split=train"]);
    assert_eq!((&report["verdict"], list(&report["pairs"]).len()), (&json!("pass"), 12));
    let reasons = [
        "2 pairs set aside because a scan is missing",
        "no usable return",
        "a pose is missing",
        "all zeros",
        "000009",
    ];
    assert_has(message(&report, "pairs-skipped"), &reasons);
}

#[test]
fn only_the_scans_of_sampled_pairs_are_read() {
    let folder = Folder::with_sample("once");
    let report = folder.check(".", &[SOUND, "pairs.sample=1"]);
    let is_read =
        |name: &str| report["pairs"][0]["present"] == name || report["pairs"][0]["future"] == name;
    for file in files_in(folder.0.path()).iter().map(|file| file.to_str().unwrap()) {
        if file.ends_with(".bin") && !is_read(file) {
            folder.write(file, "damaged");
        }
    }
    assert_eq!(folder.check(".", &[SOUND, "pairs.sample=1"]), report);
}

#[test]
fn moving_the_world_frame_changes_no_corrected_figure() {
    let folder = Folder::with_sample("nuscenes");
    let figures = |report: Value| {
        json!([
            of_pairs(&report, "/conventions/corrected"),
            of_pairs(&report, "/travel_m"),
            report["floor"]
        ])
    };
    let before = figures(folder.check(".", &[SOUND]));
    for step in [1.0, -2.0, 3.0] {
        let shift = [6e5 * step, 4e6, 10.0].into();
        let world =
            Transform::from_axis_angle([0.3 * step, -0.2, step].into()).with_translation(shift);
        folder.edit_json("v1.0-mini/ego_pose.json", |rows| {
            for row in rows.as_array_mut().unwrap() {
                let translation: [f64; 3] =
                    serde_json::from_value(row["translation"].take()).unwrap();
                let rotation = Transform::from_quaternion_wxyz(
                    serde_json::from_value(row["rotation"].take()).unwrap(),
                );
                let pose = world * rotation.with_translation(translation.into());
                (row["rotation"], row["translation"]) =
                    (json!(pose.quaternion_wxyz()), json!(pose.translation.as_slice()));
            }
        });
        assert_same_figures(&figures(folder.check(".", &[SOUND])), &before, 1e-4);
    }
}

#[test]
fn nuscenes_sweeps_and_float_timestamps() {
    let folder = Folder::with_sample("nuscenes");
    let report = folder.check(".", &[SOUND, "pairs.frames=all"]);
    assert_eq!(
        (&report["coverage"]["frames"], of_pairs(&report, "/gap_s")),
        (&json!(71 + 61), json!(vec![0.05; 2 * 13]))
    );
    folder.edit_json("v1.0-mini/sample_data.json", |rows| {
        rows.as_array_mut().unwrap().reverse();
        rows.as_array_mut()
            .unwrap()
            .iter_mut()
            .for_each(|row| row["timestamp"] = json!(number(&row["timestamp"])));
    });
    assert_eq!(folder.check(".", &[SOUND, "pairs.frames=all"]), report);
}

#[test]
fn a_keyframe_without_its_row_keeps_its_place() {
    let folder = Folder::with_sample("nuscenes");
    let is_lost = |row: &Value| {
        row["filename"].as_str().unwrap().ends_with("LIDAR_TOP__1533100000500000.pcd.bin")
    };
    folder.edit_json("v1.0-mini/sample_data.json", |rows| {
        rows.as_array_mut().unwrap().retain(|row| !is_lost(row))
    });
    assert_eq!(of_pairs(&folder.check(".", &[SOUND]), "/gap_s"), json!(vec![0.5; 11]));
}

#[test]
fn damaged_tables_are_refused_by_name() {
    for (dataset, table) in [
        ("nuscenes", "v1.0-mini/ego_pose.json"),
        ("nuscenes", "v1.0-mini/sample.json"),
        ("once", "data/000002/000002.json"),
    ] {
        let folder = Folder::with_sample(dataset);
        folder.write(table, &folder.read(table)[..1000]);
        folder.run(&["check", "."]).assert_refused(&[table, "restore it"]);
    }
    let folder = Folder::with_sample("nuscenes");
    folder.write("v1.0-test/sample_data.json", "[]");
    folder.run(&["check", "."]).assert_refused(&["dataset.version", "v1.0-mini, v1.0-test"]);
}
