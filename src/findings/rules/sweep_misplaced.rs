//! A past scan that is not where the poses put it.

use crate::findings::placing;
use crate::findings::{Audited, Check, Code, Raised, Rule, Severity};

pub const RULE: Rule = Rule {
    check: Check::Distance,
    severity: Severity::Error,
    when: "A past scan's target error is over `max_target_error_m`.",
    why: "Merged sweeps then smear every static surface, which the model cannot tell from motion.",
    mend: "Map each sweep by `inv(world_from_present) * world_from_sweep`.",
    test: misplaced,
};

fn misplaced(audited: &Audited) -> Option<Raised> {
    let raised = placing::misplaced(audited, |row| row.is_sweep, "a past scan is")?;
    // One mistake in the code often misplaces the history and the future alike.
    let of_future = audited.raised(Code::FutureMisplaced).map(|future| future.faults);
    let is_shared =
        of_future.is_some_and(|future| raised.faults.iter().any(|own| future.contains(own)));
    let summary = "Past scans are misplaced in the same way.";
    Some(Raised { part_of: is_shared.then(|| (Code::FutureMisplaced, summary.into())), ..raised })
}
