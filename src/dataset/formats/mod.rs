//! One file for each dataset format, behind [`Loader`].

pub mod av2;
mod folder;
mod kitti;
mod kitti360;
mod kitti_files;
mod kitti_raw;
mod nuplan;
pub mod nuscenes;
pub mod nuscenes_rows;
pub mod once;
mod request;
pub mod waymo;

use std::path::Path;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

pub use self::request::Request;
use self::request::{named, read_split, version};
use super::pose::QuaternionOrder;
use super::scan_file::{Returns, ScanFile};
use super::sequence::Sequence;
use crate::geometry::volume::Volume;
use crate::support::error::{Error, Result};
use crate::support::{files, words};

/// A dataset's layout on disk.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Format {
    Nuscenes,
    Once,
    Kitti,
    Av2,
    Waymo,
    Nuplan,
    Kitti360,
    KittiRaw,
    Folder,
}

pub trait Loader: Sync {
    /// What the root of such a dataset holds, for messages.
    fn layout(&self) -> &'static str;

    fn recognises(&self, root: &Path) -> bool;

    /// Which of [`DatasetOptions::format_keys`] it takes.
    fn keys(&self) -> &'static [&'static str];

    fn contents(&self, request: &Request) -> Result<Contents>;

    /// Finds the scans of an info file's frames under the root, and says where their lidars are.
    fn place(&self, contents: Contents, _request: &Request) -> Result<Contents> {
        Ok(contents)
    }

    fn read_returns(&self, file: &ScanFile) -> Result<Returns, String> {
        file.points().map(Returns::from)
    }

    /// Floats for each point of a `.bin` scan.
    fn usual_columns(&self) -> usize {
        4
    }

    fn quaternion_order(&self) -> QuaternionOrder {
        QuaternionOrder::Wxyz
    }

    fn usual_volume(&self) -> Volume {
        Volume([-54.0, -54.0, -5.0, 54.0, 54.0, 3.0])
    }
}

#[derive(Default)]
pub struct Contents {
    pub sequences: Vec<Sequence>,
    pub absent_sequences: Vec<String>,
    pub version: Option<String>,
    /// The floats for each point that an info file states.
    pub columns: Option<usize>,
    /// Says which published mounting stands in for one that the files do not store.
    pub published_mounting: Option<&'static str>,
}

impl Format {
    pub fn loader(self) -> &'static dyn Loader {
        match self {
            Self::Nuscenes => &nuscenes::NuScenes,
            Self::Once => &once::Once,
            Self::Kitti => &kitti::Kitti,
            Self::Av2 => &av2::Av2,
            Self::Waymo => &waymo::Waymo,
            Self::Nuplan => &nuplan::NuPlan,
            Self::Kitti360 => &kitti360::Kitti360,
            Self::KittiRaw => &kitti_raw::KittiRaw,
            Self::Folder => &folder::Folder,
        }
    }

    /// The stated format, or the one that the layout shows.
    fn of(root: &Path, stated: Option<Self>) -> Result<Self> {
        let possible = stated.as_ref().map_or(Self::VARIANTS, std::slice::from_ref);
        possible
            .iter()
            .copied()
            .find(|format| format.loader().recognises(root))
            .ok_or_else(|| unrecognised(root, possible))
    }
}

impl Contents {
    /// Reads the named sequences in parallel. `read` gives `None` for one whose poses are not on disk.
    fn gather(
        names: Vec<String>,
        read: impl Fn(&str) -> Result<Option<Sequence>> + Sync,
    ) -> Result<Self> {
        let outcomes: Vec<_> = names.par_iter().map(|name| read(name)).collect();
        let mut contents = Self::default();
        for (name, outcome) in names.into_iter().zip(outcomes) {
            match outcome? {
                Some(sequence) => contents.sequences.push(sequence),
                None => contents.absent_sequences.push(name),
            }
        }
        Ok(contents)
    }
}

fn unrecognised(root: &Path, formats: &[Format]) -> Error {
    let is_dataset =
        |folder: &Path| formats.iter().any(|format| format.loader().recognises(folder));
    let below = files::subfolders(root, is_dataset).into_iter().map(|name| root.join(name));
    let above = root.ancestors().skip(1).take(3).filter(|folder| is_dataset(folder));
    let hint = match below.chain(above.map(Path::to_owned)).next() {
        Some(folder) => format!("did you mean {}?", folder.display()),
        None => {
            let layouts =
                formats.iter().map(|format| format!("{} ({format})", format.loader().layout()));
            format!("expected {}", words::joined(layouts, ", or "))
        }
    };
    Error::at_key(
        "dataset.path",
        format!("{} is not the root of a dataset; {hint}", root.display()),
    )
}
