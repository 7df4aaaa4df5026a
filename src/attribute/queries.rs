//! Query points: rows on the ray of a return, in the free space before it or just behind it.

use super::fit::evidence::Counts;
use super::fit::{EXACT_M, Fit, Noise};
use crate::dataset::scan::Scan;
use crate::geometry::search::ScanTree;
use crate::geometry::{Point, Transform, Vector, narrow, widen};

/// A query point may lie this far behind its return, and is at the return within this.
const BEHIND_M: f64 = 0.2;
/// A row this far before its return is plainly in free space.
const FREE_M: f64 = 0.5;
/// Directions are searched within this, in radians.
const WIDEST_ANGLE: f32 = 0.05;

/// A scan's returns by their direction from the sensor.
pub struct RayIndex {
    directions: ScanTree,
    /// In the tree's order.
    ranges_m: Vec<f32>,
    sensor: Vector,
}

/// Where a row lies against the ray that is nearest to it.
#[derive(Clone, Copy)]
pub struct OnRay {
    pub aside_m: f64,
    /// Negative before the return.
    pub behind_m: f64,
    return_m: f64,
}

impl OnRay {
    pub fn is_a_query(&self, fit: &Fit) -> bool {
        self.aside_m <= fit.radius_m && self.behind_m <= BEHIND_M + fit.radius_m
    }

    pub fn is_at_the_return(&self) -> bool {
        self.behind_m >= -BEHIND_M
    }
}

impl RayIndex {
    pub fn new(scan: &Scan) -> Self {
        let rays = scan.returns.iter().map(|point| widen(point) - scan.sensor);
        let rays = Vec::from_iter(rays.filter(|ray| ray.norm() > EXACT_M));
        let directions = ScanTree::new(rays.iter().map(|ray| narrow(&ray.normalize())).collect());
        let ranges_m = directions.indices().map(|index| rays[index].norm() as f32).collect();
        Self { directions, ranges_m, sensor: scan.sensor }
    }

    /// Of two rays that pass through a row, as a dual return's do, the one that explains it counts.
    pub fn locate(&self, rows: &[Point], fit: &Fit) -> Vec<Option<OnRay>> {
        let sensor_from_emitted = Transform::from_translation(-self.sensor) * fit.scan_from_emitted;
        let rays = Vec::from_iter(rows.iter().map(|row| sensor_from_emitted * widen(row)));
        let directions =
            Vec::from_iter(rays.iter().map(|ray| narrow(&(ray / ray.norm().max(1e-9)))));
        let nearest = self.directions.nearest_few::<2>(&directions, WIDEST_ANGLE);
        let located = rays.iter().zip(nearest).map(|(ray, few)| {
            let [first, second] = few.map(|near| {
                near.map(|near| OnRay {
                    aside_m: f64::from(near.distance) * ray.norm(),
                    behind_m: ray.norm() - f64::from(self.ranges_m[near.index]),
                    return_m: self.ranges_m[near.index].into(),
                })
            });
            [first, second].into_iter().flatten().find(|own| own.is_a_query(fit)).or(first)
        });
        located.collect()
    }

    /// Whether rows that lie on the scan's rays also end where its returns do. They stay on the rays
    /// under a wrong scale, and under a turn by whole azimuth steps.
    pub fn confirms(&self, probes: &[Vector], fit: &Fit) -> bool {
        let mut on_rays = exactly_on_rays(self.beside_rays(probes, fit));
        on_rays.sort_by(|a, b| b.return_m.total_cmp(&a.return_m));
        let far = &on_rays[..on_rays.len() / 3];
        let reaching = far.iter().filter(|own| own.behind_m >= -EXACT_M).count();
        none_overshoots(&on_rays, fit) && reaching > far.len() / 30
    }

    pub fn holds_nearly_all(&self, probes: &[Vector], fit: &Fit) -> bool {
        let queries = exactly_on_rays(self.beside_rays(probes, fit))
            .into_iter()
            .filter(|own| own.is_a_query(fit));
        10 * queries.count() >= 8 * probes.len()
    }

    /// Where those probes lie that have a ray near them.
    fn beside_rays(&self, probes: &[Vector], fit: &Fit) -> Vec<OnRay> {
        let located = self.locate(&Vec::from_iter(probes.iter().map(narrow)), fit);
        located.into_iter().flatten().collect()
    }

    /// Whether rows that are no returns of the scan are its query points, and not another scan's rows
    /// that happen to lie near its rays.
    pub fn has_queries(&self, probes: &[Vector], fit: &Fit) -> bool {
        let beside = self.beside_rays(probes, fit);
        if fit.noise == Noise::Scattered {
            // Within noise, some ray passes through any free space, so this asks for nearly all rows.
            let queries = || beside.iter().filter(|own| own.is_a_query(fit));
            let in_free_space = queries().filter(|own| own.behind_m < -FREE_M).count();
            return 10 * queries().count() >= 9 * probes.len() && 2 * in_free_space >= probes.len();
        }
        let counts = Counts::of(beside.iter().map(|own| own.aside_m), [EXACT_M / 4.0, EXACT_M]);
        let on_rays = exactly_on_rays(beside);
        let in_free_space = on_rays.iter().filter(|own| own.behind_m < -FREE_M).count();
        // A standing car's other scans have queries right beside these rays, and further out on them.
        let are_plain = 3 * in_free_space >= on_rays.len() && 2 * counts.within >= counts.shell;
        counts.within >= 8.max(probes.len() / 50)
            && (are_plain || (counts.within >= 2 * counts.shell && none_overshoots(&on_rays, fit)))
    }
}

fn exactly_on_rays(mut beside: Vec<OnRay>) -> Vec<OnRay> {
    beside.retain(|own| own.aside_m <= EXACT_M / 4.0);
    beside
}

/// A few rows of other scans fall on a ray by chance, and may lie anywhere along it.
fn none_overshoots(on_rays: &[OnRay], fit: &Fit) -> bool {
    on_rays.iter().filter(|own| !own.is_a_query(fit)).count() <= on_rays.len() / 100
}
