//! What a pipeline made of a pair. The checks take this, and cannot tell where it came from.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::dataset::pose::PairPoses;
use crate::dataset::scan::Scan;
use crate::geometry::volume::{Mask, Volume};
use crate::geometry::{Point, Transform, Vector, widen};
use crate::support::stats;

/// The raw scans and stored poses that a sample is judged against.
#[derive(Clone, Copy)]
pub struct RawPair<'a> {
    pub present: &'a Scan,
    pub future: &'a Scan,
    pub poses: &'a PairPoses,
}

pub struct Sample {
    pub rays: Rays,
    /// `None` if the emitted points could not be matched to their scans.
    pub geometry: Option<Geometry>,
}

/// The future rays.
pub struct Rays {
    pub candidates: usize,
    /// Where the rays end. Conventions share them, and differ in the transform.
    pub endpoints: Arc<Vec<Point>>,
    pub volume_from_endpoints: Transform,
    /// To the future scan's own frame, if that is known.
    pub scan_from_endpoints: Option<Transform>,
    /// In the volume's frame.
    pub origins: Origins,
    /// The pipeline's own mask, if it is known.
    pub valid: Option<Vec<bool>>,
    /// The rays that end where an earlier one does, as padding and resampling leave them.
    pub repeats: Vec<usize>,
}

impl Rays {
    /// Whether each ray counts, and the axes on which its endpoint is out of bounds.
    pub fn masked(&self, volume: &Volume, mask: Mask) -> (Vec<bool>, Vec<u8>) {
        let outside_axes = volume.outside_axes(&self.endpoints, &self.volume_from_endpoints);
        let ray = |ray| {
            [*self.origins.of_ray(ray), self.volume_from_endpoints * widen(&self.endpoints[ray])]
        };
        (
            self.valid.clone().unwrap_or_else(|| volume.passing(mask, &outside_axes, ray)),
            outside_axes,
        )
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Origins {
    Shared(Vector),
    EachRay(Vec<Vector>),
}

impl Origins {
    pub fn first(&self) -> Option<&Vector> {
        match self {
            Self::Shared(origin) => Some(origin),
            Self::EachRay(origins) => origins.first(),
        }
    }

    #[inline]
    pub fn of_ray(&self, ray: usize) -> &Vector {
        match self {
            Self::Shared(origin) => origin,
            Self::EachRay(origins) => &origins[ray],
        }
    }
}

/// What was done to the two scans and their origins.
pub struct Geometry {
    /// The pipeline's pose handling.
    pub present_from_future: Transform,
    pub present: Carried,
    pub future: Carried,
    pub future_augmentation: FutureAugmentation,
    /// Emitted lengths are divided by this before they are judged.
    pub scale: f64,
}

/// The transform that carried a scan's points, and the origins that were emitted with them.
pub struct Carried {
    pub emitted_from_scan: Transform,
    pub origins: Vec<Vector>,
}

impl Carried {
    /// The origin that is furthest from where the points' transform puts the sensor, and how far.
    pub fn worst_origin(&self, sensor: Vector) -> Option<(Vector, f64)> {
        let expected = self.emitted_from_scan * sensor;
        stats::worst(self.origins.iter().copied(), |origin| Some((origin - expected).norm()))
    }
}

/// How the present's augmentation reached the future's points.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum FutureAugmentation {
    /// After mapping, as it should.
    #[default]
    AfterMapping,
    Missing,
    BeforeMapping,
}
