//! What a pose error does to the supervision. A target that slides along its surface still lands on
//! it, so only the error along the normal changes what the model is taught.

use std::f64::consts::FRAC_1_SQRT_2;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::RawPair;
use crate::geometry::surfaces::Surfaces;
use crate::geometry::{Transform, Vector, is_finite, selected, widen};
use crate::sample::attribution::Rays;
use crate::support::{random, stats};

const RAYS: usize = 1024;
/// A ray that meets its surface at a smaller angle has no stable range.
pub const GRAZING_DEG: f64 = 5.0;

/// A mean with its denominator.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OverRays {
    pub rays: usize,
    pub mean: Option<f64>,
}

impl OverRays {
    fn of(values: &[f64]) -> Self {
        Self { rays: values.len(), mean: stats::mean(values.iter().copied()).map(stats::rounded) }
    }

    fn pooled(parts: impl Iterator<Item = Self>) -> Self {
        let add = |(rays, sum), part: Self| {
            (rays + part.rays, sum + part.mean.unwrap_or(0.0) * part.rays as f64)
        };
        let (rays, sum) = parts.fold((0, 0.0), add);
        Self { rays, mean: stats::share_of(sum, rays).map(stats::rounded) }
    }
}

/// Errors over a subset of the sampled rays. Lower is better.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Supervision {
    /// The rays looked at. Those that do not end on a flat patch count nowhere below.
    pub rays: usize,
    /// The error along the normal, on the ground and other level surfaces.
    pub ground_m: OverRays,
    /// The same on surfaces that run along the travel.
    pub along_travel_m: OverRays,
    /// The same on surfaces that face the travel.
    pub across_travel_m: OverRays,
    /// The error in range over the range, for the rays that are not grazing.
    pub range_abs_rel: OverRays,
    pub range_rmse_m: Option<f64>,
    pub grazing_rays: usize,
}

impl Supervision {
    /// Over all the rays of several pairs.
    pub(crate) fn pooled(parts: &[&Self]) -> Self {
        let pooled =
            |field: fn(&Self) -> OverRays| OverRays::pooled(parts.iter().map(|part| field(part)));
        let squares = pooled(|part| OverRays {
            mean: part.range_rmse_m.map(|rmse| rmse * rmse * 1e6),
            ..part.range_abs_rel
        });
        Self {
            rays: parts.iter().map(|part| part.rays).sum(),
            ground_m: pooled(|part| part.ground_m),
            along_travel_m: pooled(|part| part.along_travel_m),
            across_travel_m: pooled(|part| part.across_travel_m),
            range_abs_rel: pooled(|part| part.range_abs_rel),
            range_rmse_m: squares.mean.map(|square_mm2| stats::rounded(square_mm2.sqrt() / 1e3)),
            grazing_rays: parts.iter().map(|part| part.grazing_rays).sum(),
        }
    }
}

pub fn measure(raw: RawPair, surfaces: &Surfaces, rays: &Rays, mapping: &Transform) -> Supervision {
    let future_from_present = raw.poses.present_from_future().inverse();
    let random = &mut random::keyed(raw.future.fingerprint, &["supervision"]);
    let endpoints = random::first_of_shuffle(rays.endpoints.to_vec(), RAYS, random);
    let scan_from_endpoints = rays.scan_from_endpoints.unwrap_or(Transform::IDENTITY);
    let usable = selected(&endpoints, &raw.future.are_usable(&endpoints, &scan_from_endpoints));
    let targets: Vec<_> = usable
        .iter()
        .map(|endpoint| scan_from_endpoints * widen(endpoint))
        .filter(is_finite)
        .collect();
    let heading = future_from_present.translation.xy().push(0.0).normalize();
    errors(&targets, surfaces, raw.future.sensor, heading, future_from_present * *mapping)
}

/// All in the future scan's frame, where `error` takes each target from its true place to its false.
fn errors(
    targets: &[Vector],
    surfaces: &Surfaces,
    sensor: Vector,
    heading: Vector,
    error: Transform,
) -> Supervision {
    let (mut ground, mut along, mut across) = (Vec::new(), Vec::new(), Vec::new());
    let (mut relative, mut squared, mut grazing_rays) = (Vec::new(), Vec::new(), 0);
    for &target in targets {
        let Some(normal) = surfaces.normal(&target) else { continue };
        let off_surface_m = (error * target - target).dot(&normal).abs();
        let class = if normal.z.abs() >= FRAC_1_SQRT_2 {
            &mut ground
        } else if normal.dot(&heading).abs() >= FRAC_1_SQRT_2 * normal.xy().norm() {
            &mut across
        } else {
            &mut along
        };
        class.push(off_surface_m);

        let ray = error.linear * (target - sensor);
        let incidence = ray.normalize().dot(&normal).abs();
        if incidence >= GRAZING_DEG.to_radians().sin() {
            // How far the displaced ray's end is from where that ray meets the true surface.
            let range_error_m = off_surface_m / incidence;
            relative.push(range_error_m / ray.norm());
            squared.push(range_error_m * range_error_m);
        } else {
            grazing_rays += 1;
        }
    }
    Supervision {
        rays: targets.len(),
        ground_m: OverRays::of(&ground),
        along_travel_m: OverRays::of(&along),
        across_travel_m: OverRays::of(&across),
        range_abs_rel: OverRays::of(&relative),
        range_rmse_m: stats::mean(squared).map(|mean| stats::rounded(mean.sqrt())),
        grazing_rays,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::Point;

    /// The sensor is at zero and travels along x.
    fn on_plane(
        plane: fn(f32, f32) -> Point,
        targets: &[[f64; 3]],
        error: Transform,
    ) -> Supervision {
        let steps = || (-120..=120).map(|step| step as f32 / 2.0);
        let points: Vec<Point> = steps().flat_map(|u| steps().map(move |v| plane(u, v))).collect();
        let targets: Vec<Vector> = targets.iter().map(|&target| target.into()).collect();
        errors(&targets, &Surfaces::new(&points).unwrap(), Vector::zeros(), Vector::x(), error)
    }

    fn two_metres_short() -> Transform {
        Transform::from_translation(Vector::x() * -2.0)
    }

    #[test]
    fn a_wall_along_the_road_hides_a_dropped_translation() {
        let found =
            on_plane(|u, v| [u, 4.0, v], &[[3.0, 4.0, 0.0], [55.0, 4.0, 0.0]], two_metres_short());
        assert_eq!(found.along_travel_m, OverRays { rays: 2, mean: Some(0.0) });
        assert_eq!((found.range_rmse_m, found.grazing_rays), (Some(0.0), 1));
        assert_eq!((found.ground_m.mean, found.across_travel_m.mean), (None, None));
    }

    /// The ray to (20, 15) is 25 m long and meets the wall at a cosine of 0.8, so it is 2.5 m short.
    #[test]
    fn a_wall_across_the_road_shows_all_of_it() {
        let found = on_plane(
            |u, v| [20.0, u, v],
            &[[20.0, 0.0, 0.0], [20.0, 15.0, 0.0]],
            two_metres_short(),
        );
        assert_eq!(found.across_travel_m, OverRays { rays: 2, mean: Some(2.0) });
        assert_eq!(found.range_abs_rel, OverRays { rays: 2, mean: Some(0.1) });
        assert_eq!(found.range_rmse_m, Some(2.263846), "the root of (4 + 6.25) / 2");
        assert_eq!(
            Supervision::pooled(&[&found, &found, &Supervision::default()]).range_rmse_m,
            found.range_rmse_m
        );
    }

    /// Pitched down by 1 degree, the ray to (10, 0, -2) dips by 12.31 degrees, not 11.31. It meets
    /// the ground after 2 / sin(12.31) = 9.381 m, and claims 10.198 m.
    #[test]
    fn flat_ground_under_a_tilt() {
        let tilt = Transform::from_axis_angle(Vector::y() * 1f64.to_radians());
        let near = on_plane(|u, v| [u, v, -2.0], &[[10.0, 0.0, -2.0]], tilt);
        assert!((near.ground_m.mean.unwrap() - 0.1742).abs() < 1e-4);
        assert!((near.range_rmse_m.unwrap() - 0.817).abs() < 1e-3);
        let far = on_plane(|u, v| [u, v, -2.0], &[[50.0, 0.0, -2.0]], tilt);
        assert!((far.ground_m.mean.unwrap() - 0.8723).abs() < 1e-4);
        assert_eq!((far.grazing_rays, far.range_rmse_m), (1, None));
    }
}
