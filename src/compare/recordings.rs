//! Two recordings: whether both arms saw the same samples, with the same points and origins.
//!
//! An arm that draws future rays from a shared random state shifts every later draw, so the arms
//! differ in their inputs and not only in their loss.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use indexmap::IndexMap;
use itertools::Itertools;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::Change;
use super::samples::{self, Difference};
use crate::attribute::layout::{Layout, SmallArrays};
use crate::dataset::lookup::portable_name;
use crate::sample::options::SampleOptions;
use crate::sample::recorded::{self, Entry};
use crate::support::error::Result;
use crate::support::words::{counted, some_of};

/// A sample with a hash of each of its clouds, by name.
struct Summary<'a> {
    entry: &'a Entry,
    clouds: IndexMap<String, u64>,
}

fn layout(entry: &Entry) -> Result<Layout> {
    let options = SampleOptions::default();
    Layout::of(&entry.sample(&options)?, &options, SmallArrays::AreNoClouds)
}

/// Sentences on what was compared, and what differs.
pub fn compare(a: &Path, b: &Path) -> Result<(String, Vec<Change>)> {
    let options = SampleOptions::default();
    let arms = [recorded::entries(a, &options)?, recorded::entries(b, &options)?];
    let string_keys = arms.each_ref().map(|entries| {
        BTreeSet::from_iter(entries.iter().flat_map(|entry| &entry.strings).map(|(key, _)| key))
    });
    let shared_keys = &string_keys[0] & &string_keys[1];
    let mut by_present = BTreeMap::<String, [Vec<Summary>; 2]>::new();
    let mut cloud_names = [BTreeSet::new(), BTreeSet::new()];
    for (arm, entries) in arms.iter().enumerate() {
        for summary in entries.par_iter().map(Summary::of).collect::<Vec<_>>() {
            let summary = summary?;
            cloud_names[arm].extend(summary.clouds.keys().cloned());
            by_present.entry(present_of(summary.entry, &shared_keys)).or_default()[arm]
                .push(summary);
        }
    }
    let (mut pairs, mut alone) = (Vec::new(), [Vec::new(), Vec::new()]);
    for (present, arms) in &by_present {
        let (own_pairs, own_alone) = pair_up(arms);
        pairs.extend(own_pairs.into_iter().map(|entries| (present, entries)));
        alone
            .iter_mut()
            .zip(own_alone)
            .for_each(|(all, count)| all.extend(std::iter::repeat_n(present, count)));
    }

    let mut changes = Vec::new();
    if let Some(example) = alone.iter().flatten().next() {
        let [first, second] = alone.each_ref().map(Vec::len);
        let line = format!(
            "present_frames: {first} only in the first and {second} only in the second, such as {example}"
        );
        changes.push(Change { key: "present_frames".into(), line });
    }
    let differences =
        |(_, [a, b]): &(_, [&Entry; 2])| Ok(samples::differences(&layout(a)?, &layout(b)?));
    let outcomes: Vec<Result<Vec<Difference>>> = pairs.par_iter().map(differences).collect();
    let mut by_key = IndexMap::<String, Vec<(&String, Difference)>>::new();
    for ((present, _), outcome) in pairs.iter().zip(outcomes) {
        for difference in outcome?.into_iter().unique_by(|own| own.key.clone()) {
            by_key.entry(difference.key.clone()).or_default().push((present, difference));
        }
    }
    changes.extend(by_key.into_iter().map(|(key, all)| {
        let (present, Difference { what, detail, .. }) = &all[0];
        let line = format!(
            "{key}: {} of {} {what}, such as {present} ({detail})",
            all.len(),
            counted(pairs.len(), "sample")
        );
        Change { key, line }
    }));

    let mut remarks = format!(" They have {} in common.", counted(pairs.len(), "sample"));
    let unshared =
        some_of((&cloud_names[0] ^ &cloud_names[1]).iter().map(|name| format!("`{name}`")));
    if cloud_names[0].is_disjoint(&cloud_names[1]) {
        changes.push(Change {
            key: "clouds".into(),
            line: format!("clouds: none is in both arms ({unshared})"),
        });
    } else if !unshared.is_empty() {
        remarks += &format!(" Only one arm has {unshared}, so that was not compared.");
    }
    Ok((remarks, changes))
}

impl<'a> Summary<'a> {
    fn of(entry: &'a Entry) -> Result<Self> {
        let clouds = layout(entry)?.clouds.into_iter();
        let hashed = clouds.map(|cloud| (cloud.name, xxh3_64(bytemuck::cast_slice(&cloud.points))));
        Ok(Self { entry, clouds: hashed.collect() })
    }

    /// How many clouds two samples have the same, and whether they name the same future.
    fn likeness(&self, other: &Self) -> (usize, bool) {
        let same = self.clouds.iter().filter(|(name, hash)| other.clouds.get(*name) == Some(hash));
        let futures =
            |own: &Self| own.entry.futures.iter().map(|id| portable_name(id)).collect_vec();
        (same.count(), futures(self) == futures(other))
    }
}

/// What tells a sample from the others of its arm: its present's id, else the strings under keys
/// that both arms have, else the first scan that it read, else its file's name.
fn present_of(entry: &Entry, shared_keys: &BTreeSet<&String>) -> String {
    let strings = entry.strings.iter().filter(|(key, _)| shared_keys.contains(key));
    let mut ids = entry.present.iter().chain(strings).map(|(_, id)| id).chain(&entry.scans);
    let own = ids.next().map_or_else(|| entry.name.clone(), |id| portable_name(id));
    // A scene's name may come before the frame's.
    let more = entry
        .strings
        .iter()
        .filter(|(key, _)| entry.present.is_none() && shared_keys.contains(key))
        .skip(1);
    [own].into_iter().chain(more.take(2).map(|(_, id)| portable_name(id))).join(" ")
}

/// Pairs the samples of one present, each with its likeliest twin, and counts those left in each arm.
fn pair_up<'a>([ours, theirs]: &[Vec<Summary<'a>>; 2]) -> (Vec<[&'a Entry; 2]>, [usize; 2]) {
    let all = (0..ours.len()).cartesian_product(0..theirs.len());
    let best_first =
        all.sorted_by_cached_key(|&(a, b)| std::cmp::Reverse(ours[a].likeness(&theirs[b])));
    let (mut pairs, mut is_taken) =
        (Vec::new(), [vec![false; ours.len()], vec![false; theirs.len()]]);
    for (a, b) in best_first {
        if !is_taken[0][a] && !is_taken[1][b] {
            (is_taken[0][a], is_taken[1][b]) = (true, true);
            pairs.push([ours[a].entry, theirs[b].entry]);
        }
    }
    // One sample may be stored as a file for each of its futures, all with the same first cloud.
    let left = |arm: &[Summary], is_taken: &[bool]| {
        let first_cloud = |index: usize| {
            arm[index].entry.futures.first().and(arm[index].clouds.first()).ok_or(index)
        };
        let taken =
            BTreeSet::from_iter((0..arm.len()).filter(|&index| is_taken[index]).map(first_cloud));
        (0..arm.len()).map(first_cloud).filter(|own| !taken.contains(own)).unique().count()
    };
    (pairs, [left(ours, &is_taken[0]), left(theirs, &is_taken[1])])
}
