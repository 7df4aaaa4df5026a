//! Dataset poses that do not explain the scans.

use crate::checks::row::{ConventionRow, PairRow};
use crate::findings::{Audited, Check, Raised, Rule, Severity};
use crate::geometry::motion::{MOVING_M, OVERLAPPING_M};
use crate::sample::played::conventions::{CORRECTED, NONE};
use crate::support::stats;

const FASTEST_M_PER_S: f64 = 60.0;

pub const RULE: Rule = Rule {
    check: Check::Evidence,
    severity: Severity::Inconclusive,
    when: "In over half of the pairs with 0.25 to 15 m of travel, `corrected` has no lower \
        structure distance than `none`; or over half of all pairs imply more than 60 m/s.",
    why: "Every error is measured against the dataset's poses. If they do not explain the scans, \
        they are stored another way than the audit reads them, and it has no reference.",
    mend: "Run `lidar-audit identify` on this target, and add the `[dataset]` lines that it prints.",
    test: disagree,
};

fn disagree(audited: &Audited) -> Option<Raised> {
    let loss = |row: &PairRow| {
        let distance = |convention| row.figure(convention, ConventionRow::structure_distance_m);
        let overlaps = (MOVING_M..=OVERLAPPING_M).contains(&row.motion.travel_m);
        Some(distance(CORRECTED)? - distance(NONE)?).filter(|_| overlaps)
    };
    if let Some((row, loss, share)) = in_most(audited, loss, |loss| loss >= 0.0) {
        let message = format!(
            "In {share} with {MOVING_M} to {OVERLAPPING_M} m of travel, the dataset's poses align the \
             scans no better than no compensation (gate: half); in the worst they add {loss:.3} m."
        );
        return Some(Raised::at(row, message));
    }
    let (row, speed, share) =
        in_most(audited, PairRow::speed_m_per_s, |speed| speed > FASTEST_M_PER_S)?;
    let message = format!(
        "In {share} the dataset's poses imply over {FASTEST_M_PER_S} m/s (gate: half), and {speed:.0} m/s in the worst."
    );
    Some(Raised::at(row, message))
}

/// If over half of the pairs that have a value are bad: the worst, its value, and how many.
fn in_most<'a>(
    audited: &Audited<'a>,
    value: impl Fn(&PairRow) -> Option<f64>,
    is_bad: impl Fn(f64) -> bool,
) -> Option<(&'a PairRow, f64, String)> {
    let all = || audited.rows.iter().filter(|row| value(row).is_some());
    let bad = || all().filter(|row| value(row).is_some_and(&is_bad));
    let (row, worst) = stats::largest(audited.rows, |row| value(row))?;
    (2 * bad().count() > all().count()).then(|| (row, worst, audited.out_of(bad(), all())))
}
