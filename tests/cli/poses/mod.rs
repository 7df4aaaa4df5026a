//! The check of a dataset's poses against the registration of its scans.

pub mod drives;
mod real;
pub mod scene;

use serde_json::Value;

use self::drives::*;
use self::scene::Road;
use crate::harness::*;

const DISAGREE: &str = "poses-disagree-with-scans";

/// The audit is inconclusive for its poses alone, and says each of `parts`.
#[track_caller]
fn assert_disagrees(report: &Value, parts: &[&str]) {
    assert_eq!(report["verdict"], "inconclusive", "{}", report["findings"]);
    assert_eq!(codes(report, "inconclusive"), [DISAGREE]);
    assert_has(message(report, DISAGREE), parts);
}

#[track_caller]
fn assert_agrees(report: &Value) {
    assert_eq!(report["verdict"], "pass", "{}", report["findings"]);
    assert!(!codes(report, "warning").contains(&DISAGREE), "{}", report["findings"]);
}

fn checked(drive: &Drive, poses: &[Pose], settings: &[&str]) -> Value {
    drive.store(poses);
    drive.folder.check(".", &[&[SOUND, "rays.count=all"], settings].concat())
}

#[test]
fn each_pattern_of_wrong_poses_is_named() {
    let drive = Drive::weaving(Road::Street, 9);
    let poses = &drive.poses;
    let early: Vec<Pose> =
        late(&Vec::from_iter(poses.iter().rev().copied())).into_iter().rev().collect();
    for offsets in ["pairs.offsets=[1]", "pairs.offsets=[-1,2,3]"] {
        assert_agrees(&checked(&drive, poses, &[offsets]));
        for (stored, pattern) in [
            (scaled(poses, 0.5), "a scale: the poses travel 0.50 times"),
            (scaled(poses, 2.0), "a scale: the poses travel 2.00 times"),
            (scaled(poses, 100.0), "as if they were in cm"),
            (late(poses), "a lag: the poses are 1 frame late"),
            (early.clone(), "a lag: the poses are 1 frame early"),
            (increments(poses), "The pattern is increments"),
            (inverted(poses), "an inverse"),
            (with_yaw_jump(poses, 4), "one bad frame: every bad pair has scans/004.bin"),
        ] {
            let report =
                checked(&drive, &stored, &[offsets, "gates.allow=['future-rays-starved']"]);
            assert_disagrees(&report, &[pattern, "The data is at fault"]);
        }
    }
}

#[test]
fn a_pair_has_the_error_that_was_put_in_its_poses() {
    let drive = Drive::weaving(Road::Street, 3);
    let mut poses = drive.poses.clone();
    poses[2] *= level([0.3, 0.4, 1f64.to_radians()]);
    let report = checked(&drive, &poses, &[]);
    assert_agrees(&report);
    for (pair, [metres, degrees]) in list(&report["pairs"]).iter().zip([[0.0, 0.0], [0.5, 1.0]]) {
        assert_near(&pair["registration"]["translation_error_m"], metres, 0.03);
        assert_near(&pair["registration"]["rotation_error_deg"], degrees, 0.1);
    }
}

#[test]
fn a_standing_car_needs_standing_poses_and_a_moving_one_moving_poses() {
    let (standing, moving) =
        (Drive::through(Road::Street, 2, &[[0.0; 3]; 4]), Drive::weaving(Road::Street, 4));
    assert_disagrees(&checked(&standing, &moving.poses, &[]), &["a standing car whose poses move"]);
    let report = checked(&moving, &standing.poses, &[]);
    assert_has(message(&report, DISAGREE), &["a moving car whose poses stand still"]);
}

#[test]
fn one_bad_frame_among_many_is_a_warning_that_names_it_and_shards_agree() {
    let drive = Drive::weaving(Road::Street, 44);
    let report = checked(&drive, &with_yaw_jump(&drive.poses, 22), &[]);
    assert_eq!(report["verdict"], "pass");
    assert!(codes(&report, "warning").contains(&DISAGREE));
    assert_has(message(&report, DISAGREE), &["2 of 43", "every bad pair has scans/022.bin"]);

    for shard in 0..2 {
        let part = format!("--shard={shard}/2");
        let run = drive.folder.run(&[
            "check",
            ".",
            "--format=json",
            &part,
            "--set",
            SOUND,
            "--set",
            "rays.count=all",
        ]);
        drive.folder.write(&format!("{shard}.json"), run.stdout);
    }
    let merged = drive.folder.run(&["merge", "0.json", "1.json", "--format=json"]).json();
    assert_eq!(merged["findings"], report["findings"]);
}

#[test]
fn a_tunnel_or_a_plain_is_judged_only_where_it_fixes_the_motion() {
    for road in [Road::Tunnel, Road::Plain] {
        let drive = Drive::weaving(road, 6);
        let report = checked(&drive, &drive.poses, &[]);
        assert_agrees(&report);
        assert_has(message(&report, "poses-not-confirmed"), &["0 of 5 pairs"]);
    }
    let drive = Drive::weaving(Road::Tunnel, 6);
    let report = checked(&drive, &with_yaw_jump(&drive.poses, 2), &[]);
    assert_disagrees(&report, &["one bad frame"]);
    assert_eq!(
        of_pairs(&report, "/registration/free_directions"),
        serde_json::json!([1, 1, 1, 1, 1])
    );
}

#[test]
fn a_speed_that_no_car_has_is_found_where_registration_abstains() {
    let drive = Drive::weaving(Road::Tunnel, 4);
    drive.folder.write("times.txt", "0\n0.01\n0.02\n0.03\n");
    assert_disagrees(&checked(&drive, &drive.poses, &[]), &["3 of 3", "60 m/s"]);
}

#[test]
fn poses_of_other_scans_are_found_though_nothing_registers() {
    let drive = Drive::weaving(Road::Street, 4);
    for frame in 1..4 {
        let elsewhere = Drive::through(Road::Street, 10 + frame, &[[0.0, 0.0, 1.2 * frame as f64]]);
        let scan = std::fs::read(elsewhere.folder.path("scans/000.bin")).unwrap();
        drive.folder.write(&format!("scans/{frame:03}.bin"), scan);
    }
    assert_disagrees(&checked(&drive, &drive.poses, &[]), &["match under no motion"]);
}

/// Half of the traffic keeps pace with the car, and so fits having stood still.
fn assert_traffic_misleads_no_pair(drives: u64) {
    for seed in 0..drives {
        let road = [Road::Street, Road::Street, Road::Street, Road::Tunnel, Road::Plain]
            [seed as usize % 5];
        let sway = |step: f64| (0.6 * step + seed as f64).sin();
        let places = (0..11)
            .map(f64::from)
            .map(|step| [4.0 * step, 0.3 * sway(step), 0.04 * sway(step + 2.0)]);
        let drive = Drive::through(road, seed, &Vec::from_iter(places));
        assert_agrees(&checked(&drive, &drive.poses, &[]));
        if road == Road::Street {
            let report = checked(&drive, &[drive.poses[0]; 11], &[]);
            assert_has(message(&report, DISAGREE), &["a moving car whose poses stand still"]);
        }
    }
}

#[test]
fn traffic_misleads_none_of_50_pairs() {
    assert_traffic_misleads_no_pair(5);
}

#[test]
#[ignore = "slow"]
fn traffic_misleads_none_of_1000_pairs() {
    assert_traffic_misleads_no_pair(100);
}

#[test]
fn the_report_plots_the_poses_and_counts_the_judged_pairs() {
    let drive = Drive::weaving(Road::Street, 6);
    drive.store(&with_yaw_jump(&drive.poses, 2));
    let text = drive.folder.run(&["check", ".", "--set", SOUND, "--out", "out"]).exits(3);
    assert_has(&text, &["5 of 5 pairs"]);
    let plot = drive.folder.read("out/poses-along-sequences.svg");
    // In each of two panels three good pairs, and one more mark in the legend.
    assert_eq!(plot.matches("<circle").count(), 7);
}
