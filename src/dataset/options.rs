//! The `[dataset]` table.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::formats::Format;
use super::pose::{LengthUnit, PoseDirection, QuaternionOrder};
use crate::support::error::{Result, require};
use crate::support::values::WrittenPath;

/// Where the scans and poses are, and how they are stored.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DatasetOptions {
    /// The dataset's root, relative to the config file.
    pub path: WrittenPath,
    /// Default: from the layout.
    pub format: Option<Format>,
    /// A split of ONCE, Argoverse 2, Waymo or nuPlan. Default: all on disk.
    pub split: Option<String>,
    /// The folder of nuScenes tables, or of converted Waymo scans. Default: the only one on disk.
    pub version: Option<String>,
    /// Scene or sequence names. Default: all.
    pub sequences: Option<Vec<String>>,
    /// An info pickle to take frames and poses from. The scans are under `path`.
    pub infos: Option<WrittenPath>,
    /// Only the ONCE frames that have `annos` count as frames, as in OpenPCDet's loader.
    pub annotated_only: bool,
    /// Returns nearer than this in xy are the car's own, and are left out of distances.
    pub min_range_m: f64,
    /// The order of every stored quaternion. Default: the format's.
    pub quaternion: Option<QuaternionOrder>,
    /// Which way the stored poses map.
    pub poses: PoseDirection,
    /// `ego_from_scan`, row-major 3x4, in place of the stored one.
    pub extrinsic: Option<[f64; 12]>,
    /// Scan i takes pose i + this.
    pub pose_shift: i32,
    /// Each stored pose is the motion since the frame before, not a place in the world.
    pub increments: bool,
    /// The unit of the stored poses' translations. Scans and extrinsics are always in metres.
    pub pose_unit: LengthUnit,
    /// Floats for each point of a `.bin` scan. Default: 5 on nuScenes, 6 on Waymo, else 4.
    pub columns: Option<usize>,
    /// The type of those floats.
    pub dtype: FloatType,
    /// Where the lidars are in the frame of the scans' points, the main one first. Default: the
    /// format's.
    pub lidars: Option<Vec<[f64; 3]>>,
    /// The frame of a folder dataset's points.
    pub points_frame: PointsFrame,
}

/// The frame that a scan's points are stored in.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum PointsFrame {
    #[default]
    Sensor,
    /// Georeferenced scans.
    World,
}

/// The floats of a `.bin` scan, by numpy's names.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum FloatType {
    #[default]
    Float32,
    Float64,
}

impl Default for DatasetOptions {
    fn default() -> Self {
        Self {
            path: WrittenPath::default(),
            format: None,
            split: None,
            version: None,
            sequences: None,
            infos: None,
            annotated_only: false,
            min_range_m: 3.0,
            quaternion: None,
            poses: PoseDirection::default(),
            extrinsic: None,
            pose_shift: 0,
            increments: false,
            pose_unit: LengthUnit::default(),
            columns: None,
            dtype: FloatType::default(),
            lidars: None,
            points_frame: PointsFrame::default(),
        }
    }
}

impl DatasetOptions {
    pub fn validate(&self) -> Result<()> {
        require(self.min_range_m >= 0.0, "dataset.min_range_m", "expected 0 or more")?;
        let columns_fit = self.columns.is_none_or(|columns| (3..=64).contains(&columns));
        require(columns_fit, "dataset.columns", "expected 3 to 64: x, y, z and any others")?;
        let is_on_a_vehicle =
            |position: &[f64; 3]| position.iter().all(|value| value.abs() <= 100.0);
        let lidars_fit = (self.lidars.iter())
            .all(|lidars| (1..=16).contains(&lidars.len()) && lidars.iter().all(is_on_a_vehicle));
        let expected = "expected 1 to 16 positions in metres, such as [[1.4, 0, 1.8]]";
        require(lidars_fit, "dataset.lidars", expected)?;
        let names_some = self.sequences.as_ref().is_none_or(|names| !names.is_empty());
        require(names_some, "dataset.sequences", "the list is empty; remove the key to take all")
    }

    /// The keys that are set, of those that only some formats take.
    pub fn format_keys(&self) -> impl Iterator<Item = &'static str> {
        let keys = [
            ("split", self.split.is_some()),
            ("version", self.version.is_some()),
            ("infos", self.infos.is_some()),
            ("annotated_only", self.annotated_only),
            ("columns", self.columns.is_some()),
            ("dtype", self.dtype != FloatType::Float32),
            ("points_frame", self.points_frame != PointsFrame::Sensor),
        ];
        keys.into_iter().filter_map(|(key, is_set)| is_set.then_some(key))
    }
}
