//! Tells structure from ground. Ground rings travel with the sensor, so they say little about a pose.

use rustc_hash::FxHashMap;

use super::{Point, Transform, map_points};

const CLEARANCE_M: f64 = 0.3;

/// Whether each point is over 0.3 m above the lowest one in its 1 m cell. It is fastest on points in
/// tree order, where neighbours mostly share a cell.
pub fn structure_mask(points: &[Point]) -> Vec<bool> {
    // A whole number that is exact, and differs between cells, for any return within the limit.
    let cells =
        map_points(points, &Transform::IDENTITY, |[x, y, _]| x.floor() * 1_000_003.0 + y.floor());
    let runs = || cells.chunk_by(|a, b| a == b).map(|run| (run[0] as i64, run.len()));
    let mut lowest = FxHashMap::with_capacity_and_hasher(points.len() / 8, Default::default());
    let mut heights = points.iter().map(|point| point[2]);
    for (cell, length) in runs() {
        let lowest = lowest.entry(cell).or_insert(f32::INFINITY);
        *lowest = heights.by_ref().take(length).fold(*lowest, f32::min);
    }
    let mut mask = Vec::with_capacity(points.len());
    for (cell, length) in runs() {
        let (ground, run) = (f64::from(lowest[&cell]), &points[mask.len()..][..length]);
        mask.extend(run.iter().map(|point| f64::from(point[2]) - ground > CLEARANCE_M));
    }
    mask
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
