//! Recordings: the samples that a pipeline really emitted, and what it must have done to make them.

mod diagnosis;
pub mod file;
pub mod recover;
mod rows;

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use self::file::SampleFile;
use crate::dataset::Dataset;
use crate::dataset::lookup::find_frames;
use crate::dataset::pairs::{Pair, PairOptions, Selection, presents, tally};
use crate::dataset::sequence::{FrameId, Skip};
use crate::support::error::{Error, InFile, Result};
use crate::support::files;

/// A sample, of which only the ids have been read.
pub struct Entry {
    pub path: PathBuf,
    pub present_id: String,
    pub future_id: Option<String>,
}

pub struct Recording(pub Vec<Entry>);

impl Recording {
    pub fn open(folder: &Path) -> Result<Self> {
        let folder = &files::resolve(Path::new(""), &folder.to_string_lossy());
        let mut names = files::names_in(folder)
            .map_err(|error| format!("{error}; expected a recording's folder"))
            .in_file(folder)?;
        names.retain(|name| files::extension(name) == "npz");
        if names.is_empty() {
            return Err(Error::in_file(
                folder,
                "no .npz sample here; run the pipeline with its recorder first",
            ));
        }
        let entry = |name: String| {
            let path = folder.join(name);
            let (present_id, future_id) = SampleFile::open(&path)?.ids()?;
            Ok(Entry { path, present_id, future_id })
        };
        let entries: Vec<Result<Entry>> = names.into_par_iter().map(entry).collect();
        entries.into_iter().collect::<Result<_>>().map(Self)
    }

    /// The pairs that the samples name, in dataset order, and beside them the samples' files.
    pub fn select(
        &self,
        dataset: &Dataset,
        options: &PairOptions,
    ) -> Result<(Selection, Vec<PathBuf>)> {
        let ids = self.0.iter().flat_map(|entry| {
            [&entry.present_id, entry.future_id.as_ref().unwrap_or(&entry.present_id)]
        });
        let ids: Vec<&str> = ids.map(String::as_str).collect();
        let (found, wanted) = (find_frames(dataset, &ids), presents(dataset, options)?);
        let (mut samples, mut skips) = (Vec::new(), Vec::new());
        for (index, entry) in self.0.iter().enumerate() {
            let frame = |key, at: usize| {
                only_frame(dataset, ids[at], &found[at])
                    .map_err(|problem| format!("`{key}`: {problem}"))
                    .in_file(&entry.path)
            };
            let pair = Pair {
                present: frame("present_id", 2 * index)?,
                future: frame("future_id", 2 * index + 1)?,
            };
            let no_future = entry
                .future_id
                .is_none()
                .then(|| (Skip::NoFuture, dataset.frame(pair.present).scan.as_str()));
            match no_future.or_else(|| dataset.obstacle(pair)) {
                _ if wanted.binary_search(&pair.present).is_err() => {}
                Some((reason, scan)) => skips.push((reason, 1, scan)),
                None => samples.push((pair, entry.path.clone())),
            }
        }
        samples.sort_unstable();
        let (pairs, paths): (Vec<_>, _) = samples.into_iter().unzip();
        Ok((
            Selection { eligible: pairs.len() + skips.len(), pairs, set_aside: tally(skips) },
            paths,
        ))
    }
}

fn only_frame(dataset: &Dataset, id: &str, found: &[FrameId]) -> Result<FrameId, String> {
    match found {
        [] => Err(dataset.unknown_frame(id)),
        [only] => Ok(*only),
        [one, other, ..] => Err(format!(
            "`{id}` could be {} or {}; record the scan's path, or set `dataset.sequences`",
            dataset.frame(*one).scan,
            dataset.frame(*other).scan
        )),
    }
}
