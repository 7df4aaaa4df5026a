//! OpenPCDet and its forks, such as 3DTrans.

mod bases;
mod transforms;

use std::path::Path;

pub use self::bases::read;
use super::classes;
use super::stated::{self, Entry, InfoFile, Reading, Stated};
use super::steps::is_among;
use super::tree::Node;
use crate::dataset::formats::Format;
use crate::support::error::{Error, Result};
use crate::support::{files, words};

/// The dataset classes that never read `MAX_SWEEPS`.
const WITHOUT_SWEEPS: &str = "ActiveKittiDataset ActiveONCEDataset ActiveWaymoDataset KittiDataset \
    ONCEDataset ONCEDatasetPretrain_ADPT WaymoDataset";

pub fn stated(root: &Node, chosen: Option<(&str, &Node)>, folder: &Path) -> Result<Stated> {
    // A dataset config has the same keys at its top.
    let alone = || root.get("DATASET").map(|_| root);
    let data = chosen.unzip().1.or(root.get("DATA_CONFIG")).or_else(alone).ok_or_else(|| {
        root.source.error("no `DATA_CONFIG` or `DATASET`; expected an OpenPCDet training config")
    })?;
    let class = need(data, "DATASET");
    let class_name = class.clone().and_then(Node::class_name).unwrap_or_default();
    let format = class.clone().and_then(classes::format_of).ok();
    let mut dataset = vec![("dataset.path", path(data, format, folder))];
    if class.clone().is_ok_and(classes::names_its_tables) {
        dataset.push(("dataset.version", stated::text(data.get("VERSION"), "VERSION")));
    } else if let (Some(Format::Once), Ok(class)) = (format, &class) {
        dataset.push(("dataset.split", stated::text(split(data, "train"), "DATA_SPLIT")));
        dataset.push(("dataset.annotated_only", Ok(Some(Entry::new(true, class, class_name)))));
    } else if format == Some(Format::Waymo) {
        let tag = stated::text(data.get("PROCESSED_DATA_TAG"), "PROCESSED_DATA_TAG");
        dataset.push(("dataset.version", tag));
        dataset.push(("dataset.split", stated::text(split(data, "train"), "DATA_SPLIT")));
    }
    let volume = need(data, "POINT_CLOUD_RANGE")
        .and_then(|range| stated::volume(range, "POINT_CLOUD_RANGE"));
    let mut pipeline = vec![("rays.volume", volume), ("pairs.sweeps", sweeps(data, class_name))];
    pipeline.extend(transforms::of(data, class_name).into_readings());
    Ok(Stated {
        format: class.and_then(classes::format_entry).map_err(|error| with_others(error, root)),
        dataset,
        info_files: info_files(data, format),
        others: if chosen.is_none() { other_sections(root) } else { Vec::new() },
        pipeline,
    })
}

/// 3DTrans' further datasets. Which of them are trained on depends on the script that is run.
fn other_sections(root: &Node) -> Vec<Entry> {
    let others = root
        .entries()
        .filter(|(key, data)| key.starts_with("DATA_CONFIG_") && data.entries().next().is_some());
    others.map(|(key, data)| stated::other_dataset(data, key, "DATA_CONFIG")).collect()
}

/// `MAX_SWEEPS` counts the keyframe too. Waymo's past frames are the range `SAMPLE_OFFSET`.
fn sweeps(data: &Node, class: &str) -> Reading {
    if let Some(sequence) = data.get("SEQUENCE_CONFIG")
        && sequence.get("ENABLED").map_or(Ok(false), Node::flag)?
    {
        let range = sequence.need("SAMPLE_OFFSET")?;
        return match range.list()? {
            [first, end] if end.whole() == Ok(0) && first.whole::<i32>()? <= 0 => {
                Ok(Some(Entry::new(first.whole::<i32>()?.unsigned_abs(), range, "SAMPLE_OFFSET")))
            }
            _ => Err(range.unexpected("past frames that end at the present, such as [-3, 0]")),
        };
    }
    let stated = data.get("MAX_SWEEPS").filter(|_| !is_among(class, WITHOUT_SWEEPS));
    let past =
        |node: &Node| Ok(Entry::new(node.whole::<u32>()?.saturating_sub(1), node, "MAX_SWEEPS"));
    stated.map(past).transpose()
}

fn need<'a>(data: &'a Node, key: &str) -> Result<&'a Node> {
    data.need(key).map_err(|error| match data.get(bases::BASE_KEY) {
        Some(base) => {
            Error::new(format!("{error}, and OpenPCDet reads no base of a base ({})", base.source))
        }
        None => error,
    })
}

/// 3DTrans trains on several datasets, of which another may be one that can be loaded.
fn with_others(error: Error, root: &Node) -> Error {
    let is_loadable = |data: &Node| data.need("DATASET").and_then(classes::format_of).is_ok();
    match root.entries().find(|(_, data)| is_loadable(data)) {
        Some((key, _)) => Error::new(format!(
            "{error}; `--set training_dataset={}` takes that section",
            words::printable(key)
        )),
        None => error,
    }
}

fn path(data: &Node, format: Option<Format>, folder: &Path) -> Reading {
    let node = need(data, "DATA_PATH")?;
    let written = node.text()?;
    // OpenPCDet keeps nuScenes and Lyft one level down, in a folder named after the version.
    if let Some(version) = data.get("VERSION").filter(|_| format == Some(Format::Nuscenes)) {
        let nested = format!("{}/{}", written.trim_end_matches('/'), version.text()?);
        let has_scans = |root: &str| files::resolve(folder, root).join("samples").is_dir();
        if has_scans(&nested) || !has_scans(written) {
            return Ok(Some(Entry::path(&nested, folder, node, "DATA_PATH/VERSION")));
        }
    }
    Ok(Some(Entry::path(written, folder, node, "DATA_PATH")))
}

fn split<'a>(data: &'a Node, mode: &str) -> Option<&'a Node> {
    data.get("DATA_SPLIT")?.get(mode)
}

/// `INFO_PATH` is keyed by the split's name on ONCE, and by the mode on nuScenes. 3DTrans'
/// semi-supervised configs train on a `raw` split as well. Waymo's loader reads a file for each segment instead.
fn info_files(data: &Node, format: Option<Format>) -> Result<Vec<InfoFile>> {
    if format == Some(Format::Waymo) {
        return Ok(Vec::new());
    }
    let train = split(data, "train").filter(|_| format == Some(Format::Once));
    let raw = split(data, "raw").map(Node::text).transpose()?;
    let mut files = Vec::new();
    for key in [train.map_or(Ok("train"), Node::text)?].into_iter().chain(raw) {
        for name in stated::info_names(data.get("INFO_PATH").and_then(|paths| paths.get(key)))? {
            files.push(InfoFile::new(name.text()?, None, name, "INFO_PATH"));
        }
    }
    Ok(files)
}
