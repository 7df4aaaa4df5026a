//! Findings about ray origins.

use std::collections::BTreeSet;

use super::{Audited, Check, Code, Evidence, Raised, Rule, Severity};
use crate::checks::origins::SCANS;
use crate::checks::row::PairRow;
use crate::pipeline::sample::FutureAugmentation;
use crate::support::stats;
use crate::support::words::joined;

pub const MISPLACED: Rule = Rule {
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
    .filter(|&(_, code)| audited.evidence == Evidence::Recorded && audited.fails_on(code))
    .map(|(how, _)| how)
    .collect();

    let of_scan = |scan: usize| {
        let error = |row: &PairRow| row.origins.origin_error_m.into_array()[scan];
        let is_explained =
            |row: &PairRow| SCANS[scan] == "future" && explained.contains(&row.future_augmentation);
        let is_over =
            |row: &&PairRow| error(row).is_some_and(|error| error > gate) && !is_explained(row);
        let over: Vec<_> = audited.rows.iter().filter(is_over).collect();
        let (&row, worst) = stats::worst(&over, |row| error(row))?;
        let causes: BTreeSet<_> =
            over.iter().filter_map(|row| row.origins.origin_cause.into_array()[scan]).collect();
        let sentence = format!(
            "The {} origin is over {gate} m from its place in {}, and {worst:.3} m in the worst{}{}.",
            SCANS[scan],
            audited.out_of(over.len(), audited.rows.iter().filter_map(error).count()),
            if causes.is_empty() { "" } else { ": " },
            joined(causes, "; or "),
        );
        Some((row, worst, sentence))
    };
    let scans: Vec<_> = (0..SCANS.len()).filter_map(of_scan).collect();
    let ((row, ..), _) = stats::worst(&scans, |(_, worst, _)| Some(*worst))?;
    Some(Raised::at(row, joined(scans.iter().map(|(.., sentence)| sentence), " ")))
}

fn at_risk(audited: &Audited) -> Option<Raised> {
    let gate = audited.gates.max_origin_error_m;
    let (row, worst) = stats::worst(audited.rows, |row| row.origin_risk_m)?;
    let message = format!(
        "`skips` parts an origin from its points. The sampled draws happened to keep it within {gate} m \
         of its place, but other draws of the same steps put it {worst:.3} m away."
    );
    (worst > gate && !audited.fails_on(Code::FutureNotAugmented)).then(|| Raised::at(row, message))
}

pub const NOT_EXERCISED: Rule = Rule {
    check: Check::Origins,
    severity: Severity::Warning,
    when: "No augmentation that was drawn would move an origin past `max_origin_error_m`.",
    why: "An origin that is left behind then looks the same as one that follows its points.",
    mend: "Audit with the training augmentations: list them in `augmentation.steps`, or record with them on.",
    test: not_exercised,
};

fn not_exercised(audited: &Audited) -> Option<Raised> {
    let gate = audited.gates.max_origin_error_m;
    let (_, most) = stats::worst(audited.rows, |row| row.origins.origin_shift_m)?;
    (most <= gate).then(|| {
        Raised::new(format!(
            "No augmentation moves an origin by more than {most:.3} m (gate: {gate} m), so one left behind would not show."
        ))
    })
}
