//! Datasets: sequences of frames with their stored poses, their scans, and the choice of pairs.

pub mod array;
mod cut_short;
mod feather;
pub mod formats;
mod increments;
pub mod infos;
pub mod labels;
pub mod las_scan;
mod las_units;
pub mod locate;
pub mod lookup;
pub mod options;
pub mod pairs;
pub mod pcd_scan;
pub mod ply_scan;
pub mod pose;
pub mod pose_file;
pub mod raw;
mod raw_layout;
pub mod scan;
mod scan_file;
pub mod sequence;
pub mod shared_scans;
pub mod timeline;

use std::io::ErrorKind;
use std::path::PathBuf;

use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use self::formats::{Format, Request};
use self::increments::Chains;
use self::options::{DatasetOptions, PointsFrame};
use self::pairs::{Frames, Pair};
use self::pose::{PairPoses, Pose, Reading, StoredPose};
use self::scan::{Scan, ScanProblem};
use self::scan_file::ScanFile;
use self::sequence::{Frame, FrameId, Listings, Sequence, Skip};
use crate::geometry::{Transform, Vector};
use crate::support::error::{Error, Result, require};
use crate::support::{files, limits};

const SCAN_EXTENSIONS: [&str; 6] = ["bin", "las", "laz", "npy", "pcd", "ply"];

pub struct Dataset {
    pub format: Format,
    /// The options that it was opened with, with what was found on disk filled in.
    pub options: DatasetOptions,
    pub reading: Reading,
    pub sequences: Vec<Sequence>,
    /// Sequences that a split names and that are not on disk.
    pub absent_sequences: Vec<String>,
    /// A sentence for the report, where a published lidar mounting stands in for a stored one.
    pub published_mounting: Option<&'static str>,
    /// What offsets and `pose_shift` count.
    counted: Frames,
    /// One for each sequence.
    chains: Vec<Chains>,
    root: PathBuf,
}

impl Dataset {
    /// Reads the frames and poses. No scan is read yet.
    pub fn open(options: &DatasetOptions, frames: Frames) -> Result<Self> {
        Self::read(options, frames, frames)
    }

    /// The same with the sweeps too, though offsets count the frames that `counted` names.
    pub fn open_with_sweeps(options: &DatasetOptions, counted: Frames) -> Result<Self> {
        Self::read(options, Frames::All, counted)
    }

    fn read(options: &DatasetOptions, frames: Frames, counted: Frames) -> Result<Self> {
        let root = options.path.resolved();
        // Frames without labels are then loaded as sweeps, which must not be counted.
        let counts_unlabelled = options.annotated_only && counted == Frames::All;
        let frames = if counts_unlabelled { Frames::Keyframes } else { frames };
        let (format, mut contents) = Request { root: &root, options, frames }.read()?;
        let loader = format.loader();
        let listings = Listings::of(&root, &contents.sequences);
        (contents.sequences.par_iter_mut())
            .for_each(|sequence| sequence.mark_scans_on_disk(&listings));

        if let Some(lidars) = &options.lidars {
            let lidars: Vec<Vector> = lidars.iter().copied().map(Vector::from).collect();
            contents.sequences.iter_mut().for_each(|sequence| sequence.set_lidars(&lidars));
            contents.published_mounting = None;
        }

        let extrinsic = options.extrinsic.as_ref().map(StoredPose::from_rows).transpose();
        let extrinsic = extrinsic.map_err(|problem| Error::at_key("dataset.extrinsic", problem))?;
        let quaternion = options.quaternion.unwrap_or(loader.quaternion_order());
        let dataset = Self {
            format,
            options: DatasetOptions {
                format: Some(format),
                version: contents.version,
                columns: options.columns.or(contents.columns),
                ..options.clone()
            },
            reading: Reading {
                quaternion,
                poses: options.poses,
                extrinsic: extrinsic.map(|extrinsic| extrinsic.read(quaternion)),
                pose_shift: options.pose_shift,
                increments: options.increments,
                pose_unit: options.pose_unit,
            },
            chains: contents.sequences.iter().map(|_| Chains::default()).collect(),
            sequences: contents.sequences,
            absent_sequences: contents.absent_sequences,
            published_mounting: contents.published_mounting,
            counted,
            root,
        };
        let applies = options.quaternion.is_none() || dataset.has_quaternions();
        require(
            applies,
            "dataset.quaternion",
            "these poses are stored as matrices; remove the key",
        )?;
        Ok(dataset)
    }

    pub fn frames(&self) -> impl Iterator<Item = (FrameId, &Frame)> {
        self.sequences.iter().enumerate().flat_map(|(sequence, Sequence { frames, .. })| {
            frames
                .iter()
                .enumerate()
                .map(move |(index, frame)| (FrameId { sequence, index }, frame))
        })
    }

    pub fn frame(&self, id: FrameId) -> &Frame {
        &self.sequences[id.sequence].frames[id.index]
    }

    pub fn has_quaternions(&self) -> bool {
        let first = self.frames().find_map(|(_, frame)| frame.pose.ok());
        !matches!(first, Some(StoredPose::Matrix(_)))
    }

    pub fn has_extrinsic(&self) -> bool {
        self.reading.extrinsic.is_some()
            || self.frames().any(|(_, frame)| frame.extrinsic.is_some())
    }

    /// What keeps a pair from being measured, and the scan at fault, as far as is known unread.
    pub fn obstacle(&self, pair: Pair) -> Option<(Skip, &str)> {
        pair.frames().into_iter().find_map(|id| {
            let frame = self.frame(id);
            let missing = (!frame.on_disk).then_some(Skip::ScanMissing);
            let reason = missing.or_else(|| self.world_from_ego(id, &self.reading).err())?;
            Some((reason, frame.scan.as_str()))
        })
    }

    fn world_from_ego(&self, id: FrameId, reading: &Reading) -> Result<Transform, Skip> {
        let id = self.step(id, reading.pose_shift).ok_or(Skip::PoseMissing)?;
        if reading.increments {
            self.chains[id.sequence].pose(&self.sequences[id.sequence].frames, id.index, reading)
        } else {
            Ok(reading.world_from_ego(&self.frame(id).pose?))
        }
    }

    pub fn pose(&self, id: FrameId, reading: &Reading) -> Result<Pose, ScanProblem> {
        Ok(Pose {
            world_from_ego: (self.world_from_ego(id, reading))
                .map_err(|reason| self.problem(id, reason, None))?,
            ego_from_scan: reading.ego_from_scan(self.frame(id).extrinsic.as_deref()),
        })
    }

    pub fn pair_poses(&self, pair: Pair) -> Result<PairPoses, ScanProblem> {
        let both =
            |reading| Ok([self.pose(pair.present, reading)?, self.pose(pair.future, reading)?]);
        let other_order = Reading { quaternion: self.reading.quaternion.other(), ..self.reading };
        Ok(PairPoses { as_stored: both(&self.reading)?, other_order: both(&other_order)? })
    }

    pub fn read_scan(&self, id: FrameId) -> Result<Scan, ScanProblem> {
        let name = &self.frame(id).scan;
        let unreadable = |detail: String| self.problem(id, Skip::ScanUnreadable, Some(detail));
        let bytes = match files::read_bytes(&self.root.join(name), limits::SCAN_BYTES) {
            Ok(bytes) if bytes.is_empty() => return Err(self.problem(id, Skip::ScanEmpty, None)),
            Ok(bytes) => bytes,
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return Err(self.problem(id, Skip::ScanMissing, None));
            }
            Err(error) => return Err(unreadable(error.to_string())),
        };
        let scan_from_stored = match self.options.points_frame {
            PointsFrame::Sensor => Transform::IDENTITY,
            PointsFrame::World => self.pose(id, &self.reading)?.world_from_scan().inverse(),
        };
        let (loader, sequence) = (self.format.loader(), &self.sequences[id.sequence]);
        let columns = self.options.columns.unwrap_or(loader.usual_columns());
        let file =
            ScanFile { name, bytes: &bytes, columns, dtype: self.options.dtype, scan_from_stored };
        let mut returns = loader.read_returns(&file).map_err(unreadable)?;
        if files::extension(name) == "bin" {
            let (size, partial_ends) = (bytes.len() as u64, self.format == Format::Folder);
            cut_short::check_size(&self.root, &sequence.frames, id.index, size, partial_ends)
                .map_err(unreadable)?;
        }
        returns.number_lidars_in_turn(&self.frame(id).rows_of_each_lidar);
        let min_range_m = self.options.min_range_m;
        let mut scan = Scan::new(returns.points, sequence.sensor, min_range_m, xxh3_64(&bytes))
            .map_err(unreadable)?;
        scan.add_lidars(&sequence.other_lidars, returns.lidars);
        if scan.usable.points().is_empty() {
            return Err(self.problem(id, Skip::ScanEmpty, None));
        }
        Ok(scan)
    }

    fn problem(&self, id: FrameId, reason: Skip, detail: Option<String>) -> ScanProblem {
        ScanProblem { reason, scan: self.frame(id).scan.clone(), detail }
    }

    /// What to say of a name that is no frame here.
    pub fn unknown_frame(&self, name: &str) -> String {
        let example = self.frames().next().map_or("", |(_, frame)| &frame.scan);
        format!(
            "`{name}` is no frame of the audited sequences of {}; give a scan's path or file name \
             (such as `{example}`), a nuScenes token or an ONCE frame id. A nuScenes sweep needs \
             `pairs.frames = \"all\"`",
            self.root.display()
        )
    }
}
