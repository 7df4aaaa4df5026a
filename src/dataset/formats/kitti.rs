//! KITTI odometry and SemanticKITTI: poses of the left camera, and `Tr` from the lidar to it.

use std::path::Path;
use std::sync::Arc;

use super::kitti_files::{Calibration, numbered_files};
use super::{Contents, Loader, Request};
use crate::dataset::pose::QuaternionOrder;
use crate::dataset::pose_file::{add_times, read_poses};
use crate::dataset::sequence::{Frame, Sequence};
use crate::support::error::{Error, Result};
use crate::support::files;

pub struct Kitti;

impl Loader for Kitti {
    fn layout(&self) -> &'static str {
        "sequences/<NN>/velodyne/"
    }

    fn recognises(&self, root: &Path) -> bool {
        !sequence_names(root).is_empty()
    }

    fn keys(&self) -> &'static [&'static str] {
        &["columns", "dtype"]
    }

    fn contents(&self, request: &Request) -> Result<Contents> {
        let names = request.chosen(sequence_names(request.root), String::as_str)?;
        Contents::gather(names, |name| read_sequence(request, name))
    }

    fn quaternion_order(&self) -> QuaternionOrder {
        QuaternionOrder::Xyzw
    }
}

fn sequence_names(root: &Path) -> Vec<String> {
    files::subfolders(&root.join("sequences"), |folder| folder.join("velodyne").is_dir())
}

/// `None` for a sequence without poses, as the odometry benchmark's 11 to 21 are.
fn read_sequence(request: &Request, name: &str) -> Result<Option<Sequence>> {
    let folder = request.root.join("sequences").join(name);
    let places = [folder.join("poses.txt"), request.root.join(format!("poses/{name}.txt"))];
    let Some(path) = places.iter().find(|path| path.exists()) else { return Ok(None) };
    let mut rows = read_poses(path)?;
    let last = numbered_files(&folder.join("velodyne"), ".bin").pop();
    if let Some(last) = last.filter(|&last| last >= rows.len() as u64) {
        let problem = format!(
            "there are {} poses, and the scans go on to {last:06}.bin; each scan needs a pose",
            rows.len()
        );
        return Err(Error::at_line(path, rows.last().map_or(1, |row| row.line), problem));
    }
    if folder.join("times.txt").exists() {
        add_times(&folder.join("times.txt"), &mut rows)?;
    }
    let read_extrinsic = || {
        let download = "the odometry benchmark's calibration download";
        Calibration::read(folder.join("calib.txt"), download)?.matrix(Some("Tr")).map(Arc::new)
    };
    let extrinsic = request.options.extrinsic.is_none().then(read_extrinsic).transpose()?;
    let frames = rows.iter().enumerate().map(|(index, row)| Frame {
        extrinsic: extrinsic.clone(),
        ..Frame::new(format!("sequences/{name}/velodyne/{index:06}.bin"), row.time_s, Ok(row.pose))
    });
    Ok(Some(Sequence::new(name.into(), frames.collect())))
}
