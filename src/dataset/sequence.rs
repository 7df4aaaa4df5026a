//! What every loader produces: sequences of frames with their stored poses.

use std::path::Path;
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
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Sequence {
    pub name: String,
    /// In time order.
    pub frames: Vec<Frame>,
    /// Where the sensor is in the frame of the scans' points.
    pub sensor: Vector,
    /// The positions of the keyframes among `frames`.
    pub keyframes: Vec<usize>,
    /// The median time between keyframes.
    pub keyframe_step_s: Option<f64>,
    /// The median time between frames, sweeps included.
    pub frame_step_s: Option<f64>,
}

impl Sequence {
    /// Puts the frames in time order. Frames without times stay as they are.
    pub fn new(name: String, mut frames: Vec<Frame>) -> Self {
        let time = |frame: &Frame| frame.time_s.unwrap_or(0.0);
        frames.sort_by(|a, b| time(a).total_cmp(&time(b)));
        let keyframes: Vec<usize> = frames.iter().positions(|frame| frame.is_keyframe).collect();
        let keyframe_step_s = usual_step_s(keyframes.iter().map(|&index| &frames[index]));
        let frame_step_s = usual_step_s(frames.iter());
        Self { name, frames, sensor: Vector::zeros(), keyframes, keyframe_step_s, frame_step_s }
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
