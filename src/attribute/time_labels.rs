//! Whether a cloud's labels tell the time of its scans rightly.

use itertools::Itertools;

use super::fit::EXACT_M;
use super::layout::labels::Labels;
use super::present::Seen;
use crate::dataset::sequence::FrameId;
use crate::support::stats::rounded;

/// No lag in seconds, milliseconds or frames is as large as this.
const LARGEST_LAG: f64 = 1e4;
/// A timestamp is over this, whatever its unit.
pub const TIMESTAMP: f64 = 1e8;

#[derive(Default)]
pub struct TimeLabels {
    pub problem: Option<String>,
    /// Whether later scans have larger labels, if the scans show that.
    pub rise: Option<bool>,
    /// The largest distance between the sensors of scans that share a label.
    pub span_m: Option<f64>,
}

/// `seen` are one cloud's scans. `None` if the labels cut across them, as classes and rings do.
pub fn judge(
    labels: &Labels,
    seen: &[Seen],
    has_twins: bool,
    is_keyframe: impl Fn(FrameId) -> bool,
) -> Option<TimeLabels> {
    let labelled = seen.iter().filter_map(|own| Some((own.label?, own))).into_group_map();
    let scans_of = |own: &[&Seen]| own.iter().map(|own| own.frame).sorted().dedup().collect_vec();
    let by_label = labelled.iter().map(|(&rank, own)| (rank, scans_of(own))).sorted().collect_vec();
    let sets = by_label.iter().map(|(_, scans)| scans).counts();
    let overlap = !sets.keys().flat_map(|scans| scans.iter()).all_unique();
    if overlap || (sets.len() == 1 && by_label.len() > 1 && by_label[0].1.len() > 1) {
        let problem =
            "rows of one scan have different labels, as when points and labels are shuffled apart";
        let is_wrong =
            labels.are_named && !has_twins && seen.iter().all(|own| own.precision_m <= EXACT_M);
        return is_wrong
            .then(|| TimeLabels { problem: Some(problem.into()), ..TimeLabels::default() });
    }
    let apart_m = |[one, other]: [&&Seen; 2]| {
        (one.world_from_scan.translation - other.world_from_scan.translation).norm()
    };
    let span_m = labelled
        .values()
        .flat_map(|own| own.iter().array_combinations().map(apart_m))
        .reduce(f64::max);

    // A scan under several labels is padding, and says nothing of their order.
    let once = by_label.iter().filter(|(_, scans)| sets[scans] == 1).collect_vec();
    let steps = || once.iter().tuple_windows().map(|(one, other)| one.1.cmp(&other.1));
    let (lowest, highest) =
        by_label.iter().map(|(rank, _)| labels.values[*rank]).minmax().into_option()?;
    let shown = || {
        crate::support::words::some_of(
            once.iter()
                .sorted_by_key(|(_, scans)| scans)
                .map(|(rank, _)| labels.values[*rank] as f32),
        )
    };
    let are_timestamps = lowest > TIMESTAMP && sets.len() > 1;
    let is_one_timestamp =
        by_label.len() == 1 && by_label[0].1.len() > 1 && lowest.abs() > TIMESTAMP;
    let problem = if (highest - lowest > LARGEST_LAG && !are_timestamps) || is_one_timestamp {
        let largest = if highest > -lowest { highest } else { lowest };
        Some(format!(
            "they reach {largest:.3e}, which is too large to be a lag; microseconds may have been taken from seconds"
        ))
    } else if labels.are_named
        && !has_twins
        && labels.values.len() == 1
        && by_label[0].1.iter().filter(|&&frame| is_keyframe(frame)).count() > 1
    {
        Some(format!("all of its {} scans have the label {lowest}", by_label[0].1.len()))
    } else if !steps().all_equal() && !has_twins {
        Some(format!(
            "from the earliest scan to the latest they are {}, which does not run one way",
            shown()
        ))
    } else {
        None
    };
    let rise = steps().all_equal_value().ok().filter(|_| !has_twins).map(|step| step.is_lt());
    Some(TimeLabels { problem, rise, span_m: span_m.map(rounded) })
}
