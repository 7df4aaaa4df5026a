//! A loader that places scans by better poses than the dataset's.

use crate::findings::odometry::OwnOdometry;
use crate::findings::{Audited, Check, Raised, Rule, Severity, placing};
use crate::support::stats;
use crate::support::words::counted;

pub const RULE: Rule = Rule {
    check: Check::Distance,
    severity: Severity::Note,
    when: "Recorded only: a scan is over `max_target_error_m` from where the dataset's poses put it, \
        but within that of where registration does, and no known fault explains it.",
    why: "Some loaders replace the dataset's poses with their own odometry on purpose. Such a scan is \
        in its place, though the tables still measure its target error against the dataset's poses.",
    mend: "Nothing, if that is meant. Deny this finding to demand the dataset's poses.",
    test: own_odometry,
};

fn own_odometry(audited: &Audited) -> Option<Raised> {
    let OwnOdometry { confirmed, likely, .. } = OwnOdometry::of(audited);
    let (&row, worst) = stats::largest(&confirmed, |row| placing::pose_error_m(audited, row))?;
    let (_, from_scans) =
        stats::largest(&confirmed, |row| row.registration.as_ref()?.pipeline_error_m)?;
    let mut message = format!(
        "In {} a scan is up to {worst:.3} m from where the dataset's poses put it, but at most \
         {from_scans:.3} m from where registration does. So the loader has its own odometry.",
        audited.out_of(confirmed.iter().copied(), audited.rows),
    );
    if !likely.is_empty() {
        message += &format!(
            " That is taken to hold for {} too, which registration could not wholly confirm.",
            counted(likely.len(), "other scan")
        );
    }
    Some(Raised::at(row, message))
}
