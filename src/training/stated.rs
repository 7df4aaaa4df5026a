//! What a training config states, in the audit config's terms.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::limits::DATASETS;
use super::tree::Node;
use crate::dataset::formats::Format;
use crate::support::error::Result;
use crate::support::place::Place;
use crate::support::words;

/// A value for one key of the audit config.
pub struct Entry {
    pub value: Value,
    pub place: Place,
    /// Where each item of a list came from.
    pub item_places: Vec<Place>,
}

impl Entry {
    /// `name` is what the training config calls it.
    pub(super) fn new(value: impl Into<Value>, node: &Node, name: &str) -> Self {
        let place = Place { label: node.source.to_string(), note: name.into(), ..Place::default() };
        Self { value: value.into(), place, item_places: Vec::new() }
    }

    pub(super) fn path(written: &str, base: &Path, node: &Node, name: &str) -> Self {
        let mut entry = Self::new(written, node, name);
        entry.place.base = base.into();
        entry
    }

    pub(super) fn list(items: Vec<Self>) -> Option<Self> {
        let place = Place { note: String::new(), ..items.first()?.place.clone() };
        let (values, item_places) = items.into_iter().map(|item| (item.value, item.place)).unzip();
        Some(Self { value: Value::Array(values), place, item_places })
    }
}

/// `None` if the config does not state it, and an error if it does so in a way that cannot be read.
/// That error matters only if nothing else gives the key.
pub type Reading = Result<Option<Entry>>;

pub struct Stated {
    /// An error for a dataset that cannot be loaded.
    pub format: Result<Entry>,
    /// By key, the rest of `[dataset]`, but for `infos`.
    pub dataset: Vec<(&'static str, Reading)>,
    pub info_files: Result<Vec<InfoFile>>,
    /// By key, what holds on any dataset.
    pub pipeline: Vec<(&'static str, Reading)>,
}

/// A training info file, which may not be on disk.
pub struct InfoFile {
    pub name: String,
    /// What `name` is relative to; `None` for the dataset's root, wherever that turns out to be.
    pub folder: Option<PathBuf>,
    pub place: Place,
}

impl InfoFile {
    pub(super) fn new(name: &str, folder: Option<PathBuf>, node: &Node, key: &str) -> Self {
        Self { name: name.into(), folder, place: Entry::new(name, node, key).place }
    }
}

/// The names in a list of info files, or the one name.
pub(super) fn info_names(node: Option<&Node>) -> Result<&[Node]> {
    let names = node.map(Node::one_or_more).unwrap_or_default();
    match names.get(DATASETS) {
        Some(name) => Err(name.source.error(format!("past the limit of {DATASETS} info files"))),
        None => Ok(names),
    }
}

/// The format that a dataset class reads. Forks name theirs after the one that they extend.
pub(super) fn format_of(class: &Node) -> Result<Format> {
    let name = class.class_name()?;
    if name.to_lowercase().contains("nuscenes") {
        Ok(Format::Nuscenes)
    } else if name.contains("ONCE") || name.contains("Once") || name.starts_with("once") {
        Ok(Format::Once)
    } else {
        let reason = match name.to_lowercase() {
            kitti if kitti.contains("kitti") && !kitti.contains("semantic") => {
                "is KITTI object detection, which has no sequences or poses"
            }
            _ => "is neither nuScenes nor ONCE, whose layouts are the ones that can be imported",
        };
        Err(class.source.error(format!("the dataset `{}` {reason}", words::printable(name))))
    }
}

pub(super) fn format_entry(class: &Node) -> Result<Entry> {
    Ok(Entry::new(format_of(class)?.to_string(), class, class.class_name()?))
}

pub(super) fn volume(range: &Node, name: &str) -> Reading {
    Ok(Some(Entry::new(range.numbers::<6>()?.to_vec(), range, name)))
}

pub(super) fn text(node: Option<&Node>, name: &str) -> Reading {
    node.map(|node| Ok(Entry::new(node.text()?, node, name))).transpose()
}
