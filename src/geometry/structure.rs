//! Tells structure from ground. Ground rings travel with the sensor, so they say little about a pose.

use rustc_hash::FxHashMap;

use super::{Point, Transform, map_points};

const CLEARANCE_M: f64 = 0.3;

/// Cells within this of zero are numbered by their place, and the few beyond as they turn up.
const NEAR_M: f64 = 128.0;
const NEAR_CELLS: usize = (4.0 * NEAR_M * NEAR_M) as usize;

/// Whether each point is over 0.3 m above the lowest one in its 1 m cell.
pub fn structure_mask(points: &[Point]) -> Vec<bool> {
    let near_cell = |[x, y, _]: [f64; 3]| {
        let is_near = (-NEAR_M..NEAR_M).contains(&x) & (-NEAR_M..NEAR_M).contains(&y);
        let cell = (x.floor() + NEAR_M) * 2.0 * NEAR_M + y.floor() + NEAR_M;
        if is_near { cell as f32 } else { -1.0 }
    };
    let near_cells = map_points(points, &Transform::IDENTITY, near_cell);
    let mut far_cells = FxHashMap::default();
    let cell = |(near, &[x, y, _]): (f32, &Point)| {
        if near >= 0.0 {
            return near as i32 as u32;
        }
        let next = (NEAR_CELLS + far_cells.len()) as u32;
        *far_cells.entry([x.floor() as i32, y.floor() as i32]).or_insert(next)
    };
    let cells: Vec<u32> = near_cells.into_iter().zip(points).map(cell).collect();
    let mut lowest = vec![f32::INFINITY; NEAR_CELLS + far_cells.len()];
    // In turn from four parts, since neighbours share a cell and so would wait for each other.
    let part = points.len() / 4;
    let mut enter = |index: usize| {
        let (z, low) = (points[index][2], &mut lowest[cells[index] as usize]);
        *low = if z < *low { z } else { *low };
    };
    (0..part).for_each(|index| (0..4).for_each(|turn| enter(index + turn * part)));
    (4 * part..points.len()).for_each(enter);
    let is_above = |(point, cell): (&Point, u32)| {
        f64::from(point[2]) - f64::from(lowest[cell as usize]) > CLEARANCE_M
    };
    points.iter().zip(cells).map(is_above).collect()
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
            ([-128.0, 0.5, 0.0], false),
            ([-127.5, 0.5, 1.0], true),
            ([-128.5, 0.5, 2.0], false),
            ([0.5, 128.0, 3.0], false),
            ([0.5, 128.5, 4.0], true),
            ([1.5, -128.0, 5.0], false),
        ];
        assert_eq!(structure_mask(&cases.map(|case| case.0)), cases.map(|case| case.1));
    }
}
