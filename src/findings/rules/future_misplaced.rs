//! A future that is not where the poses put it.

use crate::findings::placing;
use crate::findings::{Check, Rule, Severity};

pub const RULE: Rule = Rule {
    check: Check::Distance,
    severity: Severity::Error,
    when: "Some pair's target error is over `max_target_error_m`.",
    why: "The model is taught a future that is shifted or turned against its input. Most surfaces \
        run along the road, where a shifted target still lands on the surface, so training looks \
        healthy and the nearest-neighbour distance understates the error several times over.",
    mend: "Map the future's points and origin by `inv(world_from_present) * world_from_future`.",
    test: |audited| placing::misplaced(audited, |row| !row.is_sweep, "the future's targets are"),
};
