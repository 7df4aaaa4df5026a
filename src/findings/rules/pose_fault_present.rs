//! A known fault that these samples happen to keep under the gate.

use crate::checks::row::PairRow;
use crate::findings::placing;
use crate::findings::{Audited, Check, Code, Raised, Rule, Severity};
use crate::support::stats;

/// A recorded error must be this many times the fit's own before a fault is blamed for it.
const CLEAR: f64 = 3.0;

pub const RULE: Rule = Rule {
    check: Check::Distance,
    severity: Severity::Error,
    when: "A known fault is declared, or clearly fits the samples better than the right mapping, \
        though their errors stay under `max_target_error_m`.",
    why: "Some faults are nearly zero on a straight road or at low speed. The fault is still in the \
        code, and misplaces scans in the first turn.",
    mend: "Map each scan by `inv(world_from_present) * world_from_scan`.",
    test: |audited| {
        [(false, Code::FutureMisplaced), (true, Code::SweepMisplaced)].into_iter().find_map(
            |(of_sweeps, code)| {
                audited.raised(code).is_none().then(|| present(audited, of_sweeps)).flatten()
            },
        )
    },
};

fn present(audited: &Audited, of_sweeps: bool) -> Option<Raised> {
    let rows = Vec::from_iter(audited.rows.iter().filter(|row| row.is_sweep == of_sweeps));
    let clear_error = |row: &&&PairRow| {
        let error_m = placing::pose_error_m(audited, row)?;
        let is_clear = row.recorded.as_ref().is_none_or(|own| {
            row.motion.is_moving() && error_m > CLEAR * own.precision_m.max(0.001)
        });
        is_clear.then_some(error_m)
    };
    let (&row, worst) = stats::largest(&rows, clear_error)?;
    let (faults, diagnosis) = placing::diagnose(audited, &rows, &[], row);
    faults.iter().any(|list| !list.is_empty()).then_some(())?;
    // Where the rest is misplaced by the same fault, that finding has named it.
    let other = if of_sweeps { Code::FutureMisplaced } else { Code::SweepMisplaced };
    if audited
        .raised(other)
        .is_some_and(|other| faults.iter().any(|own| other.faults.contains(own)))
    {
        return None;
    }
    let message = format!(
        "{diagnosis} Here it moves {} by {worst:.3} m at most, which is under the gate of {} m, but other drives will take it over.",
        if of_sweeps { "past scans" } else { "the future" },
        audited.gates.max_target_error_m
    );
    Some(Raised { faults, ..Raised::at(row, message) })
}
