//! The tracked boxes of nuScenes and Lyft, in the world's frame. Only keyframes have them.

use std::path::Path;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::Visit;
use super::tracks::{Moment, TrackedBox};
use crate::dataset::Dataset;
use crate::dataset::formats::nuscenes::{Sample, table, versions};
use crate::dataset::formats::nuscenes_rows::wanted_rows;
use crate::dataset::pose::{QuaternionOrder, StoredPose};
use crate::dataset::sequence::FrameId;
use crate::support::error::{InFile, Result};

const TABLE: &str = "sample_annotation.json";
/// A table under this size is `[]`, as in the test split.
const SMALLEST_TABLE_BYTES: u64 = 8;

#[derive(Deserialize)]
struct Annotation {
    sample_token: String,
    instance_token: String,
    translation: [f64; 3],
    /// Width, length and height.
    size: [f64; 3],
    rotation: [f64; 4],
}

/// With an info file, the version may be unknown. Then each is asked for the frames still left.
pub fn read(dataset: &Dataset, frames: &[FrameId], visit: &mut Visit) -> Result<()> {
    let stated = dataset.options.version.clone();
    let mut left: Vec<_> =
        frames.iter().copied().filter(|&id| dataset.frame(id).is_keyframe).collect();
    for version in stated.map_or_else(|| versions(&dataset.root), |version| vec![version]) {
        let tables = dataset.root.join(version);
        let has_rows = |size: u64| size == 0 || size >= SMALLEST_TABLE_BYTES;
        if !left.is_empty() && tables.join(TABLE).metadata().is_ok_and(|file| has_rows(file.len()))
        {
            left = read_version(dataset, &tables, left, visit)?;
        }
    }
    Ok(())
}

/// Gives back the frames that these tables do not have.
fn read_version(
    dataset: &Dataset,
    tables: &Path,
    frames: Vec<FrameId>,
    visit: &mut Visit,
) -> Result<Vec<FrameId>> {
    let mut samples = table::<Sample>(tables, "sample")?;
    samples.sort_by(|a, b| {
        a.scene_token.cmp(&b.scene_token).then(a.timestamp.total_cmp(&b.timestamp))
    });
    let place_of: FxHashMap<&str, usize> = samples.iter().map(|one| &*one.token).zip(0..).collect();
    let (found, left): (Vec<_>, Vec<_>) = frames.into_iter().partition_map(|id| {
        let place = dataset.frame(id).tokens.iter().find_map(|token| place_of.get(&**token));
        place.map_or(itertools::Either::Right(id), |&place| itertools::Either::Left((id, place)))
    });
    let neighbours = |place: usize| {
        let scene = Some(&samples[place].scene_token);
        let is_in_scene = |other: &usize| samples.get(*other).map(|one| &one.scene_token) == scene;
        [place.checked_sub(1), Some(place + 1)].map(|other| other.filter(is_in_scene))
    };
    let places =
        found.iter().flat_map(|&(_, own)| neighbours(own).into_iter().flatten().chain([own]));
    let path = tables.join(TABLE);
    let moments = read_moments(&path, &samples, places)?;
    for (id, place) in found {
        let Ok(pose) = dataset.pose(id, &dataset.reading) else { continue };
        let neighbours = neighbours(place).map(|other| moments.get(&other?));
        let boxes = moments[&place].cuboids(neighbours, &pose.world_from_scan().inverse());
        visit(id, boxes.in_file(&path)?);
    }
    Ok(left)
}

/// The boxes of the samples at `places`. The other rows of the table are not parsed.
fn read_moments(
    path: &Path,
    samples: &[Sample],
    places: impl Iterator<Item = usize>,
) -> Result<FxHashMap<usize, Moment>> {
    let wanted: FxHashMap<&[u8], usize> =
        places.map(|place| (samples[place].token.as_bytes(), place)).collect();
    let keep = |row: Annotation| {
        let [width, length, height] = row.size;
        let tracked = StoredPose::from_quaternion(row.rotation, row.translation).map(|pose| {
            let pose = pose.read(QuaternionOrder::Wxyz);
            TrackedBox::new(&row.instance_token, pose, [length, width, height].into())
        });
        Some((*wanted.get(row.sample_token.as_bytes())?, tracked))
    };
    let mut boxes: FxHashMap<usize, Vec<_>> =
        wanted.values().map(|&place| (place, vec![])).collect();
    if !wanted.is_empty() {
        for (place, tracked) in
            wanted_rows(path, "sample_token", |own| wanted.contains_key(own), keep)?
        {
            boxes.entry(place).or_default().push(tracked.in_file(path)?);
        }
    }
    let moment =
        |(place, boxes): (usize, _)| (place, Moment::new(samples[place].timestamp / 1e6, boxes));
    Ok(boxes.into_iter().map(moment).collect())
}
