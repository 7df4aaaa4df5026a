//! A future that was augmented in its own frame.

use crate::findings::placing;
use crate::findings::{Check, Rule, Severity};
use crate::sample::attribution::FutureAugmentation;

pub const RULE: Rule = Rule {
    check: Check::Origins,
    severity: Severity::Error,
    when: "Recorded only: the future was augmented in its own frame, and then mapped.",
    why: "The scene is flipped or turned while the ego's motion is not, so the future drives off \
        in the wrong direction.",
    mend: "Map first: emit `A * T * future`, not `T * A * future`. If futures stay in their own \
        frame, give the model `A * T * inv(A)`.",
    test: |audited| {
        placing::misplaced_augmentation(
            audited,
            FutureAugmentation::BeforeMapping,
            "the future was augmented in its own frame and then mapped",
        )
    },
};
