//! nuScenes and Lyft: relational JSON tables with wxyz poses, and scans of 5 floats.

use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::nuscenes_rows::wanted_rows;
use super::{Contents, Loader, Request, version};
use crate::dataset::infos;
use crate::dataset::pairs::Frames;
use crate::dataset::pose::StoredPose;
use crate::dataset::sequence::{Frame, Sequence, Skip};
use crate::support::error::{Error, Result};
use crate::support::{files, limits};

const CHANNEL: &str = "LIDAR_TOP";

pub struct NuScenes;

#[derive(Deserialize)]
struct Scene {
    token: String,
    name: String,
}

#[derive(Deserialize)]
pub struct Sample {
    pub token: String,
    pub scene_token: String,
    /// Microseconds, and a float in Lyft's tables.
    pub timestamp: f64,
}

#[derive(Deserialize)]
struct Sensor {
    token: String,
    channel: String,
}

/// A row of `calibrated_sensor` or of `ego_pose`.
#[derive(Deserialize)]
struct PoseRow {
    token: String,
    sensor_token: Option<String>,
    rotation: [f64; 4],
    translation: [f64; 3],
}

#[derive(Deserialize)]
struct SampleData {
    token: String,
    sample_token: String,
    ego_pose_token: String,
    calibrated_sensor_token: String,
    filename: String,
    timestamp: f64,
    is_key_frame: bool,
}

/// A frame that still lacks its pose.
struct LidarRow {
    scene: usize,
    ego_pose_token: String,
    frame: Frame,
}

impl Loader for NuScenes {
    fn layout(&self) -> &'static str {
        "<version>/sample_data.json"
    }

    fn recognises(&self, root: &Path) -> bool {
        !versions(root).is_empty()
    }

    fn keys(&self) -> &'static [&'static str] {
        &["version", "infos", "columns", "dtype"]
    }

    fn contents(&self, request: &Request) -> Result<Contents> {
        let version = version(request, &versions(request.root))?;
        let tables = &request.root.join(&version);
        let mut scenes = request.chosen(table::<Scene>(tables, "scene")?, |scene| &scene.name)?;
        scenes.sort_by(|a, b| a.name.cmp(&b.name));
        let scene_at: FxHashMap<&str, usize> =
            scenes.iter().map(|scene| &*scene.token).zip(0..).collect();
        let samples = table::<Sample>(tables, "sample")?;
        let in_scene = |sample: &Sample| scene_at.get(&*sample.scene_token).copied();
        let scene_of =
            samples.iter().filter_map(|sample| Some((&*sample.token, in_scene(sample)?))).collect();

        let mut rows = lidar_rows(tables, &scene_of, request.frames)?;
        attach_poses(tables, &mut rows)?;

        let mut frames = vec![Vec::new(); scenes.len()];
        // A keyframe without a lidar row keeps its place, so that offsets still count it.
        let with_scan: FxHashSet<_> =
            rows.iter().filter_map(|row| row.frame.tokens.get(1)).collect();
        for sample in samples.iter().filter(|sample| !with_scan.contains(&sample.token)) {
            let name = format!("the {CHANNEL} scan of sample {}", sample.token);
            if let Some(scene) = in_scene(sample) {
                frames[scene].push(Frame::new(
                    name,
                    Some(sample.timestamp / 1e6),
                    Err(Skip::PoseMissing),
                ));
            }
        }
        rows.into_iter().for_each(|row| frames[row.scene].push(row.frame));
        let sequence = |(scene, frames): (Scene, _)| Sequence::new(scene.name, frames);
        let sequences = scenes.into_par_iter().zip(frames).map(sequence).collect();
        Ok(Contents { sequences, version: Some(version), ..Contents::default() })
    }

    fn place(&self, mut contents: Contents, request: &Request) -> Result<Contents> {
        // Lyft keeps all its scans in lidar/.
        infos::relocate(&mut contents.sequences, request.root, |frame| match frame.is_keyframe {
            true => &["samples/LIDAR_TOP", "lidar"],
            false => &["sweeps/LIDAR_TOP", "lidar"],
        });
        Ok(contents)
    }

    fn usual_columns(&self) -> usize {
        5
    }
}

pub fn versions(root: &Path) -> Vec<String> {
    files::subfolders(root, |folder| folder.join("sample_data.json").is_file())
}

pub fn table<Row: DeserializeOwned>(tables: &Path, name: &str) -> Result<Vec<Row>> {
    files::read_json(&tables.join(format!("{name}.json")), limits::TABLE_BYTES)
}

/// Each calibration of the top lidar, by its token.
fn extrinsics(tables: &Path) -> Result<FxHashMap<Vec<u8>, Arc<StoredPose>>> {
    let mut sensors = table::<Sensor>(tables, "sensor")?;
    sensors.retain(|sensor| sensor.channel == CHANNEL);
    let mut rows = table::<PoseRow>(tables, "calibrated_sensor")?;
    rows.retain(|row| {
        sensors.iter().any(|sensor| Some(&sensor.token) == row.sensor_token.as_ref())
    });
    let problem = |message| Error::in_file(&tables.join("calibrated_sensor.json"), message);
    if rows.is_empty() {
        return Err(problem(format!("no row is for the channel {CHANNEL} of sensor.json")));
    }
    let extrinsic = |row: PoseRow| match StoredPose::from_quaternion(row.rotation, row.translation)
    {
        Ok(pose) => Ok((row.token.into_bytes(), Arc::new(pose))),
        Err(why) => Err(problem(format!("token {}: {why}", row.token))),
    };
    rows.into_iter().map(extrinsic).collect()
}

fn lidar_rows(
    tables: &Path,
    scene_of: &FxHashMap<&str, usize>,
    frames: Frames,
) -> Result<Vec<LidarRow>> {
    let extrinsics = extrinsics(tables)?;
    let keep = |row: SampleData| {
        if !row.is_key_frame && frames == Frames::Keyframes {
            return None;
        }
        let scene = *scene_of.get(&*row.sample_token)?;
        let frame = Frame {
            // A sweep's sample token is that of the keyframe after it.
            tokens: if row.is_key_frame {
                vec![row.token, row.sample_token]
            } else {
                vec![row.token]
            },
            is_keyframe: row.is_key_frame,
            extrinsic: extrinsics.get(row.calibrated_sensor_token.as_bytes()).cloned(),
            ..Frame::new(row.filename, Some(row.timestamp / 1e6), Err(Skip::PoseMissing))
        };
        Some(LidarRow { scene, ego_pose_token: row.ego_pose_token, frame })
    };
    let is_lidar = |token: &[u8]| extrinsics.contains_key(token);
    wanted_rows(&tables.join("sample_data.json"), "calibrated_sensor_token", is_lidar, keep)
}

fn attach_poses(tables: &Path, rows: &mut [LidarRow]) -> Result<()> {
    let wanted: FxHashSet<&[u8]> = rows.iter().map(|row| row.ego_pose_token.as_bytes()).collect();
    let keep = |row: PoseRow| {
        Some((row.token, StoredPose::from_quaternion(row.rotation, row.translation).ok()))
    };
    let poses =
        wanted_rows(&tables.join("ego_pose.json"), "token", |token| wanted.contains(token), keep)?;
    let pose_of: FxHashMap<&str, _> =
        poses.iter().map(|(token, pose)| (token.as_str(), pose)).collect();
    rows.par_iter_mut().for_each(|row| {
        if let Some(pose) = pose_of.get(row.ego_pose_token.as_str()) {
            row.frame.pose = pose.ok_or(Skip::PoseUnusable);
        }
    });
    Ok(())
}
