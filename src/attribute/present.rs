//! Which of a sample's scans is the present.

use itertools::Itertools;

use super::assign::{Found, Group};
use super::layout::Cloud;
use crate::dataset::Dataset;
use crate::dataset::sequence::FrameId;
use crate::geometry::motion::MOVING_M;
use crate::geometry::{Transform, Vector};
use crate::sample::clouds::Role;
use crate::sample::recorded::NamedScans;

/// An augmentation moves the present's sensor less than this from zero, as a rule.
const USUAL_SHIFT_M: f64 = 1.5;

/// A scan as it appears in one group.
#[derive(Debug, Clone, Copy)]
pub struct Seen {
    pub frame: FrameId,
    pub cloud: usize,
    pub label: Option<usize>,
    /// Before any matrices.
    pub stored_from_scan: Transform,
    pub emitted_from_scan: Transform,
    pub world_from_scan: Transform,
    pub precision_m: f64,
    /// Its group's rows.
    pub rows: usize,
}

impl Seen {
    pub fn of(group: &Group, found: &Found) -> Self {
        let stored_from_scan = found.fit.scan_from_emitted.inverse();
        Self {
            frame: found.candidate.frame,
            cloud: group.cloud,
            label: group.label,
            stored_from_scan,
            emitted_from_scan: stored_from_scan,
            world_from_scan: found.candidate.world_from_scan,
            precision_m: found.fit.precision_m(),
            rows: group.rows.len(),
        }
    }

    /// Stands for a present that the sample names, and that no row was traced to.
    pub fn unfound(frame: FrameId) -> Self {
        Self {
            frame,
            cloud: 0,
            label: None,
            stored_from_scan: Transform::IDENTITY,
            emitted_from_scan: Transform::IDENTITY,
            world_from_scan: Transform::IDENTITY,
            precision_m: 0.0,
            rows: 0,
        }
    }

    /// How far this scan is from where `other` and the poses say that it should be.
    pub fn gap_m(&self, other: &Self) -> f64 {
        let predicted =
            other.emitted_from_scan * other.world_from_scan.inverse() * self.world_from_scan;
        self.emitted_from_scan.gap_m(&predicted)
    }
}

#[derive(Clone, Copy)]
pub struct Choice {
    /// A place in the list that was chosen from.
    pub part: usize,
    /// Whether a scan from elsewhere on the road would have done as well.
    pub is_a_guess: bool,
    /// Whether another scan of a standing car would have.
    pub has_twin: bool,
}

/// `None` if the sample names its present, and that scan is not among those seen.
pub fn choose(
    seen: &[Seen],
    clouds: &[Cloud],
    named: &NamedScans,
    dataset: &Dataset,
) -> Option<Choice> {
    let (frame, [is_a_guess, has_twin]) = match named.present() {
        Some(frame) => (frame, [false; 2]),
        None => by_geometry(seen, clouds, dataset)?,
    };
    // A scan may be in several clouds, or in one under two transforms. The input that most of the
    // sample agrees with sets the frame.
    let merit = |&part: &usize| {
        let own = &seen[part];
        let agreeing = seen.iter().filter(|other| other.gap_m(own) < 0.1).count();
        (
            clouds[own.cloud].likely_role() != Some(Role::Target),
            seen.iter().all(|other| other.cloud != own.cloud || other.frame <= frame),
            agreeing,
            own.rows,
            std::cmp::Reverse(part),
        )
    };
    let part = seen.iter().positions(|own| own.frame == frame).max_by_key(merit)?;
    Some(Choice { part, is_a_guess, has_twin })
}

fn by_geometry(seen: &[Seen], clouds: &[Cloud], dataset: &Dataset) -> Option<(FrameId, [bool; 2])> {
    let mut tied = Vec::from_iter(seen);
    // A loader may emit the ego's frame in place of the lidar's.
    let frames = |own: &Seen| {
        let ego_from_scan =
            dataset.pose(own.frame, &dataset.reading).map(|pose| pose.ego_from_scan);
        let from_ego =
            ego_from_scan.ok().map(|extrinsic| own.emitted_from_scan * extrinsic.inverse());
        [own.emitted_from_scan].into_iter().chain(from_ego)
    };
    let least =
        |own: &Seen, of: fn(Transform) -> f64| frames(own).map(of).fold(f64::INFINITY, f64::min);
    // A car always pitches and rolls a little, and few augmentations do. So the scan that is exactly
    // upright is the present, however far it was translated.
    let tilt = |own: &Seen| least(own, |frame| (frame.linear * Vector::z()).xy().norm());
    narrow(&mut tied, |own| tilt(own) <= own.precision_m / 25.0);
    narrow(&mut tied, |own| clouds[own.cloud].likely_role() != Some(Role::Target));
    let from_zero_m = |own: &Seen| least(own, |frame| frame.translation.xy().norm());
    let nearest_m = tied.iter().map(|own| from_zero_m(own)).reduce(f64::min)?;
    let slack_m = match nearest_m {
        ..0.02 => 0.03,
        ..5.0 => USUAL_SHIFT_M,
        // The frame is the world's, and says nothing.
        _ => f64::INFINITY,
    };
    narrow(&mut tied, |own| from_zero_m(own) <= nearest_m + slack_m);

    let apart_m = |[one, other]: [&&Seen; 2]| {
        (one.world_from_scan.translation - other.world_from_scan.translation).norm()
    };
    let is_moving = tied.iter().any(|own| apart_m([own, &tied[0]]) >= MOVING_M);
    let has_twin = !is_moving && !tied.iter().map(|own| own.frame).all_equal();
    // Of several clouds, the input is the one that starts earliest, and it ends with the present.
    let cloud = tied.iter().map(|own| own.cloud).min_by_key(|&cloud| {
        seen.iter().filter(|own| own.cloud == cloud).map(|own| own.frame).minmax().into_option()
    })?;
    narrow(&mut tied, |own| own.cloud == cloud);
    let is_zero = |own: &Seen| {
        clouds[cloud]
            .labels
            .as_ref()
            .zip(own.label)
            .is_some_and(|(labels, rank)| labels.values[rank] == 0.0)
    };
    let is_alone = seen.iter().all(|own| own.cloud == cloud);
    let has_lags = clouds[cloud].labels.as_ref().is_some_and(|labels| !labels.are_indices());
    if has_lags || (is_alone && is_moving) {
        narrow(&mut tied, is_zero);
    }
    narrow(&mut tied, |own| dataset.frame(own.frame).is_keyframe);
    Some((tied.iter().map(|own| own.frame).max()?, [is_moving, has_twin]))
}

/// Keeps those for which `holds`, unless that is none.
fn narrow(tied: &mut Vec<&Seen>, holds: impl Fn(&Seen) -> bool) {
    if tied.iter().any(|own| holds(own)) {
        tied.retain(|own| holds(own));
    }
}
