//! A scan from beyond the end of the sequence.

use crate::checks::row::ConventionRow;
use crate::findings::{Audited, Check, Raised, Rule, Severity};

pub const RULE: Rule = Rule {
    check: Check::Distance,
    severity: Severity::Error,
    when: "Recorded only: a sample's future, or a past sweep, is a scan of another sequence than its present.",
    why: "An info file lists scenes one after another, so the entry after a scene's last frame is \
        another place on another day. No pose can bring it into the present's frame.",
    mend: "Leave out the pairs that cross the end of a sequence.",
    test: other_sequence,
};

fn other_sequence(audited: &Audited) -> Option<Raised> {
    // A pipeline is right to mask all of a scan that lies beyond the end of the sequence.
    let is_masked = |own: &ConventionRow| own.rays.as_ref().is_some_and(|rays| rays.valid == 0);
    let used = audited.gated_rows().filter(|(row, own)| row.is_matched() && !is_masked(own));
    let crossing =
        Vec::from_iter(used.map(|(row, _)| row).filter(|row| row.other_sequence().is_some()));
    let row = *crossing.first()?;
    let message = format!(
        "In {} a scan is from another sequence than the present, such as one of {} beside a present of {}.",
        audited.out_of(crossing.iter().copied(), audited.rows),
        row.other_sequence()?,
        row.sequence
    );
    Some(Raised::at(row, message))
}
