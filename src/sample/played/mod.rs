//! Plays the pipeline that a config declares on real scans, into a sample whose attribution is known.

pub mod augmentation;
pub mod conventions;
pub mod draw;
pub mod rays;

use self::augmentation::{Augmentation, AugmentationOptions};
use self::draw::Draw;
use self::rays::RayOptions;
use super::attribution::{Attribution, FutureAugmentation, Origin, Part, Placing};
use super::clouds::{CloudRow, Role, SampleRow};
use crate::dataset::pairs::Pair;
use crate::dataset::scan::ScanProblem;
use crate::dataset::sequence::FrameId;
use crate::dataset::shared_scans::Scans;
use crate::geometry::volume::Volume;
use crate::geometry::{Transform, Vector};
use crate::reference::faults::{self, Fault};
use crate::support::stats::rounded;

const INPUT: usize = 0;
const TARGET: usize = 1;

/// The scans that one played sample is made of.
#[derive(Debug, Clone)]
pub struct Window {
    pub present: FrameId,
    pub future: Option<FrameId>,
    /// Merged into the input, latest first.
    pub sweeps: Vec<FrameId>,
}

impl Window {
    pub fn frames(&self) -> impl Iterator<Item = FrameId> {
        [self.present].into_iter().chain(self.future).chain(self.sweeps.iter().copied())
    }

    /// What the sample's random draws are keyed by.
    pub fn pair(&self) -> Pair {
        Pair { present: self.present, future: self.future.unwrap_or(self.present) }
    }
}

/// A declared pipeline.
pub struct Player<'a> {
    pub faults: &'a [Fault],
    pub rays: &'a RayOptions,
    pub volume: Volume,
    pub augmentation: &'a AugmentationOptions,
    pub seed: u64,
    /// The further augmentations under which each sample's origins are tried.
    pub origin_trials: usize,
}

impl Player<'_> {
    pub fn play(&self, window: &Window, scans: &Scans) -> Result<Attribution, ScanProblem> {
        scans.require(window.frames())?;
        let dataset = scans.dataset;
        let random = |purpose| window.pair().random(dataset, self.seed, purpose);
        let drawn = self.augmentation.draw(&mut random("augmentation"));
        let part = |frame: FrameId, cloud: usize, mapping: Transform| {
            let scan = scans.get(frame)?;
            let [of_points, of_origin] = drawn.of_cloud(cloud == TARGET);
            let is_missed = cloud == TARGET && drawn.misses_future_points;
            let place = of_origin * mapping * scan.sensor;
            Ok(Part {
                frame,
                cloud,
                placing: Some(Placing {
                    emitted_from_scan: of_points * mapping,
                    present_from_scan: mapping,
                    future_augmentation: match is_missed {
                        true => FutureAugmentation::Missing,
                        false => FutureAugmentation::AfterMapping,
                    },
                }),
                origins: vec![Origin { place, rays: 1, lidar_shares: Vec::new() }],
                rays: None,
                origin_risk_m: None,
                recorded: None,
                scan,
            })
        };
        let mapping = |future| {
            let poses = dataset.pair_poses(Pair { present: window.present, future })?;
            Ok(faults::mapping(self.faults, &poses))
        };

        let present = part(window.present, INPUT, Transform::IDENTITY)?;
        let mut parts = Vec::new();
        for &sweep in window.sweeps.iter().rev() {
            // A merged input has no ray for a sweep's returns, so it has no origin for them.
            parts.push(Part { origins: Vec::new(), ..part(sweep, INPUT, mapping(sweep)?)? });
        }
        if let Some(future) = window.future {
            let mapping = mapping(future)?;
            let mut target = part(future, TARGET, mapping)?;
            let draw = Draw::new(&target.scan, self.rays, self.volume, drawn, &mut random("rays"));
            let sensors = [present.scan.sensor, mapping * target.scan.sensor];
            let (at_even_odds, mut random) =
                (self.augmentation.at_even_odds(), random("origin trials"));
            let trials = (0..self.origin_trials).map(|_| at_even_odds.draw(&mut random));
            target.origin_risk_m =
                trials.map(|trial| origin_error_m(&trial, sensors)).reduce(f64::max);
            target.rays = Some((draw.rays(mapping), draw));
            parts.push(target);
        }
        let sample = SampleRow {
            present: Some(dataset.frame(window.present).scan.clone()),
            is_matched: true,
            clouds: clouds(&present, &parts, scans),
            ..SampleRow::default()
        };
        let present = Some(present);
        Ok(Attribution {
            sample,
            present,
            parts,
            scale: 1.0,
            unexplained: Vec::new(),
            fingerprint: None,
        })
    }
}

/// `sensors` are the present's and the future's, in the present's frame.
fn origin_error_m(drawn: &Augmentation, sensors: [Vector; 2]) -> f64 {
    let error = |cloud: usize| {
        let [of_points, of_origin] = drawn.of_cloud(cloud == TARGET);
        (of_origin * sensors[cloud] - of_points * sensors[cloud]).norm()
    };
    rounded(error(INPUT).max(error(TARGET)))
}

fn clouds(present: &Part, parts: &[Part], scans: &Scans) -> Vec<CloudRow> {
    let cloud = |(index, role): (usize, Role)| {
        let own = || parts.iter().chain([present]).filter(move |part| part.cloud == index);
        let rows = |part: &Part| {
            part.rays.as_ref().map_or(part.scan.returns.len(), |(rays, _)| rays.endpoints.len())
        };
        own().next().map(|_| CloudRow {
            name: role.to_string(),
            role,
            offsets: own().map(|part| scans.dataset.horizon(present.frame, part.frame)).collect(),
            rows: own().map(rows).sum(),
            has_origins: true,
            ..CloudRow::default()
        })
    };
    [(INPUT, Role::Input), (TARGET, Role::Target)].into_iter().filter_map(cloud).collect()
}
