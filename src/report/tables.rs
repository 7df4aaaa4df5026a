//! The tables of a report.

use super::Report;
use super::slices::{Mean, Slice, SliceBy, SliceFigures};
use super::summary::{Stat, SummaryRow};
use super::table::{Builder, Table, Unit};
use crate::checks::origins::SCANS;
use crate::checks::row::{ConventionRow, PairRow};
use crate::checks::supervision::{GRAZING_DEG, OverRays, Supervision};
use crate::dataset::timeline::Horizon;
use crate::support::stats;
use crate::support::words::counted;

pub const FLOOR: &str = "static-scene floor";
const SEQUENCES_SHOWN: usize = 10;

fn mean(stat: &Option<Stat>) -> Option<Mean> {
    stat.as_ref().map(Mean::from)
}

fn of(stat: &Option<Stat>, figure: fn(&Stat) -> f64) -> Option<f64> {
    stat.as_ref().map(figure)
}

/// The pair count and the kind of evidence, which every table states.
fn basis(report: &Report) -> String {
    let shard =
        report.protocol.shard.map_or(String::new(), |shard| format!(" (shard {shard} only)"));
    format!("{}{shard}, {} evidence.", counted(report.pairs.len(), "pair"), report.evidence)
}

/// A table with a row for each of `rows`, which are an offset and a convention each.
fn by_convention<'a>(
    report: &Report,
    rows: &'a [SummaryRow],
    [id, title]: [&'static str; 2],
    what: &str,
) -> Builder<'a, SummaryRow> {
    let table = Table::new(id, title, &["offset", "convention"], [what.into(), basis(report)]);
    Builder::new(table, rows, |row| {
        (
            vec![row.horizon().to_string(), row.convention.clone()],
            report.gated() == Some(&row.convention),
        )
    })
}

/// Offset 0 counts for rays and origins only.
fn with_distances(report: &Report) -> Vec<SummaryRow> {
    report.summary.iter().filter(|row| row.offset != 0).cloned().collect()
}

pub fn rays(report: &Report) -> Table {
    let what = "Rays for each pair, mean over pairs. Share is valid over sampled.";
    let pipeline =
        report.gated().map_or(String::new(), |row| format!(", and the pipeline's row is {row}"));
    let supervised = |row: &&SummaryRow| row.pairs == 0 || row.rays.sampled.is_some();
    let rows = Vec::from_iter(report.summary.iter().filter(supervised).cloned());
    by_convention(report, &rows, ["rays", "Future rays"], what)
        .note(format!("The mask is {}{pipeline}.", report.protocol.config.rays.mask))
        .figure("candidates", Unit::Rays, |row| of(&row.rays.candidates, |stat| stat.mean))
        .figure("sampled", Unit::Rays, |row| of(&row.rays.sampled, |stat| stat.mean))
        .figure("valid", Unit::Rays, |row| of(&row.rays.valid, |stat| stat.mean))
        .mean("share", Unit::Share, |row| mean(&row.rays.valid_share))
        .count("pairs", |row| row.pairs)
        .count("starved", |row| row.starved_pairs)
        .build()
}

pub struct DistanceRow<'a> {
    pub offset: Horizon,
    pub name: &'a str,
    pub all: &'a Option<Stat>,
    pub structure: &'a Option<Stat>,
}

/// Each offset's conventions, and then its floor.
pub fn distance_rows(report: &Report) -> Vec<DistanceRow<'_>> {
    let mut rows = Vec::new();
    for floor in &report.floor {
        let offset = floor.horizon();
        rows.extend(report.summary.iter().filter(|row| row.horizon() == offset).map(|row| {
            DistanceRow {
                offset,
                name: &row.convention,
                all: &row.distance_m,
                structure: &row.structure_distance_m,
            }
        }));
        rows.push(DistanceRow {
            offset,
            name: FLOOR,
            all: &floor.distance_m,
            structure: &floor.structure_distance_m,
        });
    }
    rows
}

/// The one-pair columns show each offset's first pair in `shown`, which are the worst unless chosen.
pub fn distance(report: &Report, chosen: Option<&[&PairRow]>) -> Table {
    let ranked = report.ranked_pairs();
    let shown = |offset: Horizon| {
        chosen.unwrap_or(&ranked).iter().copied().find(|row| row.horizon() == offset)
    };
    let heading = if chosen.is_some() { "chosen pair" } else { "worst pair" };
    let what = "Mean distance in metres from a future return to the nearest present one; lower is better. \
        Structure leaves out the ground, whose rings travel with the sensor. The floor is the \
        corrected distance while the car stands.";
    let mut table = Table::new(
        "distance",
        "Distance to the present scan",
        &["offset", "convention"],
        [what.into(), basis(report)],
    );
    for pair in report.floor.iter().filter_map(|floor| shown(floor.horizon())) {
        let (present, offset, motion) = (&pair.present, pair.horizon(), pair.motion);
        table.notes.push(format!(
            "The {heading} is {present} at offset {offset} ({:.2} m, {:.1} degrees).",
            motion.travel_m, motion.turn_deg
        ));
    }
    let in_pair = |row: &DistanceRow, figure: fn(&ConventionRow) -> Option<f64>| {
        shown(row.offset)?.figure(row.name, figure)
    };
    Builder::new(table, &distance_rows(report), |row| {
        (vec![row.offset.to_string(), row.name.into()], report.gated() == Some(row.name))
    })
    .group(&format!("{heading} (m)"))
    .figure("all", Unit::Metres, |row| in_pair(row, ConventionRow::distance_m))
    .figure("structure", Unit::Metres, |row| in_pair(row, ConventionRow::structure_distance_m))
    .group("mean over pairs (m)")
    .mean("all", Unit::Metres, |row| mean(row.all))
    .mean("structure", Unit::Metres, |row| mean(row.structure))
    .count("pairs", |row| row.all.as_ref().map_or(0, |stat| stat.count))
    .build()
}

/// It has no rows without labels.
pub fn moving(report: &Report) -> Table {
    let what = "The share of the future's returns that are on moving objects, and the mean distance \
        in metres with and without them, over the pairs that have labels.";
    let is_labelled = |row: &&SummaryRow| row.moving_share.is_some();
    let rows = Vec::from_iter(report.summary.iter().filter(is_labelled).cloned());
    // The summary's own mean is over the pairs without labels too.
    let of_all_returns = |row: &SummaryRow| {
        let pairs = report.pairs.iter();
        let pairs =
            pairs.filter(|pair| pair.horizon() == row.horizon() && pair.moving_share.is_some());
        stats::mean(
            pairs.filter_map(|pair| pair.figure(&row.convention, ConventionRow::distance_m)),
        )
    };
    by_convention(report, &rows, ["moving", "Moving objects"], what)
        .mean("moving", Unit::Share, |row| mean(&row.moving_share))
        .group("mean distance (m)")
        .figure("all", Unit::Metres, of_all_returns)
        .mean("static", Unit::Metres, |row| mean(&row.static_distance_m))
        .group("")
        .count("pairs", |row| row.moving_share.as_ref().map_or(0, |stat| stat.count))
        .build()
}

pub fn pose_error(report: &Report) -> Table {
    let what =
        "How far the future is from where the dataset's poses put it, over pairs; lower is better.";
    by_convention(report, &with_distances(report), ["pose-error", "Pose error"], what)
        .group("target error (m)")
        .mean("mean", Unit::Metres, |row| mean(&row.target_error_m))
        .figure("p95", Unit::Metres, |row| of(&row.target_error_m, |stat| stat.p95))
        .figure("max", Unit::Metres, |row| of(&row.target_error_m, |stat| stat.max))
        .group("mean of the mapping's error")
        .figure("translation (m)", Unit::Metres, |row| {
            of(&row.translation_error_m, |stat| stat.mean)
        })
        .figure("rotation (deg)", Unit::Degrees, |row| {
            of(&row.rotation_error_deg, |stat| stat.mean)
        })
        .build()
}

pub fn origins(report: &Report) -> Table {
    let gate = report.protocol.config.gates.max_origin_error_m;
    let what =
        "Metres from a ray origin to the sensor, carried as its scan's points were, over pairs.";
    let mut table = Table::new(
        "origins",
        "Ray origins",
        &["scan"],
        [what.into(), format!("{} Gate: {gate} m.", basis(report))],
    );
    if !report.protocol.config.augmentation.states_skips()
        && report.pairs.iter().all(|row| row.recorded.is_none())
    {
        table.notes.push(
            "`augmentation.skips` is unstated, so these origins were moved with their points."
                .into(),
        );
    }
    if report.gated().is_none() {
        table.notes.push(
            "`pose.convention` is unstated, so these origins are those of `corrected`.".into(),
        );
    }
    let stats = report.origin_error_m.clone().into_array();
    let is_over = |row: &&PairRow, scan: usize| {
        row.origins.origin_error_m.into_array()[scan].is_some_and(|error| error > gate)
    };
    Builder::new(table, &[0, 1], |&scan| (vec![SCANS[scan].into()], false))
        .group("origin error (m)")
        .mean("mean", Unit::Metres, |&scan| mean(&stats[scan]))
        .figure("p95", Unit::Metres, |&scan| of(&stats[scan], |stat| stat.p95))
        .figure("max", Unit::Metres, |&scan| of(&stats[scan], |stat| stat.max))
        .group("")
        .count("pairs", |&scan| stats[scan].as_ref().map_or(0, |stat| stat.count))
        .figure("over gate", Unit::Count, |&scan| {
            stats[scan]
                .as_ref()
                .map(|_| report.pairs.iter().filter(|row| is_over(row, scan)).count() as f64)
        })
        .build()
}

pub fn surface_error(report: &Report) -> Table {
    let what = "Mean error in metres along the local surface normal, on a seeded subset of the moving pairs \
        and their sampled rays; lower is better. A target that slides along its surface counts as right.";
    let rows = with_distances(report);
    let mut table = by_convention(report, &rows, ["surface-error", "Error across surfaces"], what)
        .count("pairs", |row| row.supervision_pairs);
    type Class = fn(&Supervision) -> OverRays;
    let classes: [(_, Class); 3] = [
        ("ground", |all| all.ground_m),
        ("along travel", |all| all.along_travel_m),
        ("across travel", |all| all.across_travel_m),
    ];
    for (heading, class) in classes {
        let class = |row: &SummaryRow| row.supervision.as_ref().map(class).unwrap_or_default();
        table = table
            .group(heading)
            .figure("mean (m)", Unit::Metres, |row| class(row).mean)
            .count("rays", |row| class(row).rays);
    }
    table.build()
}

pub fn range_error(report: &Report) -> Table {
    let what = format!(
        "Error of the supervised range against the true surface, along each ray of the same subset; lower \
         is better. Rays that meet their surface at under {GRAZING_DEG} degrees are grazing, and left out."
    );
    let own = |row: &SummaryRow| row.supervision.clone().unwrap_or_default();
    by_convention(report, &with_distances(report), ["range-error", "Error in range"], &what)
        .count("pairs", |row| row.supervision_pairs)
        .figure("AbsRel", Unit::Ratio, |row| own(row).range_abs_rel.mean)
        .figure("RMSE (m)", Unit::Metres, |row| own(row).range_rmse_m)
        .group("rays")
        .count("looked at", |row| own(row).rays)
        .count("counted", |row| own(row).range_abs_rel.rays)
        .count("grazing", |row| own(row).grazing_rays)
        .build()
}

pub fn sliced(report: &Report, by: SliceBy) -> Table {
    let (id, title, key) = match by {
        SliceBy::Sequence => ("by-sequence", "By sequence", "sequence"),
        SliceBy::Speed => ("by-speed", "By speed", "speed"),
        SliceBy::TurnRate => ("by-turn-rate", "By turn rate", "turn rate"),
        SliceBy::TargetRange => ("by-target-range", "By target range", "range"),
    };
    let what = "Target error and structure distance in metres, mean over pairs; lower is better.";
    let mut table =
        Table::new(id, title, &["offset", key, "convention"], [what.into(), basis(report)]);
    let mut slices: Vec<&Slice> = report.slices.iter().filter(|slice| slice.by == by).collect();
    if by == SliceBy::Sequence && slices.len() > SEQUENCES_SHOWN {
        let badness = |slice: &Slice| {
            let own = slice.conventions.get(report.own_row())?;
            Some(
                [own.target_error_m?, own.structure_distance_m?]
                    .map(|figure| stats::sort_key(figure.mean)),
            )
        };
        table.notes.push(format!(
            "The worst {SEQUENCES_SHOWN} of {}; the JSON report has all.",
            slices.len()
        ));
        slices.sort_by_key(|slice| std::cmp::Reverse(badness(slice)));
        slices.truncate(SEQUENCES_SHOWN);
    }
    let rows: Vec<(&Slice, &String, &SliceFigures)> = slices
        .into_iter()
        .flat_map(|slice| slice.conventions.iter().map(move |(name, own)| (slice, name, own)))
        .collect();
    let name = |(slice, name, _): &(&Slice, &String, _)| {
        (
            vec![slice.horizon().to_string(), slice.name.clone(), name.to_string()],
            report.gated() == Some(name),
        )
    };
    let mut builder = Builder::new(table, &rows, name).count("pairs", |(slice, ..)| slice.pairs);
    if by == SliceBy::TargetRange {
        builder = builder.count("returns", |(slice, ..)| slice.returns);
    }
    builder
        .mean("target error (m)", Unit::Metres, |(.., own)| own.target_error_m)
        .mean("structure (m)", Unit::Metres, |(.., own)| own.structure_distance_m)
        .build()
}
