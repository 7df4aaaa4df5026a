//! ONCE: a JSON file of xyzw world-from-lidar poses for each sequence, and scans of 4 floats.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Contents, Loader, Request, read_split};
use crate::dataset::pose::{QuaternionOrder, StoredPose};
use crate::dataset::sequence::{Frame, Sequence, Skip};
use crate::geometry::volume::Volume;
use crate::support::error::{Error, InFile, Result};
use crate::support::{files, limits};

pub struct Once;

#[derive(Deserialize)]
struct SequenceFile {
    frames: Vec<FrameRow>,
}

#[derive(Deserialize)]
struct FrameRow {
    frame_id: Value,
    pose: Option<Vec<f64>>,
    /// Left unparsed, so that damaged labels cost no poses.
    annos: Option<Box<RawValue>>,
}

#[derive(Deserialize)]
struct Annotations {
    boxes_3d: Option<Vec<IgnoredAny>>,
}

impl Loader for Once {
    fn layout(&self) -> &'static str {
        "data/<sequence>/<sequence>.json"
    }

    fn recognises(&self, root: &Path) -> bool {
        sequence_folders(root).iter().any(|name| sequence_file(root, name).is_file())
    }

    fn keys(&self) -> &'static [&'static str] {
        &["split", "infos", "annotated_only", "columns", "dtype"]
    }

    fn contents(&self, request: &Request) -> Result<Contents> {
        let root = request.root;
        let names = match &request.options.split {
            Some(split) => read_split(root, split)?,
            None => sequence_folders(root),
        };
        Contents::gather(request.chosen(names, String::as_str)?, |name| {
            sequence_file(root, name)
                .is_file()
                .then(|| read_sequence(request, name.into()))
                .transpose()
        })
    }

    fn quaternion_order(&self) -> QuaternionOrder {
        QuaternionOrder::Xyzw
    }

    fn usual_volume(&self) -> Volume {
        Volume([-75.2, -75.2, -5.0, 75.2, 75.2, 3.0])
    }
}

fn sequence_folders(root: &Path) -> Vec<String> {
    files::subfolders(&root.join("data"), Path::is_dir)
}

pub fn sequence_file(root: &Path, name: &str) -> PathBuf {
    root.join("data").join(name).join(format!("{name}.json"))
}

fn read_sequence(request: &Request, name: String) -> Result<Sequence> {
    let path = sequence_file(request.root, &name);
    let file: SequenceFile = files::read_json(&path, limits::TABLE_BYTES)?;
    let frame = |row: FrameRow| {
        let id = frame_id(&row.frame_id);
        Ok(Frame {
            is_keyframe: !request.options.annotated_only
                || row.annos.as_deref().is_some_and(has_boxes),
            ..frame(&name, &id, row.pose.as_deref()).in_file(&path)?
        })
    };
    let mut frames: Vec<_> = file.frames.into_iter().map(frame).collect::<Result<_>>()?;
    frames.retain(|frame| request.wants(frame));
    let sequence = Sequence::new(name, frames);
    match sequence.frames.windows(2).find(|pair| pair[0].scan == pair[1].scan) {
        Some(twice) => {
            Err(Error::in_file(&path, format!("{} is listed twice; remove one", twice[0].scan)))
        }
        None => Ok(sequence),
    }
}

/// It is a string in the dataset's own files, and a number in some copies.
pub fn frame_id(stored: &Value) -> String {
    stored.as_str().map_or_else(|| stored.to_string(), str::to_owned)
}

pub fn scan_path(sequence: &str, id: &str) -> String {
    format!("data/{sequence}/lidar_roof/{id}.bin")
}

/// OpenPCDet leaves a frame with no boxes out of its info files.
fn has_boxes(annos: &RawValue) -> bool {
    let annos = serde_json::from_str::<Annotations>(annos.get()).ok();
    annos.and_then(|annos| annos.boxes_3d).is_none_or(|boxes| !boxes.is_empty())
}

/// A frame's id is its time in milliseconds. Some frames have a pose of zeros.
pub fn frame(sequence: &str, id: &str, pose: Option<&[f64]>) -> Result<Frame, String> {
    let time_ms: u64 =
        id.parse().map_err(|_| format!("frame_id `{id}` is not a time in milliseconds"))?;
    let pose = match pose {
        None | Some([]) => Err(Skip::PoseMissing),
        Some(&[qx, qy, qz, qw, x, y, z]) => {
            StoredPose::from_quaternion([qx, qy, qz, qw], [x, y, z]).map_err(|_| Skip::PoseUnusable)
        }
        Some(other) => {
            let count = other.len();
            return Err(format!(
                "the pose of frame {id} has {count} numbers; expected qx qy qz qw x y z"
            ));
        }
    };
    Ok(Frame::new(scan_path(sequence, id), Some(time_ms as f64 / 1e3), pose))
}
