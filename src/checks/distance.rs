//! How far the future scan lands from the present one, and from where it should.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::RawPair;
use crate::geometry::quantile::quantiles;
use crate::geometry::strata::BANDS;
use crate::geometry::{Transform, selected};
use crate::support::stats::{self, rounded};

/// Distances over one pair's returns, in metres.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Spread {
    pub mean: f64,
    pub median: f64,
    pub p95: f64,
}

/// Where one convention puts one pair's future. Lower is better throughout.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Placement {
    /// From each usable future return to the nearest usable present return.
    pub distance_m: Option<Spread>,
    /// The same over the future's structure returns.
    pub structure_distance_m: Option<Spread>,
    /// The same over the future's returns that are not on moving objects; `null` without labels.
    #[serde(default)]
    pub static_distance_m: Option<Spread>,
    /// The mean distance from where `corrected` puts each usable future return.
    pub target_error_m: Option<f64>,
    pub translation_error_m: Option<f64>,
    /// `null` for a mirrored future.
    pub rotation_error_deg: Option<f64>,
    /// For returns under 10 m, 10 to 25 m, 25 to 50 m, and further from the sensor.
    pub target_error_by_range_m: [Option<f64>; BANDS],
    pub structure_distance_by_range_m: [Option<f64>; BANDS],
}

/// `is_static` has a flag for each usable future return, if there are labels.
pub fn measure(raw: RawPair, mapping: &Transform, is_static: Option<&[bool]>) -> Placement {
    let strata = raw.future.strata();
    let distances = raw.present.usable.distances(&raw.future.usable, mapping);
    let static_distance_m =
        is_static.and_then(|flags| spread(&selected(bytemuck::cast_slice(&distances), flags)));
    let distances = strata.arrange(&distances);
    let structure_distance_by_range_m = std::array::from_fn(|band| {
        let [_, structure] = strata.band(band);
        mean(&distances[structure])
    });
    Placement {
        distance_m: spread(&distances),
        structure_distance_m: spread(&distances[strata.structure()]),
        static_distance_m,
        structure_distance_by_range_m,
        ..errors(raw, mapping)
    }
}

/// The figures that are measured against `corrected`, without the distances.
pub fn errors(raw: RawPair, mapping: &Transform) -> Placement {
    let (strata, corrected) = (raw.future.strata(), raw.poses.present_from_future());
    let target_errors = match *mapping == corrected {
        true => vec![0.0; raw.future.usable.points().len()],
        false => strata.arrange(&raw.future.usable.displacements(mapping, &corrected)),
    };
    let error = corrected.inverse() * *mapping;
    let by_range = |band| {
        let [ground, structure] = strata.band(band).map(|range| &target_errors[range]);
        stats::share_of(sum(ground) + sum(structure), ground.len() + structure.len()).map(rounded)
    };
    Placement {
        target_error_m: mean(&target_errors),
        translation_error_m: Some(rounded(error.translation.norm())),
        rotation_error_deg: (!error.is_mirrored()).then(|| rounded(error.angle_deg())),
        target_error_by_range_m: std::array::from_fn(by_range),
        ..Placement::default()
    }
}

fn spread(distances: &[f32]) -> Option<Spread> {
    let [median, p95] = quantiles(distances, [0.5, 0.95])?.map(rounded);
    Some(Spread { mean: mean(distances)?, median, p95 })
}

fn mean(values: &[f32]) -> Option<f64> {
    stats::share_of(sum(values), values.len()).map(rounded)
}

/// In eight running sums, which the compiler can keep in vector registers.
fn sum(values: &[f32]) -> f64 {
    let mut sums = [0.0; 8];
    let (eights, rest) = values.as_chunks::<8>();
    for eight in eights {
        sums = std::array::from_fn(|lane| sums[lane] + f64::from(eight[lane]));
    }
    sums.into_iter().chain(rest.iter().copied().map(f64::from)).sum()
}
