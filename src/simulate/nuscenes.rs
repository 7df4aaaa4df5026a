//! The nuScenes layout: x right, y forward, an extrinsic, map coordinates, other sensors' rows
//! among the lidar's, no time order, and sweeps at 20 Hz between the keyframes.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_128;

use super::drive::Drive;
use super::lidar::Lidar;
use super::street::Street;
use super::{File, Simulation, json_file, printed};
use crate::geometry::{Transform, Vector};

/// Each scene's name, drive and usual number of keyframes.
const SCENES: [(&str, Drive, i32); 2] =
    [("scene-0001", Drive::Turn, 8), ("scene-0002", Drive::Stop, 7)];
const TICKS_PER_KEYFRAME: u32 = 10;
const TICK_US: u64 = 50_000;
/// Each channel with its modality, file extension, and ticks between rows.
const CHANNELS: [(&str, &str, &str, u32); 3] = [
    ("LIDAR_TOP", "lidar", "pcd.bin", 1),
    ("CAM_FRONT", "camera", "jpg", 10),
    ("RADAR_FRONT", "radar", "pcd", 10),
];
const MAP: &str = "maps/simulated.pgm";

type Tables = BTreeMap<&'static str, Vec<Value>>;

fn token(name: impl std::fmt::Debug) -> String {
    format!("{:032x}", xxh3_128(format!("{name:?}").as_bytes()))
}

pub fn files(simulation: Simulation, street: &Street) -> Vec<File> {
    let lidar = Lidar {
        ego_from_scan: Transform::from_axis_angle(Vector::new(0.005, 0.024, 0.0))
            .with_translation(Vector::new(0.94, 0.0, 1.84))
            * Transform::from_yaw(-1.568),
        beams: 32,
        elevations_deg: [-30.67, 10.67],
        azimuths: 330,
        columns: 5,
    };
    let mut tables = fixed_tables(&lidar);
    let scans: Vec<_> = (0..)
        .zip(SCENES)
        .flat_map(|(hours, scene)| add_scene(&mut tables, simulation, scene, hours))
        .collect();
    let scan = |(name, drive, time_s): (String, Drive, f64)| {
        (name.clone(), lidar.scan(simulation, street, drive, time_s, &name))
    };
    let mut files: Vec<File> = scans.into_par_iter().map(scan).collect();
    for (name, mut rows) in tables {
        if matches!(name, "sample_data" | "ego_pose") {
            rows.sort_by_key(|row| row["token"].to_string());
        }
        files.push(json_file(format!("v1.0-mini/{name}.json"), &rows.into()));
    }
    // The devkit wants a map image to exist. This one is a single black pixel.
    files.push((MAP.into(), b"P2 1 1 255\n0\n".into()));
    files
}

fn pose_row(token: String, pose: &Transform) -> Value {
    json!({ "token": token, "rotation": printed(pose.quaternion_wxyz()), "translation": printed(pose.translation.into()) })
}

fn fixed_tables(lidar: &Lidar) -> Tables {
    let mut tables: Tables =
        ["attribute", "category", "instance", "sample_annotation", "visibility"]
            .map(|name| (name, vec![]))
            .into();
    let log = json!({ "token": token("log"), "logfile": "simulated", "vehicle": "simulated", "date_captured": "2018-08-01", "location": "simulated" });
    let map = json!({ "token": token("map"), "category": "semantic_prior", "filename": MAP, "log_tokens": [token("log")] });
    tables.extend([("log", vec![log]), ("map", vec![map])]);
    for (channel, modality, ..) in CHANNELS {
        let mounting = if modality == "lidar" {
            lidar.ego_from_scan
        } else {
            Transform::from_translation(Vector::new(2.0, 0.0, 1.0))
        };
        let mut calibration = pose_row(token(("calibration", channel)), &mounting);
        (calibration["sensor_token"], calibration["camera_intrinsic"]) =
            (json!(token(channel)), json!([]));
        tables.entry("calibrated_sensor").or_default().push(calibration);
        tables
            .entry("sensor")
            .or_default()
            .push(json!({ "token": token(channel), "channel": channel, "modality": modality }));
    }
    tables
}

/// Adds a scene's rows, and gives the name, drive and time of each scan that is to be on disk.
fn add_scene(
    tables: &mut Tables,
    simulation: Simulation,
    (scene, drive, usual_keyframes): (&str, Drive, i32),
    hours: u64,
) -> Vec<(String, Drive, f64)> {
    let world_from_street = Transform::from_yaw(-0.5 + 2.5 * hours as f64)
        .with_translation(Vector::new(620.0, 1610.0, 0.0));
    let keyframes = (usual_keyframes + simulation.lead_in()).unsigned_abs();
    let start_s = -f64::from(simulation.lead_in()) / 2.0;
    let last = (keyframes - 1) * TICKS_PER_KEYFRAME;
    let timestamp =
        |tick: u32| 1_533_100_000_000_000 + 3_600_000_000 * hours + TICK_US * u64::from(tick);
    // The token of a chain's row, which is empty beyond its ends.
    let link = |chain: &str, tick: Option<u32>| {
        tick.filter(|&tick| tick <= last).map_or(String::new(), |tick| token((scene, chain, tick)))
    };
    let links = |chain: &str, tick: u32, step: u32| {
        [tick.checked_sub(step), Some(tick), Some(tick + step)].map(|tick| link(chain, tick))
    };

    tables.entry("scene").or_default().push(json!({
        "token": token(scene), "log_token": token("log"), "name": scene, "description": "Simulated", "nbr_samples": keyframes,
        "first_sample_token": link("sample", Some(0)), "last_sample_token": link("sample", Some(last)),
    }));
    for tick in (0..=last).step_by(TICKS_PER_KEYFRAME as usize) {
        let [prev, own, next] = links("sample", tick, TICKS_PER_KEYFRAME);
        let sample = json!({ "token": own, "timestamp": timestamp(tick), "prev": prev, "next": next, "scene_token": token(scene) });
        tables.entry("sample").or_default().push(sample);
    }
    let mut scans = Vec::new();
    for (channel, modality, extension, step) in CHANNELS {
        for tick in (0..=last).step_by(step as usize) {
            let ([prev, own, next], time_s) =
                (links(channel, tick, step), start_s + f64::from(tick) * TICK_US as f64 / 1e6);
            let is_key_frame = tick.is_multiple_of(TICKS_PER_KEYFRAME);
            let folder = if is_key_frame { "samples" } else { "sweeps" };
            let filename =
                format!("{folder}/{channel}/simulated__{channel}__{}.{extension}", timestamp(tick));
            let mut ego_pose =
                pose_row(own.clone(), &(world_from_street * drive.street_from_ego(time_s)));
            ego_pose["timestamp"] = json!(timestamp(tick));
            tables.entry("ego_pose").or_default().push(ego_pose);
            tables.entry("sample_data").or_default().push(json!({
                "token": own, "sample_token": link("sample", Some(tick.next_multiple_of(TICKS_PER_KEYFRAME))),
                "ego_pose_token": own, "calibrated_sensor_token": token(("calibration", channel)),
                "timestamp": timestamp(tick), "fileformat": &extension[..3], "is_key_frame": is_key_frame,
                "height": 0, "width": 0, "filename": filename, "prev": prev, "next": next,
            }));
            let ticks_to_keyframe = tick.next_multiple_of(TICKS_PER_KEYFRAME) - tick;
            if modality == "lidar" && ticks_to_keyframe <= simulation.sweeps {
                scans.push((filename, drive, time_s));
            }
        }
    }
    scans
}
