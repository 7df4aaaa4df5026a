//! Points, transforms, nearest neighbours and fitting. Nothing here knows of files or reports.

pub mod motion;
pub mod neighbours;
pub mod search;
pub mod strata;
mod structure;
pub mod surfaces;
pub mod transform;
pub mod volume;

pub use transform::Transform;

/// A return as scans store it.
pub type Point = [f32; 3];
/// A position or direction in the precision that poses need.
pub type Vector = nalgebra::Vector3<f64>;

pub fn widen(point: &Point) -> Vector {
    point.map(f64::from).into()
}

pub fn narrow(vector: &Vector) -> Point {
    [vector.x as f32, vector.y as f32, vector.z as f32]
}

pub fn is_finite(vector: &Vector) -> bool {
    vector.iter().all(|coordinate| coordinate.is_finite())
}
