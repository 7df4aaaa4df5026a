//! Rows that were taken for pasted objects.

use crate::findings::{Audited, Check, Raised, Rule, Severity};
use crate::support::stats;
use crate::support::words::percent;

pub const RULE: Rule = Rule {
    check: Check::Evidence,
    severity: Severity::Note,
    when: "Some rows are no scan's, and lie in compact clumps of an object's size.",
    why: "Ground-truth sampling pastes objects into the input. They have no pose to check, and a \
        future that lacks them teaches that they vanish.",
    mend: "Nothing, if the pipeline pastes objects. Otherwise deny this finding.",
    test: pasted,
};

fn pasted(audited: &Audited) -> Option<Raised> {
    let (samples, _, _) = audited.clouds_where(|cloud| cloud.pasted_rows > 0)?;
    let clouds = audited.samples.iter().flat_map(|sample| &sample.clouds);
    let (cloud, share) =
        stats::largest(clouds, |cloud| stats::share(cloud.pasted_rows, cloud.rows))?;
    Some(Raised::new(format!(
        "In {samples} some rows look like pasted objects: up to {} of `{}`.",
        percent(share),
        cloud.name
    )))
}
