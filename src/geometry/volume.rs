//! The training volume, and the masks that decide whether a ray counts.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Point, Transform, Vector, map_points};

/// A box with inclusive bounds: `[xmin, ymin, zmin, xmax, ymax, zmax]`, in metres.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Volume(pub [f64; 6]);

/// What a ray must do to count.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Mask {
    /// The return is in the volume.
    #[default]
    Endpoint,
    /// The return is in the volume, whatever its height.
    EndpointXy,
    /// The segment from the origin to the return touches the volume.
    Segment,
    /// The half-line from the origin through the return touches the volume.
    Ray,
}

impl Volume {
    /// The lower and upper bound on an axis.
    pub fn bounds(&self, axis: usize) -> (f64, f64) {
        (self.0[axis], self.0[axis + 3])
    }

    /// For each of `points`, once mapped, a bit for each axis on which it is out of bounds.
    pub fn outside_axes(&self, points: &[Point], volume_from_points: &Transform) -> Vec<u8> {
        let bounds = self.0;
        map_points(
            points,
            volume_from_points,
            #[inline(always)]
            move |point| {
                let is_within =
                    |axis: usize| (bounds[axis] <= point[axis]) & (point[axis] <= bounds[axis + 3]);
                u8::from(!is_within(0))
                    | u8::from(!is_within(1)) << 1
                    | u8::from(!is_within(2)) << 2
            },
        )
    }

    /// Whether each ray passes. `outside_axes` are its endpoint's, and `ray` gives its origin and
    /// endpoint where those do not settle it.
    pub fn passing(
        &self,
        mask: Mask,
        outside_axes: &[u8],
        ray: impl Fn(usize) -> [Vector; 2],
    ) -> Vec<bool> {
        let reach = match mask {
            Mask::Endpoint => return outside_axes.iter().map(|&axes| axes == 0).collect(),
            Mask::EndpointXy => {
                return outside_axes.iter().map(|&axes| axes & 0b011 == 0).collect();
            }
            Mask::Segment => 1.0,
            Mask::Ray => f64::INFINITY,
        };
        let passes = |(index, &axes): (usize, &u8)| axes == 0 || self.is_touched(ray(index), reach);
        outside_axes.iter().enumerate().map(passes).collect()
    }

    /// The slab test, on `origin + t * (endpoint - origin)` for `t` from 0 to `reach`.
    fn is_touched(&self, [origin, endpoint]: [Vector; 2], reach: f64) -> bool {
        let direction = endpoint - origin;
        let (mut enter, mut leave) = (0.0f64, reach);
        for axis in 0..3 {
            let (low, high) = self.bounds(axis);
            if direction[axis] != 0.0 {
                let [a, b] = [low, high].map(|bound| (bound - origin[axis]) / direction[axis]);
                (enter, leave) = (enter.max(a.min(b)), leave.min(a.max(b)));
            } else if !(low..=high).contains(&origin[axis]) {
                return false;
            }
        }
        enter <= leave && super::is_finite(&direction)
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::geometry::widen;
    use crate::support::random;

    fn passes_each_mask(volume: Volume, origin: Point, endpoint: Point) -> [bool; 4] {
        let outside_axes = volume.outside_axes(&[endpoint], &Transform::IDENTITY);
        [Mask::Endpoint, Mask::EndpointXy, Mask::Segment, Mask::Ray].map(|mask| {
            volume.passing(mask, &outside_axes, |_| [widen(&origin), widen(&endpoint)])[0]
        })
    }

    #[test]
    fn hand_worked_rays() {
        let volume = Volume([-1.0, -1.0, -1.0, 1.0, 1.0, 1.0]);
        for (origin, endpoint, expected) in [
            ([0.0, 0.0, 0.0], [1.0, 1.0, 1.0], [true, true, true, true]),
            ([0.0, 0.0, 0.0], [0.5, 0.0, 2.0], [false, true, true, true]),
            ([-3.0, 1.0, 0.0], [3.0, 1.0, 0.0], [false, false, true, true]),
            ([-5.0, 0.0, 0.0], [-3.0, 0.0, 0.0], [false, false, false, true]),
            ([-3.0, 0.0, 0.0], [-5.0, 0.0, 0.0], [false; 4]),
            ([5.0, 5.0, 5.0], [5.0, 5.0, 5.0], [false; 4]),
            ([0.0, 0.0, 0.0], [f32::NAN, 0.0, 0.0], [false; 4]),
        ] {
            let found = passes_each_mask(volume, origin, endpoint);
            assert_eq!(found, expected, "{origin:?} to {endpoint:?}");
        }
    }

    /// On whole coordinates up to 4, a ray can meet a face only at multiples of 1/840, so walking
    /// it in such steps, in integers, is exact.
    #[test]
    fn masks_agree_with_walking_the_ray() {
        let mut random = random::keyed(0, &[]);
        let half = [2, 1, 1];
        let volume = Volume([-2.0, -1.0, -1.0, 2.0, 1.0, 1.0]);
        for _ in 0..2000 {
            let [from, to]: [[i32; 3]; 2] =
                [(); 2].map(|_| [(); 3].map(|_| random.random_range(-4..=4)));
            let inside = |step: i32, axes: usize| {
                (0..axes).all(|a| (840 * from[a] + step * (to[a] - from[a])).abs() <= 840 * half[a])
            };
            let touched = |steps| (0..=steps).any(|step| inside(step, 3));
            let expected = [inside(840, 3), inside(840, 2), touched(840), touched(840 * 6)];
            let [origin, endpoint] = [from, to].map(|point| point.map(|value| value as f32));
            assert_eq!(passes_each_mask(volume, origin, endpoint), expected);
        }
    }
}
