//! Dataset poses that do not explain the scans.

use crate::checks::row::{ConventionRow, PairRow};
use crate::findings::odometry::OwnOdometry;
use crate::findings::{Audited, Check, Raised, Rule, Severity};
use crate::geometry::motion::{MOVING_M, OVERLAPPING_M};
use crate::reference::opinion::{Judged, MOST_BAD_SHARE, Opinion};
use crate::reference::pattern::Pattern;
use crate::sample::played::conventions::{CORRECTED, NONE};
use crate::support::stats;
use crate::support::words::{counted, joined, some_of};

const FASTEST_M_PER_S: f64 = 60.0;
/// Scans this close show nearly the same scene.
const CLOSE_M: f64 = 5.0;
const WORST_SHOWN: usize = 3;

pub const RULE: Rule = Rule {
    check: Check::Evidence,
    severity: Severity::Inconclusive,
    when: "Over 5% of the pairs that registration could judge are bad, or most of one sequence's, or \
        the poses of neighbouring frames fit clearly better. A pair is bad if its poses are over 0.25 m \
        and 35% of the travel from registration, or over 1.5 degrees. Fewer bad pairs are a warning. \
        It is also raised if in most pairs the poses imply over 60 m/s, or registration finds no fit \
        and the poses either put the scans within 5 m or align them no better than no compensation.",
    why: "Every error is measured against the dataset's poses. If they do not explain the scans, \
        they are wrong or are stored another way than the audit reads them, and it has no reference.",
    mend: "Run `lidar-audit identify` on this target, and add the `[dataset]` lines that it prints. If \
        it finds none, mend the dataset's poses.",
    test: |audited| match against_registration(audited) {
        Some(raised) if raised.severity.is_none() => Some(raised),
        warning => coarsely(audited).or(warning),
    },
};

fn against_registration(audited: &Audited) -> Option<Raised> {
    let opinion = Opinion::of(audited.rows.iter().filter_map(PairRow::judged));
    if opinion.bad.is_empty() && !opinion.disagrees() {
        return None;
    }
    // Wrong poses do no harm where the loader was seen not to use them.
    let odometry = OwnOdometry::of(audited);
    let by_the_poses = audited.rows.iter().filter(|row| !odometry.placed(row));
    let is_grave =
        opinion.disagrees() && Opinion::of(by_the_poses.filter_map(PairRow::judged)).disagrees();

    let shown = |pair: &Judged| {
        let ([present, future], check) = (pair.scans, pair.check);
        format!(
            "{present} to {future}, off by {:.2} m and {:.1} degrees",
            check.translation_error_m, check.rotation_error_deg
        )
    };
    let sentences = [
        (!opinion.bad.is_empty()).then(|| {
            format!(
                "In {} of {} the dataset's poses are far from the registration of the scans (gate: {:.0}%).",
                opinion.bad.len(),
                counted(opinion.judged, "judged pair"),
                100.0 * MOST_BAD_SHARE,
            )
        }),
        opinion.bad.is_empty().then(|| "The poses of other frames fit the scans clearly better.".into()),
        Some("The data is at fault, not the pipeline.".into()),
        opinion.pattern.as_ref().map(Pattern::to_string),
        (!opinion.sequences.is_empty() && audited.coverage.sequences > 1)
            .then(|| format!("The poses are wrong along sequence {}.", some_of(&opinion.sequences))),
        (!opinion.bad.is_empty())
            .then(|| format!("The worst: {}.", joined(opinion.bad.iter().take(WORST_SHOWN).map(shown), "; "))),
    ];
    let badness = |row: &&PairRow| {
        let check = row.registration.as_ref()?;
        (check.is_bad || opinion.bad.is_empty()).then(|| check.own_misfit_m())
    };
    let (row, _) = stats::largest(audited.rows, badness)?;
    let is_local = matches!(opinion.pattern, Some(Pattern::BadFrames(_) | Pattern::Jumps));
    Some(Raised {
        severity: (!is_grave).then_some(Severity::Warning),
        mend: is_local
            .then(|| "Mend the poses of those frames, or leave them out of training.".into()),
        ..Raised::at(row, joined(sentences.into_iter().flatten(), " "))
    })
}

/// What can be said of the pairs for which registration found no fit.
fn coarsely(audited: &Audited) -> Option<Raised> {
    let differs = |row: &PairRow| {
        (row.offset != 0 && row.motion.travel_m <= CLOSE_M).then_some(f64::from(row.scans_differ))
    };
    if let Some((row, _, share)) = in_most(audited, differs, |differs| differs > 0.0) {
        let message = format!(
            "In {share} with up to {CLOSE_M} m of travel by the dataset's poses, the two scans match \
             under no motion (gate: half). The data is at fault, not the pipeline: the poses may \
             belong to other scans, or the scans may be out of order."
        );
        return Some(Raised::at(row, message));
    }
    let loss = |row: &PairRow| {
        let distance = |convention| row.figure(convention, ConventionRow::structure_distance_m);
        let overlaps = (MOVING_M..=OVERLAPPING_M).contains(&row.motion.travel_m);
        let loss = Some(distance(CORRECTED)? - distance(NONE)?).filter(|_| overlaps)?;
        Some(if row.registration.is_some() { f64::NEG_INFINITY } else { loss })
    };
    if let Some((row, loss, share)) = in_most(audited, loss, |loss| loss >= 0.0) {
        let message = format!(
            "In {share} with {MOVING_M} to {OVERLAPPING_M} m of travel, the dataset's poses align the \
             scans no better than no compensation (gate: half); in the worst they add {loss:.3} m."
        );
        return Some(Raised::at(row, message));
    }
    let (row, speed, share) =
        in_most(audited, PairRow::speed_m_per_s, |speed| speed > FASTEST_M_PER_S)?;
    let message = format!(
        "In {share} the dataset's poses imply over {FASTEST_M_PER_S} m/s (gate: half), and {speed:.0} m/s in the worst."
    );
    Some(Raised::at(row, message))
}

/// If over half of the pairs that have a value are bad: the worst, its value, and how many.
fn in_most<'a>(
    audited: &Audited<'a>,
    value: impl Fn(&PairRow) -> Option<f64>,
    is_bad: impl Fn(f64) -> bool,
) -> Option<(&'a PairRow, f64, String)> {
    let all = || audited.rows.iter().filter(|row| value(row).is_some());
    let bad = || all().filter(|row| value(row).is_some_and(&is_bad));
    let (row, worst) = stats::largest(audited.rows, |row| value(row))?;
    (2 * bad().count() > all().count()).then(|| (row, worst, audited.out_of(bad(), all())))
}
