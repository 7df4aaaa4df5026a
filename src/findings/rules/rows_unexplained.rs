//! Rows that were traced to no scan.

use super::samples_unmatched::is_unmatched;
use crate::findings::{Audited, Check, Code, Raised, Rule, Severity};
use crate::sample::clouds::{CloudRow, SampleRow};
use crate::support::stats;
use crate::support::words::percent;

pub const RULE: Rule = Rule {
    check: Check::Evidence,
    severity: Severity::Inconclusive,
    when: "In some recorded sample, over `max_unexplained_share` of a cloud's rows, or of its valid \
        rows, are neither a scan's returns nor query points, padding or pasted objects.",
    why: "A pass means that every row was traced to its scan and found in its place. These rows may \
        be anywhere.",
    mend: "Follow the likely cause in the message, and audit again.",
    test: unexplained,
};

fn unexplained<'a>(audited: &Audited<'a>) -> Option<Raised> {
    let gate = audited.gates.max_unexplained_share;
    // A target of a few rays is reported as starved.
    let is_starved = audited.weighs(Code::FutureRaysStarved) == Severity::Error;
    let is_over = |cloud: &&CloudRow| {
        cloud.unexplained_share > gate
            && !(is_starved && cloud.is_target() && cloud.rows < audited.gates.min_valid_rays)
    };
    let matched = audited.samples.iter().filter(|sample| !is_unmatched(audited, sample));
    let worst_cloud = |sample: &'a SampleRow| {
        Some((
            sample,
            stats::largest(sample.clouds.iter().filter(is_over), |cloud| {
                Some(cloud.unexplained_share)
            })?
            .0,
        ))
    };
    let over = Vec::from_iter(matched.filter_map(worst_cloud));
    let (&(sample, cloud), share) =
        stats::largest(&over, |(_, cloud)| Some(cloud.unexplained_share))?;
    let message = format!(
        "In {} over {} of a cloud's rows were traced to no scan. In the worst, {} of `{}` is unexplained and {} explained. {}",
        audited.out_of_samples(over.len()),
        percent(gate),
        percent(share),
        cloud.name,
        percent(1.0 - share),
        cloud.unexplained.as_deref().unwrap_or_default()
    );
    Some(Raised::in_sample(sample, message.trim_end().into()))
}
