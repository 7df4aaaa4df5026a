//! What every loader produces: sequences of frames with their stored poses.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::pose::StoredPose;
use crate::geometry::Vector;
use crate::support::files;

/// Why a pair was not measured.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
)]
#[serde(rename_all = "kebab-case")]
pub enum Skip {
    #[strum(to_string = "a scan is missing")]
    ScanMissing,
    #[strum(to_string = "a scan has no usable return")]
    ScanEmpty,
    #[strum(to_string = "a scan is unreadable")]
    ScanUnreadable,
    #[strum(to_string = "a pose is missing")]
    PoseMissing,
    #[strum(to_string = "a pose is all zeros or not rigid")]
    PoseUnusable,
    #[strum(to_string = "the sample has no future")]
    NoFuture,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Frame {
    /// The scan's path under the dataset's root, with `/` between its parts.
    pub scan: String,
    /// Other names for the frame, such as nuScenes tokens.
    pub tokens: Vec<String>,
    pub time_s: Option<f64>,
    pub pose: Result<StoredPose, Skip>,
    pub extrinsic: Option<Arc<StoredPose>>,
    pub on_disk: bool,
    /// False for a sweep between keyframes. Datasets without sweeps have only keyframes.
    pub is_keyframe: bool,
    /// Where a scan holds the rows of one lidar after another's, how many each has.
    pub rows_of_each_lidar: Box<[u32]>,
}

impl Frame {
    pub fn new(scan: String, time_s: Option<f64>, pose: Result<StoredPose, Skip>) -> Self {
        Self {
            scan,
            tokens: Vec::new(),
            time_s,
            pose,
            extrinsic: None,
            on_disk: false,
            is_keyframe: true,
            rows_of_each_lidar: Box::default(),
        }
    }

    pub fn add_token(&mut self, token: String) {
        if !self.tokens.contains(&token) {
            self.tokens.push(token);
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Sequence {
    pub name: String,
    /// In time order.
    pub frames: Vec<Frame>,
    /// Where the main lidar is in the frame of the scans' points.
    pub sensor: Vector,
    /// Where the vehicle's other lidars are, if the scans merge several.
    pub other_lidars: Vec<Vector>,
    /// The info file that lists the frames, if one does.
    pub info_file: Option<PathBuf>,
    /// The positions of the keyframes among `frames`.
    pub keyframes: Vec<usize>,
    /// The median time between keyframes.
    pub keyframe_step_s: Option<f64>,
    /// The median time between frames, sweeps included.
    pub frame_step_s: Option<f64>,
}

impl Sequence {
    /// Puts the frames in time order. A frame without a time stays behind the one before it.
    pub fn new(name: String, frames: Vec<Frame>) -> Self {
        let timed = frames.into_iter().scan(f64::NEG_INFINITY, |latest, frame| {
            *latest = frame.time_s.unwrap_or(*latest);
            Some((*latest, frame))
        });
        let frames =
            timed.sorted_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, frame)| frame).collect_vec();
        let keyframes: Vec<usize> = frames.iter().positions(|frame| frame.is_keyframe).collect();
        let keyframe_step_s = usual_step_s(keyframes.iter().map(|&index| &frames[index]));
        let frame_step_s = usual_step_s(frames.iter());
        let (sensor, other_lidars, info_file) = Default::default();
        Self {
            name,
            frames,
            sensor,
            other_lidars,
            info_file,
            keyframes,
            keyframe_step_s,
            frame_step_s,
        }
    }

    /// The main lidar comes first.
    pub fn set_lidars(&mut self, lidars: &[Vector]) {
        if let [main, others @ ..] = lidars {
            (self.sensor, self.other_lidars) = (*main, others.into());
        }
    }

    /// Lists each folder once, which a network disk does far sooner than a look-up for each scan.
    pub fn mark_scans_on_disk(&mut self, listings: &Listings) {
        for frame in &mut self.frames {
            let (folder, name) = folder_and_name(&frame.scan);
            frame.on_disk = listings.0.get(folder).is_some_and(|names| names.contains(name));
        }
    }
}

/// The lower median, which one gap among two steps cannot move.
fn usual_step_s<'a>(frames: impl Iterator<Item = &'a Frame>) -> Option<f64> {
    let step = |(earlier, later): (&Frame, &Frame)| Some(later.time_s? - earlier.time_s?);
    let mut steps: Vec<f64> = frames.tuple_windows().filter_map(step).collect();
    let middle = steps.len().checked_sub(1)? / 2;
    Some(*steps.select_nth_unstable_by(middle, f64::total_cmp).1)
}

pub fn folder_and_name(scan: &str) -> (&str, &str) {
    scan.rsplit_once('/').unwrap_or(("", scan))
}

/// The file names in each folder that holds scans.
pub struct Listings(FxHashMap<String, FxHashSet<String>>);

impl Listings {
    pub fn of(root: &Path, sequences: &[Sequence]) -> Self {
        use rayon::prelude::*;
        let frames = sequences.iter().flat_map(|sequence| &sequence.frames);
        let folders: FxHashSet<&str> = frames.map(|frame| folder_and_name(&frame.scan).0).collect();
        let list = |folder: &str| {
            let names = files::names_in(&root.join(folder)).unwrap_or_default();
            (folder.to_owned(), names.into_iter().collect())
        };
        Self(folders.into_par_iter().map(list).collect())
    }
}

/// A frame's place in its dataset.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FrameId {
    pub sequence: usize,
    pub index: usize,
}
