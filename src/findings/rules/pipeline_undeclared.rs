//! Something about the pipeline that neither the config nor the samples tell.

use crate::findings::{Audited, Check, Evidence, Raised, Rule, Severity};
use crate::support::stats;
use crate::support::words::{joined, some_of};
use itertools::Itertools;

pub const RULE: Rule = Rule {
    check: Check::Evidence,
    severity: Severity::Inconclusive,
    when: "There is no recording, and `pose.convention` is unstated, or there are augmentation \
        steps and `skips` is unstated, or a training config has a transform that is not understood, \
        or names data that was not audited, such as a missing info file. \
        Or recorded scans are each in their own frame, and `sample.matrices` does not name the array that maps them.",
    why: "Nothing passes on an assumption. The tables show what each convention would do, but not \
        which one is the pipeline's. Without a convention no row is gated, and `gates.allow` does \
        not lower this finding.",
    mend: "Record the pipeline and pass `--recording DIR`, or state what is missing in the config or with `--set`.",
    test: |audited| unnamed_matrices(audited).or_else(|| undeclared(audited)),
};

fn undeclared(audited: &Audited) -> Option<Raised> {
    let augmentation = audited.augmentation;
    let unknown = format!(
        "These transforms may move points and are not understood: {}. Describe them in \
         `augmentation.steps`, then set `augmentation.unknown = []`.",
        some_of(&augmentation.unknown)
    );
    let gaps = [
        (audited.gated.is_none(), "`pose.convention` does not say how the pipeline handles poses."),
        (
            !augmentation.states_skips(),
            "`augmentation.skips` does not say whether origins move with the points.",
        ),
        (!augmentation.unknown.is_empty(), &unknown),
    ];
    let open = gaps.into_iter().filter_map(|(is_open, gap)| is_open.then_some(gap));
    let message = joined(open.chain(audited.unaudited.iter().map(String::as_str)), " ");
    (audited.evidence == Evidence::Declared && !message.is_empty())
        .then(|| Raised { is_firm: audited.gated.is_none(), ..Raised::new(message) })
}

/// An unused matrix must not clear a loader that forgot to map.
fn unnamed_matrices(audited: &Audited) -> Option<Raised> {
    let unmapped = || audited.samples.iter().filter(|sample| !sample.unnamed_matrices.is_empty());
    // Where the car drove straight, other arrays may happen to fit too.
    let counts = unmapped().counts_by(|sample| &sample.unnamed_matrices);
    let (sample, _) =
        stats::largest(unmapped(), |sample| Some(counts[&sample.unnamed_matrices] as f64))?;
    let value = match &sample.unnamed_matrices[..] {
        [only] => serde_json::json!(only),
        several => serde_json::json!(several),
    };
    let message = format!(
        "In {} the scans are each in their own frame, and {} maps them rightly. The samples cannot \
         show whether the model applies it, so the figures assume that it does.",
        audited.out_of_samples(unmapped().count()),
        joined(sample.unnamed_matrices.iter().map(|name| format!("`{name}`")), " with "),
    );
    let mend = format!(
        "If the model maps each scan by it, confirm that with `sample.matrices = {value}`. If not, \
         the pipeline has `no-compensation`."
    );
    Some(Raised { mend: Some(mend), is_firm: true, ..Raised::in_sample(sample, message) })
}
