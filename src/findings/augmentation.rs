//! Findings about how the augmentation reached the future's points.

use super::{Audited, Check, Raised, Rule, Severity};
use crate::pipeline::sample::FutureAugmentation;
use crate::support::stats;

pub const MISSING: Rule = Rule {
    check: Check::Origins,
    severity: Severity::Error,
    when: "The present's points were augmented and the future's were not.",
    why: "The input is flipped, turned or scaled at random and the target is not, so the target \
        cannot be predicted from the input.",
    mend: "Draw one augmentation `A` for the sample, and emit `A * T * future`, not `T * future`.",
    test: |audited| {
        raise(
            audited,
            FutureAugmentation::Missing,
            "the present's points were augmented and the future's were not",
        )
    },
};

pub const BEFORE_MAPPING: Rule = Rule {
    check: Check::Origins,
    severity: Severity::Error,
    when: "Recorded only: the future was augmented in its own frame, and then mapped.",
    why: "The scene is flipped or turned while the ego's motion is not, so the future drives off \
        in the wrong direction.",
    mend: "Map first: emit `A * T * future`, not `T * A * future`. If futures stay in their own \
        frame, give the model `A * T * inv(A)`.",
    test: |audited| {
        raise(
            audited,
            FutureAugmentation::BeforeMapping,
            "the future was augmented in its own frame and then mapped",
        )
    },
};

fn raise(audited: &Audited, how: FutureAugmentation, what: &str) -> Option<Raised> {
    let rows: Vec<_> = audited.rows.iter().filter(|row| row.future_augmentation == how).collect();
    let (row, _) = stats::worst(&rows, |row| row.origins.origin_shift_m.or(Some(0.0)))?;
    let mut message = format!("In {} {what}.", audited.out_of(rows.len(), audited.rows.len()));
    if let Some(augmentation) =
        row.recorded.as_ref().and_then(|recorded| recorded.augmentation.as_ref())
    {
        message += &format!(" The augmentation in the worst: {augmentation}.");
    }
    Some(Raised::at(row, message))
}
