//! An info file against the dataset's own tables. The file is part of the pipeline, so the tables'
//! poses are the reference, and every frame and sweep that it lists is compared with them.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::faults::{self, Fault};
use crate::dataset::Dataset;
use crate::dataset::formats::Format;
use crate::dataset::infos::links::for_each_sweep;
use crate::dataset::options::DatasetOptions;
use crate::dataset::pairs::Frames;
use crate::dataset::pose::{PairPoses, Pose, Reading};
use crate::dataset::sequence::Frame;
use crate::geometry::{Transform, Vector};
use crate::support::error::Result;
use crate::support::stats::rounded;

/// Mappings are compared by where they put returns at this range.
pub const RANGE_M: f64 = 20.0;
/// Far above the rounding of float32 poses on a map.
pub const SAME_M: f64 = 0.01;
const POSES: &str = "poses";

/// How an info file compares with the dataset's tables.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct InfoCheck {
    /// Why the tables, which are on disk, could not be read.
    pub tables_problem: Option<String>,
    /// By `poses`, or by the key of a matrix that is stored for each sweep.
    pub mappings: BTreeMap<String, Mappings>,
}

/// The mappings between two scans that one part of an info file gives.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Mappings {
    pub compared: usize,
    /// Those that put returns at 20 m over 1 cm from their place.
    pub differing: usize,
    pub worst_m: f64,
    pub worst_scans: [String; 2],
    /// Every simplest list of faults that explains all that differ.
    pub faults: Vec<Vec<Fault>>,
}

/// Compares the dataset's info file, if it has one, and gives its frames the tables' poses.
pub fn adopt_tables(dataset: &mut Dataset) -> Result<Option<InfoCheck>> {
    let Some(path) = dataset.options.infos.as_ref().map(|path| path.resolved()) else {
        return Ok(None);
    };
    let (tables, tables_problem) = match open_tables(dataset) {
        Ok(tables) => (tables, None),
        Err(error) => (None, Some(error.to_string())),
    };
    let format = dataset.format;
    let in_tables = tables.iter().flat_map(|tables| tables.frames());
    let posed = in_tables.filter(|(_, frame)| frame.pose.is_ok());
    let by_name: FxHashMap<&str, &Frame> =
        posed.map(|(_, frame)| (name(format, frame), frame)).collect();
    let tabled = |frame: &Frame| by_name.get(name(format, frame)).copied();

    let mappings =
        compare(dataset, &path, faults::combinations(tables.as_ref().unwrap_or(dataset)), tabled)?;
    for frame in dataset.sequences.iter_mut().flat_map(|sequence| &mut sequence.frames) {
        // A frame that has no pose in the info file has none in the pipeline either.
        if let Some(own) = tabled(frame).filter(|_| frame.pose.is_ok()) {
            (frame.pose, frame.extrinsic) = (own.pose, own.extrinsic.clone());
        }
    }
    Ok(Some(InfoCheck { tables_problem, mappings }))
}

/// Only nuScenes, Lyft and ONCE ship tables that an info file is made from.
fn open_tables(dataset: &Dataset) -> Result<Option<Dataset>> {
    let has_tables = matches!(dataset.format, Format::Nuscenes | Format::Once)
        && dataset.format.loader().recognises(&dataset.options.path.resolved());
    // An info file may name its sequences in its own way.
    let sequences = dataset.options.sequences.clone().filter(|_| dataset.format == Format::Once);
    let options =
        DatasetOptions { infos: None, sequences, annotated_only: false, ..dataset.options.clone() };
    has_tables.then(|| Dataset::open(&options, Frames::All)).transpose()
}

/// A nuScenes info file spells its folders as the machine that wrote it did.
fn name(format: Format, frame: &Frame) -> &str {
    let file = frame.scan.rsplit(['/', '\\']).next().filter(|_| format == Format::Nuscenes);
    file.unwrap_or(&frame.scan)
}

fn compare<'a>(
    dataset: &Dataset,
    path: &Path,
    combinations: Vec<Vec<Fault>>,
    tabled: impl Fn(&Frame) -> Option<&'a Frame>,
) -> Result<BTreeMap<String, Mappings>> {
    let mut all = BTreeMap::<&str, Mappings>::new();
    // Without `stored`, the mapping is the one that the frames' own poses give.
    let mut add = |key, frames: [&Frame; 2], stored: Option<Transform>| {
        let own = pair_poses(&dataset.reading, frames)?;
        let truth = match (tabled(frames[0]).zip(tabled(frames[1])), stored) {
            (Some(both), _) => pair_poses(&dataset.reading, both.into())?,
            (None, Some(_)) => own,
            (None, None) => return None,
        };
        let mappings = all
            .entry(key)
            .or_insert_with(|| Mappings { faults: combinations.clone(), ..Mappings::default() });
        let scans = frames.map(|frame| name(dataset.format, frame));
        mappings.add(
            scans,
            stored.unwrap_or(own.present_from_future()),
            &truth,
            stored.is_none().then_some(&own),
        );
        Some(())
    };
    for sequence in &dataset.sequences {
        let keyframes = sequence.keyframes.iter().map(|&index| &sequence.frames[index]);
        for (earlier, later) in keyframes.filter(|frame| frame.pose.is_ok()).tuple_windows() {
            add(POSES, [earlier, later], None);
        }
    }
    if dataset.format == Format::Nuscenes {
        for_each_sweep(path, |[keyframe, sweep], stored| {
            add(POSES, [keyframe, sweep], None);
            if let Some(stored) = stored {
                let frames = if stored.is_keyframe_from_sweep {
                    [keyframe, sweep]
                } else {
                    [sweep, keyframe]
                };
                add(stored.key, frames, Some(stored.mapping));
            }
        })?;
    }
    for Mappings { faults, .. } in all.values_mut() {
        let fewest = faults.iter().map(Vec::len).min();
        faults.retain(|list| Some(list.len()) == fewest && !list.is_empty());
    }
    Ok(all.into_iter().map(|(key, mappings)| (key.into(), mappings)).collect())
}

fn pair_poses(reading: &Reading, frames: [&Frame; 2]) -> Option<PairPoses> {
    let both = |reading: &Reading| {
        let [present, future] = frames.map(|frame| {
            Some(Pose {
                world_from_ego: reading.world_from_ego(&frame.pose.ok()?),
                ego_from_scan: reading.ego_from_scan(frame.extrinsic.as_deref()),
            })
        });
        Some([present?, future?])
    };
    let other_order = Reading { quaternion: reading.quaternion.other(), ..*reading };
    Some(PairPoses { as_stored: both(reading)?, other_order: both(&other_order)? })
}

impl Mappings {
    /// `own` has the info file's poses, if `found` came from them.
    fn add(
        &mut self,
        scans: [&str; 2],
        found: Transform,
        truth: &PairPoses,
        own: Option<&PairPoses>,
    ) {
        let returns =
            [Vector::x(), Vector::y(), -Vector::x(), -Vector::y()].map(|way| way * RANGE_M);
        // A stored matrix may hold anything, and a report holds only finite numbers.
        let apart_m = |one: Transform, other: Transform| one.misfit(&other, &returns).min(1e12);
        let right = truth.present_from_future();
        let error_m = rounded(apart_m(found, right));
        self.compared += 1;
        if error_m <= SAME_M {
            return;
        }
        self.differing += 1;
        if error_m > self.worst_m {
            (self.worst_m, self.worst_scans) = (error_m, scans.map(String::from));
        }
        // Writing quaternions in the other order is undone by reading them so, which is not the
        // same as misreading the tables'.
        let is_reordered = |own: &PairPoses| {
            let orders = [own.as_stored, own.other_order];
            orders.iter().cartesian_product(&orders).any(|(egos, extrinsics)| {
                let [present, future] =
                    [0, 1].map(|side| egos[side].world_from_ego * extrinsics[side].ego_from_scan);
                apart_m(present.inverse() * future, right) <= SAME_M
            })
        };
        self.faults.retain(|list| {
            apart_m(faults::mapping(list, truth), found) <= SAME_M
                || (*list == [Fault::QuaternionOrder] && own.is_some_and(is_reordered))
        });
    }
}
