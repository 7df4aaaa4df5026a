//! Whether ray origins moved with their points.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::geometry::{Transform, Vector};
use crate::pipeline::sample::{Carried, Geometry, RawPair};
use crate::support::stats::rounded;
use crate::support::values::Both;

/// An origin this near to where a mistake would put it is taken to be that mistake's.
const SAME_PLACE_M: f64 = 0.005;

pub const SCANS: [&str; 2] = ["present", "future"];

/// Why an origin is not where its points' transform puts the sensor.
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
    strum::Display,
)]
#[serde(rename_all = "kebab-case")]
pub enum OriginCause {
    #[strum(to_string = "not augmented")]
    NotAugmented,
    #[strum(to_string = "left at zero")]
    LeftAtZero,
    #[strum(to_string = "translation missed")]
    TranslationMissed,
    #[strum(to_string = "augmented, but not mapped to the present")]
    NotMapped,
    #[strum(to_string = "moved otherwise than its points")]
    MovedWithoutPoints,
    #[strum(to_string = "neither left behind nor moved with its points")]
    Other,
}

/// One pair's origins under the gated convention.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OriginCheck {
    /// From the emitted origin to the sensor, carried as its scan's points were.
    pub origin_error_m: Both<Option<f64>>,
    pub origin_cause: Both<Option<OriginCause>>,
    /// How far the augmentation should move an origin: the most that skipping it could cost.
    pub origin_shift_m: Option<f64>,
}

pub fn measure(raw: RawPair, geometry: &Geometry) -> OriginCheck {
    let augmentation = geometry.present.emitted_from_scan;
    let scans = [
        (&geometry.present, raw.present.sensor, Transform::IDENTITY),
        (&geometry.future, raw.future.sensor, geometry.present_from_future),
    ];
    let judged =
        scans.map(|(carried, sensor, mapping)| judge(carried, sensor, mapping, augmentation));
    let shifts = scans
        .iter()
        .filter(|(carried, ..)| !carried.origins.is_empty())
        .map(|&(_, sensor, mapping)| (augmentation * mapping * sensor - mapping * sensor).norm());
    let in_metres = |length: f64| rounded(length / geometry.scale);
    OriginCheck {
        origin_error_m: judged.map(|judged| Some(in_metres(judged?.0))).into(),
        origin_cause: judged.map(|judged| judged?.1).into(),
        origin_shift_m: shifts.reduce(f64::max).map(in_metres),
    }
}

/// The largest error among the origins, and its cause.
fn judge(
    carried: &Carried,
    sensor: Vector,
    mapping: Transform,
    augmentation: Transform,
) -> Option<(f64, Option<OriginCause>)> {
    let (origin, error) = carried.worst_origin(sensor)?;
    let mistakes = [
        (OriginCause::NotAugmented, mapping * sensor),
        (OriginCause::LeftAtZero, Vector::zeros()),
        (OriginCause::TranslationMissed, augmentation.linear * (mapping * sensor)),
        (OriginCause::NotMapped, augmentation * sensor),
        (OriginCause::MovedWithoutPoints, augmentation * mapping * sensor),
    ];
    let mistake = mistakes.into_iter().find(|(_, place)| (origin - place).norm() < SAME_PLACE_M);
    let cause = mistake.map_or(OriginCause::Other, |(cause, _)| cause);
    Some((error, (error > SAME_PLACE_M).then_some(cause)))
}

#[cfg(test)]
mod tests {
    use super::{OriginCause::*, *};

    /// The future sensor is 3 m ahead and 1 m left. Y is negated, then all is lifted by 2 m.
    #[test]
    fn causes_by_hand() {
        let mapping = Transform::from_translation(Vector::new(3.0, 1.0, 0.0));
        let augmentation =
            Transform::from_scales(Vector::new(1.0, -1.0, 1.0)).with_translation(Vector::z() * 2.0);
        for (origin, squared_error, cause) in [
            ([3.0, -1.0, 2.0], 0.0, None),
            ([3.0, 1.0, 0.0], 8.0, Some(NotAugmented)),
            ([0.0, 0.0, 0.0], 14.0, Some(LeftAtZero)),
            ([3.0, -1.0, 0.0], 4.0, Some(TranslationMissed)),
            ([0.0, 0.0, 2.0], 10.0, Some(NotMapped)),
            ([4.0, -1.0, 2.0], 1.0f64, Some(Other)),
        ] {
            let origins = vec![Vector::new(3.0, -1.0, 2.0), origin.into()];
            let carried = Carried { emitted_from_scan: augmentation * mapping, origins };
            assert_eq!(
                judge(&carried, Vector::zeros(), mapping, augmentation),
                Some((squared_error.sqrt(), cause))
            );
        }
    }
}
