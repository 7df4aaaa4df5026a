//! The `[rays]` table: which returns a pipeline may draw as rays, and which of those count.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::dataset::scan::{Scan, beyond};
use crate::geometry::volume::{Mask, Volume};
use crate::geometry::{Point, Transform, selected};
use crate::support::error::{Result, require};
use crate::support::limits;
use crate::support::values::Amount;

/// How the pipeline draws and masks its future rays.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RayOptions {
    /// Rays drawn from each future scan.
    pub count: Amount,
    /// Default: the usual one for the dataset.
    pub volume: Option<Volume>,
    /// What a ray must do to count.
    pub mask: Mask,
    /// Whether the pipeline masks first and then samples.
    pub mask_first: bool,
    /// The frame that the volume is in.
    pub frame: VolumeFrame,
    /// The pipeline draws no return nearer than this in xy, in the scan's frame.
    pub min_range_m: f64,
    /// The pipeline draws no return lower than this, in the scan's frame.
    pub min_z_m: Option<f64>,
}

/// The frame that the volume is in.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum VolumeFrame {
    #[default]
    Present,
    /// The volume travels with the ego.
    Future,
}

impl Default for RayOptions {
    fn default() -> Self {
        Self {
            count: Amount::Count(6144),
            volume: None,
            mask: Mask::default(),
            mask_first: false,
            frame: VolumeFrame::default(),
            min_range_m: 3.0,
            min_z_m: None,
        }
    }
}

impl RayOptions {
    pub fn validate(&self) -> Result<()> {
        let is_box = |volume: Volume| {
            (0..3)
                .map(|axis| volume.bounds(axis))
                .all(|(low, high)| low < high && high - low < limits::COORDINATE_M)
        };
        let expected =
            "expected [xmin, ymin, zmin, xmax, ymax, zmax] in metres, each min below its max";
        require(self.volume.is_none_or(is_box), "rays.volume", expected)?;
        require(self.min_range_m >= 0.0, "rays.min_range_m", "expected 0 or more")
    }

    /// The returns that pass the pipeline's own filters.
    pub fn candidates(&self, scan: &Scan) -> Vec<Point> {
        let mut passes =
            beyond(self.min_range_m, &scan.sensor, &scan.returns, &Transform::IDENTITY);
        if let Some(min_z_m) = self.min_z_m {
            passes
                .iter_mut()
                .zip(&scan.returns)
                .for_each(|(passes, point)| *passes &= f64::from(point[2]) >= min_z_m);
        }
        selected(&scan.returns, &passes)
    }
}
