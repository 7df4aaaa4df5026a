//! The tables that a paper prints: one figure each, with targets and conventions down and offsets
//! across.

use std::collections::BTreeSet;

use clap::ValueEnum;
use itertools::Itertools;

use super::Report;
use super::naming::{FLOOR, FLOOR_LEGEND, GUESS_LEGEND};
use super::summary::{Floor, Stat, SummaryRow};
use super::table::{Column, INTERVAL, Row, Section, Table, Unit};
use crate::dataset::timeline::{Horizon, OffsetUnit};
use crate::support::error::{Error, Result};
use crate::support::words::counted;

/// With more offsets than this, only the most telling are shown unless the user chooses.
const MOST_OFFSETS: usize = 6;

/// What the cells of a table hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, ValueEnum)]
pub enum Quantity {
    /// The share of the sampled rays that pass the mask
    ValidShare,
    /// The number of rays that pass the mask
    ValidRays,
    /// The distance from a scan's return to the nearest return of the present
    Distance,
    /// The same without the ground
    StructureDistance,
    /// The same without moving objects, where the dataset has labels
    StaticDistance,
    /// The distance from a return to where the dataset's poses put it
    TargetError,
    /// The error in translation of the mapping from a scan to the present
    TranslationError,
    /// The error in rotation of that mapping
    RotationError,
}

#[derive(Debug, Clone, Default)]
pub struct Layout {
    /// Empty for the ray table and the distance table.
    pub quantities: Vec<Quantity>,
    pub with_intervals: bool,
    /// Whether the user chose the offsets, so that none may be left out.
    pub has_chosen_offsets: bool,
}

impl Layout {
    /// Refuses a chosen quantity that would give no table.
    pub fn check(&self, reports: &[Report]) -> Result<()> {
        let is_absent =
            |own: &&Quantity| reports.iter().all(|report| series(report, **own).is_empty());
        match self.quantities.iter().find(is_absent).and_then(ValueEnum::to_possible_value) {
            Some(absent) => Err(Error::new(format!(
                "--figures {}: no target has that figure for the chosen rows and offsets",
                absent.get_name()
            ))),
            None => Ok(()),
        }
    }
}

struct Description {
    id: &'static str,
    title: &'static str,
    what: &'static str,
    unit: Unit,
}

impl Quantity {
    pub fn of(self, row: &SummaryRow) -> Option<&Stat> {
        match self {
            Self::ValidShare => &row.rays.valid_share,
            Self::ValidRays => &row.rays.valid,
            Self::Distance => &row.distance_m,
            Self::StructureDistance => &row.structure_distance_m,
            Self::StaticDistance => &row.static_distance_m,
            Self::TargetError => &row.target_error_m,
            Self::TranslationError => &row.translation_error_m,
            Self::RotationError => &row.rotation_error_deg,
        }
        .as_ref()
    }

    fn of_floor(self, floor: &Floor) -> Option<&Stat> {
        match self {
            Self::Distance => floor.distance_m.as_ref(),
            Self::StructureDistance => floor.structure_distance_m.as_ref(),
            _ => None,
        }
    }

    fn description(self) -> Description {
        let (id, title, what, unit) = match self {
            Self::ValidShare => (
                "rays",
                "Valid future rays (%)",
                "This is the share of the sampled rays that pass the mask and reach the loss.",
                Unit::Percent,
            ),
            Self::ValidRays => (
                "valid-rays",
                "Valid future rays",
                "This is the number of rays that pass the mask and reach the loss.",
                Unit::Rays,
            ),
            Self::Distance => (
                "distance-of-all",
                "Distance to the present scan (m)",
                "This is the distance from each return of a scan to the nearest return of the present.",
                Unit::Metres,
            ),
            Self::StructureDistance => (
                "distance",
                "Structure distance to the present scan (m)",
                "This is the distance from each return above the ground to the nearest return of the present.",
                Unit::Metres,
            ),
            Self::StaticDistance => (
                "static-distance",
                "Static distance to the present scan (m)",
                "This is the distance from each static return to the nearest return of the present.",
                Unit::Metres,
            ),
            Self::TargetError => (
                "target-error",
                "Target error (m)",
                "This is the distance from each return of a scan to where the dataset's poses put it.",
                Unit::Metres,
            ),
            Self::TranslationError => (
                "translation-error",
                "Translation error (m)",
                "This is the error of the mapping from a scan to the present.",
                Unit::Metres,
            ),
            Self::RotationError => (
                "rotation-error",
                "Rotation error (degrees)",
                "This is the error of the mapping from a scan to the present.",
                Unit::Degrees,
            ),
        };
        Description { id, title, what, unit }
    }
}

/// One convention's figures, or the floor's, at each offset that has them.
pub struct Series<'a> {
    pub key: &'a str,
    pub stats: Vec<(Horizon, &'a Stat)>,
}

/// The conventions that have this quantity, and then the floor if that has it.
pub fn series(report: &Report, quantity: Quantity) -> Vec<Series<'_>> {
    let conventions = report.summary.iter().map(|row| row.convention.as_str()).unique();
    let own = conventions.map(|key| {
        let rows = report.summary.iter().filter(|row| row.convention == key);
        let stats = rows.filter_map(|row| Some((row.horizon(), quantity.of(row)?)));
        Series { key, stats: stats.collect() }
    });
    let floor =
        report.floor.iter().filter_map(|row| Some((row.horizon(), quantity.of_floor(row)?)));
    let all = own.chain([Series { key: FLOOR, stats: floor.collect() }]);
    all.filter(|series| !series.stats.is_empty()).collect()
}

/// A quantity that no target has gives no table.
pub fn tables(targets: &[(String, &Report)], layout: &Layout) -> Vec<Table> {
    let quantities = match &layout.quantities[..] {
        [] => &[Quantity::ValidShare, Quantity::StructureDistance],
        chosen => chosen,
    };
    let all = quantities.iter().unique().map(|&quantity| table(targets, quantity, layout));
    all.filter(|table| !table.rows.is_empty()).collect()
}

fn table(targets: &[(String, &Report)], quantity: Quantity, layout: &Layout) -> Table {
    let Description { id, title, what, unit } = quantity.description();
    let better = if matches!(quantity, Quantity::ValidShare | Quantity::ValidRays) {
        "higher"
    } else {
        "lower"
    };
    let mean = format!("Each figure is a mean over pairs of scans, and {better} is better.");
    let mut table = Table::new(id, title, &["convention"], [what.into(), mean]);
    let mut all = targets.iter().map(|(_, report)| series(report, quantity)).collect_vec();
    let measured: BTreeSet<Horizon> = all
        .iter()
        .flatten()
        .flat_map(|series| &series.stats)
        .map(|(horizon, _)| *horizon)
        .collect();
    let shown = if layout.has_chosen_offsets { measured.clone() } else { most_telling(&measured) };
    table.columns = Vec::from_iter(shown.iter().map(|horizon| Column {
        group: format!("offset ({})", horizon.unit),
        name: horizon.offset.to_string(),
    }));
    for ((label, report), own) in targets.iter().zip(&mut all) {
        own.iter_mut().for_each(|series| series.stats.retain(|(at, _)| shown.contains(at)));
        own.retain(|series| !series.stats.is_empty());
        let rows = own.iter().flat_map(|series| rows(report, series, &shown, unit, layout));
        let mut rows = rows.collect_vec();
        // Another target has this quantity, so the reader must see that this one does not.
        if rows.is_empty() && !shown.is_empty() {
            let cells = vec![unit.format(None); shown.len()];
            rows.push(Row { keys: vec!["not measured".into()], cells, ..Row::default() });
        }
        if let Some(first) = rows.first_mut() {
            first.section = Some(Section { name: label.clone(), basis: basis(report, own) });
        }
        table.rows.extend(rows);
    }
    let keys = || {
        targets
            .iter()
            .zip(&all)
            .flat_map(|((_, report), own)| own.iter().map(move |series| (report, series.key)))
    };
    let has_intervals = table.rows.iter().any(|row| row.keys[0] == INTERVAL);
    let left_out = measured.len() - shown.len();
    let legend = [
        keys().any(|(report, key)| report.is_guess(key)).then(|| GUESS_LEGEND.into()),
        keys().any(|(_, key)| key == FLOOR).then(|| FLOOR_LEGEND.into()),
        has_intervals.then(|| "Intervals are bootstrapped over sequences.".into()),
        (left_out > 0)
            .then(|| format!("The table leaves out {}.", counted(left_out, "measured offset"))),
    ];
    table.legend.extend(legend.into_iter().flatten());
    table
}

/// If there are many offsets, the futures; and if those are many, the futures in keyframes.
fn most_telling(measured: &BTreeSet<Horizon>) -> BTreeSet<Horizon> {
    let tests: [fn(&Horizon) -> bool; 2] = [
        |horizon| horizon.offset > 0,
        |horizon| horizon.offset > 0 && horizon.unit == OffsetUnit::Keyframes,
    ];
    let mut shown = measured.clone();
    for test in tests {
        if shown.len() > MOST_OFFSETS && shown.iter().any(test) {
            shown.retain(test);
        }
    }
    shown
}

/// The means, and under them their intervals if those were asked for and exist.
fn rows(
    report: &Report,
    series: &Series,
    shown: &BTreeSet<Horizon>,
    unit: Unit,
    layout: &Layout,
) -> Vec<Row> {
    let row = |name: String, cell: &dyn Fn(Option<&Stat>) -> String| {
        let at = |horizon| Some(series.stats.iter().find(|(own, _)| own == horizon)?.1);
        Row { keys: vec![name], cells: shown.iter().map(at).map(cell).collect(), ..Row::default() }
    };
    let mut name = report.shown_name(series.key);
    if series.key == FLOOR {
        name += &format!(" ({})", pair_counts(std::iter::once(series)));
    }
    let means = row(name, &|stat| unit.format(stat.map(|stat| stat.mean)));
    let mut rows = vec![Row { is_gated: report.gated() == Some(series.key), ..means }];
    if layout.with_intervals && series.stats.iter().any(|(_, stat)| stat.interval.is_some()) {
        rows.push(row(INTERVAL.into(), &|stat| unit.interval(stat.and_then(|stat| stat.interval))));
    }
    rows
}

fn basis(report: &Report, all: &[Series]) -> String {
    let own = || all.iter().filter(|series| series.key != FLOOR || all.len() == 1);
    let horizons: BTreeSet<Horizon> =
        own().flat_map(|series| &series.stats).map(|(horizon, _)| *horizon).collect();
    let each = if horizons.len() > 1 { " per offset" } else { "" };
    let rows = report.pairs.iter().filter(|row| horizons.contains(&row.horizon()));
    report.basis(&format!("{}{each}", pair_counts(own())), rows)
}

/// How many pairs are behind each cell: "16 pairs", or "7-12 pairs".
fn pair_counts<'a>(all: impl Iterator<Item = &'a Series<'a>>) -> String {
    let counts = all.flat_map(|series| &series.stats).map(|(_, stat)| stat.count);
    match counts.minmax().into_option().unwrap_or_default() {
        (least, most) if least == most => counted(most, "pair"),
        (least, most) => format!("{least}-{most} pairs"),
    }
}
