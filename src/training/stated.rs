//! What a training config states, in the audit config's terms.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::limits::DATASETS;
use super::tree::Node;
use crate::support::error::Result;
use crate::support::place::Place;

/// A value for one key of the audit config.
pub struct Entry {
    pub value: Value,
    pub place: Place,
    /// Where each of its parts came from, by what follows the key: `[2]`, or `[2].scale`.
    pub parts: Vec<(String, Place)>,
}

impl Entry {
    /// `name` is what the training config calls it.
    pub(super) fn new(value: impl Into<Value>, node: &Node, name: &str) -> Self {
        let place = Place { label: node.source.to_string(), note: name.into(), ..Place::default() };
        Self { value: value.into(), place, parts: Vec::new() }
    }

    /// A value as it stands in the training config, with the line of every part.
    pub(super) fn whole(node: &Node, name: &str) -> Result<Self> {
        let mut entry = Self::new(node.constant()?, node, name);
        let mut pending = vec![(String::new(), node)];
        while let Some((part, node)) = pending.pop() {
            let items = node.list().unwrap_or_default().iter().enumerate();
            pending.extend(items.map(|(index, item)| (format!("{part}[{index}]"), item)));
            pending.extend(node.entries().map(|(key, item)| (format!("{part}.{key}"), item)));
            if !part.is_empty() {
                entry.parts.push((part, Self::new((), node, name).place));
            }
        }
        Ok(entry)
    }

    pub(super) fn path(written: &str, base: &Path, node: &Node, name: &str) -> Self {
        let mut entry = Self::new(written, node, name);
        entry.place.base = base.into();
        entry
    }

    pub fn list(items: Vec<Self>) -> Option<Self> {
        let place = Place { note: String::new(), ..items.first()?.place.clone() };
        let numbered = items.into_iter().enumerate();
        let (values, parts) =
            numbered.map(|(index, item)| (item.value, (format!("[{index}]"), item.place))).unzip();
        Some(Self { value: Value::Array(values), place, parts })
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
    /// The other datasets that training reads, each as [`other_dataset`] describes it.
    pub others: Vec<Entry>,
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

/// An item of `unaudited`, for the dataset at the dotted path `other`.
pub(super) fn other_dataset(node: &Node, other: &str, audited: &str) -> Entry {
    let sentence = format!(
        "The training config has the dataset `{other}` too, and only `{audited}` was audited. Audit \
         each in turn by naming it in `training_dataset`."
    );
    Entry::new(sentence, node, "")
}

pub(super) fn volume(range: &Node, name: &str) -> Reading {
    Ok(Some(Entry::new(range.numbers::<6>()?.to_vec(), range, name)))
}

pub(super) fn text(node: Option<&Node>, name: &str) -> Reading {
    node.map(|node| Ok(Entry::new(node.text()?, node, name))).transpose()
}
