//! A future that missed the present's augmentation.

use crate::findings::placing;
use crate::findings::{Check, Rule, Severity};
use crate::sample::attribution::FutureAugmentation;

pub const RULE: Rule = Rule {
    check: Check::Origins,
    severity: Severity::Error,
    when: "The present's points were augmented and the future's were not.",
    why: "The input is flipped, turned or scaled at random and the target is not, so the target \
        cannot be predicted from the input.",
    mend: "Draw one augmentation `A` for the sample, and emit `A * T * future`, not `T * future`.",
    test: |audited| {
        placing::misplaced_augmentation(
            audited,
            FutureAugmentation::Missing,
            "the present's points were augmented and the future's were not",
        )
    },
};
