//! The ONCE layout: x left, y backward, xyzw poses of the lidar, a dropped frame and a zero pose.

use std::f64::consts::FRAC_PI_2;

use rayon::prelude::*;
use serde_json::json;

use super::drive::Drive;
use super::lidar::Lidar;
use super::street::Street;
use super::{File, Simulation, json_file, printed};
use crate::geometry::{Transform, Vector};

/// Each sequence's name, drive, and last frame, in steps of half a second.
const SEQUENCES: [(&str, Drive, i32); 2] =
    [("000001", Drive::Turn, 10), ("000002", Drive::Stop, 8)];
const DROPPED_FRAME: (&str, i32) = ("000001", 7);
const ZERO_POSE: (&str, i32) = ("000002", 8);

pub fn files(simulation: Simulation, street: &Street) -> Vec<File> {
    let lidar = Lidar {
        ego_from_scan: Transform::from_yaw(FRAC_PI_2).with_translation(Vector::new(0.9, 0.0, 1.8)),
        beams: 40,
        elevations_deg: [-25.0, 15.0],
        azimuths: 290,
        columns: 4,
    };
    let world_from_street =
        Transform::from_yaw(-0.9).with_translation(Vector::new(-230.0, 410.0, -1.8));
    let mut files = vec![(
        "ImageSets/train.txt".into(),
        SEQUENCES.map(|(name, ..)| name).join("\n").into_bytes(),
    )];
    for (hours, (sequence, drive, last)) in (0..).zip(SEQUENCES) {
        let steps: Vec<i32> = (-simulation.lead_in()..=last)
            .filter(|&step| (sequence, step) != DROPPED_FRAME)
            .collect();
        let id =
            |step: i32| (1_616_100_000_000 + 3_600_000 * hours + 500 * i64::from(step)).to_string();
        let frame = |&step: &i32| {
            let pose = world_from_street
                * drive.street_from_ego(f64::from(step) / 2.0)
                * lidar.ego_from_scan;
            let ([qw, qx, qy, qz], [x, y, z]) = (pose.quaternion_wxyz(), pose.translation.into());
            let pose = if (sequence, step) == ZERO_POSE {
                [0.0; 7]
            } else {
                printed([qx, qy, qz, qw, x, y, z])
            };
            json!({ "sequence_id": sequence, "frame_id": id(step), "pose": pose })
        };
        let frames: Vec<_> = steps.iter().map(frame).collect();
        let contents =
            json!({ "meta_info": { "point_feature_num": 4 }, "calib": {}, "frames": frames });
        files.push(json_file(format!("data/{sequence}/{sequence}.json"), &contents));
        files.par_extend(steps.par_iter().map(|&step| {
            let name = format!("data/{sequence}/lidar_roof/{}.bin", id(step));
            let bytes = lidar.scan(simulation, street, drive, f64::from(step) / 2.0, &name);
            (name, bytes)
        }));
    }
    files
}
