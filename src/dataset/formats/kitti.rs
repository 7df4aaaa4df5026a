//! KITTI odometry and SemanticKITTI: poses of the left camera, and `Tr` from the lidar to it.

use std::path::Path;
use std::sync::Arc;

use super::{Contents, Loader, Request};
use crate::dataset::pose::QuaternionOrder;
use crate::dataset::pose::StoredPose;
use crate::dataset::pose_file::{add_times, data_lines, numbers, read_poses};
use crate::dataset::sequence::{Frame, Sequence};
use crate::support::error::{Error, Result};
use crate::support::{files, limits};

pub struct Kitti;

impl Loader for Kitti {
    fn layout(&self) -> &'static str {
        "sequences/<NN>/velodyne/"
    }

    fn recognises(&self, root: &Path) -> bool {
        !sequence_names(root).is_empty()
    }

    fn keys(&self) -> &'static [&'static str] {
        &["columns"]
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
    let scans = files::names_in(&folder.join("velodyne")).unwrap_or_default();
    let last =
        scans.iter().filter_map(|scan| scan.strip_suffix(".bin")?.parse::<usize>().ok()).max();
    if let Some(last) = last.filter(|&last| last >= rows.len()) {
        let problem = format!(
            "the poses end after {}, and the scans go on to {last:06}.bin; there must be one for each",
            rows.len()
        );
        return Err(Error::at_line(path, rows.last().map_or(1, |row| row.line), problem));
    }
    if folder.join("times.txt").exists() {
        add_times(&folder.join("times.txt"), &mut rows)?;
    }
    let calibration = folder.join("calib.txt");
    let is_needed = request.options.extrinsic.is_none();
    let extrinsic = is_needed.then(|| read_extrinsic(&calibration).map(Arc::new)).transpose()?;
    let frames = rows.iter().enumerate().map(|(index, row)| Frame {
        extrinsic: extrinsic.clone(),
        ..Frame::new(format!("sequences/{name}/velodyne/{index:06}.bin"), row.time_s, Ok(row.pose))
    });
    Ok(Some(Sequence::new(name.into(), frames.collect())))
}

fn read_extrinsic(path: &Path) -> Result<StoredPose> {
    let text = files::read_text(path, limits::CONFIG_BYTES)?;
    let mut entries =
        data_lines(&text).filter_map(|(line, text)| Some((line, text.split_once(':')?)));
    let Some((line, (_, values))) =
        entries.find(|(_, (key, _))| key.trim().eq_ignore_ascii_case("Tr"))
    else {
        let mend = "no line `Tr:`; use the calib.txt of the odometry calibration download, or set `dataset.extrinsic`";
        return Err(Error::in_file(path, mend));
    };
    let rows = numbers(values.trim()).and_then(|numbers| {
        numbers.try_into().map_err(|_| "expected 12 numbers after `Tr:`".into())
    });
    rows.and_then(|rows| StoredPose::from_rows(&rows))
        .map_err(|problem| Error::at_line(path, line, problem))
}
