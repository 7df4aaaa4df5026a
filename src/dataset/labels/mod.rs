//! The labelled objects of chosen frames, from whichever files the dataset keeps them in.

mod av2;
mod infos;
mod nuscenes;
mod once;
mod semantic_kitti;
mod tracks;

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Dataset;
use super::formats::Format;
use super::scan::Scan;
use super::sequence::FrameId;
use crate::geometry::{Transform, Vector};
use crate::support::error::Result;

/// A labelled box, with its centre at the zero of its own frame.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Cuboid {
    pub scan_from_box: Transform,
    /// Length, width and height, along its own axes.
    pub size_m: Vector,
    pub movement: Movement,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Movement {
    /// Over the ground. It is 0 for a track that is seen only once.
    Tracked {
        speed_m_s: f64,
    },
    Untracked {
        is_of_movable_class: bool,
    },
}

pub enum FrameLabels<'a> {
    Boxes(&'a [Cuboid]),
    /// Whether each of the scan's returns is of a moving class.
    MovingReturns(Vec<bool>),
}

/// What a reader gives each frame that has labels.
type Visit<'a> = dyn FnMut(FrameId, Vec<Cuboid>) + 'a;

/// The boxes of the frames that were asked for, or why they could not be read.
pub struct Labels(FxHashMap<FrameId, Result<Vec<Cuboid>>>);

impl Labels {
    /// Reads each label file once, and keeps the boxes of `frames` that `keep` accepts.
    pub fn read(
        dataset: &Dataset,
        frames: impl IntoIterator<Item = FrameId>,
        keep: fn(&Cuboid) -> bool,
    ) -> Self {
        let read = match dataset.format {
            Format::Nuscenes => nuscenes::read,
            Format::Once => once::read,
            Format::Av2 => av2::read,
            Format::Waymo | Format::Nuplan => infos::read,
            _ => return Self(FxHashMap::default()),
        };
        let file_of = |id: &FrameId| match dataset.format {
            Format::Nuscenes => None,
            Format::Once | Format::Av2 => Some(Ok(id.sequence)),
            _ => Some(Err(infos::file(dataset, *id))),
        };
        let by_file = frames.into_iter().sorted().dedup().into_group_map_by(file_of);
        let of_file = |(_, frames): (_, Vec<FrameId>)| {
            let mut found = Vec::new();
            let outcome = read(dataset, &frames, &mut |id, boxes: Vec<Cuboid>| {
                found.push((id, Ok(boxes.iter().copied().filter(keep).collect())));
            });
            match outcome {
                Ok(()) => found,
                Err(error) => frames.into_iter().map(|id| (id, Err(error.clone()))).collect(),
            }
        };
        Self(by_file.into_par_iter().flat_map_iter(of_file).collect())
    }

    /// `None` for a frame without labels.
    pub fn of(
        &self,
        dataset: &Dataset,
        id: FrameId,
        scan: &Scan,
    ) -> Result<Option<FrameLabels<'_>>> {
        match self.0.get(&id) {
            Some(Ok(boxes)) => Ok(Some(FrameLabels::Boxes(boxes))),
            Some(Err(error)) => Err(error.clone()),
            None if dataset.format == Format::Kitti => {
                Ok(semantic_kitti::read(dataset, id, scan)?.map(FrameLabels::MovingReturns))
            }
            None => Ok(None),
        }
    }
}

impl Cuboid {
    pub fn new(
        scan_from_box: Transform,
        size_m: Vector,
        movement: Movement,
    ) -> Result<Self, String> {
        let is_real = scan_from_box.rows().iter().all(|value| value.is_finite())
            && size_m.iter().all(|size| size.abs() < 1000.0);
        let cuboid = is_real.then_some(Self { scan_from_box, size_m, movement });
        cuboid.ok_or_else(|| "a box has no finite place or size".into())
    }

    /// From a row that starts with the centre, the length, width and height, and the yaw.
    fn upright(row: &[f64], movement: Movement) -> Result<Self, String> {
        let Some(&[x, y, z, length, width, height, yaw]) = row.first_chunk() else {
            return Err(format!("a box has {} numbers, not 7", row.len()));
        };
        let scan_from_box = Transform::from_yaw(yaw).with_translation([x, y, z].into());
        Self::new(scan_from_box, [length, width, height].into(), movement)
    }
}
