//! One random draw of rays from a scan, which serves every convention.

use std::sync::Arc;

use super::augmentation::Augmentation;
use super::rays::{RayOptions, VolumeFrame};
use crate::dataset::scan::Scan;
use crate::geometry::volume::Volume;
use crate::geometry::{Point, Transform, Vector, selected};
use crate::sample::attribution::{RayOrigins, Rays};
use crate::support::random::{self, Random};

#[derive(Clone)]
pub struct Draw {
    options: RayOptions,
    volume: Volume,
    augmentation: Augmentation,
    sensor: Vector,
    pub candidates: usize,
    /// The candidates in random order, as far as any convention can need them.
    order: Arc<Vec<Point>>,
}

impl Draw {
    pub fn new(
        scan: &Scan,
        options: &RayOptions,
        volume: Volume,
        augmentation: Augmentation,
        random: &mut Random,
    ) -> Self {
        let candidates = options.candidates(scan);
        let (available, count) = (candidates.len(), options.count.limit());
        let needed = if options.mask_first { available } else { count };
        // When every candidate is a ray, their order changes no count.
        let order = if count < available {
            random::first_of_shuffle(candidates, needed, random)
        } else {
            candidates
        };
        Self {
            options: options.clone(),
            volume,
            augmentation,
            sensor: scan.sensor,
            candidates: available,
            order: Arc::new(order),
        }
    }

    /// The rays of a pipeline that maps the scan by `present_from_scan`.
    pub fn rays(&self, present_from_scan: Transform) -> Rays {
        let volume_from_scan = match self.options.frame {
            VolumeFrame::Present => present_from_scan,
            VolumeFrame::Future => Transform::IDENTITY,
        };
        let origin = self.augmentation.future_origin * volume_from_scan * self.sensor;
        let mut rays = Rays {
            candidates: self.candidates,
            asked: None,
            endpoints: Arc::clone(&self.order),
            volume_from_endpoints: self.augmentation.future_points * volume_from_scan,
            scan_from_endpoints: Some(Transform::IDENTITY),
            origins: RayOrigins::Shared(origin),
            valid: None,
            repeats: None,
        };
        if self.options.mask_first {
            let asked = self.options.count.limit().min(self.candidates);
            let mut passing =
                selected(&self.order, &rays.masked(&self.volume, self.options.mask).0);
            passing.truncate(asked);
            (rays.endpoints, rays.asked) = (Arc::new(passing), Some(asked));
        }
        rays
    }
}
