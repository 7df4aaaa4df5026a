//! SemanticKITTI's labels: a `u32` for each row of a scan, with its class in the lower half.

use crate::dataset::Dataset;
use crate::dataset::scan::Scan;
use crate::dataset::sequence::FrameId;
use crate::support::error::{Error, InFile, Result};
use crate::support::{files, limits};

/// 251 is "moving" in the moving-object benchmark, and the others are `moving-car` and its like.
const MOVING_CLASSES: std::ops::RangeInclusive<u16> = 251..=259;

/// Whether each of the scan's returns is moving.
pub fn read(dataset: &Dataset, id: FrameId, scan: &Scan) -> Result<Option<Vec<bool>>> {
    let name = dataset.frame(id).scan.replace("/velodyne/", "/labels/");
    let path = dataset.root.join(name).with_extension("label");
    if !path.exists() {
        return Ok(None);
    }
    let bytes = files::read_bytes(&path, limits::SCAN_BYTES).in_file(&path)?;
    let is_moving =
        |&[low, high, ..]: &[u8; 4]| MOVING_CLASSES.contains(&u16::from_le_bytes([low, high]));
    let (labels, _) = bytes.as_chunks();
    scan.of_returns(labels.iter().map(is_moving).collect()).map(Some).ok_or_else(|| {
        let (labels, rows) = (labels.len(), scan.returns.len() + scan.non_finite);
        Error::in_file(&path, format!("it has {labels} labels for a scan of {rows} points"))
    })
}
