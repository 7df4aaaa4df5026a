//! A sample's parts: which scan each row came from, and what was done to it. The checks take this.
//! A played sample knows its attribution, and `attribute` finds that of a recorded one.

use std::rc::Rc;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::clouds::{Role, SampleRow};
use super::played::draw::Draw;
use crate::dataset::scan::Scan;
use crate::dataset::sequence::FrameId;
use crate::geometry::volume::{Mask, Volume};
use crate::geometry::{Point, Transform, Vector, widen};
use crate::reference::faults::Fault;
use crate::support::stats;
use crate::support::values::Both;

pub struct Attribution {
    pub sample: SampleRow,
    /// The present's own part; `None` if the sample holds no rows of a known scan.
    pub present: Option<Part>,
    /// Each gives a row of the report.
    pub parts: Vec<Part>,
    /// Emitted lengths are divided by this before they are judged.
    pub scale: f64,
    /// Some of the unexplained rows, for a picture.
    pub unexplained: Vec<Point>,
    /// A hash of the recorded arrays.
    pub fingerprint: Option<u64>,
}

/// How far off a fit may be in a cloud that is mostly unexplained.
pub const DOUBTFUL_M: f64 = 1.0;

/// The rows of one cloud that came from one scan under one transform.
#[derive(Clone)]
pub struct Part {
    pub frame: FrameId,
    pub scan: Rc<Scan>,
    /// Its cloud's place in the sample's list.
    pub cloud: usize,
    /// `None` if an id names the scan, but no row was traced to it.
    pub placing: Option<Placing>,
    pub origins: Vec<Origin>,
    /// The rays that the loss sees, and the draw that other conventions are played with. An input
    /// has neither.
    pub rays: Option<(Rays, Draw)>,
    /// The largest origin error over further draws of a declared augmentation.
    pub origin_risk_m: Option<f64>,
    pub recorded: Option<RecordedRow>,
}

/// Where the pipeline put a scan.
#[derive(Debug, Clone, Copy)]
pub struct Placing {
    /// With the matrices that the model applies, if there are any.
    pub emitted_from_scan: Transform,
    /// Where the scan lies relative to the emitted present.
    pub present_from_scan: Transform,
    pub future_augmentation: FutureAugmentation,
}

/// One origin, in the emitted frame, and how many of a part's rays start there.
#[derive(Debug, Clone, PartialEq)]
pub struct Origin {
    pub place: Vector,
    pub rays: usize,
    /// The share of those rays that each of the scan's lidars saw; empty if that is not known.
    pub lidar_shares: Vec<f64>,
}

impl Part {
    pub fn role(&self, sample: &SampleRow) -> Role {
        sample.clouds[self.cloud].role
    }

    /// Where the transform of its points puts each of the scan's lidars.
    pub fn lidars(&self) -> Vec<Vector> {
        let carried = |placing: Placing| {
            self.scan.lidars.iter().map(move |&lidar| placing.emitted_from_scan * lidar)
        };
        self.placing.into_iter().flat_map(carried).collect()
    }

    /// The origin that is furthest from any lidar, and how far.
    pub fn worst_origin(&self) -> Option<(Vector, f64)> {
        let lidars = self.lidars();
        stats::largest(self.origins.iter().map(|origin| origin.place), |place| {
            nearest_m(place, &lidars)
        })
    }
}

/// The distance from `place` to the nearest of `others`.
pub fn nearest_m(place: &Vector, others: &[Vector]) -> Option<f64> {
    others.iter().map(|other| (place - other).norm()).reduce(f64::min)
}

/// How the present's augmentation reached another scan's points.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum FutureAugmentation {
    /// After mapping, as it should.
    #[default]
    AfterMapping,
    Missing,
    BeforeMapping,
}

/// What was found out about one part of a recorded sample.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RecordedRow {
    /// The sample's path under the recording's folder.
    pub file: String,
    /// Whether rows were traced to the present, and to this scan.
    pub matched: Both<bool>,
    /// The unexplained share of the present's cloud, and of this part's.
    pub unchecked_share: Both<Option<f64>>,
    /// The present's augmentation, in words.
    pub augmentation: Option<String>,
    /// `inv(T_corrected) * T_recorded`, in words.
    pub residual: Option<String>,
    /// Every list of up to two faults that fits this part; `null` if it is in place and does not move.
    pub fitting_faults: Option<Vec<Vec<Fault>>>,
    /// The scan's sequence, if it is not the present's.
    pub other_sequence: Option<String>,
    /// The rows that were traced to this scan.
    pub rows: Option<usize>,
    /// How far a row may lie from its return.
    pub noise_m: Option<f64>,
    /// The target error of the pose handling alone, without any fault of the augmentation.
    pub pose_error_m: Option<f64>,
    /// A smaller error than this may be the fit's own.
    pub precision_m: f64,
    /// The file and line that read the scan.
    pub read_at: Option<String>,
}

/// The rays of one part.
#[derive(Clone)]
pub struct Rays {
    pub candidates: usize,
    /// How many rays a pipeline that masks first would have taken, had enough passed.
    pub asked: Option<usize>,
    /// Where the rays end. Conventions share them, and differ in the transform.
    pub endpoints: Arc<Vec<Point>>,
    pub volume_from_endpoints: Transform,
    /// To the scan's own frame, if that is known.
    pub scan_from_endpoints: Option<Transform>,
    /// In the volume's frame.
    pub origins: RayOrigins,
    /// The pipeline's own mask, if it is known.
    pub valid: Option<Vec<bool>>,
    /// The rays that end where an earlier one does, as resampling leaves them. Only a recording has any.
    pub repeats: Option<Vec<usize>>,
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
pub enum RayOrigins {
    Shared(Vector),
    EachRay(Vec<Vector>),
}

impl RayOrigins {
    #[inline]
    pub fn of_ray(&self, ray: usize) -> &Vector {
        match self {
            Self::Shared(origin) => origin,
            Self::EachRay(origins) => &origins[ray],
        }
    }
}
