//! The figures again for parts of the data, because an average hides the rare case.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::summary::{Groups, Stat};
use crate::checks::row::{ConventionRow, PairRow};
use crate::dataset::timeline::{Horizon, OffsetUnit};
use crate::geometry::strata::{BAND_EDGES_M, BANDS};

const SPEED_EDGES_M_PER_S: [f64; 4] = [0.5, 5.0, 10.0, 20.0];
const TURN_EDGES_DEG_PER_S: [f64; 3] = [1.0, 5.0, 15.0];

/// What a slice is cut by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "lowercase")]
pub enum SliceBy {
    Sequence,
    Speed,
    #[strum(to_string = "turn rate")]
    TurnRate,
    #[strum(to_string = "target range")]
    TargetRange,
}

/// One part of one offset's pairs, or of their returns.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Slice {
    pub offset: i32,
    #[serde(default)]
    pub offset_unit: OffsetUnit,
    pub by: SliceBy,
    pub name: String,
    pub pairs: usize,
    /// Usable future returns.
    pub returns: usize,
    pub conventions: IndexMap<String, SliceFigures>,
}

impl Slice {
    /// The offset with its unit.
    pub fn horizon(&self) -> Horizon {
        Horizon { unit: self.offset_unit, offset: self.offset }
    }
}

/// One convention in one slice.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SliceFigures {
    pub target_error_m: Option<Mean>,
    pub structure_distance_m: Option<Mean>,
}

/// A mean over pairs, with its 95% interval where there are several sequences.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Mean {
    pub mean: f64,
    pub interval: Option<[f64; 2]>,
}

impl From<&Stat> for Mean {
    fn from(stat: &Stat) -> Self {
        Self { mean: stat.mean, interval: stat.interval }
    }
}

struct Part<'a> {
    by: SliceBy,
    name: String,
    rows: Vec<&'a PairRow>,
    /// The band of range, for a slice of returns.
    band: Option<usize>,
}

pub fn slices(groups: &Groups) -> Vec<Slice> {
    let offsets = groups.by_offset.iter().filter(|(horizon, _)| horizon.offset != 0);
    let parts: Vec<_> =
        offsets.flat_map(|(&offset, rows)| parts(rows).map(move |part| (offset, part))).collect();
    parts.into_par_iter().map(|(offset, part)| slice(groups, offset, part)).collect()
}

fn parts<'a>(rows: &[&'a PairRow]) -> impl Iterator<Item = Part<'a>> + use<'a> {
    let mut by_sequence = BTreeMap::<&str, Vec<_>>::new();
    rows.iter().for_each(|&row| by_sequence.entry(&row.sequence).or_default().push(row));
    let of_sequence = |(name, rows): (&str, _)| Part {
        by: SliceBy::Sequence,
        name: name.into(),
        rows,
        band: None,
    };
    let mut parts: Vec<_> = by_sequence.into_iter().map(of_sequence).collect();

    let rows_where =
        |holds: &dyn Fn(&PairRow) -> bool| rows.iter().copied().filter(|row| holds(row)).collect();
    let mut add_rates = |by, edges: &[f64], unit, rate: fn(&PairRow) -> Option<f64>| {
        for band in 0..=edges.len() {
            let rows = rows_where(&|row| {
                rate(row).is_some_and(|rate| edges.partition_point(|&edge| edge <= rate) == band)
            });
            parts.push(Part { by, name: band_name(edges, band, unit), rows, band: None });
        }
    };
    add_rates(SliceBy::Speed, &SPEED_EDGES_M_PER_S, "m/s", PairRow::speed_m_per_s);
    add_rates(SliceBy::TurnRate, &TURN_EDGES_DEG_PER_S, "deg/s", PairRow::turn_deg_per_s);
    parts.extend((0..BANDS).map(|band| Part {
        by: SliceBy::TargetRange,
        name: band_name(&BAND_EDGES_M.map(f64::from), band, "m"),
        rows: rows_where(&|row| row.returns_by_range[band] > 0),
        band: Some(band),
    }));
    parts.into_iter().filter(|part| !part.rows.is_empty())
}

fn band_name(edges: &[f64], band: usize, unit: &str) -> String {
    match (band.checked_sub(1).map(|below| edges[below]), edges.get(band)) {
        (Some(low), Some(high)) => format!("{low} to {high} {unit}"),
        (Some(low), None) => format!("from {low} {unit}"),
        (None, _) => format!("under {} {unit}", edges[0]),
    }
}

fn slice(groups: &Groups, horizon: Horizon, Part { by, name, rows, band }: Part) -> Slice {
    let figures = |convention: &str| {
        let mean = |figure: &dyn Fn(&ConventionRow) -> Option<f64>| {
            groups.figure(&rows, convention, figure).as_ref().map(Mean::from)
        };
        SliceFigures {
            target_error_m: mean(&|own| {
                band.map_or(own.target_error_m(), |band| {
                    own.placement.target_error_by_range_m[band]
                })
            }),
            structure_distance_m: mean(&|own| {
                band.map_or(own.structure_distance_m(), |band| {
                    own.placement.structure_distance_by_range_m[band]
                })
            }),
        }
    };
    let bands = band.map_or(0..BANDS, |band| band..band + 1);
    Slice {
        offset: horizon.offset,
        offset_unit: horizon.unit,
        by,
        name,
        pairs: rows.len(),
        returns: rows.iter().flat_map(|row| &row.returns_by_range[bands.clone()]).sum(),
        conventions: groups
            .conventions
            .iter()
            .map(|&convention| (convention.into(), figures(convention)))
            .collect(),
    }
}
