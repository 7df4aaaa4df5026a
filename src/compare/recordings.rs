//! Two recordings: whether both arms saw the same present frames, points and augmentations.
//!
//! An arm that draws future rays from a shared random state shifts every later draw, so the arms
//! differ in their inputs and not only in their loss.

use std::collections::BTreeMap;
use std::path::Path;

use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::Change;
use crate::dataset::lookup::portable_name;
use crate::geometry::matching::{EXACT_M, exact_rows};
use crate::geometry::search::ScanTree;
use crate::geometry::wording::in_words;
use crate::geometry::{Point, Transform, is_real, widen};
use crate::pipeline::recorded::file::SampleFile;
use crate::pipeline::recorded::recover::find_augmentation;
use crate::pipeline::recorded::{Entry, Recording};
use crate::support::error::Result;
use crate::support::random;

const KEYS: [(&str, &str); 3] = [
    ("augmentation", "were augmented differently"),
    ("present_points", "hold other points"),
    ("present_origins", "have other origins"),
];

/// How many samples pair up, and what differs.
pub fn compare(a: &Path, b: &Path) -> Result<(usize, Vec<Change>)> {
    let recordings = [Recording::open(a)?, Recording::open(b)?];
    let mut by_frame = BTreeMap::<String, [Vec<(u64, &Entry)>; 2]>::new();
    for (arm, Recording(entries)) in recordings.iter().enumerate() {
        let hash = |entry: &Entry| {
            Ok(xxh3_64(bytemuck::cast_slice(&SampleFile::open(&entry.path)?.present()?.points)))
        };
        let hashes: Vec<Result<u64>> = entries.par_iter().map(hash).collect();
        for (entry, hash) in entries.iter().zip(hashes) {
            by_frame.entry(portable_name(&entry.present_id)).or_default()[arm].push((hash?, entry));
        }
    }
    let (mut shared, mut alone) = (Vec::new(), [Vec::new(), Vec::new()]);
    for [mut ours, mut theirs] in by_frame.into_values() {
        // A frame that recurs is paired with its equal, if it has one.
        ours.retain(|(hash, entry)| {
            let equal = theirs.iter().position(|(other, _)| other == hash);
            shared.extend(equal.map(|place| [*entry, theirs.remove(place).1]));
            equal.is_none()
        });
        shared.extend(ours.iter().zip(&theirs).map(|(one, other)| [one.1, other.1]));
        alone[0].extend(ours.iter().skip(theirs.len()).map(|(_, entry)| *entry));
        alone[1].extend(theirs.iter().skip(ours.len()).map(|(_, entry)| *entry));
    }

    let mut changes = Vec::new();
    if let Some(example) = alone.iter().flatten().next() {
        let [first, second] = alone.each_ref().map(Vec::len);
        let line = format!(
            "present_frames: {first} only in the first and {second} only in the second, such as {}",
            example.present_id
        );
        changes.push(Change { key: "present_frames".into(), line });
    }
    let outcomes = shared.par_iter().map(how_they_differ).collect::<Result<Vec<_>>>()?;
    for (index, (key, what)) in KEYS.into_iter().enumerate() {
        let mut differing = shared
            .iter()
            .zip(&outcomes)
            .filter_map(|(entries, outcome)| Some((entries[0], outcome[index].as_ref()?)));
        if let Some((entry, detail)) = differing.next() {
            let line = format!(
                "{key}: {} of {} frames {what}, such as {} ({detail})",
                1 + differing.count(),
                shared.len(),
                entry.present_id
            );
            changes.push(Change { key: key.into(), line });
        }
    }
    Ok((shared.len(), changes))
}

/// For each of `KEYS`, how it differs.
fn how_they_differ(entries: &[&Entry; 2]) -> Result<[Option<String>; 3]> {
    let [a, b] = entries.map(|entry| SampleFile::open(&entry.path)?.present());
    let (a, b) = (a?, b?);
    // The first of each, mapped as the points are.
    let origins = [&a, &b].map(|emitted| emitted.origins.as_ref()?.first().copied());
    let origins_differ = |b_from_a: Transform| {
        let apart_m = (b_from_a * origins[0]? - origins[1]?).norm();
        (apart_m > EXACT_M).then(|| format!("{apart_m:.3} m apart"))
    };
    if bytemuck::cast_slice::<Point, u32>(&a.points)
        == bytemuck::cast_slice::<Point, u32>(&b.points)
    {
        return Ok([None, None, origins_differ(Transform::IDENTITY)]);
    }
    let [a, b] = [a, b].map(|emitted| Vec::from_iter(emitted.points.into_iter().filter(is_real)));
    let rows = format!("{} and {} rows", a.len(), b.len());
    let tree = ScanTree::new(a.clone());
    let Some(b_from_a) = find_augmentation(&tree, &b) else {
        return Ok([
            Some("they may be: too few points are in common to tell".into()),
            Some(rows),
            None,
        ]);
    };
    let is_moved = b_from_a
        .misfit(&Transform::IDENTITY, &Vec::from_iter(random::spread(&a, 64).map(widen)))
        > EXACT_M;
    let is_in_order =
        a.iter().zip(&b).all(|(a, b)| (b_from_a * widen(a) - widen(b)).norm() <= EXACT_M);
    let points = match a.len() == b.len() {
        true if is_in_order => None,
        true if exact_rows(&tree, &b, &b_from_a.inverse()).iter().all(|&is_exact| is_exact) => {
            Some("the same in another order".into())
        }
        _ => Some(rows),
    };
    Ok([
        is_moved.then(|| format!("the second is the first {}", in_words(&b_from_a))),
        points,
        origins_differ(b_from_a),
    ])
}
