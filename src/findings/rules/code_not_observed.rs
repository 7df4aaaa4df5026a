//! Declared evidence says nothing about the code.

use crate::findings::{Audited, Check, Evidence, Raised, Rule, Severity};
use crate::support::words::some_of;

pub const RULE: Rule = Rule {
    check: Check::Evidence,
    severity: Severity::Note,
    when: "The evidence is declared.",
    why: "A config can be right while the code is wrong. Deny this finding to make CI demand a recording.",
    mend: "To audit the code itself, record its samples and pass `--recording DIR`.",
    test: not_observed,
};

fn not_observed(audited: &Audited) -> Option<Raised> {
    let mut message =
        String::from("This audits what the config says. The pipeline's code was not run.");
    if !audited.augmentation.not_modelled.is_empty() {
        message += &format!(" Not modelled: {}.", some_of(&audited.augmentation.not_modelled));
    }
    (audited.evidence == Evidence::Declared).then(|| Raised::new(message))
}
