//! Turns the scans that were found in a sample's groups into parts, each placed against the present.

use std::rc::Rc;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::assign::{Found, Group, Owner};
use super::diagnosis::Explanations;
use super::fit::Noise;
use super::layout::{Cloud, Layout};
use super::origins::{self, CloudOrigins};
use super::present::{self, Seen};
use super::solve::Solver;
use super::{Attributor, matrices, roles, tally, time_labels};
use crate::dataset::pairs::Pair;
use crate::dataset::sequence::FrameId;
use crate::geometry::wording::in_words;
use crate::geometry::{Point, Transform, Vector};
use crate::sample::attribution::{Attribution, Part, Placing, RayOrigins, Rays, RecordedRow};
use crate::sample::clouds::{CloudRow, Role, SampleRow};
use crate::sample::played::augmentation::Augmentation;
use crate::sample::played::draw::Draw;
use crate::support::random;
use crate::support::stats::rounded;

/// With more of a group's spread-out rows unexplained, a noisy fit in it may be a look-alike.
const DOUBTFUL_SHARE: f64 = 0.15;
const DOUBTFUL_M: f64 = 1.0;
const PICTURED_ROWS: usize = 4000;

/// One scan in one group, with the rows that are its returns.
struct Piece<'a> {
    seen: Seen,
    found: &'a Found,
    rows: Vec<u32>,
}

struct Assembly<'a> {
    attributor: &'a Attributor<'a>,
    solver: &'a Solver<'a>,
    origins: Vec<Option<CloudOrigins<'a>>>,
    sample: SampleRow,
    present: Seen,
}

pub fn assemble(
    attributor: &Attributor,
    layout: &Layout,
    name: &str,
    solver: &Solver,
) -> Attribution {
    let (dataset, named) = (solver.candidates.dataset(), solver.named);
    let mut pieces = Vec::from_iter(solver.groups.iter().flat_map(pieces));
    let mut sample = SampleRow {
        file: Some(name.into()),
        arrays: layout.arrays.clone(),
        ..SampleRow::default()
    };
    let mut seen = pieces.iter().map(|piece| piece.seen).collect_vec();
    let slots = Vec::from_iter(
        layout
            .clouds
            .iter()
            .enumerate()
            .flat_map(|(cloud, own)| own.label_ranks().map(move |label| (cloud, label))),
    );
    if let Some(stated) = &layout.stated_matrices {
        seen = matrices::apply(stated, &slots, &seen);
    } else if let Some((family, mapped)) =
        matrices::find(&layout.other_matrices, &slots, &seen, attributor.max_target_error_m)
    {
        (sample.unnamed_matrices, seen) = (family.names.clone(), mapped);
    }
    pieces.iter_mut().zip(&seen).for_each(|(piece, seen)| piece.seen = *seen);

    let choice = present::choose(&seen, &layout.clouds, named, dataset);
    let present = choice.as_ref().map(|choice| seen[choice.part]);
    let present_frame = present.map(|own| own.frame).or(named.present());
    let is_later = |own: &Seen| present_frame.is_some_and(|frame| own.frame > frame);
    let has_later_scans = |cloud| seen.iter().any(|own| own.cloud == cloud && is_later(own));
    let is_one_scan = |cloud| {
        let is_done = solver.groups.iter().all(|group| {
            group.cloud != cloud || group.found.is_empty() || group.missed_share() < DOUBTFUL_SHARE
        });
        is_done && seen.iter().filter(|own| own.cloud == cloud).map(|own| own.frame).all_equal()
    };
    let origins = origins::resolve(
        &layout.clouds,
        &layout.origin_tables,
        &seen,
        has_later_scans,
        is_one_scan,
    );
    sample.clouds = Vec::from_iter(
        (0..layout.clouds.len())
            .map(|cloud| cloud_row(solver, cloud, &seen, present_frame, origins[cloud].as_ref())),
    );
    let has_twin = choice.as_ref().is_some_and(|choice| choice.has_twin);
    sample.clouds.iter_mut().for_each(|cloud| cloud.has_twins |= has_twin);
    roles::assign(&layout.clouds, &mut sample.clouds);
    sample.note_origins(layout.origin_tables.iter().map(|table| table.name.as_str()));
    sample.present = present_frame.map(|frame| dataset.frame(frame).scan.clone());
    sample.is_matched = present.is_some();
    sample.present_is_a_guess = choice.as_ref().is_some_and(|choice| choice.is_a_guess);

    let in_targets = seen
        .iter()
        .filter(|own| sample.clouds[own.cloud].is_target())
        .map(|own| own.frame)
        .collect_vec();
    let is_sure = !in_targets.is_empty() && !sample.clouds.iter().any(|cloud| cloud.has_twins);
    let absent = named.futures.iter().find(|frame| is_sure && !in_targets.contains(frame));
    sample.absent_future = absent.map(|&frame| dataset.frame(frame).scan.clone());

    let unexplained =
        random::spread(&tally::left_over(solver.groups.iter()), PICTURED_ROWS).copied().collect();
    let mut attribution = Attribution {
        sample,
        present: None,
        parts: Vec::new(),
        scale: 1.0,
        unexplained,
        fingerprint: None,
    };
    let Some(present_frame) = present_frame else { return attribution };
    let placeholder = || Seen {
        frame: present_frame,
        cloud: 0,
        label: None,
        stored_from_scan: Transform::IDENTITY,
        emitted_from_scan: Transform::IDENTITY,
        world_from_scan: Transform::IDENTITY,
        precision_m: 0.0,
        rows: 0,
    };
    let assembly = Assembly {
        attributor,
        solver,
        origins,
        sample: attribution.sample,
        present: present.unwrap_or_else(placeholder),
    };
    if let Some(choice) = choice {
        let mut parts =
            joined(&pieces, choice.part).into_iter().filter_map(|pieces| assembly.part(&pieces));
        attribution.present = parts.next();
        attribution.parts = parts.collect();
        attribution.scale = assembly.present.emitted_from_scan.scale();
    } else {
        attribution.present = assembly.unmatched_part(present_frame, 0);
    }
    attribution.parts.retain(|part| assembly.says_something(part));
    attribution.parts.extend(assembly.unmatched_future(&attribution.parts));
    if attribution.parts.is_empty() && assembly.sample.is_matched {
        // The present's own rays and origins still need a row.
        attribution.parts.extend(attribution.present.clone());
    }
    attribution.parts.sort_by_key(|part| (part.frame, part.cloud));
    attribution.sample = assembly.sample;
    attribution
}

fn pieces(group: &Group) -> Vec<Piece<'_>> {
    let is_doubtful = group.open.is_some() && group.missed_share() > DOUBTFUL_SHARE;
    let piece = |found: &'_ Found| {
        let seen = Seen::of(group, found);
        let doubt_m =
            if is_doubtful && found.fit.noise == Noise::Scattered { DOUBTFUL_M } else { 0.0 };
        Seen { precision_m: seen.precision_m.max(doubt_m), ..seen }
    };
    let mut pieces = Vec::from_iter(group.found.iter().map(|found| Piece {
        seen: piece(found),
        found,
        rows: Vec::new(),
    }));
    for (&row, owner) in group.rows.iter().zip(&group.owners) {
        if let Owner::Return(index) = owner {
            pieces[usize::from(*index)].rows.push(row);
        }
    }
    pieces.iter_mut().for_each(|piece| piece.seen.rows = piece.rows.len());
    pieces
}

/// The pieces of each part, starting with the present's. One scan may be in several groups.
fn joined<'a>(pieces: &'a [Piece<'a>], present: usize) -> Vec<Vec<&'a Piece<'a>>> {
    let mut parts: Vec<Vec<&Piece>> = vec![vec![&pieces[present]]];
    for (_, piece) in pieces.iter().enumerate().filter(|(index, _)| *index != present) {
        let own = &piece.seen;
        let is_same = |other: &Seen| {
            let tolerance_m = 4.0 * (own.precision_m + other.precision_m).min(0.02);
            (own.cloud, own.frame) == (other.cloud, other.frame)
                && own.stored_from_scan.gap_m(&other.stored_from_scan) <= tolerance_m
                && own.emitted_from_scan.gap_m(&other.emitted_from_scan) <= tolerance_m
        };
        match parts.iter_mut().find(|part| is_same(&part[0].seen)) {
            Some(part) => part.push(piece),
            None => parts.push(vec![piece]),
        }
    }
    parts
}

fn cloud_row(
    solver: &Solver,
    index: usize,
    seen: &[Seen],
    present: Option<FrameId>,
    origins: Option<&CloudOrigins>,
) -> CloudRow {
    let (cloud, dataset) = (&solver.clouds[index], solver.candidates.dataset());
    let groups = solver.groups.iter().zip((0..).map(|group| solver.fits_the_scene(group)));
    let counted =
        tally::count(cloud, &groups.filter(|(group, _)| group.cloud == index).collect_vec());
    let seen = seen.iter().filter(|own| own.cloud == index).copied().collect_vec();
    let horizon =
        |own: &Seen| {
            Some(dataset.horizon(
                present.filter(|present| present.sequence == own.frame.sequence)?,
                own.frame,
            ))
        };
    let labels = cloud
        .labels
        .as_ref()
        .and_then(|labels| Some((labels, time_labels::judge(labels, &seen, counted.has_twins)?)));
    CloudRow {
        offsets: seen.iter().sorted_by_key(|own| own.frame).filter_map(horizon).dedup().collect(),
        has_origins: origins.is_some(),
        origins: origins.map(|origins| origins.name().into()),
        label_span_m: labels.as_ref().and_then(|(_, judged)| judged.span_m),
        labels: labels.as_ref().map(|(labels, _)| labels.name.clone()),
        labels_rise: labels.as_ref().and_then(|(_, judged)| judged.rise),
        label_problem: labels.and_then(|(_, judged)| judged.problem),
        ..counted
    }
}

impl Assembly<'_> {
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
