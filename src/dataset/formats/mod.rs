//! One file for each dataset format, behind [`Loader`].

mod av2;
mod folder;
mod kitti;
mod nuscenes;
mod nuscenes_rows;
pub mod once;

use std::path::Path;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::options::DatasetOptions;
use super::pairs::Frames;
use super::pose::QuaternionOrder;
use super::sequence::{Frame, Sequence};
use super::{infos, raw};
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
    Kitti,
    Av2,
    Folder,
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
            Self::Kitti => &kitti::Kitti,
            Self::Av2 => &av2::Av2,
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

impl Request<'_> {
    pub fn read(&self) -> Result<(Format, Contents)> {
        let (root, options) = (self.root, self.options);
        require(
            root.is_dir(),
            "dataset.path",
            format!("there is no folder {}; set it to the dataset's root", root.display()),
        )?;
        // With an info file, only the scans need be on disk.
        let listed =
            options.infos.as_ref().map(|path| infos::read(&path.resolved(), self)).transpose()?;
        let format = listed
            .as_ref()
            .map_or_else(|| Format::of(root, options.format), |(format, _)| Ok(*format))?;
        let agrees = options.format.is_none_or(|stated| stated == format);
        require(
            agrees,
            "dataset.format",
            format!("the info file is of a {format} dataset; correct one of the two keys"),
        )?;
        for key in options.format_keys() {
            let unused = format!("the {format} format does not take this key; remove it");
            require(format.loader().keys().contains(&key), format!("dataset.{key}"), unused)?;
        }
        let contents = listed.map_or_else(|| format.loader().contents(self), |(_, all)| Ok(all))?;
        let has_keyframes = contents.sequences.iter().any(|each| !each.keyframes.is_empty());
        require(
            has_keyframes || !options.annotated_only,
            "dataset.annotated_only",
            "no frame has `annos`, so OpenPCDet's loader would keep none; choose an annotated \
             split, or set this key to false",
        )?;
        Ok((format, contents))
    }

    /// Sweeps are left out unless they were asked for.
    pub fn wants(&self, frame: &Frame) -> bool {
        frame.is_keyframe || self.frames == Frames::All
    }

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
