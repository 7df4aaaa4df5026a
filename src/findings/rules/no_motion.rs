//! A car that stands too still to show a pose fault.

use crate::checks::row::PairRow;
use crate::findings::{Audited, Check, Code, Raised, Rule, Severity};
use crate::geometry::motion::MOVING_M;
use crate::support::stats;
use crate::support::words::counted;

pub const RULE: Rule = Rule {
    check: Check::Evidence,
    severity: Severity::Inconclusive,
    when: "No pair with 0.25 m of travel or more was measured.",
    why: "On a standing car most pose faults change nothing, so they would pass. If no pair at all \
        was measured or matched, `gates.allow` does not lower this finding.",
    mend: "Audit sequences in which the car drives, at an offset other than 0, with their scans on disk.",
    test: no_motion,
};

fn no_motion(audited: &Audited) -> Option<Raised> {
    // A sample that was not traced may well have moved, and has a finding of its own.
    let is_untraced = [Code::SamplesUnmatched, Code::RowsUnexplained]
        .into_iter()
        .any(|code| audited.weighs(code) <= Severity::Inconclusive);
    if is_untraced || audited.placed_rows().any(|row| row.motion.is_moving()) {
        return None;
    }
    let message = match stats::largest(audited.placed_rows(), |row| Some(row.motion.travel_m)) {
        Some((_, most)) => format!(
            "The longest travel in {} is {most:.3} m (needed: {MOVING_M} m), so the pose handling was not tested.",
            counted(audited.placed_rows().count(), "measured pair")
        ),
        None if audited.rows.is_empty() => "No pair was measured, so nothing was checked.".into(),
        None => {
            "No distance was measured: every pair has offset 0, no match, or nothing above the \
                 ground. So the pose handling was not tested."
                .into()
        }
    };
    Some(Raised { is_firm: !audited.rows.iter().any(PairRow::is_matched), ..Raised::new(message) })
}
