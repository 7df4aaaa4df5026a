//! From a recorded sample and its raw scans to the sample that the checks take.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::diagnosis::{Explanations, FIT_M};
use super::file::RecordedSample;
use super::rows::{own_rows, repeats};
use crate::geometry::matching::{Matcher, Portion, Probes};
use crate::geometry::motion::Motion;
use crate::geometry::search::ScanTree;
use crate::geometry::wording::in_words;
use crate::geometry::{Point, Transform, Vector, mapped, widen};
use crate::pipeline::faults::Fault;
use crate::pipeline::sample::{Carried, Geometry, Origins, RawPair, Rays, Sample};
use crate::support::random;
use crate::support::values::Both;

/// The most that an error may be and yet not be pinned on the augmentation, however wide the gate.
const HARMLESS_M: f64 = 0.1;

/// What was recovered from one recorded sample.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RecordedRow {
    /// Its name in the recording's folder.
    pub file: String,
    pub matched: Both<bool>,
    /// The share of the emitted rows that are no return of the named scan.
    pub unchecked_share: Both<Option<f64>>,
    /// The present's augmentation, in words.
    pub augmentation: Option<String>,
    /// `inv(T_corrected) * T_recorded`, in words.
    pub residual: Option<String>,
    /// Every list of up to two faults that fits this sample; `null` if it is in place and does not move.
    pub fitting_faults: Option<Vec<Vec<Fault>>>,
    /// The future's sequence, if it is not the present's.
    pub other_sequence: Option<String>,
}

pub struct Recovered {
    pub sample: Sample,
    pub augmentation: Option<Transform>,
    pub row: RecordedRow,
    pub fingerprint: u64,
}

/// What all samples of a run are read against.
pub struct Recovery<'a> {
    pub combinations: &'a [Vec<Fault>],
    pub gate_m: f64,
}

/// The similarity that takes `raw` to `emitted`, such as a present scan's augmentation.
pub fn find_augmentation(raw: &ScanTree, emitted: &[Point]) -> Option<Transform> {
    let matcher = Matcher { raw, probes: Probes::new(emitted), portion: Portion::Partial };
    matcher.choose([Transform::IDENTITY]).or_else(|| matcher.search(&[]))
}

impl Recovery<'_> {
    pub fn recover(&self, raw: RawPair, recorded: RecordedSample, candidates: usize) -> Recovered {
        let augmentation = find_augmentation(&raw.present.usable, &recorded.present.points);
        let mut row = RecordedRow {
            augmentation: augmentation.as_ref().map(in_words),
            ..RecordedRow::default()
        };
        let geometry = augmentation
            .and_then(|augmentation| self.geometry(raw, &recorded, augmentation, &mut row));
        row.matched = [augmentation.is_some(), geometry.is_some()].into();

        let emitted_from_stored = recorded.present_from_future;
        let rays = Rays {
            candidates,
            repeats: repeats(&recorded.future.points),
            endpoints: Arc::new(recorded.future.points),
            volume_from_endpoints: Transform::IDENTITY,
            scan_from_endpoints: geometry
                .as_ref()
                .map(|found| found.future.emitted_from_scan.inverse() * emitted_from_stored),
            origins: recorded.future.origins.unwrap_or(Origins::Shared(Vector::zeros())),
            valid: recorded.future.valid,
        };
        Recovered {
            sample: Sample { rays, geometry },
            augmentation,
            row,
            fingerprint: recorded.fingerprint,
        }
    }

    fn geometry(
        &self,
        raw: RawPair,
        recorded: &RecordedSample,
        augmentation: Transform,
        row: &mut RecordedRow,
    ) -> Option<Geometry> {
        let corrected = raw.poses.present_from_future();
        let returns = random::spread(raw.future.usable.points(), 64).map(widen).collect();
        let explanations = Explanations::new(self.combinations, raw.poses, returns);
        let emitted_from_stored = recorded.present_from_future;
        let emitted = mapped(&recorded.future.points, &emitted_from_stored);
        let motion = Motion::of(&corrected);
        let may_be_a_twin = motion.is_standing() && emitted.len() <= raw.future.returns.len();
        let portion = if may_be_a_twin { Portion::Substantial } else { Portion::Partial };
        let matcher = Matcher { raw: &raw.future.usable, probes: Probes::new(&emitted), portion };
        let emitted_from_future = (matcher.choose(explanations.candidates(augmentation)))
            .or_else(|| matcher.search(&[augmentation * corrected, augmentation, corrected]))?;
        let (future_augmentation, mapping) =
            explanations.split(emitted_from_future, augmentation, self.gate_m.min(HARMLESS_M));

        let present = own_rows(raw.present, &recorded.present, &augmentation.inverse());
        let future = own_rows(
            raw.future,
            &recorded.future,
            &(emitted_from_future.inverse() * emitted_from_stored),
        );
        row.unchecked_share = [present.unchecked_share, future.unchecked_share].into();
        row.residual = Some(in_words(&(corrected.inverse() * mapping)));
        let is_telling = motion.is_moving() || explanations.error_m(&mapping) > FIT_M;
        row.fitting_faults =
            is_telling.then(|| explanations.fitting(&mapping).map(<[Fault]>::to_vec).collect());
        Some(Geometry {
            present_from_future: mapping,
            present: Carried { emitted_from_scan: augmentation, origins: present.origins },
            future: Carried {
                emitted_from_scan: emitted_from_future,
                origins: future
                    .origins
                    .iter()
                    .map(|&origin| emitted_from_stored * origin)
                    .collect(),
            },
            future_augmentation,
            scale: augmentation.scale(),
        })
    }
}
