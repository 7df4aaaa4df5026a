//! `identify` on the sample scans. The Python tests rewrite real poses under every reading.

use serde_json::json;

use crate::harness::*;
use crate::poses::drives::*;
use crate::poses::scene::Road;

#[test]
fn it_prints_the_line_that_mends_a_wrong_reading() {
    for (wrong, line) in [
        ("dataset.quaternion=wxyz", "quaternion = \"xyzw\""),
        ("dataset.poses=ego-from-world", "poses = \"world-from-ego\""),
        ("dataset.pose_shift=1", "pose_shift = 0"),
        ("dataset.extrinsic=[0,-1,0,0, 1,0,0,0, 0,0,1,0]", "extrinsic = \"\""),
    ] {
        let text = Folder::with(&[])
            .run(&["identify", &own("sample_scans/once"), "--set", wrong])
            .exits(0);
        assert!(text.ends_with(&format!("[dataset]\n{line}\n")), "{text}");
    }
}

#[test]
fn a_straight_road_leaves_a_tie_that_the_simplest_leads() {
    let straight =
        ["identify", &own("sample_scans/nuscenes"), "--set", "dataset.sequences=scene-0002"];
    assert_has(
        &Folder::with(&[]).run(&straight).exits(0),
        &["tie as configured", "a turn", "no line is needed"],
    );
}

#[test]
fn registration_finds_an_error_that_was_put_in_one_pose() {
    let folder = Folder::with_sample("once");
    folder.edit_json("data/000001/000001.json", |file| {
        file["frames"][0]["pose"][4] = json!(number(&file["frames"][0]["pose"][4]) + 0.4)
    });
    let drift = &folder.run_with("identify", ".", &[]).json()["drift"]["pairs"];
    assert_eq!(drift[0]["present"], "data/000001/lidar_roof/1616100000000.bin");
    assert_near(&drift[0]["translation_error_m"], 0.4, 0.01);
    assert_near(&drift[1]["translation_error_m"], 0.0, 0.01);
}

#[test]
fn a_best_reading_that_registration_doubts_says_so() {
    let folder = Folder::with_sample("once");
    let printed = || folder.run(&["identify", ".", "--set", "dataset.sequences=000001"]).exits(0);
    assert!(!printed().contains("with care"));
    folder.edit_json("data/000001/000001.json", |file| {
        for pose in
            file["frames"].as_array_mut().unwrap().iter_mut().map(|frame| &mut frame["pose"])
        {
            (4..7).for_each(|axis| pose[axis] = json!(1.25 * number(&pose[axis])));
        }
    });
    assert_has(&printed(), &["with care", "of the travel"]);
}

#[test]
fn it_says_so_when_nothing_fits_or_nothing_moves() {
    let folder = Folder::with_sample("once");
    assert_has(
        &folder.run(&["identify", ".", "--set", "pairs.only=1616103603000"]).exits(3),
        &["nothing was measured"],
    );
    folder.edit_json("data/000001/000001.json", |file| {
        for (step, frame) in file["frames"].as_array_mut().unwrap().iter_mut().enumerate() {
            let step = step as f64;
            frame["pose"] = json!([0, 0, (2.0 * step).sin(), (2.0 * step).cos(), 7.0 * step, 0, 0]);
        }
    });
    assert_has(
        &folder.run(&["identify", ".", "--set", "dataset.sequences=000001"]).exits(3),
        &["nothing fits"],
    );
}

#[test]
fn it_finds_increments_and_a_length_unit() {
    let drive = Drive::weaving(Road::Street, 7);
    let poses = &drive.poses;
    for (stored, lines) in [
        (increments(poses), "increments = true"),
        (scaled(poses, 1000.0), "pose_unit = \"mm\""),
        (scaled(poses, 0.001), "pose_unit = \"km\""),
        (scaled(poses, 1.0 / 0.3048), "pose_unit = \"ft\""),
        (
            scaled(&inverted(&increments(poses)), 100.0),
            "poses = \"ego-from-world\"\nincrements = true\npose_unit = \"cm\"",
        ),
    ] {
        drive.store(&stored);
        let text = drive.folder.run(&["identify", "."]).exits(0);
        assert!(text.ends_with(&format!("[dataset]\n{lines}\n")), "{text}");
        drive.folder.write("audit.toml", format!("[dataset]\npath = '.'\n{lines}"));
        let report = drive.folder.check("audit.toml", &[SOUND]);
        let travel_m = (poses[0].inverse() * poses[1]).translation.vector.norm();
        assert_near(&report["pairs"][0]["travel_m"], travel_m, 1e-4);
    }
}

#[test]
fn it_prints_no_reading_that_fails_the_check_of_the_poses() {
    let drive = Drive::weaving(Road::Street, 7);
    let identify = |code| drive.folder.run(&["identify", "."]).exits(code);
    assert_has(&identify(0), &["no line is needed"]);
    for (stored, named) in [
        (scaled(&drive.poses, 0.5), "a scale: the poses travel 0.50 times"),
        (scaled(&drive.poses, 2.0), "a scale: the poses travel 2.00 times"),
        (with_yaw_jump(&drive.poses, 3), "one bad frame: every bad pair has scans/003.bin"),
    ] {
        drive.store(&stored);
        assert_has(&identify(3), &["nothing fits", named]);
    }
    drive.store(&late(&drive.poses));
    assert!(identify(0).ends_with("pose_shift = 1\n"));
}
