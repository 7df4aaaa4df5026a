//! Points, transforms, nearest neighbours and fitting. Nothing here knows of files or reports.

pub mod fitting;
pub mod motion;
pub mod neighbours;
pub mod quantile;
pub mod registration;
pub mod search;
pub mod strata;
mod structure;
pub mod surfaces;
pub mod transform;
pub mod volume;
pub mod wording;

use fearless_simd::{Level, dispatch};

pub use self::transform::Transform;

/// A return as scans store it.
pub type Point = [f32; 3];
/// A position or direction in the precision that poses need.
pub type Vector = nalgebra::Vector3<f64>;

#[inline]
pub fn widen(point: &Point) -> Vector {
    Vector::new(point[0].into(), point[1].into(), point[2].into())
}

pub fn narrow(vector: &Vector) -> Point {
    [vector.x as f32, vector.y as f32, vector.z as f32]
}

pub fn is_finite(vector: &Vector) -> bool {
    vector.iter().all(|coordinate| coordinate.is_finite())
}

/// `judge` of each point, mapped in `f64`, as one loop that is vectorised for this processor.
pub fn map_points<T: Copy + Default>(
    points: &[Point],
    transform: &Transform,
    judge: impl Fn([f64; 3]) -> T + Copy,
) -> Vec<T> {
    #[inline(always)]
    fn fill<T>(judged: &mut [T], points: &[Point], rows: [f64; 12], judge: impl Fn([f64; 3]) -> T) {
        for (judged, point) in judged.iter_mut().zip(points) {
            let (x, y, z) = (f64::from(point[0]), f64::from(point[1]), f64::from(point[2]));
            let row = |first: usize| {
                rows[first] * x + rows[first + 1] * y + rows[first + 2] * z + rows[first + 3]
            };
            *judged = judge([row(0), row(4), row(8)]);
        }
    }
    let mut judged = vec![T::default(); points.len()];
    dispatch!(Level::new(), _simd => fill(&mut judged, points, transform.rows(), judge));
    judged
}

/// The items whose flag is set, without a branch for each.
pub fn selected<T: Copy>(items: &[T], flags: &[bool]) -> Vec<T> {
    let (mut kept, mut count) = (items.to_vec(), 0);
    for (&item, &flag) in items.iter().zip(flags) {
        kept[count] = item;
        count += usize::from(flag);
    }
    kept.truncate(count);
    kept
}

/// Whether a point that a pipeline emitted is a position at all, and not NaN or some filler.
pub fn is_real(point: &Point) -> bool {
    point.iter().all(|value| f64::from(value.abs()) <= crate::support::limits::COORDINATE_M)
}

pub fn mapped(points: &[Point], transform: &Transform) -> Vec<Point> {
    map_points(points, transform, |[x, y, z]| [x as f32, y as f32, z as f32])
}
