//! The check of the poses on real scans. `LIDAR_AUDIT_DATA` names their folder.

use std::fs;
use std::path::Path;

use super::drives::*;
use super::{assert_agrees, assert_disagrees, checked};
use crate::harness::*;
use crate::real::data;

/// Copies the scans into a folder dataset.
fn drive(scans: impl IntoIterator<Item = String>, poses: Vec<Pose>) -> Drive {
    let folder = Folder::with(&[]);
    for (index, scan) in scans.into_iter().enumerate() {
        let extension = Path::new(&scan).extension().unwrap().to_str().unwrap();
        folder.write(&format!("scans/{index:03}.{extension}"), fs::read(data(&scan)).unwrap());
    }
    Drive::new(folder, poses)
}

fn text(name: &str) -> String {
    fs::read_to_string(data(name)).unwrap()
}

fn kitti(folder: &str, frames: &[usize]) -> Drive {
    let camera_from_scan =
        parsed(text("kitti/sequences/00/calib.txt").split("Tr:").nth(1).unwrap());
    let poses: Vec<Pose> = text("kitti/poses/00.txt").lines().take(100).map(parsed).collect();
    drive(
        frames.iter().map(|frame| format!("{folder}/sequences/00/velodyne/{frame:06}.bin")),
        frames.iter().map(|&frame| poses[frame] * camera_from_scan).collect(),
    )
}

fn kitti_turn() -> Drive {
    let scans = (81..=106).step_by(5).map(|frame| format!("kitti_turn/scans/{frame:010}.pcd"));
    drive(scans, text("kitti_turn/poses.txt").lines().map(parsed).collect())
}

fn ply() -> Drive {
    let poses = vec![
        Pose::identity(),
        parsed(&text("ply/T_target_source.txt").lines().take(3).collect::<Vec<_>>().join(" ")),
    ];
    drive(["ply/target.ply", "ply/source.ply"].map(String::from), poses)
}

#[test]
#[ignore = "needs real scans in LIDAR_AUDIT_DATA"]
fn the_poses_as_given_pass_and_every_pair_is_judged() {
    let offsets = "pairs.offsets=[1,2,3,4,5]";
    let mut reports = Vec::from_iter(
        ["kitti_run", "kitti_turn", "kitti", "nuscenes", "once"]
            .map(|name| check(&data(name), &[SOUND, offsets])),
    );
    reports.push(check(&data("nuscenes"), &[SOUND, offsets, "pairs.frames=all"]));
    reports.push(ply().folder.check(".", &[SOUND]));
    for report in reports {
        assert_agrees(&report);
        assert!(
            list(&of_pairs(&report, "/registration/free_directions")).iter().all(|free| free == 0)
        );
    }
}

#[test]
#[ignore = "needs real scans in LIDAR_AUDIT_DATA"]
fn each_fault_of_the_poses_is_named() {
    let (run, turn) = (kitti("kitti_run", &Vec::from_iter(10..20)), kitti_turn());
    for drive in [&run, &turn, &kitti("kitti", &[0, 5])] {
        for factor in [0.5, 2.0] {
            assert_disagrees(&checked(drive, &scaled(&drive.poses, factor), &[]), &["a scale"]);
        }
    }
    for drive in [&run, &turn] {
        for (stored, pattern) in [
            (increments(&drive.poses), "increments"),
            (inverted(&drive.poses), "an inverse"),
            (with_yaw_jump(&drive.poses, 3), "one bad frame: every bad pair has scans/003."),
        ] {
            let report = checked(drive, &stored, &[]);
            assert_has(message(&report, super::DISAGREE), &[pattern]);
            assert_eq!(report["verdict"], "inconclusive");
        }
    }
    assert_disagrees(&checked(&turn, &late(&turn.poses), &[]), &["1 frame late"]);
    let apart = kitti("kitti", &[0, 94]);
    assert_disagrees(&checked(&apart, &run.poses[..2], &[]), &["match under no motion"]);
    // At a steady speed on a straight road a lag changes nothing.
    assert_agrees(&checked(&run, &late(&run.poses), &[]));

    let scans = ["1616536785200", "1616536786199"]
        .map(|id| format!("once/data/000113/lidar_roof/{id}.bin"));
    let standing = drive(scans, run.poses[..2].into());
    assert_disagrees(
        &checked(&standing, &standing.poses, &[]),
        &["a standing car whose poses move"],
    );
}
