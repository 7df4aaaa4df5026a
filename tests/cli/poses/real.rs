//! The check of the poses on real scans. `LIDAR_AUDIT_DATA` names their folder.

use std::fs;
use std::path::Path;

use nalgebra::UnitQuaternion;
use serde_json::Value;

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

/// A keyframe, the sweep after it, and the keyframe 1.5 s later. Those in `wanted` are kept.
fn nuscenes(wanted: &[usize]) -> Drive {
    let table = |name: &str| -> Vec<Value> {
        serde_json::from_str(&text(&format!("nuscenes/v1.0-mini/{name}.json"))).unwrap()
    };
    let placed = [table("ego_pose"), table("calibrated_sensor")].concat();
    let pose = |token: &Value| {
        let row = placed.iter().find(|row| row["token"] == *token).unwrap();
        let [w, x, y, z] = numbers(&row["rotation"]);
        rigid(numbers(&row["translation"]), [x, y, z, w])
    };
    let path = |row: &Value| format!("nuscenes/{}", row["filename"].as_str().unwrap());
    let mut rows = table("sample_data");
    rows.retain(|row| Path::new(&data(&path(row))).exists());
    rows.sort_by_key(|row| row["timestamp"].as_u64());
    let rows = || wanted.iter().map(|&index| &rows[index]);
    let world = |row: &Value| pose(&row["ego_pose_token"]) * pose(&row["calibrated_sensor_token"]);
    let drive = drive(rows().map(path), rows().map(world).collect());
    // Without the fifth column, so that they are read as any other folder's scans.
    for index in 0..wanted.len() {
        let name = format!("scans/{index:03}.bin");
        let bytes = fs::read(drive.folder.path(&name)).unwrap();
        drive
            .folder
            .write(&name, Vec::from_iter(bytes.chunks(20).flat_map(|row| row[..16].to_vec())));
    }
    drive
}

fn once() -> Drive {
    let sequence: Value = serde_json::from_str(&text("once/data/000076/000076.json")).unwrap();
    let frames = || list(&sequence["frames"]).iter();
    let path = |frame: &Value| {
        format!("once/data/000076/lidar_roof/{}.bin", frame["frame_id"].as_str().unwrap())
    };
    let pose = |frame: &Value| {
        let [qx, qy, qz, qw, x, y, z] = numbers(&frame["pose"]);
        rigid([x, y, z], [qx, qy, qz, qw])
    };
    drive(frames().map(path), frames().map(pose).collect())
}

fn numbers<const N: usize>(values: &Value) -> [f64; N] {
    std::array::from_fn(|index| values[index].as_f64().unwrap())
}

fn rigid(translation: [f64; 3], xyzw: [f64; 4]) -> Pose {
    Pose::from_parts(translation.into(), UnitQuaternion::new_normalize(xyzw.into()))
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
    for drive in [&run, &turn] {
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

#[test]
#[ignore = "needs real scans in LIDAR_AUDIT_DATA"]
fn two_or_three_scans_are_enough_to_name_a_fault() {
    let settings = ["pairs.offsets=[1,2]", "gates.allow=['future-rays-starved']"];
    for drive in [kitti("kitti", &[0, 5]), nuscenes(&[0, 2]), nuscenes(&[0, 1, 2]), once(), ply()] {
        let poses = &drive.poses;
        let settings = &settings[usize::from(poses.len() == 2)..];
        assert_agrees(&checked(&drive, poses, settings));
        for (stored, pattern) in [
            (scaled(poses, 0.5), "a scale"),
            (scaled(poses, 2.0), "a scale"),
            (inverted(poses), "an inverse"),
            (with_yaw_jump(poses, 1), if poses.len() == 2 { "a jump" } else { "one bad frame" }),
            (vec![poses[0]; poses.len()], "a moving car whose poses stand still"),
        ] {
            let report = checked(&drive, &stored, settings);
            assert_has(message(&report, super::DISAGREE), &[pattern]);
            assert_eq!(report["verdict"], "inconclusive");
        }
    }
    // Each scan has the pose of the one before it.
    let uneven = nuscenes(&[0, 1, 2]);
    assert_disagrees(&checked(&uneven, &late(&uneven.poses), &[]), &[]);
}
