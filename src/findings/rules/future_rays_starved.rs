//! Too few rays reach the loss.

use crate::checks::rays::RayCounts;
use crate::checks::row::PairRow;
use crate::findings::placing;
use crate::findings::{Audited, Check, Code, Raised, Rule, Severity};
use crate::sample::attribution::DOUBTFUL_M;
use crate::sample::clouds::{CloudRow, SampleRow};
use crate::sample::played::conventions::CORRECTED;
use crate::support::stats;
use crate::support::words::percent;
use itertools::Itertools;

pub const RULE: Rule = Rule {
    check: Check::Rays,
    severity: Severity::Error,
    when: "At some offset, over `max_starved_share` of the pairs keep under `min_valid_share` of \
        their sampled rays, or under `min_valid_rays` distinct ones.",
    why: "The loss is averaged over the rays that pass the mask, so it looks healthy with a handful \
        of them. The future loss then teaches next to nothing, and its ablation measures nothing.",
    mend: "Map the future into the present scan's frame before the mask sees it.",
    test: |audited| starved(audited).or_else(|| emptied(audited)),
};

/// A part, and its rays under the gated convention.
type Supervised<'a> = (&'a PairRow, &'a RayCounts);

fn starved(audited: &Audited) -> Option<Raised> {
    let gates = audited.gates;
    let all = audited.gated_rows().filter_map(|(row, own)| Some((row, own.rays.as_ref()?)));
    // A pipeline is right to mask all of a future that lies beyond the end of the sequence.
    let all = all.filter(|(row, rays)| row.other_sequence().is_none() || rays.valid > 0);
    // A doubtful fit explains few of its scan's rows, so their count says nothing of the mask.
    let all =
        all.filter(|(row, _)| row.recorded.as_ref().is_none_or(|own| own.precision_m < DOUBTFUL_M));
    // Judged for each offset, so that a sound one cannot dilute a starved one.
    let by_offset = all
        .into_group_map_by(|(row, _)| row.horizon())
        .into_iter()
        .sorted_by_key(|(horizon, _)| *horizon);
    let share_over_gate = |starved: usize, all: usize| {
        stats::share(starved, all).filter(|&share| share > gates.max_starved_share)
    };
    let starved_of =
        |all: &[Supervised<'_>]| all.iter().filter(|own| is_starved(audited, own)).count();
    let ((horizon, all), _) =
        stats::largest(by_offset, |(_, all)| share_over_gate(starved_of(all), all.len()))?;
    let starved = all.iter().filter(|own| is_starved(audited, own)).collect_vec();
    let (&&(row, rays), _) = stats::largest(&starved, |(_, rays)| Some(-(rays.distinct() as f64)))?;

    let [x, y, z] = rays.rejected_by_axis;
    let kept = format!("{} of {}", rays.valid, rays.asked.unwrap_or(rays.sampled));
    let share =
        audited.out_of(starved.iter().map(|(row, _)| *row), all.iter().map(|(row, _)| *row));
    let mut message = format!(
        "{share} at offset {horizon} keep under {} of their rays, or under {} (gate: {} of them). The worst \
         keeps {kept}; {x} end outside the volume in x, {y} in y and {z} in z.",
        percent(gates.min_valid_share),
        gates.min_valid_rays,
        percent(gates.max_starved_share),
    );
    if rays.repeated > 0 {
        message += &format!(" Only {} of those it keeps differ from each other.", rays.distinct());
    }
    let corrected = all.iter().filter_map(|(row, _)| row.conventions.get(CORRECTED)?.rays.as_ref());
    let corrected_starves =
        share_over_gate(corrected.filter(|rays| gates.is_starved(rays)).count(), all.len())
            .is_some();
    let mut part_of = None;
    let mend = if audited.rays.count.limit() < gates.min_valid_rays {
        Some(
            "`rays.count` is itself under `gates.min_valid_rays`. Raise the one or lower the other.",
        )
    } else if corrected_starves {
        message += " `corrected` starves too, so the cause is the volume or the offset, not the pipeline's pose handling.";
        Some(
            "Widen `rays.volume`, shorten the offset, or loosen the filters in `[rays]`. If the scans should overlap, the stored poses may be misread: run `lidar-audit identify`.",
        )
    } else if is_in_place(audited, row) {
        message += " Its future is in the right place, so the pipeline's own filters or mask drop the rays.";
        Some(
            "Check the pipeline's filters and mask, and that `rays.volume` is the pipeline's volume.",
        )
    } else {
        let summary = format!(
            "This starves the loss too: {share} at offset {horizon} keep too few rays, and the worst keeps {kept}."
        );
        part_of = placing::pose_error_m(audited, row).map(|_| (Code::FutureMisplaced, summary));
        None
    };
    Some(Raised { mend: mend.map(Into::into), part_of, ..Raised::at(row, message) })
}

fn is_in_place(audited: &Audited, row: &PairRow) -> bool {
    let error_m = audited.gated.and_then(|gated| row.figure(gated, |own| own.target_error_m()));
    error_m.is_some_and(|error_m| error_m <= audited.gates.max_target_error_m)
}

/// Where a recording has no mask and the config no volume, the volume is only our default. It cannot
/// starve rays that are in their place.
fn is_starved(audited: &Audited, (row, rays): &Supervised) -> bool {
    match rays.distinct_unmasked.filter(|_| audited.volume_is_assumed && is_in_place(audited, row))
    {
        Some(distinct) => distinct < audited.gates.min_valid_rays,
        None => audited.gates.is_starved(rays),
    }
}

/// A target with so few rows that no scan was found in it has no row of its own.
fn emptied(audited: &Audited) -> Option<Raised> {
    let fewest = audited.gates.min_valid_rays;
    let is_empty =
        |cloud: &CloudRow| cloud.is_target() && cloud.offsets.is_empty() && cloud.rows < fewest;
    // Beside other futures, an empty one is padding at the end of a sequence.
    let is_emptied = |sample: &&SampleRow| {
        sample.clouds.iter().any(is_empty)
            && !sample.clouds.iter().any(CloudRow::holds_a_later_scan)
    };
    let emptied = audited.samples.iter().filter(is_emptied).collect_vec();
    stats::share(emptied.len(), audited.samples.len())
        .filter(|&share| share > audited.gates.max_starved_share)?;
    let cloud = emptied[0].clouds.iter().find(|cloud| is_empty(cloud))?;
    let message = format!(
        "In {} a target has under {fewest} rows. In the first, `{}` has {}.",
        audited.out_of_samples(emptied.len()),
        cloud.name,
        cloud.rows
    );
    Some(Raised::in_sample(emptied[0], message))
}
