//! Findings about the rays that reach the loss.

use std::collections::BTreeSet;

use super::{Audited, Check, Raised, Rule, Severity};
use crate::checks::row::{ConventionRow, PairRow};
use crate::pipeline::conventions::CORRECTED;
use crate::support::stats;
use crate::support::words::percent;

const MOST_EGO_SHARE: f64 = 0.05;

pub const STARVED: Rule = Rule {
    check: Check::Rays,
    severity: Severity::Error,
    when: "At some offset, over `max_starved_share` of the pairs keep under `min_valid_share` of \
        their sampled rays, or under `min_valid_rays` distinct ones.",
    why: "The loss is averaged over the rays that pass the mask, so it looks healthy with a handful \
        of them. The future loss then teaches next to nothing, and its ablation measures nothing.",
    mend: "Map the future into the present scan's frame before the mask sees it.",
    test: starved,
};

fn starved(audited: &Audited) -> Option<Raised> {
    let (gates, gated) = (audited.gates, audited.gated?);
    // Judged for each offset, so that a sound one cannot dilute a starved one.
    let offsets: BTreeSet<i32> = audited.rows.iter().map(|row| row.offset).collect();
    // A pipeline is right to mask all of a future that lies beyond the end of the sequence.
    let rows_at = |offset: i32| {
        let is_dropped = |row: &PairRow, own: &ConventionRow| {
            row.other_sequence().is_some() && own.rays.valid == 0
        };
        audited.gated_rows().filter(move |(row, own)| row.offset == offset && !is_dropped(row, own))
    };
    let starved_of = |convention: &str, offset: i32| {
        let counts = rows_at(offset)
            .map(|(row, _)| row)
            .filter_map(|row| Some(&row.conventions.get(convention)?.rays));
        counts.fold((0, 0), |(starved, all), rays| {
            (starved + usize::from(gates.is_starved(rays)), all + 1)
        })
    };
    let share_of = |convention: &str, offset: i32| {
        let (starved, all) = starved_of(convention, offset);
        stats::share(starved, all).filter(|&share| share > gates.max_starved_share)
    };
    let (&offset, _) = stats::worst(&offsets, |&&offset| share_of(gated, offset))?;
    let at_offset = rows_at(offset).filter(|(_, own)| gates.is_starved(&own.rays));
    let ((row, own), _) = stats::worst(at_offset, |(_, own)| Some(-(own.rays.distinct() as f64)))?;

    let (starved, all) = starved_of(gated, offset);
    let [x, y, z] = own.rays.rejected_by_axis;
    let mut message = format!(
        "{} at offset {offset} keep under {} of their rays, or under {} (gate: {} of them). The worst \
         keeps {} of {}; {x} end outside the volume in x, {y} in y and {z} in z.",
        audited.out_of(starved, all),
        percent(gates.min_valid_share),
        gates.min_valid_rays,
        percent(gates.max_starved_share),
        own.rays.valid,
        own.rays.sampled,
    );
    if own.rays.repeated > 0 {
        message +=
            &format!(" Only {} of those it keeps differ from each other.", own.rays.distinct());
    }
    let is_in_place = own.target_error_m().is_some_and(|error| error <= gates.max_target_error_m);
    let mend = if audited.rays.count.limit() < gates.min_valid_rays {
        Some(
            "`rays.count` is itself under `gates.min_valid_rays`. Raise the one or lower the other.",
        )
    } else if share_of(CORRECTED, offset).is_some() {
        message += " `corrected` starves too, so the cause is the volume or the offset, not the pipeline's pose handling.";
        Some(
            "Widen `rays.volume`, shorten the offset, or loosen the filters in `[rays]`. If the scans should overlap, the stored poses may be misread: run `lidar-audit identify`.",
        )
    } else if is_in_place {
        message += " Its future is in the right place, so the pipeline's own filters or mask drop the rays.";
        Some(
            "Check the pipeline's filters and mask, and that `rays.volume` is the pipeline's volume.",
        )
    } else {
        None
    };
    Some(Raised { mend: mend.map(Into::into), ..Raised::at(row, message) })
}

pub const HIT_EGO: Rule = Rule {
    check: Check::Rays,
    severity: Severity::Warning,
    when: "Over 5% of the valid rays end within `dataset.min_range_m` of the sensor.",
    why: "Those returns are from the car itself: up to 42% of a nuScenes scan. They spend the ray \
        budget on teaching that the space around the future sensor is occupied.",
    mend: "Drop near returns in the scan's own frame, before mapping (`rays.min_range_m`).",
    test: hit_ego,
};

fn hit_ego(audited: &Audited) -> Option<Raised> {
    let counted = || {
        audited.gated_rows().filter_map(|(row, own)| Some((row, own.rays.hit_ego?, own.rays.valid)))
    };
    let (hits, valid) =
        counted().fold((0, 0), |(hits, valid), pair| (hits + pair.1, valid + pair.2));
    let share = stats::share(hits, valid).filter(|&share| share > MOST_EGO_SHARE)?;
    let ((row, ..), _) = stats::worst(counted(), |&(_, hits, valid)| stats::share(hits, valid))?;
    let message = format!(
        "{} of the valid rays ({hits} of {valid}) end within `dataset.min_range_m` of the sensor (gate: {}).",
        percent(share),
        percent(MOST_EGO_SHARE)
    );
    Some(Raised::at(row, message))
}
