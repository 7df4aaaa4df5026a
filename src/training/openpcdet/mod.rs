//! OpenPCDet and its forks, such as 3DTrans.

mod bases;
mod transforms;

use std::path::Path;

pub use self::bases::read;
use super::stated::{self, Entry, InfoFile, Reading, Stated};
use super::tree::Node;
use crate::dataset::formats::Format;
use crate::support::error::{Error, Result};
use crate::support::{files, words};

pub fn stated(root: &Node, chosen: Option<&Node>, folder: &Path) -> Result<Stated> {
    // A dataset config has the same keys at its top.
    let alone = || root.get("DATASET").map(|_| root);
    let data = chosen.or(root.get("DATA_CONFIG")).or_else(alone).ok_or_else(|| {
        root.source.error("no `DATA_CONFIG` or `DATASET`; expected an OpenPCDet training config")
    })?;
    let class = need(data, "DATASET");
    let format = class.clone().and_then(stated::format_of).ok();
    let mut dataset = vec![("dataset.path", path(data, format, folder))];
    if format == Some(Format::Nuscenes) {
        dataset.push(("dataset.version", stated::text(data.get("VERSION"), "VERSION")));
    } else if format == Some(Format::Once) {
        dataset.push(("dataset.split", stated::text(split(data), "DATA_SPLIT")));
    }
    let volume = need(data, "POINT_CLOUD_RANGE")
        .and_then(|range| stated::volume(range, "POINT_CLOUD_RANGE"));
    let mut pipeline = vec![("rays.volume", volume)];
    pipeline.extend(transforms::of(data).into_readings());
    let format_entry =
        class.and_then(stated::format_entry).map_err(|error| with_others(error, root));
    Ok(Stated { format: format_entry, dataset, info_files: info_files(data, format), pipeline })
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
    let is_loadable = |data: &Node| data.need("DATASET").and_then(stated::format_of).is_ok();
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
    // OpenPCDet keeps nuScenes one level down, in a folder named after the version.
    if let Some(version) = data.get("VERSION").filter(|_| format == Some(Format::Nuscenes)) {
        let nested = format!("{}/{}", written.trim_end_matches('/'), version.text()?);
        let has_scans = |root: &str| files::resolve(folder, root).join("samples").is_dir();
        if has_scans(&nested) || !has_scans(written) {
            return Ok(Some(Entry::path(&nested, folder, node, "DATA_PATH/VERSION")));
        }
    }
    Ok(Some(Entry::path(written, folder, node, "DATA_PATH")))
}

fn split(data: &Node) -> Option<&Node> {
    data.get("DATA_SPLIT")?.get("train")
}

/// `INFO_PATH` is keyed by the split's name on ONCE, and by the mode on nuScenes.
fn info_files(data: &Node, format: Option<Format>) -> Result<Vec<InfoFile>> {
    let key =
        split(data).filter(|_| format == Some(Format::Once)).map_or(Ok("train"), Node::text)?;
    let names = data.get("INFO_PATH").and_then(|paths| paths.get(key));
    let names = stated::info_names(names)?.iter();
    names.map(|name| Ok(InfoFile::new(name.text()?, None, name, "INFO_PATH"))).collect()
}
