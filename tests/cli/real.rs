//! Real scans against values from a separate implementation. `LIDAR_AUDIT_DATA` names their folder.

use std::fs;

use serde_json::{Value, json};

use crate::harness::*;

pub fn data(name: &str) -> String {
    format!(
        "{}/{name}",
        std::env::var("LIDAR_AUDIT_DATA").expect("LIDAR_AUDIT_DATA names the real scans")
    )
}

fn expected(part: &str) -> Vec<Value> {
    list(&serde_json::from_slice::<Value>(&fs::read(data("expected.json")).unwrap()).unwrap()[part])
        .into()
}

#[test]
#[ignore = "needs real scans in LIDAR_AUDIT_DATA"]
fn every_dataset_convention_and_mask_gives_the_expected_figures() {
    assert_eq!(expected("pairs").len(), 7);
    for (entry, mask) in expected("pairs")
        .iter()
        .flat_map(|entry| ["endpoint", "endpoint-xy", "segment", "ray"].map(|mask| (entry, mask)))
    {
        let conventions = entry["conventions"].as_object().unwrap();
        let mut settings = vec![
            format!("rays.mask={mask}"),
            "rays.count=all".into(),
            format!("pairs.only={}", entry["present"]),
        ];
        settings.extend(
            entry["pairs"]
                .as_object()
                .unwrap()
                .iter()
                .map(|(key, value)| format!("pairs.{key}={value}")),
        );
        settings.extend(
            conventions.iter().map(|(name, own)| format!("conventions.{name}={}", own["faults"])),
        );
        let report = check(
            &data(entry["dataset"].as_str().unwrap()),
            &Vec::from_iter(settings.iter().map(String::as_str)),
        );
        assert_same_figures(&report["protocol"]["config"]["rays"]["volume"], &entry["volume"], 0.0);
        let pair = &report["pairs"][0];
        assert_eq!(pair["future"], entry["future"]);
        assert_same_figures(
            pair,
            &json!({ "travel_m": entry["travel_m"], "turn_deg": entry["turn_deg"] }),
            1e-3,
        );
        for (name, own) in conventions {
            let found = &pair["conventions"][name];
            assert_same_figures(
                &found["rays"],
                &json!({ "candidates": own["candidates"], "valid": own["valid"][mask] }),
                3.0,
            );
            for key in [
                "distance_m",
                "structure_distance_m",
                "target_error_m",
                "translation_error_m",
                "rotation_error_deg",
            ] {
                assert_same_figures(&found[key], &own[key], 1e-3);
            }
        }
    }
}

#[test]
#[ignore = "needs real scans in LIDAR_AUDIT_DATA"]
fn verdicts_on_real_data() {
    let (later, inspected) = ("pairs.offsets=3", "pose.convention=as-inspected");
    let stale =
        [SOUND, "augmentation.steps=[{rotate_rad=[0.3,0.4]}]", "augmentation.skips=future-origin"];
    let cases: [(_, &[&str], _, &[&str]); 13] = [
        ("nuscenes", &[SOUND, later], "pass", &[]),
        ("nuscenes", &[SOUND, "pairs.frames=all"], "pass", &[]),
        ("once", &[SOUND], "pass", &[]),
        ("kitti", &[SOUND], "pass", &[]),
        ("kitti", &[SOUND, "pairs.offsets=5"], "pass", &[]),
        ("once", &[inspected], "fail", &["future-misplaced"]),
        ("nuscenes", &[inspected, later], "fail", &["future-rays-starved", "future-misplaced"]),
        ("once", &stale, "fail", &["origin-misplaced"]),
        (
            "once",
            &[inspected, "dataset.sequences=000113"],
            "fail",
            &["pose-fault-present", "no-motion"],
        ),
        ("once", &[SOUND, "dataset.sequences=000113"], "inconclusive", &["no-motion"]),
        ("kitti_turn", &[SOUND], "pass", &[]),
        ("once", &[], "inconclusive", &["pipeline-undeclared"]),
        (
            "once",
            &[SOUND, "dataset.quaternion=wxyz"],
            "inconclusive",
            &["poses-disagree-with-scans"],
        ),
    ];
    for (dataset, settings, verdict, expected) in cases {
        let report = check(&data(dataset), settings);
        let found = [codes(&report, "error"), codes(&report, "inconclusive")].concat();
        assert_eq!(
            (report["verdict"].as_str().unwrap(), &found[..]),
            (verdict, expected),
            "{dataset} {settings:?}"
        );
    }
}

#[test]
#[ignore = "needs real scans in LIDAR_AUDIT_DATA"]
fn lyft_tables_are_read() {
    assert_eq!(check(&data("lyft/v1.01-train"), &[])["coverage"]["frames"], 1);
}

#[test]
#[ignore = "needs real scans in LIDAR_AUDIT_DATA"]
fn las_files_give_their_counts_and_centroids() {
    assert_eq!(expected("las").len(), 33);
    for entry in expected("las") {
        let read = lidar_audit::internals::read_las_scan(
            &fs::read(data(entry["file"].as_str().unwrap())).unwrap(),
        );
        if entry["truncated"] == true {
            assert_has(&read.unwrap_err(), &["header promises", "truncated"]);
            continue;
        }
        let points = read.unwrap_or_else(|problem| panic!("{entry}: {problem}")).points;
        let centroid = [0, 1, 2]
            .map(|axis| points.iter().map(|point| point[axis]).sum::<f64>() / points.len() as f64);
        assert_same_figures(
            &json!([points.len(), centroid]),
            &json!([entry["points"], entry["centroid"]]),
            1e-4,
        );
    }
}

/// The counts and centroids are pypcd4's and plyfile's, and numpy's for the old `bunny.pcd`.
#[test]
#[ignore = "needs real scans in LIDAR_AUDIT_DATA"]
fn pcd_and_ply_files_give_their_counts_and_centroids() {
    use lidar_audit::internals::{read_pcd_scan, read_ply_scan};
    let read = |name: &str| {
        let read = if name.ends_with("pcd") { read_pcd_scan } else { read_ply_scan };
        read(&fs::read(data(name)).unwrap())
    };
    let (flat, cube) = ([0.0091, 0.1517, 0.0], [0.5; 3]);
    for (name, count, centroid) in [
        ("pcd/nebula/vlp16.pcd", 14831, [-1.0772, 0.3707, 0.384]),
        ("pcd/pcd-rs/binary.pcd", 28944, [3.7095, 0.3606, 0.1283]),
        ("pcd/pcd-rs/large_compressed.pcd", 10000, [55.5614, 166.6504, 277.739]),
        ("pcd/pcl/bun0.pcd", 397, [-0.0291, 0.1027, 0.0273]),
        ("pcd/pcl/bunny.pcd", 397, [-0.0291, 0.1027, 0.0273]),
        ("pcd/pcl/car6.pcd", 10031, [-37.3937, -64.5617, -6.296]),
        ("pcd/pcl/colored_cloud.pcd", 1000, [-0.2185, -0.5138, 1.2101]),
        ("pcd/pcl/lamppost.pcd", 1771, [-10.1042, 0.074, -2.1447]),
        ("pcd/pcl/milk.pcd", 13704, [-0.0562, -0.1368, 0.7742]),
        ("pcd/pcl/office1_keypoints.pcd", 1318, [0.3097, -1.0605, 0.2146]),
        ("pcd/pypcd4/ascii.pcd", 213, flat),
        ("pcd/pypcd4/ascii_multi_count.pcd", 8, cube),
        ("pcd/pypcd4/ascii_organized.pcd", 8, cube),
        ("pcd/pypcd4/ascii_with_underscore.pcd", 213, flat),
        ("pcd/pypcd4/binary.pcd", 213, flat),
        ("pcd/pypcd4/binary_compressed.pcd", 213, flat),
        ("pcd/pypcd4/binary_compressed_organized.pcd", 8, cube),
        ("ply/diamond.ply", 6, cube),
        ("ply/diamond_ascii.ply", 6, cube),
        ("ply/source.ply", 69792, [0.2733, -1.086, -0.6203]),
        ("ply/target.ply", 69088, [0.3231, -0.978, -0.6287]),
    ] {
        let mut points = read(name).unwrap_or_else(|problem| panic!("{name}: {problem}"));
        assert_eq!(points.len(), count, "{name}");
        points.retain(|point| point.iter().all(|value| value.is_finite()));
        let mean = |axis| points.iter().map(|point| point[axis]).sum::<f64>() / points.len() as f64;
        assert_same_figures(&json!([0usize, 1, 2].map(mean)), &json!(centroid), 1e-4);
    }
    assert_eq!(read("pcd/pypcd4/ascii_with_empty_points.pcd").unwrap().len(), 0);
    assert_has(&read("pcd/pcl/stereo_left.pcd").unwrap_err(), &["no field `x`", "rgba"]);
    assert_has(&read("pcd/pcd-rs/mixed_types_compressed.pcd").unwrap_err(), &["no field `z`"]);
}

#[test]
#[ignore = "needs real scans in LIDAR_AUDIT_DATA"]
fn info_files_give_the_tables_figures_or_are_refused() {
    let infos = |name: &str| format!("dataset.infos={}", data(name));
    for frames in ["pairs.offsets=[3,15,18]", "pairs.frames=all"] {
        let [tables, listed] = [SOUND, &infos("nuscenes/nuscenes_infos_val.pkl")]
            .map(|source| check(&data("nuscenes"), &[SOUND, frames, source]));
        assert_eq!(listed["coverage"]["sequences"], 2);
        assert_eq!(of_pairs(&listed, "/future"), of_pairs(&tables, "/future"));
        assert_same_figures(&listed["summary"], &tables["summary"], 0.0);
    }
    assert_eq!(
        check(&data("infos"), &[&infos("infos/mmdet3d_v2_nuscenes_val.pkl")])["coverage"]["frames"],
        10
    );
    // It lists its one sweep twice.
    let lyft = check(&data("lyft"), &[&infos("infos/mmdet3d_lyft.pkl"), "pairs.frames=all"]);
    assert_eq!(
        (&lyft["coverage"]["frames"], &lyft["coverage"]["sampled_pairs"]),
        (&json!(2), &json!(1))
    );
    let no_poses = infos("infos/openpcdet_kitti_no_poses.pkl");
    Folder::with(&[])
        .run_with("check", &data("kitti"), &[&no_poses])
        .assert_refused(&["no_poses.pkl", "no ego poses"]);
}

/// The expected errors are those that small_gicp finds.
#[test]
#[ignore = "needs real scans in LIDAR_AUDIT_DATA"]
fn registration_finds_the_datasets_own_errors() {
    for (dataset, offset, error_m, tolerance) in
        [("kitti", 5, 0.75, 0.05), ("kitti", 1, 0.01, 0.01), ("nuscenes", 3, 0.34, 0.05)]
    {
        let found = Folder::with(&[])
            .run_with("identify", &data(dataset), &[&format!("pairs.offsets={offset}")])
            .json();
        assert_eq!(
            (&found["fits"], &found["ranking"][0]["name"]),
            (&json!(true), &json!("as configured"))
        );
        assert_near(&found["drift"]["pairs"][0]["translation_error_m"], error_m, tolerance);
    }
}
