//! Labels that are there and cannot be read.

use itertools::Itertools;

use crate::findings::{Audited, Check, Raised, Rule, Severity};

pub const RULE: Rule = Rule {
    check: Check::Evidence,
    severity: Severity::Warning,
    when: "A file of labels is damaged, or does not fit its scan.",
    why: "Those pairs have no moving share and no static distance. Nothing else depends on labels.",
    mend: "Restore the file from the dataset, or remove it to do without the two figures.",
    test: unreadable,
};

fn unreadable(audited: &Audited) -> Option<Raised> {
    let rows = audited.rows.iter().filter(|row| row.labels_problem.is_some()).collect_vec();
    let first = *rows.first()?;
    let (count, problem) = (audited.out_of(rows, audited.rows), first.labels_problem.as_ref()?);
    Some(Raised::at(first, format!("The labels of {count} cannot be read. First: {problem}.")))
}
