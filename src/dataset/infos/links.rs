//! The sweeps that each entry lists, with the matrix that a loader takes to merge them.

use std::path::Path;

use super::families::{FRAME_KEYS, Family};
use super::value::Value;
use super::{NO_POSES, for_each_entry};
use crate::dataset::sequence::Frame;
use crate::geometry::Transform;
use crate::geometry::transform::upper_rows;
use crate::support::error::Result;

/// A matrix that an entry stores beside a sweep's poses, and that should follow from them.
pub struct StoredMapping {
    pub key: &'static str,
    pub mapping: Transform,
    /// If not, it maps the keyframe's points to the sweep's frame.
    pub is_keyframe_from_sweep: bool,
}

/// Gives `visit` each keyframe with each of its sweeps. Scans have their paths as stored.
pub fn for_each_sweep(
    path: &Path,
    mut visit: impl FnMut([&Frame; 2], Option<StoredMapping>),
) -> Result<()> {
    let mut known = None;
    for_each_entry(path, &FRAME_KEYS, |entry| {
        let family = *known.insert(known.or_else(|| Family::of(entry)).ok_or(NO_POSES)?);
        let keyframe = family.keyframe(entry)?;
        for (listed, _) in family.listed_sweeps(entry) {
            // A sweep that cannot be read is refused when sweeps are asked for.
            if let Ok(sweep) = family.sweep(listed, &keyframe) {
                visit([&keyframe, &sweep], stored_mapping(family, listed));
            }
        }
        Ok(())
    })
}

fn stored_mapping(family: Family, sweep: &Value) -> Option<StoredMapping> {
    match family {
        Family::Mmdet3d => {
            let matrix = sweep.numbers_at("lidar_points.lidar2sensor").ok()?;
            let mapping = Transform::from_rows(&upper_rows(&matrix).ok()?);
            Some(StoredMapping { key: "lidar2sensor", mapping, is_keyframe_from_sweep: false })
        }
        Family::Mmdet3dOld => {
            let rotation: [f64; 9] = sweep.numbers_at("sensor2lidar_rotation").ok()?;
            let mapping = Transform {
                linear: nalgebra::Matrix3::from_row_slice(&rotation),
                translation: sweep.numbers_at("sensor2lidar_translation").ok()?.into(),
            };
            Some(StoredMapping { key: "sensor2lidar", mapping, is_keyframe_from_sweep: true })
        }
        _ => None,
    }
}
