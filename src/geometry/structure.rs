//! Tells structure from ground. Ground rings travel with the sensor, so they say little about a pose.

use fearless_simd::{Level, dispatch};
use rustc_hash::FxHashMap;

use super::Point;

const CLEARANCE_M: f64 = 0.3;

/// Whether each point is over 0.3 m above the lowest one in its 1 m cell.
pub fn structure_mask(points: &[Point]) -> Vec<bool> {
    // Dispatched because `floor` is a function call on baseline x86.
    let corners: Vec<[u32; 2]> = dispatch!(Level::new(), _simd => cell_corners(points));
    let mut cell_at = FxHashMap::with_capacity_and_hasher(points.len() / 8, Default::default());
    let mut lowest: Vec<f32> = Vec::new();
    let cells: Vec<u32> = (points.iter().zip(corners))
        .map(|(point, [x, y])| {
            let cell = *cell_at.entry(u64::from(x) << 32 | u64::from(y)).or_insert_with(|| {
                lowest.push(point[2]);
                lowest.len() as u32 - 1
            });
            lowest[cell as usize] = lowest[cell as usize].min(point[2]);
            cell
        })
        .collect();
    (points.iter().zip(cells))
        .map(|(point, cell)| f64::from(point[2]) - f64::from(lowest[cell as usize]) > CLEARANCE_M)
        .collect()
}

#[inline(always)]
fn cell_corners(points: &[Point]) -> Vec<[u32; 2]> {
    let mut corners = vec![[0; 2]; points.len()];
    for (corner, point) in corners.iter_mut().zip(points) {
        // Adding zero makes -0 and 0 one cell.
        *corner = [(point[0].floor() + 0.0).to_bits(), (point[1].floor() + 0.0).to_bits()];
    }
    corners
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn height_is_judged_within_a_cell() {
        let cases = [
            ([0.5, 0.5, -1.0], false),
            ([0.9, 0.1, -0.75], false),
            ([-0.0, 0.9, -0.6], true),
            ([-0.1, 0.5, 5.0], false),
            ([-0.9, 0.5, 5.4], true),
        ];
        assert_eq!(structure_mask(&cases.map(|case| case.0)), cases.map(|case| case.1));
    }
}
