//! What the `[dataset]` table asks of a dataset's root.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use rayon::prelude::*;

use super::{Contents, Format};
use crate::dataset::infos;
use crate::dataset::options::DatasetOptions;
use crate::dataset::pairs::Frames;
use crate::dataset::sequence::Frame;
use crate::support::error::{Error, Result, require};
use crate::support::{files, limits, words};

pub struct Request<'a> {
    pub root: &'a Path,
    pub options: &'a DatasetOptions,
    pub frames: Frames,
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
        let contents = match listed {
            Some((_, mut contents)) => {
                contents.sequences = self.chosen(contents.sequences, |sequence| &sequence.name)?;
                contents.version.clone_from(&options.version);
                format.loader().place(contents, self)?
            }
            None => format.loader().contents(self)?,
        };
        let has_keyframes = contents.sequences.iter().any(|each| !each.keyframes.is_empty());
        require(
            has_keyframes || !options.annotated_only,
            "dataset.annotated_only",
            "no frame has `annos`, so OpenPCDet's loader would keep none; choose an annotated \
             split, or set this key to false",
        )?;
        Ok((format, contents))
    }

    /// The chosen sequences of several info files. One that is in two files is taken from the first.
    pub fn read_infos(&self, paths: &[PathBuf]) -> Result<Contents> {
        let read: Vec<_> = paths.par_iter().map(|path| infos::read(path, self)).collect();
        let read: Vec<_> = read.into_iter().map_ok(|(_, contents)| contents).try_collect()?;
        let columns = read.first().and_then(|contents| contents.columns);
        let sequences = read.into_iter().flat_map(|contents| contents.sequences);
        let sequences = sequences.unique_by(|sequence| sequence.name.clone()).collect();
        let sequences = self.chosen(sequences, |sequence| &sequence.name)?;
        Ok(Contents { sequences, columns, ..Contents::default() })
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
pub fn named<'a>(key: &str, wanted: &str, on_disk: &'a [String]) -> Result<&'a String> {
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

/// The one of `on_disk` that `dataset.version` names, or the only one.
pub fn version(request: &Request, on_disk: &[String]) -> Result<String> {
    match (&request.options.version, on_disk) {
        (Some(wanted), _) => named("dataset.version", wanted, on_disk).cloned(),
        (None, [only]) => Ok(only.clone()),
        (None, several) => {
            let (root, versions) = (request.root.display(), words::some_of(several));
            let problem = format!("{root} has the versions {versions}; set this key to one");
            Err(Error::at_key("dataset.version", problem))
        }
    }
}

/// The sequences that `ImageSets/<split>.txt` lists.
pub fn read_split(root: &Path, split: &str) -> Result<Vec<String>> {
    let folder = root.join("ImageSets");
    let lists = files::names_in(&folder).unwrap_or_default();
    let splits: Vec<_> =
        lists.iter().filter_map(|name| Some(name.strip_suffix(".txt")?.to_owned())).collect();
    let list = folder.join(format!("{}.txt", named("dataset.split", split, &splits)?));
    let text = files::read_text(&list, limits::TABLE_BYTES)?;
    let mut names: Vec<String> = text.split_whitespace().map(str::to_owned).collect();
    names.sort_unstable();
    names.dedup();
    Ok(names)
}
