//! How many future rays pass the validity mask.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::dataset::scan::Scan;
use crate::geometry::is_finite;
use crate::geometry::volume::{Mask, Volume};
use crate::pipeline::sample::Rays;
use crate::support::stats;

/// One pair's future rays under one convention.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RayCounts {
    /// The future's finite returns that pass the `[rays]` filters.
    pub candidates: usize,
    /// The rays drawn from them, or the recorded rows.
    pub sampled: usize,
    /// The sampled rays that pass the mask.
    pub valid: usize,
    /// The sampled rays that end in the volume, whatever the mask.
    pub inside: usize,
    /// The sampled rays that end outside the volume's bounds in x, in y and in z.
    pub rejected_by_axis: [usize; 3],
    /// The valid rays that end within `dataset.min_range_m` of the sensor.
    pub hit_ego: Option<usize>,
}

impl RayCounts {
    /// Valid over sampled.
    pub fn valid_share(&self) -> Option<f64> {
        stats::share(self.valid, self.sampled)
    }
}

pub fn count(rays: &Rays, volume: &Volume, mask: Mask, future: &Scan) -> RayCounts {
    let mut counts = RayCounts {
        candidates: rays.candidates,
        sampled: rays.endpoints.len(),
        ..RayCounts::default()
    };
    let mut hit_ego = 0;
    for (ray, endpoint) in rays.endpoints.iter().enumerate() {
        let holding = volume.axes_holding(endpoint);
        counts.inside += usize::from(holding == [true; 3]);
        for (rejected, holds) in counts.rejected_by_axis.iter_mut().zip(holding) {
            *rejected += usize::from(!holds);
        }
        let passes = match &rays.valid {
            Some(own_mask) => own_mask[ray],
            None => volume.passes(mask, rays.origins.of_ray(ray), endpoint),
        };
        let is_valid = passes & is_finite(endpoint);
        counts.valid += usize::from(is_valid);
        if let Some(scan_from_rays) = &rays.scan_from_rays {
            hit_ego += usize::from(is_valid & !future.is_usable(&(*scan_from_rays * *endpoint)));
        }
    }
    RayCounts { hit_ego: rays.scan_from_rays.map(|_| hit_ego), ..counts }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::{Transform, Vector};
    use crate::pipeline::sample::Origins;

    #[test]
    fn counts_by_hand() {
        let scan = Scan::new(vec![], Vector::zeros(), 3.0, 0).unwrap();
        let endpoints = [[5.0, 0.0, 0.0], [1.0, 0.0, 0.0], [5.0, 0.0, 4.0], [20.0, 20.0, 0.0]];
        let mut rays = Rays {
            candidates: 9,
            endpoints: endpoints.map(Vector::from).to_vec(),
            origins: Origins::Shared(Vector::zeros()),
            valid: None,
            scan_from_rays: Some(Transform::IDENTITY),
        };
        let volume = Volume([-10.0, -10.0, -3.0, 10.0, 10.0, 3.0]);
        let expected = RayCounts {
            candidates: 9,
            sampled: 4,
            valid: 3,
            inside: 2,
            rejected_by_axis: [1; 3],
            hit_ego: Some(1),
        };
        assert_eq!(count(&rays, &volume, Mask::EndpointXy, &scan), expected);
        rays.valid = Some(vec![false, false, false, true]);
        let own_mask = RayCounts { valid: 1, hit_ego: Some(0), ..expected };
        assert_eq!(count(&rays, &volume, Mask::EndpointXy, &scan), own_mask);
    }
}
