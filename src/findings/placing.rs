//! What the rules about a misplaced scan share: its error, and the faults that explain it.

use super::odometry::OwnOdometry;
use super::{Audited, Evidence, Raised};
use crate::checks::row::PairRow;
use crate::reference::faults::Fault;
use crate::sample::attribution::FutureAugmentation;
use crate::support::stats;
use crate::support::words::joined;

/// The target error that is due to the pose handling, and not to a misplaced augmentation.
pub fn pose_error_m(audited: &Audited, row: &PairRow) -> Option<f64> {
    let as_emitted = row.figure(audited.gated?, |own| own.target_error_m())?;
    let alone = row.recorded.as_ref().and_then(|recorded| recorded.pose_error_m);
    Some(
        alone
            .filter(|_| row.future_augmentation != FutureAugmentation::AfterMapping)
            .unwrap_or(as_emitted),
    )
}

/// Whether the row is over the gate from where the dataset's poses put it.
pub fn is_off_the_poses(audited: &Audited, row: &PairRow) -> bool {
    let precision_m = row.recorded.as_ref().map_or(0.0, |recorded| recorded.precision_m);
    let gate_m = audited.gates.max_target_error_m.max(precision_m);
    pose_error_m(audited, row).is_some_and(|error_m| error_m > gate_m)
}

/// `subject` is what the chosen rows are, with its verb.
pub fn misplaced(
    audited: &Audited,
    is_chosen: impl Fn(&PairRow) -> bool,
    subject: &str,
) -> Option<Raised> {
    let gate = audited.gates.max_target_error_m;
    let error_m = |row: &PairRow| pose_error_m(audited, row);
    let measured =
        Vec::from_iter(audited.rows.iter().filter(|row| is_chosen(row) && error_m(row).is_some()));
    let odometry = OwnOdometry::of(audited);
    let is_over = |row: &&PairRow| is_off_the_poses(audited, row) && !odometry.placed(row);
    let over = Vec::from_iter(measured.iter().copied().filter(is_over));
    let (&row, worst) = stats::largest(&over, |row| error_m(row))?;
    let own = &row.conventions.get(audited.gated?)?.placement;
    let rotation = own
        .rotation_error_deg
        .map_or("a mirroring".into(), |angle| format!("{angle:.2} degrees of rotation"));
    let mut message = format!(
        "In {} {subject} over {gate} m out of place: {:.3} m on average in those, and {worst:.3} m in \
         the worst, which is off by {:.3} m of translation and {rotation}.",
        audited.out_of(over.iter().copied(), measured.iter().copied()),
        stats::mean(over.iter().filter_map(|row| error_m(row)))?,
        own.translation_error_m?,
    );
    let offsets = |rows: &[&PairRow]| {
        std::collections::BTreeSet::from_iter(rows.iter().map(|row| row.horizon()))
    };
    if offsets(&measured).len() > 1 {
        message +=
            &format!(" It is so at offset {}.", crate::support::words::some_of(offsets(&over)));
    }
    let (faults, diagnosis) = diagnose(audited, &measured, &over, row);
    Some(Raised { faults, ..Raised::at(row, format!("{message} {diagnosis}")) })
}

/// Every simplest list of faults that explains `all`, or else the `misplaced` among them, and a
/// sentence that says so.
pub fn diagnose(
    audited: &Audited,
    all: &[&PairRow],
    misplaced: &[&PairRow],
    worst: &PairRow,
) -> (Vec<Vec<Fault>>, String) {
    let declared = audited.gated.filter(|_| audited.evidence == Evidence::Declared);
    if let Some((name, faults)) = declared.and_then(|name| audited.conventions.get_key_value(name))
    {
        return (vec![faults.clone()], format!("The convention `{name}` has {}.", named(faults)));
    }
    let alternatives =
        |lists: &[Vec<Fault>]| joined(lists.iter().map(|faults| named(faults)), ", or ");
    let (of_all, of_misplaced) = (simplest_fitting(all), simplest_fitting(misplaced));
    let residual = worst.recorded.as_ref().and_then(|recorded| recorded.residual.as_deref());
    let unexplained = format!(
        "No known fault fits every scan. The worst one's residual is: {}.",
        residual.unwrap_or("n/a")
    );
    let diagnosis = match (of_all.as_slice(), of_misplaced.as_slice()) {
        ([only], _) => format!("The pipeline has {}, which fits every moving scan.", named(only)),
        ([], []) => format!(
            "{unexplained} The pose handling has an unknown fault, or the scan got an augmentation of its own."
        ),
        ([], some) => format!(
            "{unexplained} The misplaced scans alone fit {}, so only some take the faulty path.",
            alternatives(some)
        ),
        (tie, _) => format!(
            "These fit every moving scan, and the samples cannot tell them apart: {}.",
            alternatives(tie)
        ),
    };
    (if of_all.is_empty() { of_misplaced } else { of_all }, diagnosis)
}

/// The shortest of the fault lists that fit every one of the rows.
fn simplest_fitting(rows: &[&PairRow]) -> Vec<Vec<Fault>> {
    let mut fits = rows.iter().filter_map(|row| row.recorded.as_ref()?.fitting_faults.as_ref());
    let mut common = fits.next().cloned().unwrap_or_default();
    for fitting in fits {
        common.retain(|faults| fitting.contains(faults));
    }
    // If having no fault fits too, the rows show none.
    if common.iter().any(Vec::is_empty) {
        return Vec::new();
    }
    let fewest = common.iter().map(Vec::len).min();
    common.retain(|faults| Some(faults.len()) == fewest);
    common
}

pub fn named(faults: &[Fault]) -> String {
    joined(faults.iter().map(|fault| format!("`{fault}`")), " with ")
}

/// `what` says what happened to the rows whose augmentation went in this way.
pub fn misplaced_augmentation(
    audited: &Audited,
    how: FutureAugmentation,
    what: &str,
) -> Option<Raised> {
    let rows: Vec<_> = audited.rows.iter().filter(|row| row.future_augmentation == how).collect();
    let (row, _) = stats::largest(&rows, |row| row.origins.origin_shift_m.or(Some(0.0)))?;
    let mut message = format!("In {} {what}.", audited.out_of(rows.iter().copied(), audited.rows));
    if let Some(augmentation) =
        row.recorded.as_ref().and_then(|recorded| recorded.augmentation.as_ref())
    {
        message += &format!(" The augmentation in the worst: {augmentation}.");
    }
    Some(Raised::at(row, message))
}
