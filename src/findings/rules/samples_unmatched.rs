//! Samples in which the present was not found.

use crate::findings::{Audited, Check, Raised, Rule, Severity};
use crate::sample::clouds::SampleRow;
use crate::sample::keys;
use crate::support::stats;
use crate::support::words::percent;

pub const RULE: Rule = Rule {
    check: Check::Evidence,
    severity: Severity::Inconclusive,
    when: "In some recorded sample no rows were traced to the present, or none to the scan that `future_id` names.",
    why: "The poses and origins of such a sample go unchecked. If no sample was matched, \
        `gates.allow` does not lower this finding.",
    mend: "Check that the ids name the scans that were loaded, and that the points are in metres \
        and have under 5 cm of jitter.",
    test: unmatched,
};

/// Too few rays to match are one symptom of starving, and no second problem.
pub fn is_unmatched(audited: &Audited, sample: &SampleRow) -> bool {
    let has_rows = |rows: usize| rows >= audited.gates.min_valid_rays.max(1);
    !sample.is_matched
        || sample.clouds.iter().any(|cloud| {
            cloud.unexplained_share == 1.0
                && cloud.name == keys::FUTURE_POINTS
                && has_rows(cloud.rows)
        })
}

fn unmatched(audited: &Audited) -> Option<Raised> {
    let failed =
        Vec::from_iter(audited.samples.iter().filter(|sample| is_unmatched(audited, sample)));
    let sample = *failed.first()?;
    let (cloud, _) = stats::largest(&sample.clouds, |cloud| Some(cloud.unexplained_share))?;
    let detail = match &cloud.unexplained {
        Some(detail) => format!("In the first, {} of the rows of `{}` are explained. {detail}", percent(1.0 - cloud.unexplained_share), cloud.name),
        None if cloud.unexplained_share < 1.0 => "In the first, the rows are of other scans than the present that the sample names, so its id is wrong.".into(),
        None => "Likely causes: a wrong id, or normalised units.".into(),
    };
    let message = format!(
        "In {} a cloud matches no scan, so its pose and origins went unchecked. {detail}",
        audited.out_of_samples(failed.len())
    );
    Some(Raised {
        is_firm: failed.len() == audited.samples.len(),
        ..Raised::in_sample(sample, message)
    })
}
