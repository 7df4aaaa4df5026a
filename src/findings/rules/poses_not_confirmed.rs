//! Dataset poses that registration could mostly not judge.

use crate::checks::row::PosesJudged;
use crate::findings::{Audited, Check, Raised, Rule, Severity};
use crate::support::words::counted;

pub const RULE: Rule = Rule {
    check: Check::Evidence,
    severity: Severity::Warning,
    when: "Registration could judge the poses in every direction for under half of the pairs.",
    why: "A tunnel or an open plain looks the same as the car moves, and scans far apart share too \
        little. There the dataset's poses are taken on trust.",
    mend: "Audit sequences with buildings or trees beside the road too, or a shorter offset.",
    test: not_confirmed,
};

fn not_confirmed(audited: &Audited) -> Option<Raised> {
    let PosesJudged { pairs, wholly, partly } = PosesJudged::of(audited.rows);
    (2 * wholly < pairs).then(|| {
        Raised::new(format!(
            "Registration could judge the dataset's poses in every direction for {wholly} of {} \
             (needed: half). It judged some directions for {partly}, and none for {}.",
            counted(pairs, "pair"),
            pairs - wholly - partly,
        ))
    })
}
