//! Plays the pipeline that a config declares on a real pair.

use super::augmentation::Augmentation;
use super::rays::{RayOptions, VolumeFrame};
use super::sample::{Carried, FutureAugmentation, Geometry, Origins, RawPair, Rays, Sample};
use crate::geometry::volume::Volume;
use crate::geometry::{Point, Transform, widen};
use crate::support::random::{self, Random};

/// One pair's draws, which serve every convention.
pub struct Declared<'a> {
    raw: RawPair<'a>,
    options: &'a RayOptions,
    volume: Volume,
    augmentation: Augmentation,
    candidates: usize,
    /// The candidates in random order, as far as any convention can need them.
    order: Vec<Point>,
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
        let needed = if options.mask_first { usize::MAX } else { options.count.limit() };
        Self {
            raw,
            options,
            volume,
            augmentation,
            candidates: candidates.len(),
            order: random::first_of_shuffle(candidates, needed, random),
        }
    }

    pub fn sample(&self, present_from_future: Transform) -> Sample {
        Sample {
            rays: self.rays(present_from_future),
            geometry: Some(self.geometry(present_from_future)),
        }
    }

    fn rays(&self, present_from_future: Transform) -> Rays {
        let volume_from_future = match self.options.frame {
            VolumeFrame::Present => present_from_future,
            VolumeFrame::Future => Transform::IDENTITY,
        };
        let rays_from_scan = self.augmentation.future_points * volume_from_future;
        let origin = self.augmentation.future_origin * volume_from_future * self.raw.future.sensor;
        let mapped = self.order.iter().map(|point| rays_from_scan * widen(point));
        let endpoints = if self.options.mask_first {
            let passing =
                mapped.filter(|endpoint| self.volume.passes(self.options.mask, &origin, endpoint));
            passing.take(self.options.count.limit()).collect()
        } else {
            mapped.collect()
        };
        Rays {
            candidates: self.candidates,
            endpoints,
            origins: Origins::Shared(origin),
            valid: None,
            scan_from_rays: Some(rays_from_scan.inverse()),
        }
    }

    fn geometry(&self, present_from_future: Transform) -> Geometry {
        let (drawn, raw) = (&self.augmentation, &self.raw);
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
}
