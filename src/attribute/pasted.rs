//! Pasted objects: rows that are no scan's, in compact clumps of an object's size.

use rustc_hash::FxHashMap;

use crate::geometry::surfaces::principal_axes;
use crate::geometry::{Point, widen};

/// Objects may make up this share of a cloud.
pub const MOST_SHARE: f64 = 0.25;
const CELL_M: f32 = 0.8;
/// A bus or a trailer, or a few cars that touch.
const LARGEST_M: [f64; 3] = [18.0, 9.0, 6.0];
const MOST_OBJECTS: usize = 150;
const FEWEST_ROWS: usize = 3;

/// Whether each row is in an object; `None` unless nearly all are. The poles and parked cars of an
/// unexplained scan are clumps too, but its ground and walls are not.
pub fn objects(rows: &[Point]) -> Option<Vec<bool>> {
    let mut clumps = clumps(rows);
    clumps.retain(|clump| clump.len() >= FEWEST_ROWS && is_object_sized(clump, rows));
    let mut is_pasted = vec![false; rows.len()];
    clumps.iter().flatten().for_each(|&row| is_pasted[row] = true);
    let pasted: usize = clumps.iter().map(Vec::len).sum();
    (clumps.len() <= MOST_OBJECTS && 5 * pasted >= 4 * rows.len()).then_some(is_pasted)
}

/// The rows in each set of cells that touch, seen from above.
fn clumps(rows: &[Point]) -> Vec<Vec<usize>> {
    let cell_of = |[x, y, _]: &Point| [x, y].map(|value| (value / CELL_M).floor() as i64);
    let mut cells = FxHashMap::<[i64; 2], Vec<usize>>::default();
    rows.iter()
        .enumerate()
        .for_each(|(row, point)| cells.entry(cell_of(point)).or_default().push(row));
    let mut clumps = Vec::new();
    for point in rows {
        let (mut clump, mut pending) = (Vec::new(), vec![cell_of(point)]);
        while let Some([x, y]) = pending.pop() {
            let Some(own) = cells.remove(&[x, y]) else { continue };
            clump.extend(own);
            pending.extend((0..9).map(|step| [x + step / 3 - 1, y + step % 3 - 1]));
        }
        clumps.extend((!clump.is_empty()).then_some(clump));
    }
    clumps
}

fn is_object_sized(clump: &[usize], rows: &[Point]) -> bool {
    let points = Vec::from_iter(clump.iter().map(|&row| widen(&rows[row])));
    let from_above = Vec::from_iter(points.iter().map(|point| point.xy().push(0.0)));
    let Some((_, [.., (_, along)])) = principal_axes(&from_above) else { return false };
    let up = crate::geometry::Vector::z();
    [along, along.cross(&up), up].iter().zip(LARGEST_M).all(|(axis, largest_m)| {
        let places = || points.iter().map(|point| point.dot(axis));
        places().fold(f64::MIN, f64::max) - places().fold(f64::MAX, f64::min) <= largest_m
    })
}
