//! Augmentations too small to show an origin that is left behind.

use crate::findings::{Audited, Check, Raised, Rule, Severity};
use crate::support::stats;

pub const RULE: Rule = Rule {
    check: Check::Origins,
    severity: Severity::Warning,
    when: "No augmentation that was drawn would move an origin past `max_origin_error_m`.",
    why: "An origin that is left behind then looks the same as one that follows its points.",
    mend: "Audit with the training augmentations: list them in `augmentation.steps`, or record with them on.",
    test: not_exercised,
};

fn not_exercised(audited: &Audited) -> Option<Raised> {
    let gate = audited.gates.max_origin_error_m;
    let (_, most) = stats::largest(audited.rows, |row| row.origins.origin_shift_m)?;
    (most <= gate).then(|| {
        Raised::new(format!(
            "No augmentation moves an origin by more than {most:.3} m (gate: {gate} m), so one left behind would not show."
        ))
    })
}
