//! Scans from different places that a model can only give one origin.

use crate::findings::{Audited, Check, Raised, Rule, Severity};
use crate::sample::clouds::CloudRow;
use crate::support::stats;

pub const RULE: Rule = Rule {
    check: Check::Origins,
    severity: Severity::Warning,
    when: "A target has no origins, and one of its labels covers scans whose sensors are over \
        `max_origin_error_m` apart.",
    why: "A model that takes one origin for each label starts some rays in the wrong place. ViDAR \
        gives a keyframe's sweeps the keyframe's origin.",
    mend: "Give each sweep its own origin, or leave the sweeps out of the target.",
    test: spans,
};

fn spans(audited: &Audited) -> Option<Raised> {
    let gate = audited.gates.max_origin_error_m;
    let span_m = |cloud: &CloudRow| {
        cloud
            .label_span_m
            .filter(|&span_m| cloud.is_target() && !cloud.has_origins && span_m > gate)
    };
    let (samples, ..) = audited.clouds_where(|cloud| span_m(cloud).is_some())?;
    let all = audited
        .samples
        .iter()
        .flat_map(|sample| sample.clouds.iter().map(move |cloud| (sample, cloud)));
    let ((sample, cloud), worst) = stats::largest(all, |(_, cloud)| span_m(cloud))?;
    let message = format!(
        "In {samples} one label of `{}` covers scans whose sensors are over {gate} m apart, and {worst:.3} m in the worst. No one origin is right for all of that label's rays.",
        cloud.name
    );
    Some(Raised::in_sample(sample, message))
}
