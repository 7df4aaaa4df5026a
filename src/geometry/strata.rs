//! Groups a scan's points by structure and by range, so that each group's figures are one slice.

use std::ops::Range;

use super::structure::structure_mask;
use super::{Point, Vector};

/// Where one band of range ends and the next begins.
pub const BAND_EDGES_M: [f32; 3] = [10.0, 25.0, 50.0];
pub const BANDS: usize = BAND_EDGES_M.len() + 1;

pub struct Strata {
    /// The points' indices: ground from near to far, then structure from near to far.
    order: Vec<u32>,
    starts: [usize; 2 * BANDS + 1],
}

impl Strata {
    pub fn new(points: &[Point], sensor: &Vector) -> Self {
        let sensor = super::narrow(sensor);
        let stratum = |(point, is_structure): (&Point, bool)| {
            let squared: f32 = (0..3).map(|axis| (point[axis] - sensor[axis]).powi(2)).sum();
            let band: u8 = BAND_EDGES_M.iter().map(|edge| u8::from(squared >= edge * edge)).sum();
            band + BANDS as u8 * u8::from(is_structure)
        };
        let strata: Vec<u8> = points.iter().zip(structure_mask(points)).map(stratum).collect();
        let mut starts = [0; 2 * BANDS + 1];
        for stratum in 0..2 * BANDS {
            let members: u32 = strata.iter().map(|&own| u32::from(own == stratum as u8)).sum();
            starts[stratum + 1] = starts[stratum] + members as usize;
        }
        let (mut order, mut next) = (vec![0; points.len()], starts);
        for (index, &stratum) in strata.iter().enumerate() {
            order[next[usize::from(stratum)]] = index as u32;
            next[usize::from(stratum)] += 1;
        }
        Self { order, starts }
    }

    /// One value for each point, arranged so that the ranges below index them.
    pub fn arrange(&self, values: &[f32]) -> Vec<f32> {
        self.order.iter().map(|&index| values[index as usize]).collect()
    }

    pub fn structure(&self) -> Range<usize> {
        self.starts[BANDS]..self.order.len()
    }

    /// The indices of the structure points.
    pub fn structure_indices(&self) -> &[u32] {
        &self.order[self.structure()]
    }

    /// The indices of the other points.
    pub fn ground_indices(&self) -> &[u32] {
        &self.order[..self.starts[BANDS]]
    }

    /// The ground and the structure within a band of range.
    pub fn band(&self, band: usize) -> [Range<usize>; 2] {
        [band, band + BANDS].map(|stratum| self.starts[stratum]..self.starts[stratum + 1])
    }
}
