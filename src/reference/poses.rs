//! One pair's poses against the registration of its scans.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use crate::dataset::Dataset;
use crate::dataset::pairs::Pair;
use crate::dataset::pose::Reading;
use crate::dataset::scan::Scan;
use crate::geometry::Transform;
use crate::geometry::motion::Motion;
use crate::geometry::registration::{self, NoFit, Registration};
use crate::support::stats::{self, rounded};

/// A pair is bad past both of the first two gates, or past the third.
pub const BAD_M: f64 = 0.25;
pub const BAD_SHARE_OF_TRAVEL: f64 = 0.35;
pub const BAD_DEG: f64 = 1.5;
/// The screen is coarse, so it only clears a pair that is within this share of the gates.
const SCREENED_SHARE: f64 = 0.6;

/// How far a pair's poses are from the registration of its scans, in the directions that the scene
/// fixes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PoseCheck {
    pub translation_error_m: f64,
    pub rotation_error_deg: f64,
    /// Off by over 0.25 m and 35% of the larger travel, or by over 1.5 degrees.
    pub is_bad: bool,
    /// The motion that the scans show.
    pub registered: Motion,
    /// How many of the six directions of motion the scene does not fix. In a tunnel it is 1.
    pub free_directions: usize,
    /// For a recorded scan that the pipeline put elsewhere than the poses do: the mean distance of its
    /// usable returns from where registration puts them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pipeline_error_m: Option<f64>,
    /// How far each reading of the poses is from registration: its shift, and its turn at 10 m.
    /// Only a bad pair has those from `increments` on.
    pub misfit_m: BTreeMap<Rereading, f64>,
}

/// A way to read the poses that is tried against registration.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    VariantArray,
)]
#[serde(rename_all = "kebab-case")]
pub enum Rereading {
    AsConfigured,
    /// Each scan takes the pose of the next frame.
    NextPose,
    PreviousPose,
    SecondNextPose,
    SecondPreviousPose,
    Increments,
    Inverted,
    QuaternionOrder,
    /// The pair's motion runs from the future to the present.
    Reversed,
    /// The pair's travel is stretched to the registered one.
    Rescaled,
}

impl Rereading {
    /// The frames that it adds to `dataset.pose_shift`.
    pub(crate) fn shift(self) -> Option<i32> {
        match self {
            Self::NextPose => Some(1),
            Self::PreviousPose => Some(-1),
            Self::SecondNextPose => Some(2),
            Self::SecondPreviousPose => Some(-2),
            _ => None,
        }
    }

    fn of(self, own: Reading) -> Reading {
        match self {
            Self::Increments => Reading { increments: !own.increments, ..own },
            Self::Inverted => Reading { poses: own.poses.other(), ..own },
            Self::QuaternionOrder => Reading { quaternion: own.quaternion.other(), ..own },
            _ => Reading {
                pose_shift: own.pose_shift.saturating_add(self.shift().unwrap_or(0)),
                ..own
            },
        }
    }
}

/// `present_from_future` under a reading, if both poses exist.
pub fn mapping(dataset: &Dataset, pair: Pair, reading: &Reading) -> Option<Transform> {
    let [present, future] = pair.frames().map(|id| dataset.pose(id, reading).ok());
    Some(present?.mapping_from(&future?))
}

/// Screens the pair's poses, and registers its scans in full if they are in doubt. `recorded` is
/// the mapping that a pipeline was seen to use, if that is another.
pub fn check(
    dataset: &Dataset,
    pair: Pair,
    [present, future]: [&Scan; 2],
    recorded: Option<Transform>,
) -> Result<PoseCheck, NoFit> {
    let poses = mapping(dataset, pair, &dataset.reading).ok_or(NoFit::NothingFixed)?;
    let (target, source) = (&present.usable, future.as_source());
    let screened =
        recorded.is_none().then(|| registration::screen(target, source, poses)).flatten();
    let registration = screened
        .filter(|screened| Difference::of(screened, &poses).share_of_gate < SCREENED_SHARE)
        .map_or_else(|| registration::register(target, source, poses), Ok)?;
    let error_m = |recorded: Transform| {
        let errors = future.usable.displacements(&recorded, &registration.nearest_to(&recorded));
        stats::mean(errors.into_iter().map(f64::from)).map(rounded)
    };
    let check = PoseCheck::new(dataset, pair, &dataset.reading, &registration)
        .ok_or(NoFit::NothingFixed)?;
    let pipeline_error_m = recorded.and_then(error_m).filter(|error_m| error_m.is_finite());
    Ok(PoseCheck { pipeline_error_m, ..check })
}

/// The largest error of translation that a pair with this travel may have.
pub fn gate_m(travel_m: f64) -> f64 {
    BAD_M.max(BAD_SHARE_OF_TRAVEL * travel_m)
}

struct Difference {
    registered: Motion,
    error: Motion,
    share_of_gate: f64,
}

impl Difference {
    fn of(registration: &Registration, poses: &Transform) -> Self {
        let nearest = registration.nearest_to(poses);
        let (registered, error) = (Motion::of(&nearest), Motion::of(&(nearest.inverse() * *poses)));
        let travel_m = registered.travel_m.max(poses.translation.norm());
        Self {
            registered,
            error,
            share_of_gate: (error.travel_m / gate_m(travel_m)).max(error.turn_deg / BAD_DEG),
        }
    }
}

impl PoseCheck {
    /// `None` if the pair has no poses under this reading.
    pub(crate) fn new(
        dataset: &Dataset,
        pair: Pair,
        reading: &Reading,
        registration: &Registration,
    ) -> Option<Self> {
        let poses = mapping(dataset, pair, reading)?;
        let Difference { registered, error, share_of_gate } = Difference::of(registration, &poses);
        let is_bad = share_of_gate > 1.0;
        let misfit = |&rereading: &Rereading| {
            let reread = match rereading {
                Rereading::Reversed => poses.inverse(),
                Rereading::Rescaled => poses
                    .with_translation(poses.translation.try_normalize(1e-9)? * registered.travel_m),
                _ => mapping(dataset, pair, &rereading.of(*reading))?,
            };
            Some((rereading, rounded(registration.misfit_m(&reread))))
        };
        let tried =
            Rereading::VARIANTS.iter().filter(|&&way| is_bad || way < Rereading::Increments);
        Some(Self {
            translation_error_m: error.travel_m,
            rotation_error_deg: error.turn_deg,
            is_bad,
            registered,
            free_directions: registration.free_directions(),
            pipeline_error_m: None,
            misfit_m: tried.filter_map(misfit).collect(),
        })
    }

    /// The misfit of the poses as configured.
    pub(crate) fn own_misfit_m(&self) -> f64 {
        self.misfit_m.get(&Rereading::AsConfigured).copied().unwrap_or(self.translation_error_m)
    }
}
