//! Point-to-plane registration: what the scans themselves say of the motion between them.

use nalgebra::{Matrix6, Vector6};

use super::neighbours::thinned;
use super::surfaces::Surfaces;
use super::{Point, Transform, Vector, widen};
use crate::support::random::spread;

const SOURCE_POINTS: usize = 4000;
const SOURCE_VOXEL_M: f32 = 0.4;
/// Residuals count less from about these sizes on: loosely at first, to pull a poor start in, and
/// then tightly, so that moving cars do not count.
const KERNELS_M: [f64; 4] = [1.0, 0.4, 0.15, 0.06];
const ITERATIONS: usize = 12;
/// Below this share of the evidence, a direction of motion is fixed by nothing but noise.
const LEAST_CONSTRAINT: f64 = 0.004;

/// `target_from_source`, from a start near it. `None` if the scene cannot fix the motion, as in a
/// tunnel, whose walls all run one way.
pub fn register(target: &[Point], source: &[Point], start: Transform) -> Option<Transform> {
    let surfaces = Surfaces::new(target)?;
    let source: Vec<Vector> =
        spread(&thinned(source, SOURCE_VOXEL_M), SOURCE_POINTS).map(widen).collect();
    let mut normals = vec![None; surfaces.points.count()];
    // Rotations are measured by how far they move a typical point, so that all six unknowns are metres.
    let lever_m =
        (source.iter().map(Vector::norm_squared).sum::<f64>() / source.len() as f64).sqrt();
    let (mut fit, mut information) = (start, Matrix6::zeros());
    for kernel_m in KERNELS_M {
        for _ in 0..ITERATIONS {
            let (mut hessian, mut gradient, mut total) = (Matrix6::zeros(), Vector6::zeros(), 0.0);
            for point in source.iter().map(|&point| fit * point) {
                let index = surfaces.points.nearest_index(&point);
                let nearest = surfaces.points.point(index);
                if (point - nearest).norm() > 0.6 + 2.0 * kernel_m {
                    continue;
                }
                let Some(normal) = *normals[index].get_or_insert_with(|| surfaces.normal(&nearest))
                else {
                    continue;
                };
                let residual = normal.dot(&(point - nearest));
                let weight = (1.0 + (residual / kernel_m).powi(2)).powi(-2);
                let turn = point.cross(&normal) / lever_m;
                let jacobian = Vector6::new(turn.x, turn.y, turn.z, normal.x, normal.y, normal.z);
                hessian += weight * jacobian * jacobian.transpose();
                gradient += weight * residual * jacobian;
                total += weight;
            }
            information = Some(hessian / total).filter(|_| total >= 30.0)?;
            let step = -(hessian + Matrix6::identity() * 1e-6 * total).cholesky()?.solve(&gradient);
            fit = Transform::from_axis_angle(step.xyz() / lever_m)
                .with_translation(step.fixed_rows::<3>(3).into())
                * fit;
            if step.norm() < 0.004 * kernel_m {
                break;
            }
        }
    }
    (information.try_symmetric_eigen(1e-12, 200)?.eigenvalues.min() >= LEAST_CONSTRAINT)
        .then_some(fit)
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::geometry::narrow;
    use crate::support::random;

    /// The floor and two walls along x, with a wall across them unless it is a tunnel.
    fn corridor(seed: u64, is_tunnel: bool, scan_from_world: Transform) -> Vec<Point> {
        let mut random = random::keyed(seed, &[]);
        let point = |index: usize| {
            let [x, y, z, noise] =
                [30.0, 5.0, 2.0, 0.02].map(|half: f64| random.random_range(-half..half));
            let sides = [
                [x, y, noise - 2.0],
                [x, noise + 5.0, z],
                [x, noise - 5.0, z],
                [noise + 30.0, y, z],
            ];
            narrow(&(scan_from_world * Vector::from(sides[index % if is_tunnel { 3 } else { 4 }])))
        };
        (0..20_000).map(point).collect()
    }

    #[test]
    fn finds_a_motion_that_the_scene_fixes_and_no_other() {
        let truth = Transform::from_yaw(0.02).with_translation(Vector::new(0.8, 0.2, 0.05));
        let register_in = |is_tunnel| {
            register(
                &corridor(0, is_tunnel, Transform::IDENTITY),
                &corridor(1, is_tunnel, truth.inverse()),
                Transform::IDENTITY,
            )
        };
        let error = truth.inverse() * register_in(false).unwrap();
        assert!(error.translation.norm() < 0.01 && error.angle_deg() < 0.03, "{error:?}");
        assert_eq!(register_in(true), None);
    }
}
