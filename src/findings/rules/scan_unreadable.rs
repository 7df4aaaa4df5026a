//! A scan that cannot be read.

use crate::dataset::sequence::Skip;
use crate::findings::{Audited, Check, Raised, Rule, Severity};
use crate::support::words::{counted, joined};
use std::collections::BTreeMap;

pub const RULE: Rule = Rule {
    check: Check::Evidence,
    severity: Severity::Error,
    when: "A scan is truncated, or is not in the stated layout. The other pairs are still audited.",
    why: "A loader that reshapes such a file either crashes or trains on scrambled points.",
    mend: "Restore the file from the dataset, or correct `dataset.format` or `dataset.columns`.",
    test: unreadable,
};

fn unreadable(audited: &Audited) -> Option<Raised> {
    const DETAILED: usize = 3;
    let lost = || audited.unmeasured.iter().filter(|pair| pair.reason == Skip::ScanUnreadable);
    let scans: BTreeMap<_, _> =
        lost().map(|pair| (&pair.scan, pair.detail.as_deref().unwrap_or(""))).collect();
    let details = scans.iter().take(DETAILED).map(|(scan, detail)| format!("{scan}: {detail}."));
    let message = format!(
        "{} could not be read, which cost {}. {}{}",
        counted(scans.len(), "scan"),
        counted(lost().count(), audited.noun()),
        joined(details, " "),
        if scans.len() > DETAILED {
            " The JSON report lists the rest under `unmeasured`."
        } else {
            ""
        }
    );
    (!scans.is_empty()).then(|| Raised::new(message))
}
