//! What the pictures of a report's worst samples are drawn from. A shard stores this, so that the
//! merged report can be drawn without the scans.

use std::cmp::Reverse;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use half::f16;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Report;
use crate::checks::row::PairRow;
use crate::dataset::timeline::Horizon;
use crate::geometry::{Point, Vector};
use crate::support::stats;

/// One sample, with every scan that it holds.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Picture {
    pub sample: SampleId,
    /// The present comes first.
    pub scans: Vec<PicturedScan>,
    /// Some of the rows that were traced to no scan, where the sample has them.
    pub unexplained: Dots,
}

/// Tells a sample from the others of its run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum SampleId {
    Recorded {
        file: String,
    },
    /// The scans of its worst pair.
    Played {
        present: String,
        future: String,
    },
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct PicturedScan {
    /// `null` for a scan of another sequence, which has no right place.
    pub offset: Option<Horizon>,
    /// Some of its returns above the ground, in its own frame.
    pub returns: Dots,
    /// Some of its returns on labelled moving objects.
    pub moving: Dots,
    pub lidars: Vec<[f64; 3]>,
    /// The upper rows of the matrix that the pipeline applied; `null` if no row was traced to it.
    pub emitted_from_scan: Option<[f64; 12]>,
    /// The same for the right mapping, under the present's augmentation.
    pub right_from_scan: Option<[f64; 12]>,
    /// The ray origins, as emitted.
    pub origins: Vec<[f64; 3]>,
}

/// Points as base64 of x, y and z in little-endian float16, which is finer than a pixel.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Dots(String);

impl Dots {
    pub fn new<'a>(points: impl Iterator<Item = &'a Point>) -> Self {
        let bytes = points.flatten().flat_map(|&value| f16::from_f32(value).to_le_bytes());
        Self(STANDARD.encode(bytes.collect_vec()))
    }

    /// Damaged text gives no points, since a picture is not worth refusing a report for.
    pub fn points(&self) -> Vec<Vector> {
        let bytes = STANDARD.decode(&self.0).unwrap_or_default();
        let values = bytes.as_chunks().0.iter().map(|&pair| f16::from_le_bytes(pair).to_f64());
        values.tuples().map(|(x, y, z)| Vector::new(x, y, z)).collect()
    }
}

/// A sample that the report shows.
pub struct Subject<'a> {
    /// For the figure's file name.
    pub name: &'static str,
    pub title: &'static str,
    pub sample: SampleId,
    /// Its worst pair, if it has any.
    pub row: Option<&'a PairRow>,
}

impl Report {
    /// The sample with the worst pair, and the one with the most unexplained rows if that is over
    /// the gate. Each is the first with the highest score, so it is also its own shard's choice.
    pub(crate) fn subjects(&self) -> Vec<Subject<'_>> {
        let worst = self.worst_of(self.pairs.iter()).map(|row| Subject {
            name: "overlay-worst",
            title: "The worst sample",
            sample: match row.file() {
                Some(file) => SampleId::Recorded { file: file.into() },
                None => {
                    SampleId::Played { present: row.present.clone(), future: row.future.clone() }
                }
            },
            row: Some(row),
        });
        let gate = self.protocol.config.gates.max_unexplained_share;
        let shares = self.samples.iter().filter_map(|sample| {
            let share =
                sample.clouds.iter().map(|cloud| cloud.unexplained_share).reduce(f64::max)?;
            sample.file.as_deref().zip((share > gate).then_some(share))
        });
        let unexplained =
            shares.min_by_key(|(_, share)| Reverse(stats::sort_key(*share))).map(|(file, _)| {
                Subject {
                    name: "overlay-unexplained",
                    title: "The sample with the most unexplained rows",
                    sample: SampleId::Recorded { file: file.into() },
                    row: self.worst_of(self.pairs.iter().filter(|row| row.file() == Some(file))),
                }
            });
        worst.into_iter().chain(unexplained).dedup_by(|a, b| a.sample == b.sample).collect()
    }

    /// By target error over the gate, then origin error over the gate, then a scan of another
    /// sequence, and then structure distance.
    fn worst_of<'a>(&self, rows: impl Iterator<Item = &'a PairRow>) -> Option<&'a PairRow> {
        let gates = &self.protocol.config.gates;
        let over = |error: Option<f64>, gate| error.filter(|&error| error > gate).unwrap_or(0.0);
        rows.min_by_key(|row| {
            let own = row.conventions.get(self.own_row());
            let origin =
                row.origins.origin_error_m.into_array().into_iter().flatten().reduce(f64::max);
            let badness = [
                over(own.and_then(|own| own.target_error_m()), gates.max_target_error_m),
                over(origin, gates.max_origin_error_m),
                f64::from(row.other_sequence().is_some()),
                own.and_then(|own| own.structure_distance_m()).unwrap_or(0.0),
            ];
            Reverse(badness.map(stats::sort_key))
        })
    }

    /// The subjects that there are pictures of.
    pub(crate) fn pictured(&self) -> impl Iterator<Item = (Subject<'_>, &Picture)> {
        self.subjects().into_iter().filter_map(|subject| {
            let mut all = self.pictures.iter().chain(&self.shard_pictures);
            let picture = all.find(|picture| picture.sample == subject.sample)?;
            Some((subject, picture))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dots_keep_their_places_to_3_cm_within_128_m() {
        let points = [[0.0, -1.234, 127.77], [63.21, 0.001, -99.99]];
        let kept = Dots::new(points.iter()).points();
        assert_eq!(kept.len(), 2);
        for (kept, point) in kept.iter().zip(&points) {
            assert!((kept - crate::geometry::widen(point)).amax() < 0.032);
        }
    }
}
