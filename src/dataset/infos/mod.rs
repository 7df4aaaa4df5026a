//! Frames and poses from an info pickle, which is what a training pipeline really reads.

mod families;
mod machine;
mod node;

use std::collections::BTreeMap;
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use self::families::Family;
use self::node::Node;
use super::formats::{Contents, Format, Request};
use super::options::DatasetOptions;
use super::pairs::Frames;
use super::sequence::{Frame, Sequence, folder_and_name};
use crate::support::error::{InFile, Result};
use crate::support::{files, limits};

/// Keyframes are half a second apart, so a longer pause is the end of a scene.
const LONGEST_PAUSE_S: f64 = 1.75;
const NO_POSES: &str = "its entries have no ego poses; expected the nuScenes, Lyft or ONCE infos of \
    OpenPCDet or mmdetection3d. Unset `dataset.infos` to use the dataset's own poses";

/// A keyframe, and the sweeps before it that no other has listed.
struct Entry {
    sequence: Option<String>,
    keyframe: Frame,
    sweeps: Vec<Frame>,
}

pub fn read(path: &Path, request: &Request) -> Result<(Format, Contents)> {
    let bytes = files::read_bytes(path, limits::PICKLE_BYTES).in_file(path)?;
    let (format, sequences) = requested(&bytes, request).in_file(path)?;
    let sequences = request.chosen(sequences, |sequence| &sequence.name)?;
    Ok((
        format,
        Contents { sequences, version: request.options.version.clone(), ..Contents::default() },
    ))
}

pub fn sequences(
    bytes: &[u8],
    root: &Path,
    frames: Frames,
) -> Result<(Format, Vec<Sequence>), String> {
    requested(bytes, &Request { root, options: &DatasetOptions::default(), frames })
}

fn requested(bytes: &[u8], request: &Request) -> Result<(Format, Vec<Sequence>), String> {
    let root = request.root;
    let (format, mut entries) = entries(bytes, request)?;
    if format == Format::Nuscenes {
        let mut folders = FxHashMap::default();
        for Entry { keyframe, sweeps, .. } in &mut entries {
            relocate(keyframe, "samples/LIDAR_TOP", root, &mut folders);
            sweeps
                .iter_mut()
                .for_each(|sweep| relocate(sweep, "sweeps/LIDAR_TOP", root, &mut folders));
        }
    }
    Ok((format, grouped(entries)))
}

fn entries(bytes: &[u8], request: &Request) -> Result<(Format, Vec<Entry>), String> {
    let (pickle, value) = machine::load(bytes)?;
    let root = Node { pickle: &pickle, value };
    let list = root.get("infos").or(root.get("data_list")).unwrap_or(root).items();
    let list = list.ok_or("expected a list of frames, or a dict with `infos` or `data_list`")?;
    let family = list.clone().find_map(Family::of).ok_or(NO_POSES)?;
    let in_entry = |index: usize| move |problem: String| format!("entry {index}: {problem}");

    // Resampled infos repeat frames, and a keyframe's sweeps include the keyframe before it.
    let mut seen = FxHashSet::default();
    let mut is_new = |frame: &Frame| match family.format() {
        Format::Once => seen.insert(frame.scan.clone()),
        _ => seen.insert(folder_and_name(&frame.scan.replace('\\', "/")).1.to_owned()),
    };
    let mut entries = Vec::new();
    for (index, node) in list.enumerate() {
        let mut keyframe = family.keyframe(node).map_err(in_entry(index))?;
        keyframe.is_keyframe = !request.options.annotated_only || node.get("annos").is_some();
        if request.wants(&keyframe) && is_new(&keyframe) {
            entries.push((
                index,
                node,
                Entry { sequence: family.sequence(node), keyframe, sweeps: Vec::new() },
            ));
        }
    }
    for (index, node, entry) in entries.iter_mut().filter(|_| request.frames == Frames::All) {
        entry.sweeps = family.sweeps(*node, &entry.keyframe).map_err(in_entry(*index))?;
        entry.sweeps.retain(&mut is_new);
        entry.sweeps.iter_mut().for_each(|sweep| sweep.is_keyframe = false);
    }
    Ok((family.format(), entries.into_iter().map(|(.., entry)| entry).collect()))
}

/// Names the scan by its path under `root`, whatever came before that on the machine that wrote it.
fn relocate(
    frame: &mut Frame,
    usual: &'static str,
    root: &Path,
    known: &mut FxHashMap<(String, &str), String>,
) {
    let stored = frame.scan.replace('\\', "/");
    let (folder, name) = folder_and_name(&stored);
    let folder = known.entry((folder.into(), usual)).or_insert_with(|| {
        let parts: Vec<&str> = folder
            .split('/')
            .rev()
            .take_while(|part| !matches!(*part, "" | "." | ".."))
            .take(8)
            .collect();
        let endings = (1..=parts.len())
            .rev()
            .map(|count| crate::support::words::joined(parts[..count].iter().rev(), "/"));
        let mut candidates = endings.chain([usual.into(), "lidar".into()]);
        candidates.find(|candidate| root.join(candidate).is_dir()).unwrap_or_else(|| usual.into())
    });
    frame.scan = format!("{folder}/{name}");
}

/// Entries that name no sequence are grouped by their log, and cut at pauses.
fn grouped(mut entries: Vec<Entry>) -> Vec<Sequence> {
    let time = |entry: &Entry| entry.keyframe.time_s.unwrap_or(0.0);
    entries.sort_by(|a, b| time(a).total_cmp(&time(b)));
    let mut by_name = BTreeMap::<String, Vec<Frame>>::new();
    let mut open_scene_of_log = FxHashMap::<String, (String, f64)>::default();
    for entry in entries {
        let now = time(&entry);
        let name = entry.sequence.unwrap_or_else(|| {
            // A scan's name starts with its vehicle and log, up to an underscore.
            let log = folder_and_name(&entry.keyframe.scan)
                .1
                .split_once('_')
                .map_or("scene", |(log, _)| log);
            let (name, last) =
                open_scene_of_log.entry(log.into()).or_insert((String::new(), f64::NEG_INFINITY));
            if now - std::mem::replace(last, now) > LONGEST_PAUSE_S {
                *name = format!("{log}@{}", now.floor());
            }
            name.clone()
        });
        by_name.entry(name).or_default().extend(entry.sweeps.into_iter().chain([entry.keyframe]));
    }
    by_name.into_iter().map(|(name, frames)| Sequence::new(name, frames)).collect()
}
