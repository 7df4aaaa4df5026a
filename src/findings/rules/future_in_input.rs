//! An input that holds what the model is asked to predict.

use crate::findings::{Audited, Check, Raised, Rule, Severity};
use crate::sample::clouds::{CloudRow, Role};
use crate::support::words::joined;

pub const RULE: Rule = Rule {
    check: Check::Distance,
    severity: Severity::Error,
    when: "An input holds a scan that is later than the present.",
    why: "The model can copy the future from its input, so its loss and its scores mean nothing.",
    mend: "Merge only the present and earlier scans into the input. If the model does not see this \
        cloud, say so with `sample.targets`.",
    test: leak,
};

fn leak(audited: &Audited) -> Option<Raised> {
    let leaks = |cloud: &CloudRow| {
        cloud.role == Role::Input && cloud.holds_a_later_scan() && !cloud.has_twins
    };
    let (samples, sample, cloud) = audited.clouds_where(leaks)?;
    let later = cloud.offsets.iter().filter(|horizon| horizon.offset > 0);
    let message = format!(
        "In {samples} the input `{}` holds a later scan than the present, at offset {}.",
        cloud.name,
        joined(later, ", ")
    );
    Some(Raised::in_sample(sample, message))
}
