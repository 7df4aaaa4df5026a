//! KITTI's raw drives, synchronised: an OXTS packet for each frame, and a calibration for each day.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::kitti_files::{Calibration, SCANS, drive_frames, numbered_files};
use super::{Contents, Loader, Request};
use crate::dataset::pose::{QuaternionOrder, StoredPose};
use crate::dataset::pose_file::{data_lines, numbers};
use crate::dataset::sequence::{Sequence, Skip};
use crate::geometry::{Transform, Vector};
use crate::support::error::{Error, InFile, Result};
use crate::support::{files, limits};

const PACKETS: &str = "oxts/data";
const EARTH_RADIUS_M: f64 = 6_378_137.0;

pub struct KittiRaw;

impl Loader for KittiRaw {
    fn layout(&self) -> &'static str {
        "<day>/<drive>/velodyne_points/ beside oxts/"
    }

    fn recognises(&self, root: &Path) -> bool {
        !drives(root).is_empty()
    }

    fn keys(&self) -> &'static [&'static str] {
        &["columns", "dtype"]
    }

    fn contents(&self, request: &Request) -> Result<Contents> {
        let root = request.root.canonicalize().in_file(request.root)?;
        let own_name = root.file_name().unwrap_or_default().to_string_lossy();
        let named =
            |drive: String| (drive.rsplit('/').nth(1).unwrap_or(&own_name).to_owned(), drive);
        let all: Vec<_> = drives(request.root).into_iter().map(named).collect();
        let chosen = BTreeMap::from_iter(request.chosen(all, |(name, _)| name)?);
        Contents::gather(chosen.keys().cloned().collect(), |name| {
            read_drive(request, &chosen[name], name)
        })
    }
}

/// Each drive's folder under `root`, which may also be one day's folder, or one drive's.
fn drives(root: &Path) -> Vec<String> {
    // The unsynchronised `_extract` drives have scans as text, and ten packets for each.
    let is_drive = |folder: &Path| {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        folder.join(SCANS).is_dir()
            && !name.ends_with("_extract")
            && (folder.join(PACKETS).is_dir() || name.starts_with("2011_"))
    };
    if is_drive(root) {
        return vec![String::new()];
    }
    let is_day = |folder: &Path| {
        folder.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"20"))
    };
    let days = files::subfolders(root, is_day).into_iter().map(|day| format!("{day}/"));
    let drives_of = |day: String| {
        let names = files::subfolders(&root.join(&day), is_drive);
        names.into_iter().map(move |name| format!("{day}{name}/"))
    };
    days.chain([String::new()]).flat_map(drives_of).collect()
}

/// `None` for a drive without packets.
fn read_drive(request: &Request, drive: &str, name: &str) -> Result<Option<Sequence>> {
    let folder = request.root.join(drive);
    let read = |number: u64| {
        Ok((number, read_packet(&folder.join(format!("{PACKETS}/{number:010}.txt")))?))
    };
    let packets = numbered_files(&folder.join(PACKETS), ".txt").into_iter().map(read);
    let packets: Vec<(u64, [f64; 6])> = packets.collect::<Result<_>>()?;
    let Some((_, first)) = packets.first() else { return Ok(None) };
    let poses = packets.iter().map(|(number, packet)| (*number, pose(packet, first)));
    let mut frames = drive_frames(request.root, drive, poses.collect())?;
    if request.options.extrinsic.is_none() {
        let extrinsic = Arc::new(read_extrinsic(&folder)?);
        frames.iter_mut().for_each(|frame| frame.extrinsic = Some(extrinsic.clone()));
    }
    Ok(Some(Sequence::new(name.into(), frames)))
}

fn read_extrinsic(drive: &Path) -> Result<StoredPose> {
    const NAME: &str = "calib_imu_to_velo.txt";
    // The drive's folder may be a link out of its day's.
    let linked = drive.with_file_name(NAME);
    let places = [drive.join(NAME), drive.join("..").join(NAME)];
    let path = places.into_iter().find(|path| !linked.exists() && path.exists()).unwrap_or(linked);
    let calibration = Calibration::read(path, "the calibration download of the drive's day")?;
    let scan_from_ego = calibration.rotation_and_translation()?.read(QuaternionOrder::Wxyz);
    Ok(StoredPose::Matrix(scan_from_ego.inverse()))
}

/// Latitude and longitude in degrees, altitude in metres, and roll, pitch and yaw in radians.
fn read_packet(path: &Path) -> Result<[f64; 6]> {
    let text = files::read_text(path, limits::CONFIG_BYTES)?;
    let (line, text) = data_lines(&text).next().unwrap_or((1, ""));
    let values = numbers(text).map_err(|problem| Error::at_line(path, line, problem))?;
    // With a seventh value there, the sixth is whole.
    values.first_chunk().copied().filter(|_| values.len() > 6).ok_or_else(|| {
        let count = values.len();
        let problem =
            format!("it has {count} of a packet's 30 numbers; restore it from the dataset");
        Error::at_line(path, line, problem)
    })
}

/// East, north and up from the first packet, by a Mercator projection that is to scale there.
fn pose(packet: &[f64; 6], first: &[f64; 6]) -> Result<StoredPose, Skip> {
    let radius_m = EARTH_RADIUS_M * first[0].to_radians().cos();
    let position = |&[latitude, longitude, altitude, ..]: &[f64; 6]| {
        let north = ((90.0 + latitude) / 2.0).to_radians().tan().ln();
        Vector::new(radius_m * longitude.to_radians(), radius_m * north, altitude)
    };
    let [.., roll, pitch, yaw] = *packet;
    let about = |axis: Vector, angle: f64| Transform::from_axis_angle(axis * angle);
    let rotation = about(Vector::z(), yaw) * about(Vector::y(), pitch) * about(Vector::x(), roll);
    let pose = rotation.with_translation(position(packet) - position(first));
    StoredPose::from_rows(&pose.rows()).map_err(|_| Skip::PoseUnusable)
}
