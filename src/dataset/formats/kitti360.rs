//! KITTI-360: poses of the IMU, each under its frame's number. Frames of a standing car have none.

use std::path::Path;
use std::sync::Arc;

use super::kitti_files::{Calibration, SCANS, drive_frames};
use super::{Contents, Loader, Request};
use crate::dataset::pose::{QuaternionOrder, StoredPose};
use crate::dataset::pose_file::{PoseRow, read_poses};
use crate::dataset::sequence::Sequence;
use crate::support::error::{Error, Result};
use crate::support::files;

const DRIVES: &str = "data_3d_raw";

pub struct Kitti360;

impl Loader for Kitti360 {
    fn layout(&self) -> &'static str {
        "data_3d_raw/<drive>/velodyne_points/"
    }

    fn recognises(&self, root: &Path) -> bool {
        !drives(root).is_empty()
    }

    fn keys(&self) -> &'static [&'static str] {
        &["columns", "dtype"]
    }

    fn contents(&self, request: &Request) -> Result<Contents> {
        let root = request.root;
        if !root.join("data_poses").is_dir() {
            let mend = "the poses are missing; unpack KITTI-360's download of vehicle poses there";
            return Err(Error::in_file(&root.join("data_poses"), mend));
        }
        let is_needed = request.options.extrinsic.is_none();
        let extrinsic = is_needed.then(|| read_extrinsic(root).map(Arc::new)).transpose()?;
        Contents::gather(request.chosen(drives(root), String::as_str)?, |name| {
            let path = root.join("data_poses").join(name).join("poses.txt");
            if !path.exists() {
                return Ok(None);
            }
            let numbered = |row: PoseRow| {
                let mend = "expected a frame number before the matrix, as KITTI-360 writes it";
                Ok((row.frame.ok_or_else(|| Error::at_line(&path, row.line, mend))?, Ok(row.pose)))
            };
            let poses = read_poses(&path)?.into_iter().map(numbered).collect::<Result<_>>()?;
            let mut frames = drive_frames(root, &format!("{DRIVES}/{name}/"), poses)?;
            frames.iter_mut().for_each(|frame| frame.extrinsic.clone_from(&extrinsic));
            Ok(Some(Sequence::new(name.into(), frames)))
        })
    }
}

fn drives(root: &Path) -> Vec<String> {
    files::subfolders(&root.join(DRIVES), |drive| drive.join(SCANS).is_dir())
}

/// Both files map from the left camera.
fn read_extrinsic(root: &Path) -> Result<StoredPose> {
    let read = |name: &str, key| -> Result<_> {
        let path = root.join("calibration").join(name);
        let matrix = Calibration::read(path, "KITTI-360's calibration download")?.matrix(key)?;
        Ok(matrix.read(QuaternionOrder::Wxyz))
    };
    let ego_from_camera = read("calib_cam_to_pose.txt", Some("image_00"))?;
    let scan_from_camera = read("calib_cam_to_velo.txt", None)?;
    Ok(StoredPose::Matrix(ego_from_camera * scan_from_camera.inverse()))
}
