//! Plays the pipeline that a config declares on a real pair.

use std::sync::Arc;

use super::augmentation::Augmentation;
use super::rays::{RayOptions, VolumeFrame};
use super::sample::{Carried, FutureAugmentation, Geometry, Origins, RawPair, Rays, Sample};
use crate::geometry::volume::Volume;
use crate::geometry::{Point, Transform, selected};
use crate::support::random::{self, Random};

/// One pair's draws, which serve every convention.
pub struct Declared<'a> {
    raw: RawPair<'a>,
    options: &'a RayOptions,
    volume: Volume,
    augmentation: Augmentation,
    candidates: usize,
    /// The candidates in random order, as far as any convention can need them.
    order: Arc<Vec<Point>>,
}

impl<'a> Declared<'a> {
    pub fn draw(
        raw: RawPair<'a>,
        options: &'a RayOptions,
        volume: Volume,
        augmentation: Augmentation,
        random: &mut Random,
    ) -> Self {
        let candidates = options.candidates(raw.future);
        let (available, count) = (candidates.len(), options.count.limit());
        let needed = if options.mask_first { available } else { count };
        // When every candidate is a ray, their order changes no count.
        let order = if count < available {
            random::first_of_shuffle(candidates, needed, random)
        } else {
            candidates
        };
        Self { raw, options, volume, augmentation, candidates: available, order: Arc::new(order) }
    }

    pub fn sample(&self, present_from_future: Transform) -> Sample {
        Sample {
            rays: self.rays(present_from_future),
            geometry: Some(geometry(self.raw, &self.augmentation, present_from_future)),
        }
    }

    fn rays(&self, present_from_future: Transform) -> Rays {
        let volume_from_future = match self.options.frame {
            VolumeFrame::Present => present_from_future,
            VolumeFrame::Future => Transform::IDENTITY,
        };
        let mut rays = Rays {
            candidates: self.candidates,
            endpoints: Arc::clone(&self.order),
            volume_from_endpoints: self.augmentation.future_points * volume_from_future,
            scan_from_endpoints: Some(Transform::IDENTITY),
            origins: Origins::Shared(
                self.augmentation.future_origin * volume_from_future * self.raw.future.sensor,
            ),
            valid: None,
            repeats: Vec::new(),
        };
        if self.options.mask_first {
            let mut passing =
                selected(&self.order, &rays.masked(&self.volume, self.options.mask).0);
            passing.truncate(self.options.count.limit());
            rays.endpoints = Arc::new(passing);
        }
        rays
    }
}

pub fn geometry(raw: RawPair, drawn: &Augmentation, present_from_future: Transform) -> Geometry {
    Geometry {
        present_from_future,
        present: Carried {
            emitted_from_scan: drawn.present_points,
            origins: vec![drawn.present_origin * raw.present.sensor],
        },
        future: Carried {
            emitted_from_scan: drawn.future_points * present_from_future,
            origins: vec![drawn.future_origin * present_from_future * raw.future.sensor],
        },
        future_augmentation: if drawn.misses_future_points {
            FutureAugmentation::Missing
        } else {
            FutureAugmentation::AfterMapping
        },
        scale: 1.0,
    }
}
