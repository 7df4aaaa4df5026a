//! Rays that start at one lidar and were seen by another.

use crate::findings::{Audited, Check, Raised, Rule, Severity};
use crate::support::stats;
use crate::support::words::percent;

pub const RULE: Rule = Rule {
    check: Check::Origins,
    severity: Severity::Warning,
    when: "The vehicle has several lidars, and some rays start at one that is over \
        `max_origin_error_m` from the lidar that saw them.",
    why: "Such a ray crosses space that its own lidar did not see as free, most of all near the car.",
    mend: "Start each ray at its own lidar.",
    test: at_other_lidar,
};

fn at_other_lidar(audited: &Audited) -> Option<Raised> {
    let (row, error_m) =
        stats::largest(audited.rows, |row| Some(row.origins.other_lidar?.error_m))?;
    let message = format!(
        "In {} rays start at another lidar than their own. In the worst, {} of the rays are over {} m from theirs, and up to {error_m:.3} m.",
        audited.out_of(
            audited.rows.iter().filter(|row| row.origins.other_lidar.is_some()),
            audited.rows
        ),
        percent(row.origins.other_lidar?.share),
        audited.gates.max_origin_error_m,
    );
    Some(Raised::at(row, message))
}
