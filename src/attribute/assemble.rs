//! From the scans that were found to the sample's attribution: its matrices, present, origins and roles.

use super::layout::Layout;
use super::origins::{self, CloudOrigins};
use super::parts::Assembly;
use super::pieces::pieces;
use super::present::{self, Seen};
use super::solve::Solver;
use super::{Attributor, matrices, roles, tally, time_labels};
use crate::dataset::sequence::FrameId;
use crate::sample::attribution::Attribution;
use crate::sample::clouds::{CloudRow, SampleRow};
use crate::support::random;
use itertools::Itertools;

const PICTURED_ROWS: usize = 4000;

pub fn assemble(
    attributor: &Attributor,
    layout: &Layout,
    name: &str,
    solver: &Solver,
) -> Attribution {
    let (dataset, named) = (solver.candidates.dataset(), solver.named);
    let mut pieces = Vec::from_iter(solver.groups.iter().flat_map(pieces));
    let stored = pieces.iter().map(|piece| piece.seen).collect_vec();
    let (seen, unnamed_matrices) = matrices::mapped(layout, &stored, attributor.max_target_error_m);
    pieces.iter_mut().zip(&seen).for_each(|(piece, seen)| piece.seen = *seen);

    let choice = present::choose(&seen, &layout.clouds, named, dataset);
    let present = choice.map(|choice| seen[choice.part]).or(named.present().map(Seen::unfound));
    let present_frame = present.map(|own| own.frame);
    let origins = cloud_origins(layout, solver, &seen, present_frame);
    let cloud = |index: usize| {
        let row = cloud_row(solver, index, &seen, present_frame, origins[index].as_ref());
        CloudRow { has_twins: row.has_twins || choice.is_some_and(|own| own.has_twin), ..row }
    };
    let mut clouds = (0..layout.clouds.len()).map(cloud).collect_vec();
    roles::assign(&layout.clouds, &mut clouds);

    let name_of = |frame| dataset.frame(frame).scan.clone();
    let mut sample = SampleRow {
        file: Some(name.into()),
        present: present_frame.map(name_of),
        is_matched: choice.is_some(),
        present_is_a_guess: choice.is_some_and(|choice| choice.is_a_guess),
        absent_future: absent_future(&named.futures, &seen, &clouds).map(name_of),
        unnamed_matrices,
        clouds,
        arrays: layout.arrays.clone(),
        ..SampleRow::default()
    };
    sample.note_origins(layout.origin_tables.iter().map(|table| table.name.as_str()));
    let parts_around = |present| {
        let assembly = Assembly { attributor, solver, origins: &origins, sample: &sample, present };
        assembly.parts(&pieces, choice.map(|choice| choice.part))
    };
    let (present_part, parts) = present.map(parts_around).unwrap_or_default();
    let left_over = tally::left_over(solver.groups.iter());
    Attribution {
        sample,
        present: present_part,
        parts,
        scale: present.map_or(1.0, |present| present.emitted_from_scan.scale()),
        unexplained: random::spread(&left_over, PICTURED_ROWS).copied().collect(),
        fingerprint: None,
    }
}

fn cloud_origins<'a>(
    layout: &'a Layout,
    solver: &Solver,
    seen: &[Seen],
    present: Option<FrameId>,
) -> Vec<Option<CloudOrigins<'a>>> {
    let frames = |cloud| seen.iter().filter(move |own| own.cloud == cloud).map(|own| own.frame);
    let has_later_scans =
        |cloud| present.is_some_and(|present| frames(cloud).any(|own| own > present));
    let is_one_scan = |cloud| {
        let mut groups = solver.groups.iter().filter(|group| group.cloud == cloud);
        frames(cloud).all_equal() && !groups.any(|group| group.is_partly_traced())
    };
    origins::resolve(&layout.clouds, &layout.origin_tables, seen, has_later_scans, is_one_scan)
}

/// A scan that `future_id` names, if the targets are known to hold others.
fn absent_future(named: &[FrameId], seen: &[Seen], clouds: &[CloudRow]) -> Option<FrameId> {
    let in_targets = seen.iter().filter(|own| clouds[own.cloud].is_target());
    let frames = in_targets.map(|own| own.frame).collect_vec();
    let is_sure = !frames.is_empty() && !clouds.iter().any(|cloud| cloud.has_twins);
    named.iter().copied().find(|frame| is_sure && !frames.contains(frame))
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
    let labels = cloud.labels.as_ref().and_then(|labels| {
        Some((
            labels,
            time_labels::judge(labels, &seen, counted.has_twins, |frame| {
                dataset.frame(frame).is_keyframe
            })?,
        ))
    });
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
