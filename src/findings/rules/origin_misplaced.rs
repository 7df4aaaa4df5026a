//! A ray origin that is not at its sensor.

use crate::checks::origins::{OriginCause, SCANS};
use crate::checks::row::PairRow;
use crate::findings::placing;
use crate::findings::{Audited, Check, Code, Evidence, Raised, Rule, Severity};
use crate::sample::attribution::FutureAugmentation;
use crate::support::stats;
use crate::support::words::{joined, percent};
use std::collections::BTreeSet;

pub const RULE: Rule = Rule {
    check: Check::Origins,
    severity: Severity::Error,
    when: "Some origin is over `max_origin_error_m` from the sensor's position, carried by the \
        transform that carried its scan's points. Declared steps are also tried in further \
        draws, so that a fault does not pass on a lucky seed.",
    why: "A ray from the wrong origin has the wrong direction and range, and crosses space that \
        the sensor never saw as free. Flips, rotations and scales leave zero where it is, so a \
        stale present origin shows only under a translation, and a stale future origin under all.",
    mend: "Put each origin through every transform that its points go through, in the same order.",
    test: |audited| misplaced(audited).or_else(|| at_risk(audited)),
};

fn misplaced(audited: &Audited) -> Option<Raised> {
    let gate = audited.gates.max_origin_error_m;
    // A recorded future whose augmentation is at fault is reported as that alone.
    let explained: Vec<_> = [
        (FutureAugmentation::Missing, Code::FutureNotAugmented),
        (FutureAugmentation::BeforeMapping, Code::AugmentedBeforeMapping),
    ]
    .into_iter()
    .filter(|&(_, code)| {
        audited.evidence == Evidence::Recorded && audited.weighs(code) == Severity::Error
    })
    .map(|(how, _)| how)
    .collect();

    let points_fail = [Code::FutureMisplaced, Code::SweepMisplaced]
        .into_iter()
        .any(|code| audited.weighs(code) == Severity::Error);

    let of_scan = |scan: usize| {
        let error = |row: &PairRow| row.origins.origin_error_m.into_array()[scan];
        let is_explained = |row: &PairRow| {
            // The origin is where a sound part has it, and the points left it behind.
            let stayed = row.origins.origin_cause.future == Some(OriginCause::OtherScan)
                && placing::pose_error_m(audited, row)
                    .is_some_and(|error| error > audited.gates.max_target_error_m)
                && points_fail;
            SCANS[scan] == "future" && (stayed || explained.contains(&row.future_augmentation))
        };
        let is_over =
            |row: &&PairRow| error(row).is_some_and(|error| error > gate) && !is_explained(row);
        let over: Vec<_> = audited.rows.iter().filter(is_over).collect();
        let (&row, worst) = stats::largest(&over, |row| error(row))?;
        let causes: BTreeSet<_> =
            over.iter().filter_map(|row| row.origins.origin_cause.into_array()[scan]).collect();
        let sentence = format!(
            "The {} origin is over {gate} m from its place in {}, and {worst:.3} m in the worst{}{}.{}",
            if SCANS[scan] == "future" && row.is_sweep { "past" } else { SCANS[scan] },
            audited.out_of(
                over.iter().copied(),
                audited.rows.iter().filter(|row| error(row).is_some())
            ),
            if causes.is_empty() { "" } else { ": " },
            joined(causes, "; or "),
            share_of_rays(audited, scan)
                .map_or(String::new(), |share| format!(" That is {} of the rays.", percent(share))),
        );
        Some((row, worst, sentence))
    };
    let scans: Vec<_> = (0..SCANS.len()).filter_map(of_scan).collect();
    let ((row, ..), _) = stats::largest(&scans, |(_, worst, _)| Some(*worst))?;
    Some(Raised::at(row, joined(scans.iter().map(|(.., sentence)| sentence), " ")))
}

fn at_risk(audited: &Audited) -> Option<Raised> {
    let gate = audited.gates.max_origin_error_m;
    let (row, worst) = stats::largest(audited.rows, |row| row.origin_risk_m)?;
    let message = format!(
        "The augmentation moves the points but not their origin (`skips`). The sampled draws happened to keep it within {gate} m \
         of its place, but other draws of the same steps put it {worst:.3} m away."
    );
    (worst > gate && audited.weighs(Code::FutureNotAugmented) != Severity::Error)
        .then(|| Raised::at(row, message))
}

/// The share of all recorded rays whose origin is over the gate.
fn share_of_rays(audited: &Audited, scan: usize) -> Option<f64> {
    let counts = audited.rows.iter().filter_map(|row| {
        Some((row.origins.origin_share_over_gate.into_array()[scan]?, row.recorded.as_ref()?.rows?))
    });
    let (over, all) = counts
        .fold((0.0, 0), |(over, all), (share, rays)| (over + share * rays as f64, all + rays));
    stats::share_of(over, all)
}
