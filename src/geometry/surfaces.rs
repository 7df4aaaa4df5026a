//! Local surface normals of a scan.

use std::cell::RefCell;
use std::num::NonZero;

use nalgebra::Matrix3;
use rustc_hash::FxHashMap;

use super::neighbours::{Neighbours, thinned};
use super::{Point, Vector};

/// Returns are far denser along a ring than across rings. Thinning makes a patch span several.
const VOXEL_M: f32 = 0.4;
const PATCH_POINTS: NonZero<usize> = NonZero::new(12).unwrap();
/// A patch narrower than this is one ring, which lies in any number of planes.
const LEAST_WIDTH_M: f64 = 0.08;
/// The most that a flat patch's thickness may be, over its width.
const MOST_THICKNESS: f64 = 0.25;

pub struct Surfaces {
    points: Neighbours,
    /// Each convention asks about the same points.
    normals: RefCell<FxHashMap<[u64; 3], Option<Vector>>>,
}

impl Surfaces {
    pub fn new(points: &[Point]) -> Option<Self> {
        Some(Self {
            points: Neighbours::new(thinned(points, VOXEL_M))?,
            normals: RefCell::default(),
        })
    }

    /// The unit normal around `point`, of either sign; `None` where the scan is not flat.
    pub fn normal(&self, point: &Vector) -> Option<Vector> {
        let key = [point.x, point.y, point.z].map(f64::to_bits);
        *self.normals.borrow_mut().entry(key).or_insert_with(|| self.fit_normal(point))
    }

    fn fit_normal(&self, point: &Vector) -> Option<Vector> {
        let patch = self.points.nearest_few(point, PATCH_POINTS);
        let (_, axes) = principal_axes(&patch)?;
        let [(thickness, normal), (width, _), _] = axes;
        (width > LEAST_WIDTH_M && thickness < MOST_THICKNESS * width).then_some(normal)
    }
}

/// The centroid, and each principal axis with the standard deviation along it, thinnest first.
pub fn principal_axes(points: &[Vector]) -> Option<(Vector, [(f64, Vector); 3])> {
    let count = Some(points.len() as f64).filter(|&count| count >= 3.0)?;
    let centroid = points.iter().sum::<Vector>() / count;
    let outer = |point: &Vector| (point - centroid) * (point - centroid).transpose();
    let covariance = points.iter().map(outer).sum::<Matrix3<f64>>() / count;
    let eigen = covariance.try_symmetric_eigen(1e-12, 100)?;
    let axis = |index: usize| {
        (eigen.eigenvalues[index].max(0.0).sqrt(), eigen.eigenvectors.column(index).into())
    };
    let mut axes: [(f64, Vector); 3] = [0, 1, 2].map(axis);
    axes.sort_by(|a, b| a.0.total_cmp(&b.0));
    Some((centroid, axes))
}
