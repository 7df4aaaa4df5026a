//! A road too straight to show a fault of the rotation.

use crate::findings::{Audited, Check, Raised, Rule, Severity};
use crate::geometry::motion::TURNING_DEG;
use crate::support::stats;

pub const RULE: Rule = Rule {
    check: Check::Evidence,
    severity: Severity::Warning,
    when: "No measured pair turns by 2 degrees or more.",
    why: "Some faults, such as `rotation-dropped` and `translation-back-rotated`, are zero on a straight road.",
    mend: "Audit more pairs, a longer offset, or a sequence with a turn.",
    test: no_turns,
};

fn no_turns(audited: &Audited) -> Option<Raised> {
    let (row, most) = stats::largest(audited.placed_rows(), |row| Some(row.motion.turn_deg))?;
    (!row.motion.is_turning()).then(|| {
        Raised::new(format!(
            "The largest turn is {most:.2} degrees (needed: {TURNING_DEG}), so a fault of the rotation could hide."
        ))
    })
}
