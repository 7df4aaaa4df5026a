//! Readers of OpenPCDet and mmdetection3d training configs. Nothing in a config is run.

mod chain;
mod classes;
mod folders;
pub(super) mod limits;
mod mmdet3d;
mod openpcdet;
mod python;
pub(super) mod stated;
mod steps;
mod tree;
mod yaml;

use std::path::{Path, PathBuf};

use serde_json::Value;

pub(super) use self::folders::joined;
use self::stated::{Entry, Stated};
use self::tree::Node;
use crate::support::error::{Error, Result};
use crate::support::files;

/// A training config with its bases merged.
pub(super) struct Training {
    root: Node,
    family: Family,
}

enum Family {
    /// `folder` is the one that training is run from.
    OpenPcdet {
        folder: PathBuf,
    },
    Mmdet3d,
}

/// Judged by the file's name alone.
pub fn is_training_config(path: &Path) -> bool {
    matches!(files::extension(path).as_str(), "yaml" | "yml" | "py") && !path.is_dir()
}

/// Every value of a training config, with its bases merged. One that only running the config would
/// tell is the string `<unknown: ...>`, which changes with its source and with its inputs.
pub fn resolved(path: &Path) -> Result<Value> {
    Ok(Training::read(&files::resolve(Path::new(""), &path.to_string_lossy()))?.root.json())
}

impl Training {
    pub fn read(path: &Path) -> Result<Self> {
        if !is_training_config(path) {
            return Err(Error::in_file(path, "expected a training config: .yaml, .yml or .py"));
        }
        if files::extension(path) == "py" {
            return Ok(Self { root: python::read(path)?, family: Family::Mmdet3d });
        }
        let (root, folder) = openpcdet::read(path)?;
        Ok(Self { root, family: Family::OpenPcdet { folder } })
    }

    /// What it states of the dataset at the dotted path `dataset`, or of the one that it trains on.
    pub fn stated(&self, dataset: Option<&str>) -> Result<Stated> {
        let dataset = dataset.map(|path| Ok((path, self.root.at_path(path)?))).transpose()?;
        match &self.family {
            Family::OpenPcdet { folder } => openpcdet::stated(&self.root, dataset, folder),
            Family::Mmdet3d => mmdet3d::stated(&self.root, dataset),
        }
    }

    /// The value at a dotted path, for `[bind]`.
    pub fn bound(&self, path: &str) -> Result<Entry> {
        let node = self.root.at_path(path)?;
        let mut entry = Entry::whole(node, path)?;
        // It may be a path, and those start where training is run.
        entry.place.base = match &self.family {
            Family::OpenPcdet { folder } => folder.clone(),
            Family::Mmdet3d => mmdet3d::working_folder(&self.root, node.text().unwrap_or_default()),
        };
        Ok(entry)
    }
}
