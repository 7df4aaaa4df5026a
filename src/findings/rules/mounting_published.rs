//! Lidar positions that are not the dataset's own.

use crate::findings::{Audited, Check, Raised, Rule, Severity};

pub const RULE: Rule = Rule {
    check: Check::Origins,
    severity: Severity::Note,
    when: "The points are in the vehicle's frame, and the files do not say where its lidars are.",
    why: "Ray origins are judged against those positions, and ranges are measured from the main one.",
    mend: "Nothing, unless your vehicle differs. Then give its lidars in `dataset.lidars`.",
    test: published,
};

fn published(audited: &Audited) -> Option<Raised> {
    audited.coverage.published_mounting.as_ref().map(Raised::new)
}
