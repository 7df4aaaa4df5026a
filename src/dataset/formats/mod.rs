//! One file for each dataset format, behind [`Loader`].

mod nuscenes;
mod nuscenes_rows;
mod once;

use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::options::DatasetOptions;
use super::pairs::Frames;
use super::pose::QuaternionOrder;
use super::raw;
use super::sequence::Sequence;
use crate::geometry::volume::Volume;
use crate::geometry::{Point, Transform};
use crate::support::error::{Error, Result, require};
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
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Format {
    Nuscenes,
    Once,
}

pub trait Loader: Sync {
    /// What the root of such a dataset holds, for messages.
    fn layout(&self) -> &'static str;

    fn recognises(&self, root: &Path) -> bool;

    /// Which of [`DatasetOptions::format_keys`] it takes.
    fn keys(&self) -> &'static [&'static str];

    fn contents(&self, request: &Request) -> Result<Contents>;

    fn read_points(&self, file: &ScanFile) -> Result<Vec<Point>, String> {
        raw::read_points(file.bytes, file.columns.unwrap_or(4))
    }

    fn quaternion_order(&self) -> QuaternionOrder {
        QuaternionOrder::Wxyz
    }

    fn usual_volume(&self) -> Volume {
        Volume([-54.0, -54.0, -5.0, 54.0, 54.0, 3.0])
    }
}

pub struct Request<'a> {
    pub root: &'a Path,
    pub options: &'a DatasetOptions,
    pub frames: Frames,
}

#[derive(Default)]
pub struct Contents {
    pub sequences: Vec<Sequence>,
    pub absent_sequences: Vec<String>,
    pub version: Option<String>,
}

pub struct ScanFile<'a> {
    pub name: &'a str,
    pub bytes: &'a [u8],
    pub columns: Option<usize>,
    /// Takes georeferenced points to the sensor's frame, before they are rounded to `f32`.
    pub scan_from_stored: Transform,
}

impl Format {
    pub fn loader(self) -> &'static dyn Loader {
        match self {
            Self::Nuscenes => &nuscenes::NuScenes,
            Self::Once => &once::Once,
        }
    }

    fn recognised(root: &Path) -> Option<Self> {
        Self::VARIANTS.iter().copied().find(|format| format.loader().recognises(root))
    }

    /// The stated format, or the one that the layout shows.
    pub fn of(root: &Path, options: &DatasetOptions) -> Result<Self> {
        let absent = format!("there is no folder {}; set it to the dataset's root", root.display());
        require(root.is_dir(), "dataset.path", absent)?;
        let format = match options.format {
            // With an info file, only the scans need be on disk.
            Some(format) if options.infos.is_some() || format.loader().recognises(root) => format,
            Some(format) => return Err(unrecognised(root, &[format])),
            None => Self::recognised(root).ok_or_else(|| unrecognised(root, Self::VARIANTS))?,
        };
        for key in options.format_keys() {
            let unused = format!("the {format} format does not take this key; remove it");
            require(format.loader().keys().contains(&key), format!("dataset.{key}"), unused)?;
        }
        Ok(format)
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

impl Request<'_> {
    /// Those of `all` that `dataset.sequences` asks for.
    pub fn chosen<T>(&self, mut all: Vec<T>, name: impl Fn(&T) -> &str) -> Result<Vec<T>> {
        let Some(wanted) = &self.options.sequences else { return Ok(all) };
        // `sequences = [0]` means KITTI's `00`.
        let plain = |name: &str| name.trim_start_matches('0').to_lowercase();
        let present: rustc_hash::FxHashSet<_> = all.iter().map(|item| plain(name(item))).collect();
        if let Some(unknown) = wanted.iter().find(|wanted| !present.contains(&plain(wanted))) {
            let hint = words::suggestion(unknown, all.iter().map(&name));
            return Err(Error::at_key(
                "dataset.sequences",
                format!("no sequence `{unknown}`; {hint}"),
            ));
        }
        let wanted: rustc_hash::FxHashSet<_> = wanted.iter().map(|name| plain(name)).collect();
        all.retain(|item| wanted.contains(&plain(name(item))));
        Ok(all)
    }
}

/// The one of `on_disk` that the key names, in any letter case.
fn named<'a>(key: &str, wanted: &str, on_disk: &'a [String]) -> Result<&'a String> {
    let exact = on_disk.iter().find(|name| *name == wanted);
    exact.or_else(|| on_disk.iter().find(|name| name.eq_ignore_ascii_case(wanted))).ok_or_else(
        || {
            Error::at_key(
                key,
                format!("`{wanted}` is not on disk; {}", words::suggestion(wanted, on_disk)),
            )
        },
    )
}
