//! Scans that are further apart in time than usual.

use crate::checks::row::PairRow;
use crate::findings::{Audited, Check, Raised, Rule, Severity};
use crate::support::stats;

const LONGEST_GAP: f64 = 1.5;

pub const RULE: Rule = Rule {
    check: Check::Evidence,
    severity: Severity::Warning,
    when: "A pair spans over 1.5 times its sequence's usual time for that offset.",
    why: "Datasets drop frames, so the next frame can be seconds away. The model is then asked for \
        another horizon than it is told.",
    mend: "Choose futures by timestamp, or leave out the pairs that span a gap.",
    test: time_gap,
};

fn time_gap(audited: &Audited) -> Option<Raised> {
    let stretch = |row: &&PairRow| {
        let usual = row.usual_gap_s.filter(|&usual| usual > 0.0)?;
        Some(row.gap_s?.abs() / usual).filter(|&stretch| stretch > LONGEST_GAP)
    };
    let (row, _) = stats::largest(audited.rows, stretch)?;
    let message = format!(
        "In {} the time between the scans is over {LONGEST_GAP} times the usual: {:.2} s against {:.2} s in the worst.",
        audited.out_of(audited.rows.iter().filter(|row| stretch(row).is_some()), audited.rows),
        row.gap_s?.abs(),
        row.usual_gap_s?,
    );
    Some(Raised::at(row, message))
}
