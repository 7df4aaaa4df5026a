//! Labels that do not tell the time of their scans.

use crate::findings::{Audited, Check, Raised, Rule, Severity};

pub const RULE: Rule = Rule {
    check: Check::Evidence,
    severity: Severity::Error,
    when: "A cloud's labels do not run one way with time, or are too large to be a lag. Or an array \
        that is named as times does not tell the scans apart.",
    why: "The model reads motion from the labels. A lag that took microseconds from seconds also \
        swamps every other input feature.",
    mend: "Take each label from its own scan's timestamp, in the same unit as the present's.",
    test: wrong,
};

fn wrong(audited: &Audited) -> Option<Raised> {
    let (samples, sample, cloud) = audited.clouds_where(|cloud| cloud.label_problem.is_some())?;
    let (labels, problem) = (cloud.labels.as_ref()?, cloud.label_problem.as_ref()?);
    let message = format!(
        "In {samples} the time labels of `{}` ({labels}) are wrong: {problem}.",
        cloud.name
    );
    Some(Raised::in_sample(sample, message))
}
