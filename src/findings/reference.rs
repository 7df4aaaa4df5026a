//! Findings about whether the audited pairs and their poses can show a fault at all.

use super::{Audited, Check, Raised, Rule, Severity};
use crate::checks::row::{ConventionRow, PairRow};
use crate::geometry::motion::{MOVING_M, OVERLAPPING_M, TURNING_DEG};
use crate::pipeline::conventions::{CORRECTED, NONE};
use crate::support::stats;
use crate::support::words::counted;

const FASTEST_M_PER_S: f64 = 60.0;

/// The pairs in which the placing of the future was measured.
fn placed<'a>(audited: &Audited<'a>) -> impl Iterator<Item = &'a PairRow> {
    let convention = audited.gated.unwrap_or(CORRECTED);
    audited
        .rows
        .iter()
        .filter(move |row| row.figure(convention, ConventionRow::structure_distance_m).is_some())
}

pub const NO_MOTION: Rule = Rule {
    check: Check::Evidence,
    severity: Severity::Inconclusive,
    when: "No pair with 0.25 m of travel or more was measured.",
    why: "On a standing car most pose faults change nothing, so they would pass. If no pair at all \
        was measured or matched, `gates.allow` does not lower this finding.",
    mend: "Audit sequences in which the car drives, at an offset other than 0, with their scans on disk.",
    test: no_motion,
};

fn no_motion(audited: &Audited) -> Option<Raised> {
    if placed(audited).any(|row| row.motion.is_moving()) {
        return None;
    }
    let message = match stats::worst(placed(audited), |row| Some(row.motion.travel_m)) {
        Some((_, most)) => format!(
            "The longest travel in {} is {most:.3} m (needed: {MOVING_M} m), so the pose handling was not tested.",
            counted(placed(audited).count(), "measured pair")
        ),
        None if audited.rows.is_empty() => "No pair was measured, so nothing was checked.".into(),
        None => {
            "No distance was measured: every pair has offset 0, no match, or nothing above the \
                 ground. So the pose handling was not tested."
                .into()
        }
    };
    Some(Raised { is_firm: !audited.rows.iter().any(PairRow::is_matched), ..Raised::new(message) })
}

pub const DISAGREE: Rule = Rule {
    check: Check::Evidence,
    severity: Severity::Inconclusive,
    when: "In over half of the pairs with 0.25 to 15 m of travel, `corrected` has no lower \
        structure distance than `none`; or over half of all pairs imply more than 60 m/s.",
    why: "Every error is measured against the dataset's poses. If they do not explain the scans, \
        they are stored another way than the audit reads them, and it has no reference.",
    mend: "Run `lidar-audit identify` on this target, and add the `[dataset]` lines that it prints.",
    test: disagree,
};

fn disagree(audited: &Audited) -> Option<Raised> {
    let loss = |row: &PairRow| {
        let distance = |convention| row.figure(convention, ConventionRow::structure_distance_m);
        let overlaps = (MOVING_M..=OVERLAPPING_M).contains(&row.motion.travel_m);
        Some(distance(CORRECTED)? - distance(NONE)?).filter(|_| overlaps)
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
    let values = || audited.rows.iter().filter_map(&value);
    let (bad, all) = (values().filter(|&value| is_bad(value)).count(), values().count());
    let (row, worst) = stats::worst(audited.rows, |row| value(row))?;
    (2 * bad > all).then(|| (row, worst, audited.out_of(bad, all)))
}

pub const NO_TURNS: Rule = Rule {
    check: Check::Evidence,
    severity: Severity::Warning,
    when: "No measured pair turns by 2 degrees or more.",
    why: "Some faults, such as `rotation-dropped` and `translation-back-rotated`, are zero on a straight road.",
    mend: "Audit more pairs, a longer offset, or a sequence with a turn.",
    test: no_turns,
};

fn no_turns(audited: &Audited) -> Option<Raised> {
    let (row, most) = stats::worst(placed(audited), |row| Some(row.motion.turn_deg))?;
    (!row.motion.is_turning()).then(|| {
        Raised::new(format!(
            "The largest turn is {most:.2} degrees (needed: {TURNING_DEG}), so a fault of the rotation could hide."
        ))
    })
}
