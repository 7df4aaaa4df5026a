//! How many future rays pass the validity mask.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::dataset::scan::Scan;
use crate::geometry::volume::{Mask, Volume};
use crate::sample::attribution::Rays;
use crate::support::stats;

/// One pair's future rays under one convention.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RayCounts {
    /// The future's finite returns that pass the `[rays]` filters.
    pub candidates: usize,
    /// The rays drawn from them, or the recorded rows without padding.
    pub sampled: usize,
    /// With `rays.mask_first`: the rays that were asked for, or the candidates if those are fewer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub asked: Option<usize>,
    /// The recorded rows that differ from each other, if the sample has no mask of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub distinct_unmasked: Option<usize>,
    /// The sampled rays that pass the mask.
    pub valid: usize,
    /// The valid rays that only repeat another. They do not count towards `gates.min_valid_rays`.
    pub repeated: usize,
    /// The sampled rays that end in the volume, whatever the mask.
    pub inside: usize,
    /// The sampled rays that end outside the volume's bounds in x, in y and in z.
    pub rejected_by_axis: [usize; 3],
    /// The valid rays that end within `dataset.min_range_m` of the sensor.
    pub hit_ego: Option<usize>,
}

impl RayCounts {
    /// The valid rays without the repeated ones.
    pub fn distinct(&self) -> usize {
        self.valid.saturating_sub(self.repeated)
    }

    /// Valid over sampled, or over those that were asked for if the pipeline masks first.
    pub fn valid_share(&self) -> Option<f64> {
        stats::share(self.valid, self.asked.unwrap_or(self.sampled))
    }
}

pub fn count(rays: &Rays, volume: &Volume, mask: Mask, future: &Scan) -> RayCounts {
    let (valid, outside_axes) = rays.masked(volume, mask);
    let hit_ego = |scan_from_endpoints| {
        let usable = future.are_usable(&rays.endpoints, &scan_from_endpoints);
        count_true(valid.iter().zip(usable).map(|(&valid, usable)| valid & !usable))
    };
    RayCounts {
        candidates: rays.candidates,
        sampled: rays.endpoints.len(),
        asked: rays.asked,
        distinct_unmasked: (rays.repeats.as_ref().filter(|_| rays.valid.is_none()))
            .map(|repeats| rays.endpoints.len() - repeats.len()),
        valid: count_true(valid.iter().copied()),
        repeated: rays.repeats.iter().flatten().filter(|&&ray| valid[ray]).count(),
        inside: count_true(outside_axes.iter().map(|&axes| axes == 0)),
        rejected_by_axis: [1, 2, 4]
            .map(|axis| count_true(outside_axes.iter().map(|&axes| axes & axis != 0))),
        hit_ego: rays.scan_from_endpoints.map(hit_ego),
    }
}

/// Summed in 32 bits, which vectorises twice as wide as `count`.
fn count_true(flags: impl Iterator<Item = bool>) -> usize {
    flags.map(u32::from).sum::<u32>() as usize
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::{Transform, Vector};
    use crate::sample::attribution::RayOrigins;

    #[test]
    fn counts_by_hand() {
        let scan = Scan::new(vec![], Vector::zeros(), 3.0, 0).unwrap();
        let endpoints = [[5.0, 0.0, 0.0], [1.0, 0.0, 0.0], [5.0, 0.0, 4.0], [20.0, 20.0, 0.0]];
        let mut rays = Rays {
            candidates: 9,
            endpoints: endpoints.to_vec().into(),
            volume_from_endpoints: Transform::IDENTITY,
            origins: RayOrigins::Shared(Vector::zeros()),
            valid: None,
            asked: None,
            repeats: Some(vec![2]),
            scan_from_endpoints: Some(Transform::IDENTITY),
        };
        let volume = Volume([-10.0, -10.0, -3.0, 10.0, 10.0, 3.0]);
        let expected = RayCounts {
            candidates: 9,
            sampled: 4,
            asked: None,
            distinct_unmasked: Some(3),
            valid: 3,
            repeated: 1,
            inside: 2,
            rejected_by_axis: [1; 3],
            hit_ego: Some(1),
        };
        assert_eq!(count(&rays, &volume, Mask::EndpointXy, &scan), expected);
        rays.valid = Some(vec![false, false, false, true]);
        let own_mask = RayCounts {
            valid: 1,
            repeated: 0,
            hit_ego: Some(0),
            distinct_unmasked: None,
            ..expected
        };
        assert_eq!(count(&rays, &volume, Mask::EndpointXy, &scan), own_mask);
    }
}
