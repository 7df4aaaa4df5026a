//! The detailed tables of one report, with a row for each offset and convention.

use itertools::Itertools;

use super::Report;
use super::naming::{FLOOR, FLOOR_LEGEND, GUESS_LEGEND};
use super::slices::{Mean, Slice, SliceBy, SliceFigures};
use super::summary::{Stat, SummaryRow};
use super::table::{Builder, Table, Unit};
use crate::checks::origins::SCANS;
use crate::checks::row::{ConventionRow, PairRow};
use crate::checks::supervision::{GRAZING_DEG, OverRays, Supervision};
use crate::dataset::timeline::Horizon;
use crate::support::stats;

const SEQUENCES_SHOWN: usize = 10;

fn mean(stat: &Option<Stat>) -> Option<Mean> {
    stat.as_ref().map(Mean::from)
}

fn of(stat: &Option<Stat>, figure: fn(&Stat) -> f64) -> Option<f64> {
    stat.as_ref().map(figure)
}

/// All of them, but for those that have no rows.
pub fn all(report: &Report) -> Vec<Table> {
    let tables = [rays, distance, moving, pose_error, origins, surface_error, range_error];
    let slices = [SliceBy::Speed, SliceBy::TurnRate, SliceBy::TargetRange, SliceBy::Sequence];
    let all =
        tables.map(|table| table(report)).into_iter().chain(slices.map(|by| sliced(report, by)));
    all.filter(|table| !table.rows.is_empty()).map(Table::without_shared_offset).collect()
}

/// An empty table whose rows will name the report's conventions.
fn of_conventions(
    report: &Report,
    [id, title]: [&str; 2],
    keys: &[&'static str],
    notes: [String; 2],
) -> Table {
    let has_guess = report.summary.iter().any(|row| row.is_guess);
    let legend = Vec::from_iter(has_guess.then(|| GUESS_LEGEND.into()));
    Table { legend, ..Table::new(id, title, keys, notes) }
}

/// The keys of a row, and whether it is the gated one.
fn row_name(report: &Report, offset: Horizon, convention: &str) -> (Vec<String>, bool) {
    (vec![offset.to_string(), report.shown_name(convention)], report.gated() == Some(convention))
}

/// A table with a row for each of `rows`, which are an offset and a convention each.
fn by_convention<'a>(
    report: &Report,
    rows: &'a [SummaryRow],
    names: [&str; 2],
    what: &str,
) -> Builder<'a, SummaryRow> {
    let table =
        of_conventions(report, names, &["offset", "convention"], [what.into(), report.rests_on()]);
    Builder::new(table, rows, |row| row_name(report, row.horizon(), &row.convention))
}

/// Offset 0 counts for rays and origins only.
fn with_distances(report: &Report) -> Vec<SummaryRow> {
    report.summary.iter().filter(|row| row.offset != 0).cloned().collect()
}

fn rays(report: &Report) -> Table {
    let what = "The rays of a pair, as a mean over pairs. The share is that of the sampled rays that are valid.";
    let supervised = |row: &&SummaryRow| row.pairs == 0 || row.rays.sampled.is_some();
    let rows = Vec::from_iter(report.summary.iter().filter(supervised).cloned());
    by_convention(report, &rows, ["ray-counts", "Future rays"], what)
        .note(format!("The mask is `{}`.", report.protocol.config.rays.mask))
        .figure("candidates", Unit::Rays, |row| of(&row.rays.candidates, |stat| stat.mean))
        .figure("sampled", Unit::Rays, |row| of(&row.rays.sampled, |stat| stat.mean))
        .figure("valid", Unit::Rays, |row| of(&row.rays.valid, |stat| stat.mean))
        .mean("share", Unit::Share, |row| mean(&row.rays.valid_share))
        .count("pairs", |row| row.pairs)
        .count("starved", |row| row.starved_pairs)
        .build()
}

fn distance(report: &Report) -> Table {
    let what = "The mean distance in metres from a scan's return to the nearest return of the present; \
        lower is better. Structure leaves out the ground, whose rings travel with the sensor.";
    let summary = with_distances(report);
    let conventions = summary.iter().map(|row| {
        (row.horizon(), row.convention.as_str(), [&row.distance_m, &row.structure_distance_m])
    });
    let floors = (report.floor.iter().filter(|floor| floor.pairs > 0))
        .map(|floor| (floor.horizon(), FLOOR, [&floor.distance_m, &floor.structure_distance_m]));
    let rows = conventions.chain(floors).sorted_by_key(|(offset, ..)| *offset).collect_vec();
    let names = ["distances", "Distance to the present scan"];
    let mut table =
        of_conventions(report, names, &["offset", "convention"], [what.into(), report.rests_on()]);
    table.legend.extend(rows.iter().any(|(_, key, _)| *key == FLOOR).then(|| FLOOR_LEGEND.into()));
    Builder::new(table, &rows, |(offset, key, _)| row_name(report, *offset, key))
        .mean("all (m)", Unit::Metres, |(.., [all, _])| mean(all))
        .mean("structure (m)", Unit::Metres, |(.., [_, structure])| mean(structure))
        .count("pairs", |(.., [all, _])| all.as_ref().map_or(0, |stat| stat.count))
        .build()
}

/// The figures of single pairs that share a present scan. `kind` says how they were chosen.
pub fn of_present(report: &Report, kind: &str, present: &str, pairs: &[&PairRow]) -> Table {
    let notes = [
        "Each row is one pair of scans, and not a statistic.".into(),
        "A distance is the mean over the scan's returns, to the nearest return of the present."
            .into(),
    ];
    let names = ["pair", &format!("{kind}: {present}")];
    let table = of_conventions(report, names, &["offset", "convention"], notes);
    let rows = pairs.iter().flat_map(|pair| pair.conventions.iter().map(move |own| (pair, own)));
    let rows = rows.collect_vec();
    Builder::new(table, &rows, |(pair, (key, _))| row_name(report, pair.horizon(), key))
        .figure("travel (m)", Unit::Metres, |(pair, _)| Some(pair.motion.travel_m))
        .figure("turn (deg)", Unit::Degrees, |(pair, _)| Some(pair.motion.turn_deg))
        .figure("valid rays", Unit::Count, |(_, (_, own))| own.of_rays(|rays| rays.valid))
        .figure("target error (m)", Unit::Metres, |(_, (_, own))| own.target_error_m())
        .group("distance (m)")
        .figure("all", Unit::Metres, |(_, (_, own))| own.distance_m())
        .figure("structure", Unit::Metres, |(_, (_, own))| own.structure_distance_m())
        .build()
        .without_shared_offset()
}

/// It has no rows without labels.
fn moving(report: &Report) -> Table {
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

fn pose_error(report: &Report) -> Table {
    let what =
        "How far a scan is from where the dataset's poses put it, over pairs; lower is better.";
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

fn origins(report: &Report) -> Table {
    let gate = report.protocol.config.gates.max_origin_error_m;
    let what = "The distance in metres from a ray origin to where the transform of its scan's points puts the sensor.";
    let mut table = Table::new(
        "origins",
        "Ray origins",
        &["scan"],
        [what.into(), format!("{} The gate is {gate} m.", report.rests_on())],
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

fn surface_error(report: &Report) -> Table {
    let what = "The mean error in metres along the local surface normal, over the sampled rays of a seeded subset \
        of the moving pairs; lower is better. A target that slides along its surface counts as right.";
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

fn range_error(report: &Report) -> Table {
    let what = format!(
        "The error of the supervised range against the true surface, over the sampled rays of a seeded \
         subset of the moving pairs; lower is better. Rays that meet their surface at under {GRAZING_DEG} degrees are grazing, and left out."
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

fn sliced(report: &Report, by: SliceBy) -> Table {
    let (id, title, key) = match by {
        SliceBy::Sequence => ("by-sequence", "By sequence", "sequence"),
        SliceBy::Speed => ("by-speed", "By speed", "speed"),
        SliceBy::TurnRate => ("by-turn-rate", "By turn rate", "turn rate"),
        SliceBy::TargetRange => ("by-target-range", "By target range", "range"),
    };
    let what = "The target error and the structure distance in metres, as means over pairs; lower is better.";
    let mut table = of_conventions(
        report,
        [id, title],
        &["offset", key, "convention"],
        [what.into(), report.rests_on()],
    );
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
            "These are the worst {SEQUENCES_SHOWN} of {}, and the JSON report has them all.",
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
            vec![slice.horizon().to_string(), slice.name.clone(), report.shown_name(name)],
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
