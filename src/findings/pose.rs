//! Findings about where the future scan was put.

use super::{Audited, Check, Evidence, Raised, Rule, Severity};
use crate::checks::row::PairRow;
use crate::pipeline::faults::Fault;
use crate::support::stats;
use crate::support::words::joined;

pub const MISPLACED: Rule = Rule {
    check: Check::Distance,
    severity: Severity::Error,
    when: "Some pair's target error is over `max_target_error_m`.",
    why: "The model is taught a future that is shifted or turned against its input. Most surfaces \
        run along the road, where a shifted target still lands on the surface, so training looks \
        healthy and the nearest-neighbour distance understates the error several times over.",
    mend: "Map the future's points and origin by `inv(world_from_present) * world_from_future`.",
    test: misplaced,
};

fn misplaced(audited: &Audited) -> Option<Raised> {
    let gate = audited.gates.max_target_error_m;
    let measured: Vec<_> = audited
        .gated_rows()
        .filter_map(|(row, own)| Some((row, own, own.target_error_m()?)))
        .collect();
    let over: Vec<_> = measured.iter().filter(|(.., error)| *error > gate).collect();
    let (&&(row, own, _), worst) = stats::worst(&over, |(.., error)| Some(*error))?;
    let rotation = own
        .placement
        .rotation_error_deg
        .map_or("a mirroring".into(), |angle| format!("{angle:.2} degrees of rotation"));
    let measurement = format!(
        "In {} the future's targets are over {gate} m from their true place: {:.3} m on average in \
         those, and {worst:.3} m in the worst, which is off by {:.3} m of translation and {rotation}.",
        audited.out_of(over.len(), measured.len()),
        stats::mean(over.iter().map(|(.., error)| *error))?,
        own.placement.translation_error_m?,
    );
    let (faults, diagnosis) = match audited.evidence {
        Evidence::Declared => {
            let (name, faults) = audited.conventions.get_key_value(audited.gated?)?;
            (vec![faults.clone()], format!("The convention `{name}` has {}.", named(faults)))
        }
        Evidence::Recorded => diagnose(audited.rows.iter(), over.iter().map(|(row, ..)| *row), row),
    };
    Some(Raised { faults, ..Raised::at(row, format!("{measurement} {diagnosis}")) })
}

fn diagnose<'a>(
    all: impl Iterator<Item = &'a PairRow>,
    misplaced: impl Iterator<Item = &'a PairRow>,
    worst: &PairRow,
) -> (Vec<Vec<Fault>>, String) {
    let faults = simplest_fitting(all);
    let alternatives =
        |lists: &[Vec<Fault>]| joined(lists.iter().map(|faults| named(faults)), ", or ");
    let diagnosis = match faults.as_slice() {
        [only] => {
            format!("The pipeline has {}, which fits every moving sample to 1 cm.", named(only))
        }
        [] => {
            let residual =
                worst.recorded.as_ref().and_then(|recorded| recorded.residual.as_deref());
            let guess = match simplest_fitting(misplaced).as_slice() {
                [] => "The pose handling has an unknown fault, or the future got an augmentation of its own.".into(),
                some => format!("The misplaced samples alone fit {}, so only some samples take the faulty path.", alternatives(some)),
            };
            format!(
                "No known fault fits every sample. The worst one's residual is: {}. {guess}",
                residual.unwrap_or("n/a")
            )
        }
        tie => format!(
            "These fit every moving sample to 1 cm, and the samples cannot tell them apart: {}.",
            alternatives(tie)
        ),
    };
    (faults, diagnosis)
}

/// The shortest of the fault lists that fit every one of the samples.
fn simplest_fitting<'a>(rows: impl Iterator<Item = &'a PairRow>) -> Vec<Vec<Fault>> {
    let mut fits = rows.filter_map(|row| row.recorded.as_ref()?.fitting_faults.as_ref());
    let mut common = fits.next().cloned().unwrap_or_default();
    for fitting in fits {
        common.retain(|faults| fitting.contains(faults));
    }
    // Under a gate below 1 cm, a misplaced sample also fits having no fault.
    if common.iter().any(Vec::is_empty) {
        return Vec::new();
    }
    let fewest = common.iter().map(Vec::len).min();
    common.retain(|faults| Some(faults.len()) == fewest);
    common
}

fn named(faults: &[Fault]) -> String {
    joined(faults.iter().map(|fault| format!("`{fault}`")), " with ")
}

pub const OTHER_SEQUENCE: Rule = Rule {
    check: Check::Distance,
    severity: Severity::Error,
    when: "Recorded only: a sample's future is a scan of another sequence than its present.",
    why: "An info file lists scenes one after another, so the entry after a scene's last frame is \
        another place on another day. No pose can bring it into the present's frame.",
    mend: "Leave out the pairs that cross the end of a sequence.",
    test: other_sequence,
};

fn other_sequence(audited: &Audited) -> Option<Raised> {
    let supervised =
        audited.gated_rows().filter(|(row, own)| row.is_matched() && own.rays.valid > 0);
    let mut crossing = supervised.filter_map(|(row, _)| Some((row, row.other_sequence()?)));
    let (row, other) = crossing.next()?;
    let message = format!(
        "In {} the future is from another sequence than the present, such as {other} after {}.",
        audited.out_of(1 + crossing.count(), audited.rows.len()),
        row.sequence
    );
    Some(Raised::at(row, message))
}
