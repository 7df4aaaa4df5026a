//! Whether ray origins moved with their points.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::geometry::{Transform, Vector};
use crate::sample::attribution::{Attribution, Origin, Part, nearest_m};
use crate::support::stats::{self, rounded};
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
    #[strum(to_string = "at the sensor of another scan")]
    OtherScan,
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
    /// The share of the scan's rays whose origin is over the gate from every lidar.
    #[serde(default)]
    pub origin_share_over_gate: Both<Option<f64>>,
    /// On a vehicle with several lidars: the rays that start at another lidar than their own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub other_lidar: Option<OtherLidar>,
}

/// Rays whose origin is at a lidar, but over the gate from the one that saw them.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OtherLidar {
    /// The largest distance from an origin to its ray's own lidar.
    pub error_m: f64,
    pub share: f64,
}

pub fn measure(attribution: &Attribution, present: &Part, part: &Part, gate_m: f64) -> OriginCheck {
    let Some(augmentation) = present.placing.map(|placing| placing.emitted_from_scan) else {
        return OriginCheck::default();
    };
    let (in_metres, gate) =
        (|length: f64| rounded(length / attribution.scale), gate_m * attribution.scale);
    let every_lidar =
        Vec::from_iter(attribution.parts.iter().chain([present]).flat_map(Part::lidars));
    let judged = [present, part].map(|part| {
        let (origin, error) = part.worst_origin()?;
        let mapping = part.placing?.present_from_scan;
        let cause = || cause(origin, part.scan.sensor, mapping, augmentation, &every_lidar);
        Some((in_metres(error), (error > SAME_PLACE_M).then(cause)))
    });
    let shift = |part: &Part| {
        let sensor =
            part.placing.filter(|_| !part.origins.is_empty())?.present_from_scan * part.scan.sensor;
        Some((augmentation * sensor - sensor).norm())
    };
    let share_over_gate = |part: &Part| {
        let lidars = part.lidars();
        let is_over =
            |origin: &Origin| nearest_m(&origin.place, &lidars).is_some_and(|error| error > gate);
        share_of_rays(part, |origin| f64::from(is_over(origin))).filter(|_| !lidars.is_empty())
    };
    let other_lidar = [part, present].into_iter().find_map(|part| other_lidar(part, gate));
    OriginCheck {
        origin_error_m: judged.map(|judged| Some(judged?.0)).into(),
        origin_cause: judged.map(|judged| judged?.1).into(),
        origin_shift_m: [present, part]
            .into_iter()
            .filter_map(shift)
            .reduce(f64::max)
            .map(in_metres),
        origin_share_over_gate: [present, part].map(share_over_gate).into(),
        other_lidar: other_lidar.map(|own| OtherLidar { error_m: in_metres(own.error_m), ..own }),
    }
}

/// `share` gives the share of one origin's rays that count.
fn share_of_rays(part: &Part, share: impl Fn(&Origin) -> f64) -> Option<f64> {
    let counted = part.origins.iter().map(|origin| share(origin) * origin.rays as f64).sum();
    stats::share_of(counted, part.origins.iter().map(|origin| origin.rays).sum()).map(rounded)
}

fn other_lidar(part: &Part, gate: f64) -> Option<OtherLidar> {
    let lidars = part.lidars();
    // For each lidar that saw some of an origin's rays and is over the gate: its distance and share.
    let misses = |origin: &Origin| -> Vec<(f64, f64)> {
        let is_at_a_lidar = nearest_m(&origin.place, &lidars).is_some_and(|error| error <= gate);
        let seen = lidars.iter().zip(&origin.lidar_shares).filter(|(_, share)| **share > 0.0);
        let errors = seen.map(|(lidar, &share)| ((origin.place - lidar).norm(), share));
        errors.filter(|&(error, _)| is_at_a_lidar && error > gate).collect()
    };
    Some(OtherLidar {
        error_m: part.origins.iter().flat_map(misses).map(|(error, _)| error).reduce(f64::max)?,
        share: share_of_rays(part, |origin| misses(origin).iter().map(|(_, share)| share).sum())?,
    })
}

/// Why an origin is not at its sensor. `lidars` are those of all the sample's scans, as emitted.
fn cause(
    origin: Vector,
    sensor: Vector,
    mapping: Transform,
    augmentation: Transform,
    lidars: &[Vector],
) -> OriginCause {
    let mistakes = [
        (OriginCause::NotAugmented, mapping * sensor),
        (OriginCause::LeftAtZero, Vector::zeros()),
        (OriginCause::TranslationMissed, augmentation.linear * (mapping * sensor)),
        (OriginCause::NotMapped, augmentation * sensor),
        (OriginCause::MovedWithoutPoints, augmentation * mapping * sensor),
    ];
    let mut places =
        mistakes.into_iter().chain(lidars.iter().map(|&at| (OriginCause::OtherScan, at)));
    let mistake = places.find(|(_, place)| (origin - place).norm() < SAME_PLACE_M);
    mistake.map_or(OriginCause::Other, |(cause, _)| cause)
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
        let other_scan = Vector::new(6.0, -2.0, 2.0);
        for (origin, expected) in [
            ([3.0, 1.0, 0.0], NotAugmented),
            ([0.0, 0.0, 0.0], LeftAtZero),
            ([3.0, -1.0, 0.0], TranslationMissed),
            ([0.0, 0.0, 2.0], NotMapped),
            ([6.0, -2.0, 2.0], OtherScan),
            ([4.0, -1.0, 2.0], Other),
        ] {
            let found = cause(origin.into(), Vector::zeros(), mapping, augmentation, &[other_scan]);
            assert_eq!(found, expected);
        }
    }
}
