//! Which returns of a scan are on moving objects, by the dataset's labels. No verdict depends on it.

use rustc_hash::FxHashSet;

use crate::dataset::Dataset;
use crate::dataset::labels::{Cuboid, FrameLabels, Labels, Movement};
use crate::dataset::scan::Scan;
use crate::dataset::sequence::FrameId;
use crate::geometry::{Point, Vector, selected, widen};
use crate::support::error::Result;

/// A box is moving if its track is faster than this.
const SLOWEST_M_S: f64 = 0.5;
/// Added to a box's length and width, since labels are often a little tight.
const WIDENING_M: f64 = 0.2;

/// The moving objects of the frames that a run may measure.
pub struct MovingObjects(Labels);

impl MovingObjects {
    pub fn read(dataset: &Dataset, frames: impl IntoIterator<Item = FrameId>) -> Self {
        Self(Labels::read(dataset, frames, is_moving))
    }

    /// Whether each of `scan.usable` is moving. `None` without labels, and an error if they are damaged.
    pub fn flags(&self, dataset: &Dataset, id: FrameId, scan: &Scan) -> Result<Option<Vec<bool>>> {
        let points = scan.usable.points();
        Ok(self.0.of(dataset, id, scan)?.map(|labels| match labels {
            FrameLabels::Boxes(boxes) => in_boxes(points, boxes),
            // The search keeps the usable returns in an order of its own.
            FrameLabels::MovingReturns(is_moving) => {
                let bits = |point: &Point| point.map(f32::to_bits);
                let moving: FxHashSet<_> =
                    selected(&scan.returns, &is_moving).iter().map(bits).collect();
                points.iter().map(|point| moving.contains(&bits(point))).collect()
            }
        }))
    }
}

fn is_moving(cuboid: &Cuboid) -> bool {
    match cuboid.movement {
        Movement::Tracked { speed_m_s } => speed_m_s > SLOWEST_M_S,
        Movement::Untracked { is_of_movable_class } => is_of_movable_class,
    }
}

/// Points that are near in the list are near in space, so most runs of them are far from every box.
fn in_boxes(points: &[Point], boxes: &[Cuboid]) -> Vec<bool> {
    const RUN: usize = 128;
    let prepared = |one: &Cuboid| {
        let half = (one.size_m + Vector::new(WIDENING_M, WIDENING_M, 0.0)) / 2.0;
        (one.scan_from_box.translation, one.scan_from_box.inverse(), half)
    };
    let boxes: Vec<_> = boxes.iter().map(prepared).collect();
    let mut flags = vec![false; points.len()];
    for (run, flags) in points.chunks(RUN).zip(flags.chunks_mut(RUN)) {
        let (mut low, mut high) = (run[0], run[0]);
        for point in run {
            low = std::array::from_fn(|axis| low[axis].min(point[axis]));
            high = std::array::from_fn(|axis| high[axis].max(point[axis]));
        }
        let (low, high) = (widen(&low), widen(&high));
        for (centre, box_from_scan, half) in &boxes {
            if (centre.sup(&low).inf(&high) - centre).norm_squared() <= half.norm_squared() {
                for (point, flag) in run.iter().zip(&mut *flags) {
                    *flag |= (*box_from_scan * widen(point)).abs() <= *half;
                }
            }
        }
    }
    flags
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::geometry::Transform;
    use crate::support::random;

    fn cuboid(yaw: f64, centre: [f64; 3]) -> Cuboid {
        let scan_from_box = Transform::from_yaw(yaw).with_translation(centre.into());
        let movement = Movement::Tracked { speed_m_s: 1.0 };
        Cuboid { scan_from_box, size_m: Vector::new(4.0, 2.0, 1.0), movement }
    }

    #[test]
    fn a_box_is_widened_in_length_and_width_and_not_in_height() {
        let along_y = cuboid(std::f64::consts::FRAC_PI_2, [10.0, 0.0, 0.0]);
        for (point, is_inside) in [
            ([10.0, 2.09, 0.0], true),
            ([10.0, 2.11, 0.0], false),
            ([11.09, 0.0, 0.49], true),
            ([11.11, 0.0, 0.0], false),
            ([10.0, 0.0, -0.51], false),
        ] {
            assert_eq!(in_boxes(&[point], &[along_y]), [is_inside], "{point:?}");
        }
    }

    #[test]
    fn runs_of_points_give_what_single_points_give() {
        let mut random = random::keyed(0, &[]);
        let mut draw = |reach: f64| random.random_range(-reach..reach);
        let boxes: Vec<_> =
            (0..20).map(|_| cuboid(draw(3.0), [draw(30.0), draw(5.0), 0.0])).collect();
        let point =
            |index| [f64::from(index) / 100.0, draw(5.0), draw(1.0)].map(|value| value as f32);
        let points: Vec<Point> = (-3000..3000).map(point).collect();
        let singly: Vec<bool> = points.iter().map(|point| in_boxes(&[*point], &boxes)[0]).collect();
        assert_eq!(in_boxes(&points, &boxes), singly);
        assert!(singly.iter().filter(|&&flag| flag).count() > 300);
    }
}
