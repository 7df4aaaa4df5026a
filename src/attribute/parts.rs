//! Makes a part of each scan that was found, placed against the present.

use std::rc::Rc;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::Attributor;
use super::diagnosis::Explanations;
use super::layout::Cloud;
use super::origins::{self, CloudOrigins};
use super::pieces::{Piece, joined};
use super::present::Seen;
use super::solve::Solver;
use crate::dataset::pairs::Pair;
use crate::dataset::sequence::FrameId;
use crate::geometry::wording::in_words;
use crate::geometry::{Point, Transform, Vector};
use crate::sample::attribution::{DOUBTFUL_M, Part, Placing, RayOrigins, Rays, RecordedRow};
use crate::sample::clouds::{CloudRow, Role, SampleRow};
use crate::sample::played::augmentation::Augmentation;
use crate::sample::played::draw::Draw;
use crate::support::stats::rounded;

pub struct Assembly<'a> {
    pub attributor: &'a Attributor<'a>,
    pub solver: &'a Solver<'a>,
    pub origins: &'a [Option<CloudOrigins<'a>>],
    pub sample: &'a SampleRow,
    pub present: Seen,
}

impl Assembly<'_> {
    /// The present's part, and those that each give a row. `present` is its place among the pieces,
    /// if it was found.
    pub fn parts(&self, pieces: &[Piece], present: Option<usize>) -> (Option<Part>, Vec<Part>) {
        let joined = present.map(|present| joined(pieces, present)).unwrap_or_default();
        let mut found = joined.iter().filter_map(|pieces| self.part(pieces));
        let present = found.next().or_else(|| self.unmatched_part(self.present.frame, 0));
        let mut parts = found.filter(|part| self.says_something(part)).collect_vec();
        parts.extend(self.unmatched_future(&parts));
        if parts.is_empty() && self.sample.is_matched {
            // The present's own rays and origins still need a row.
            parts.extend(present.clone());
        }
        parts.sort_by_key(|part| (part.frame, part.cloud));
        (present, parts)
    }

    fn part(&self, pieces: &[&Piece]) -> Option<Part> {
        let (Piece { seen, found, .. }, dataset) = (pieces[0], self.solver.candidates.dataset());
        let (cloud, scan) = (&self.solver.clouds[seen.cloud], &found.candidate.scan);
        let pair = Pair { present: self.present.frame, future: seen.frame };
        let precision_m = seen.precision_m + self.present.precision_m;
        let explanations = Explanations::new(
            self.attributor.combinations,
            &dataset.pair_poses(pair).ok()?,
            scan,
            precision_m,
        );
        let diagnosis = explanations.diagnose(
            seen.emitted_from_scan,
            self.present.emitted_from_scan,
            self.attributor.max_target_error_m,
        );

        let rows = pieces.iter().flat_map(|piece| &piece.rows).copied().collect_vec();
        let scan_from_stored = seen.stored_from_scan.inverse();
        let of_pieces = |origins: &CloudOrigins| {
            pieces.iter().map(|piece| origins.of_rows(&piece.seen, &piece.rows)).collect_vec()
        };
        let stored_origins = self.origins[seen.cloud].as_ref().map(of_pieces);
        let rays =
            pieces.iter().zip(stored_origins.iter().flatten()).flat_map(|(piece, origins)| {
                let counted =
                    piece.rows.iter().enumerate().filter(|(_, row)| cloud.is_valid(**row));
                counted.map(move |(ray, &row)| (*origins.of_ray(ray), cloud.points[row as usize]))
            });
        let emitted_from_stored = seen.emitted_from_scan * scan_from_stored;
        let origins = origins::tally(
            scan,
            &scan_from_stored,
            &emitted_from_stored,
            rays.filter(|_| precision_m < DOUBTFUL_M),
        );
        let ray_origins = match stored_origins.and_then(|all| all.into_iter().exactly_one().ok()) {
            Some(origins) => origins,
            None => RayOrigins::Shared(seen.stored_from_scan * scan.sensor),
        };
        let is_supervised = match self.sample.clouds[seen.cloud].role {
            Role::Input => false,
            Role::Target => true,
            Role::Both => {
                seen.frame > self.present.frame
                    || !self.sample.clouds[seen.cloud].holds_a_later_scan()
            }
        };
        let recorded = RecordedRow {
            residual: Some(in_words(&diagnosis.residual)),
            fitting_faults: diagnosis
                .fitting_faults
                .filter(|_| pair.is_within_a_sequence() && precision_m < DOUBTFUL_M),
            rows: Some(rows.len()),
            noise_m: Some(rounded(found.fit.radius_m)),
            pose_error_m: Some(rounded(diagnosis.pose_error_m)),
            precision_m: rounded(precision_m),
            ..self.recorded_row(seen.frame, seen.cloud, true)
        };
        Some(Part {
            frame: seen.frame,
            scan: Rc::clone(scan),
            cloud: seen.cloud,
            placing: Some(Placing {
                emitted_from_scan: seen.emitted_from_scan,
                present_from_scan: diagnosis.present_from_scan,
                future_augmentation: diagnosis.future_augmentation,
            }),
            origins,
            rays: is_supervised
                .then(|| self.rays(seen.frame, cloud, &rows, Some(scan_from_stored), ray_origins))
                .flatten(),
            origin_risk_m: None,
            recorded: Some(recorded),
        })
    }

    /// A further copy of the present in an input, such as a voxelised one, is no news if it is in place.
    fn says_something(&self, part: &Part) -> bool {
        let is_in_place = part.recorded.as_ref().is_some_and(|own| {
            own.pose_error_m.is_some_and(|error| error <= own.precision_m.max(0.01))
        });
        part.frame != self.present.frame
            || part.rays.is_some()
            || !part.origins.is_empty()
            || !is_in_place
    }

    /// A scan that `future_id` names has its rays counted, even if no row could be traced to it.
    fn unmatched_future(&self, parts: &[Part]) -> Option<Part> {
        let frame = *self.solver.named.futures.iter().exactly_one().ok()?;
        let index = self.sample.clouds.iter().positions(CloudRow::is_target).exactly_one().ok()?;
        if parts.iter().any(|part| part.cloud == index) {
            return None;
        }
        let cloud = &self.solver.clouds[index];
        let rows = Vec::from_iter(
            cloud.is_padding.iter().positions(|is_padding| !is_padding).map(|row| row as u32),
        );
        let origins = self.origins[index]
            .as_ref()
            .map(|origins| origins.of_rows(&Seen { label: None, ..self.present }, &rows));
        let rays = self.rays(
            frame,
            cloud,
            &rows,
            None,
            origins.unwrap_or(RayOrigins::Shared(Vector::zeros())),
        );
        Some(Part { rays, ..self.unmatched_part(frame, index)? })
    }

    fn unmatched_part(&self, frame: FrameId, cloud: usize) -> Option<Part> {
        Some(Part {
            frame,
            scan: Rc::clone(&self.solver.candidates.get(frame)?.scan),
            cloud,
            placing: None,
            origins: Vec::new(),
            rays: None,
            origin_risk_m: None,
            recorded: Some(self.recorded_row(frame, cloud, false)),
        })
    }

    fn recorded_row(&self, frame: FrameId, cloud: usize, is_matched: bool) -> RecordedRow {
        let (sample, dataset) = (&self.sample, self.solver.candidates.dataset());
        RecordedRow {
            file: sample.file.clone().unwrap_or_default(),
            matched: [sample.is_matched, is_matched].into(),
            unchecked_share: [self.present.cloud, cloud]
                .map(|cloud| Some(sample.clouds[cloud].unexplained_share))
                .into(),
            augmentation: sample.is_matched.then(|| in_words(&self.present.emitted_from_scan)),
            other_sequence: (frame.sequence != self.present.frame.sequence)
                .then(|| dataset.sequences[frame.sequence].name.clone()),
            read_at: self.solver.named.read_at.get(&frame).cloned(),
            ..RecordedRow::default()
        }
    }

    /// The mask sees rows as they are stored. The other conventions get the sample's own
    /// augmentation, so that their rows compare.
    fn rays(
        &self,
        frame: FrameId,
        cloud: &Cloud,
        rows: &[u32],
        scan_from_stored: Option<Transform>,
        origins: RayOrigins,
    ) -> Option<(Rays, Draw)> {
        let (Attributor { rays: options, volume, seed, .. }, candidates) =
            (self.attributor, &self.solver.candidates);
        let random = &mut Pair { present: self.present.frame, future: frame }.random(
            candidates.dataset(),
            *seed,
            "rays",
        );
        let augmentation = Augmentation::whole(self.present.stored_from_scan);
        let draw = Draw::new(&candidates.get(frame)?.scan, options, *volume, augmentation, random);
        let endpoints = Vec::from_iter(rows.iter().map(|&row| cloud.points[row as usize]));
        let rays = Rays {
            candidates: draw.candidates,
            asked: None,
            repeats: Some(repeats(&endpoints)),
            endpoints: Arc::new(endpoints),
            volume_from_endpoints: Transform::IDENTITY,
            scan_from_endpoints: scan_from_stored,
            origins,
            valid: cloud
                .valid
                .as_ref()
                .map(|_| rows.iter().map(|&row| cloud.is_valid(row)).collect()),
        };
        Some((rays, draw))
    }
}

/// The rows that are equal to an earlier one.
fn repeats(points: &[Point]) -> Vec<usize> {
    let mut seen = FxHashSet::with_capacity_and_hasher(points.len(), FxBuildHasher);
    (0..points.len()).filter(|&row| !seen.insert(points[row].map(f32::to_bits))).collect()
}
