//! Rays that end on the car itself.

use crate::findings::{Audited, Check, Raised, Rule, Severity};
use crate::support::stats;
use crate::support::words::percent;

const WARNING_SHARE: f64 = 0.05;
const ERROR_SHARE: f64 = 0.2;

pub const RULE: Rule = Rule {
    check: Check::Rays,
    severity: Severity::Error,
    when: "Over 20% of the valid rays end within `dataset.min_range_m` of the sensor. Over 5% is a warning.",
    why: "Those returns are from the car itself: up to 42% of a nuScenes scan. They spend the ray \
        budget on teaching that the space around the future sensor is occupied.",
    mend: "Drop near returns in the scan's own frame, before mapping. A config declares that with `rays.min_range_m`.",
    test: hit_ego,
};

fn hit_ego(audited: &Audited) -> Option<Raised> {
    let counted = || {
        audited.gated_rows().filter_map(|(row, own)| {
            Some((row, own.rays.as_ref()?.hit_ego?, own.rays.as_ref()?.valid))
        })
    };
    let (hits, valid) =
        counted().fold((0, 0), |(hits, valid), pair| (hits + pair.1, valid + pair.2));
    let share = stats::share(hits, valid).filter(|&share| share > WARNING_SHARE)?;
    let ((row, ..), _) = stats::largest(counted(), |&(_, hits, valid)| stats::share(hits, valid))?;
    let message = format!(
        "{} of the valid rays ({hits} of {valid}) end within `dataset.min_range_m` of the sensor (a warning over {}, an error over {}).",
        percent(share),
        percent(WARNING_SHARE),
        percent(ERROR_SHARE)
    );
    Some(Raised {
        severity: (share <= ERROR_SHARE).then_some(Severity::Warning),
        ..Raised::at(row, message)
    })
}
