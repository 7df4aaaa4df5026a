//! From the bytes of a scan file to its returns.

use std::iter::repeat_n;

use super::array::Array;
use super::options::FloatType;
use super::{las_scan, pcd_scan, ply_scan, raw};
use crate::geometry::{Point, Transform, Vector, mapped, narrow};
use crate::support::files;

/// Past this distance from zero, float32 is coarser than a centimetre.
const FLOAT32_REACH_M: f64 = 100_000.0;

pub struct ScanFile<'a> {
    pub name: &'a str,
    pub bytes: &'a [u8],
    /// Floats for each point of a `.bin` scan.
    pub columns: usize,
    pub dtype: FloatType,
    /// Takes georeferenced points to the sensor's frame, before they are rounded to `f32`.
    pub scan_from_stored: Transform,
}

/// The rows of a scan file.
pub struct Returns {
    pub points: Vec<Point>,
    /// The number of the lidar that saw each. Empty if the file does not say.
    pub lidars: Vec<u8>,
}

impl Returns {
    /// For rows that are one lidar's after another's. Counts that do not add up are of other rows.
    pub fn number_lidars_in_turn(&mut self, counts: &[u32]) {
        let counts = counts.iter().map(|&count| count as usize);
        if counts.len() > 0 && counts.clone().sum::<usize>() == self.points.len() {
            let runs = (0..=u8::MAX).zip(counts);
            self.lidars = runs.flat_map(|(lidar, count)| repeat_n(lidar, count)).collect();
        }
    }
}

impl From<Vec<Point>> for Returns {
    fn from(points: Vec<Point>) -> Self {
        Self { points, lidars: Vec::new() }
    }
}

impl ScanFile<'_> {
    /// Reads the type that the file's extension names.
    pub fn points(&self) -> Result<Vec<Point>, String> {
        let stored = match files::extension(self.name).as_str() {
            "npy" => return Array::from_npy(self.bytes)?.points(&self.scan_from_stored),
            "las" | "laz" => las_scan::read_points(self.bytes)?.in_metres(self.stored_sensor())?,
            "pcd" => pcd_scan::read_points(self.bytes)?,
            "ply" => ply_scan::read_points(self.bytes)?,
            _ if self.dtype == FloatType::Float64 => raw::read_float64(self.bytes, self.columns)?,
            _ => return self.float32_points(),
        };
        Ok(stored.into_iter().map(|point| narrow(&(self.scan_from_stored * point))).collect())
    }

    /// Where the pose puts the sensor among georeferenced points.
    fn stored_sensor(&self) -> Vector {
        self.scan_from_stored.inverse().translation
    }

    fn float32_points(&self) -> Result<Vec<Point>, String> {
        let points = raw::read_points(self.without_lyfts_short_row(), self.columns)?;
        match self.stored_sensor().norm() {
            _ if self.scan_from_stored == Transform::IDENTITY => Ok(points),
            far_m if far_m > FLOAT32_REACH_M => Err(format!(
                "float32 cannot hold centimetres {far_m:.0} m from zero; store georeferenced scans \
                 as LAS or as float64"
            )),
            _ => Ok(mapped(&points, &self.scan_from_stored)),
        }
    }

    /// Lyft ships one scan whose last row lacks two of its five floats. Loaders drop that row.
    fn without_lyfts_short_row(&self) -> &[u8] {
        const SCAN: &str = "host-a011_lidar1_1233090652702363606.bin";
        let is_as_shipped = self.name.ends_with(SCAN) && self.bytes.len() % 20 == 12;
        if is_as_shipped { &self.bytes[..self.bytes.len() - 12] } else { self.bytes }
    }
}
