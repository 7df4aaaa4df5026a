//! From a sample's attribution to numbers. Nothing here asks whether it was played or recorded.

pub mod distance;
pub mod origins;
mod part;
pub mod rays;
pub mod row;
pub mod supervision;

use xxhash_rust::xxh3::Xxh3;

use self::part::{Depth, PartChecks};
use self::row::PairRow;
use crate::dataset::Dataset;
use crate::dataset::pairs::Pair;
use crate::dataset::pose::PairPoses;
use crate::dataset::scan::{Scan, ScanProblem};
use crate::dataset::sequence::FrameId;
use crate::geometry::Transform;
use crate::geometry::motion::Motion;
use crate::geometry::registration::NoFit;
use crate::geometry::volume::{Mask, Volume};
use crate::reference::moving::MovingObjects;
use crate::reference::{self, faults};
use crate::sample::attribution::{Attribution, Part, Rays};
use crate::sample::clouds::Role;
use crate::sample::played::conventions::Conventions;
use crate::support::stats::{self, rounded};

/// The raw scans and stored poses that a part is judged against.
#[derive(Clone, Copy)]
pub struct RawPair<'a> {
    pub present: &'a Scan,
    /// The part's own scan, which for a past sweep is the earlier one.
    pub future: &'a Scan,
    pub poses: &'a PairPoses,
}

/// What all samples of a run are measured with.
pub struct Checks<'a> {
    pub dataset: &'a Dataset,
    pub moving: &'a MovingObjects,
    pub conventions: &'a Conventions,
    /// The name of the row that the sample's own parts are measured under.
    pub own_row: &'a str,
    pub volume: Volume,
    pub mask: Mask,
    pub max_origin_error_m: f64,
}

/// What one convention makes of a part.
pub struct Handling<'a> {
    pub convention: &'a str,
    pub present_from_scan: Option<Transform>,
    pub rays: Option<Rays>,
}

impl<'a> Checks<'a> {
    /// A row for each of the sample's parts. Surface and range errors are measured only on request.
    pub fn measure(
        &self,
        attribution: &Attribution,
        with_supervision: bool,
    ) -> Result<Vec<PairRow>, ScanProblem> {
        let Some(present) = &attribution.present else { return Ok(Vec::new()) };
        let row = |part| self.row(attribution, present, part, with_supervision);
        attribution.parts.iter().map(row).collect()
    }

    /// The part as the sample has it, and as each other convention would, in the tables' order.
    pub fn handlings(&self, part: &Part, poses: &PairPoses) -> Vec<Handling<'a>> {
        let own = Handling {
            convention: self.own_row,
            present_from_scan: part.placing.map(|placing| placing.present_from_scan),
            rays: part.rays.as_ref().map(|(rays, _)| rays.clone()),
        };
        let others = self.conventions.iter().filter(|(name, _)| *name != self.own_row);
        let mut all = Vec::from_iter(others.map(|(convention, faults)| {
            let mapping = faults::mapping(faults, poses);
            let rays = part.rays.as_ref().map(|(_, draw)| draw.rays(mapping));
            Handling { convention, present_from_scan: Some(mapping), rays }
        }));
        all.insert(self.conventions.get_index_of(self.own_row).unwrap_or(all.len()), own);
        all
    }

    fn row(
        &self,
        attribution: &Attribution,
        present: &Part,
        part: &Part,
        with_supervision: bool,
    ) -> Result<PairRow, ScanProblem> {
        let (dataset, sample) = (self.dataset, &attribution.sample);
        let pair = Pair { present: present.frame, future: part.frame };
        let poses = dataset.pair_poses(pair)?;
        let raw = RawPair { present: &present.scan, future: &part.scan, poses: &poses };
        let (horizon, motion) =
            (dataset.horizon(pair.present, pair.future), Motion::of(&poses.present_from_future()));
        let depth = match horizon.offset {
            _ if !pair.is_within_a_sequence() => Depth::RaysOnly,
            0 => Depth::ErrorsOnly,
            _ if with_supervision && motion.is_moving() && part.rays.is_some() => {
                Depth::Supervision
            }
            _ => Depth::Distances,
        };
        let mut checks = PartChecks::new(raw, self.volume, self.mask, depth);
        let moving = match depth {
            Depth::RaysOnly | Depth::ErrorsOnly => Ok(None),
            _ => self.moving.flags(dataset, pair.future, raw.future),
        };
        let is_moving = moving.as_ref().ok().and_then(Option::as_deref);
        is_moving.into_iter().for_each(|flags| checks.leave_out(flags));
        let measure =
            |handling: Handling| (handling.convention.to_owned(), checks.measure(&handling));

        let recorded = part.placing.map(|placing| placing.present_from_scan);
        let recorded =
            recorded.filter(|&own| part.recorded.is_some() && own != poses.present_from_future());
        let check_poses =
            || reference::poses::check(dataset, pair, [raw.present, raw.future], recorded);
        let are_two_scans = !matches!(depth, Depth::RaysOnly | Depth::ErrorsOnly);
        let checked = are_two_scans.then(check_poses);

        let mut hash = Xxh3::new();
        hash_frames(dataset, pair.frames(), &mut hash);
        hash.update(
            [raw.present, raw.future].map(|scan| scan.fingerprint.to_le_bytes()).as_flattened(),
        );
        attribution.fingerprint.iter().for_each(|arrays| hash.update(&arrays.to_le_bytes()));
        let [present_frame, future_frame] = pair.frames().map(|id| dataset.frame(id));
        let (role, has_future) =
            (part.role(sample), sample.clouds.iter().any(|cloud| cloud.holds_a_later_scan()));
        Ok(PairRow {
            sequence: dataset.sequences[pair.present.sequence].name.clone(),
            present: present_frame.scan.clone(),
            future: future_frame.scan.clone(),
            offset: horizon.offset,
            offset_unit: horizon.unit,
            cloud: sample.clouds[part.cloud].name.clone(),
            // A target with nothing but earlier scans is a future at a negative offset.
            is_sweep: match horizon.offset {
                ..0 => role != Role::Target || has_future,
                0 => role == Role::Input,
                1.. => false,
            },
            gap_s: (future_frame.time_s.zip(present_frame.time_s))
                .map(|(later, earlier)| rounded(later - earlier)),
            usual_gap_s: (dataset.usual_step_s(pair.present, horizon.unit))
                .map(|step| rounded(step * f64::from(horizon.offset).abs())),
            motion,
            scans_differ: checked == Some(Err(NoFit::ScansDiffer)),
            registration: checked.and_then(Result::ok).map(Box::new),
            origins: origins::measure(attribution, present, part, self.max_origin_error_m),
            origin_risk_m: part.origin_risk_m,
            future_augmentation: part
                .placing
                .map(|own| own.future_augmentation)
                .unwrap_or_default(),
            non_finite_returns: [raw.present.non_finite, raw.future.non_finite].into(),
            returns_by_range: std::array::from_fn(|band| {
                raw.future.strata().band(band).iter().map(|range| range.len()).sum()
            }),
            moving_share: is_moving
                .and_then(|flags| {
                    stats::share(flags.iter().filter(|&&flag| flag).count(), flags.len())
                })
                .map(rounded),
            labels_problem: moving.as_ref().err().map(ToString::to_string),
            fingerprint: hex(&hash),
            recorded: part.recorded.clone().map(Box::new),
            conventions: self.handlings(part, &poses).into_iter().map(measure).collect(),
        })
    }
}

/// Adds the frames' names and poses.
pub fn hash_frames(dataset: &Dataset, frames: impl IntoIterator<Item = FrameId>, hash: &mut Xxh3) {
    for id in frames {
        hash.update(dataset.frame(id).scan.as_bytes());
        if let Ok(pose) = dataset.pose(id, &dataset.reading) {
            hash.update(pose.world_from_scan().rows().map(f64::to_le_bytes).as_flattened());
        }
    }
}

pub fn hex(hash: &Xxh3) -> String {
    format!("{:016x}", hash.digest())
}
