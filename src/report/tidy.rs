//! A flat row for each pair and convention, for CSV and for data frames.

use serde_json::{Value, json};

use super::Report;
use crate::checks::row::{ConventionRow, PairRow};
use crate::support::stats::rounded;

pub struct TidyRow<'a> {
    target: &'a str,
    report: &'a Report,
    pair: &'a PairRow,
    convention: &'a str,
    own: &'a ConventionRow,
}

type Field = (&'static str, fn(&TidyRow) -> Value);

const FIELDS: [Field; 35] = [
    ("target", |row| json!(row.target)),
    ("evidence", |row| json!(row.report.evidence)),
    ("sequence", |row| json!(row.pair.sequence)),
    ("present", |row| json!(row.pair.present)),
    ("future", |row| json!(row.pair.future)),
    ("sample", |row| json!(row.pair.recorded.as_ref().map(|recorded| &recorded.file))),
    ("offset", |row| json!(row.pair.offset)),
    ("gap_s", |row| json!(row.pair.gap_s)),
    ("travel_m", |row| json!(row.pair.motion.travel_m)),
    ("turn_deg", |row| json!(row.pair.motion.turn_deg)),
    ("convention", |row| json!(row.convention)),
    ("gated", |row| json!(row.report.gated() == Some(row.convention))),
    ("candidates", |row| json!(row.own.rays.as_ref().map(|rays| rays.candidates))),
    ("sampled", |row| json!(row.own.rays.as_ref().map(|rays| rays.sampled))),
    ("valid", |row| json!(row.own.rays.as_ref().map(|rays| rays.valid))),
    ("valid_share", |row| json!(row.own.valid_share().map(rounded))),
    ("inside", |row| json!(row.own.rays.as_ref().map(|rays| rays.inside))),
    ("distance_mean_m", |row| json!(row.own.distance_m())),
    ("distance_median_m", |row| json!(row.own.placement.distance_m.map(|spread| spread.median))),
    ("distance_p95_m", |row| json!(row.own.placement.distance_m.map(|spread| spread.p95))),
    ("structure_distance_mean_m", |row| json!(row.own.structure_distance_m())),
    ("structure_distance_median_m", |row| {
        json!(row.own.placement.structure_distance_m.map(|spread| spread.median))
    }),
    ("structure_distance_p95_m", |row| {
        json!(row.own.placement.structure_distance_m.map(|spread| spread.p95))
    }),
    ("target_error_m", |row| json!(row.own.target_error_m())),
    ("translation_error_m", |row| json!(row.own.placement.translation_error_m)),
    ("rotation_error_deg", |row| json!(row.own.placement.rotation_error_deg)),
    ("present_origin_error_m", |row| row.origin_error(row.pair.origins.origin_error_m.present)),
    ("future_origin_error_m", |row| row.origin_error(row.pair.origins.origin_error_m.future)),
    ("offset_unit", |row| json!(row.pair.offset_unit)),
    ("cloud", |row| json!(row.pair.cloud)),
    ("moving_share", |row| json!(row.pair.moving_share)),
    ("static_distance_mean_m", |row| json!(row.own.static_distance_m())),
    ("static_distance_median_m", |row| {
        json!(row.own.placement.static_distance_m.map(|spread| spread.median))
    }),
    ("static_distance_p95_m", |row| {
        json!(row.own.placement.static_distance_m.map(|spread| spread.p95))
    }),
    ("convention_is_a_guess", |row| json!(row.report.is_guess(row.convention))),
];

impl<'a> TidyRow<'a> {
    pub fn names() -> impl Iterator<Item = &'static str> {
        FIELDS.iter().map(|(name, _)| *name)
    }

    pub fn all(target: &'a str, report: &'a Report) -> impl Iterator<Item = Self> {
        report.pairs.iter().flat_map(move |pair| {
            pair.conventions.iter().map(move |(convention, own)| Self {
                target,
                report,
                pair,
                convention,
                own,
            })
        })
    }

    pub fn values(&self) -> impl Iterator<Item = Value> {
        FIELDS.iter().map(|(_, value)| value(self))
    }

    /// Origins are measured under one convention only.
    fn origin_error(&self, error: Option<f64>) -> Value {
        json!(error.filter(|_| self.report.own_row() == self.convention))
    }
}
