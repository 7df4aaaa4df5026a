//! A recording: its samples' files, and the scans that their ids name.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::options::{SampleOptions, covers, lists};
use super::{Sample, file, keys};
use crate::dataset::Dataset;
use crate::dataset::array::Kind;
use crate::dataset::lookup::{find_frames, is_spelt_out};
use crate::dataset::sequence::FrameId;
use crate::support::error::{Error, InFile, Result};
use crate::support::files;

/// An array of ids is small, so a larger one is not unpacked in the search for them.
const ID_BYTES: u64 = 256 << 10;
const DEEPEST_FOLDER: usize = 16;
/// In a dataset with no more scans than this, a sample without ids is tried against them all.
const FEW_SCANS: usize = 32;

/// A sample, of which only the ids have been read.
pub struct Entry {
    pub path: PathBuf,
    /// Its path under the recording's folder.
    pub name: String,
    /// The present's id, with the key that holds it.
    pub present: Option<(String, String)>,
    pub futures: Vec<String>,
    /// The ids in `scans`.
    pub scans: Vec<String>,
    /// The user's file and line that read each of `scans`.
    read_at: Vec<String>,
    /// Every other string, with the key that holds it.
    pub strings: Vec<(String, String)>,
}

/// The scans that a sample's ids name.
#[derive(Debug, Clone, Default)]
pub struct NamedScans {
    /// The present, if a key says that it is.
    pub stated_present: Option<FrameId>,
    /// The scan that the sample's own strings name, if they name only one.
    pub only_mentioned: Option<FrameId>,
    /// Those in `future_id`.
    pub futures: Vec<FrameId>,
    /// Those that the sample says it drew on, which must be readable.
    pub drawn_on: Vec<FrameId>,
    /// All of the above and any other that is mentioned, likeliest first.
    pub all: Vec<FrameId>,
    pub read_at: FxHashMap<FrameId, String>,
}

impl NamedScans {
    pub fn present(&self) -> Option<FrameId> {
        self.stated_present.or(self.only_mentioned)
    }
}

/// The samples in a folder and its subfolders, by name.
pub fn entries(folder: &Path, options: &SampleOptions) -> Result<Vec<Entry>> {
    let folder = &files::resolve(Path::new(""), &folder.to_string_lossy());
    let names = sample_names(folder, DEEPEST_FOLDER)?;
    if names.is_empty() {
        let mend = "no .npz sample here; run the pipeline with its recorder first";
        return Err(Error::in_file(folder, mend));
    }
    let read = |name: String| Entry::read(folder.join(&name), name, options);
    // Collected first, so that the error shown does not depend on the threads.
    let entries: Vec<Result<Entry>> = names.into_par_iter().map(read).collect();
    entries.into_iter().collect()
}

fn sample_names(folder: &Path, depth: usize) -> Result<Vec<String>> {
    let not_a_folder = |error| format!("{error}; expected a recording's folder");
    let mut found = Vec::new();
    for name in files::names_in(folder).map_err(not_a_folder).in_file(folder)? {
        let path = folder.join(&name);
        if !path.is_dir() {
            found.extend(Some(name).filter(|name| files::extension(name) == "npz"));
            continue;
        }
        let too_deep =
            || format!("folders are nested over {DEEPEST_FOLDER} deep; is a link in a loop?");
        let below = sample_names(&path, depth.checked_sub(1).ok_or_else(too_deep).in_file(&path)?)?;
        found.extend(below.into_iter().map(|own| format!("{name}/{own}")));
    }
    Ok(found)
}

impl Entry {
    fn read(path: PathBuf, name: String, options: &SampleOptions) -> Result<Self> {
        let sample = file::open(&path, |name, size| {
            !lists(&options.ignore, name) && (size <= ID_BYTES || name.starts_with(keys::SCANS))
        })?;
        let present_key = options.present.as_deref().unwrap_or(keys::PRESENT_ID);
        let present = sample.arrays.iter().find(|named| covers(present_key, &named.name));
        let present = present.map(|named| match named.array().and_then(|array| array.text()) {
            Ok(id) => Ok((named.name.clone(), id)),
            Err(problem) => Err(sample.error(&named.name, problem)),
        });
        // A pipeline may call its own clouds `scans`.
        let is_list = |kind| kind != Kind::Float;
        let lists_scans = sample
            .get(keys::SCANS)
            .is_some_and(|named| named.array().ok().is_none_or(|array| is_list(array.kind())));
        Ok(Self {
            present: present.transpose()?,
            futures: sample.texts(keys::FUTURE_ID)?,
            scans: if lists_scans { sample.texts(keys::SCANS)? } else { Vec::new() },
            read_at: sample.texts(keys::SCANS_READ_AT)?,
            strings: own_strings(&sample),
            path,
            name,
        })
    }

    /// Every array but the ignored ones.
    pub fn sample(&self, options: &SampleOptions) -> Result<Sample> {
        file::open(&self.path, |name, _| !lists(&options.ignore, name))
    }

    fn ids(&self) -> impl Iterator<Item = &str> {
        let keyed = self.present.iter().chain(&self.strings).map(|(_, id)| id);
        keyed.chain(&self.futures).chain(&self.scans).map(String::as_str)
    }

    fn named_scans(
        &self,
        dataset: &Dataset,
        frames_of: &FxHashMap<&str, Vec<FrameId>>,
    ) -> Result<NamedScans> {
        let only = |key: &str, id: &str| {
            only_frame(dataset, id, &frames_of[id])
                .map_err(|problem| Error::in_file(&self.path, format!("`{key}`: {problem}")))
        };
        let stated_present = self.present.as_ref().map(|(key, id)| only(key, id)).transpose()?;
        let futures: Vec<_> =
            self.futures.iter().map(|id| only(keys::FUTURE_ID, id)).try_collect()?;
        let (mut drawn_on, mut read_at) = (Vec::from_iter(stated_present), FxHashMap::default());
        drawn_on.extend(&futures);
        for (index, id) in self.scans.iter().enumerate() {
            // Of the files that a sample was seen to open, some are labels or maps.
            let place = self.read_at.get(index);
            if place.is_none() || !frames_of[id.as_str()].is_empty() {
                let frame = only(keys::SCANS, id)?;
                drawn_on.push(frame);
                read_at.extend(place.map(|place| (frame, place.clone())));
            }
        }
        let mentioned_by = |(_, text): &'_ (String, String)| {
            let frames = frames_of[text.as_str()].iter().copied();
            Vec::from_iter(frames.filter(|&id| is_spelt_out(text, dataset.frame(id))))
        };
        let mentioned: Vec<FrameId> = self.strings.iter().flat_map(mentioned_by).unique().collect();
        let only_mentioned = mentioned.iter().copied().exactly_one().ok();
        let likeliest = stated_present.or(only_mentioned).into_iter();
        let mut all: Vec<_> = likeliest.chain(drawn_on.clone()).chain(mentioned).unique().collect();
        if all.is_empty() {
            let on_disk = dataset.frames().filter(|(_, frame)| frame.on_disk).map(|(id, _)| id);
            all = Some(Vec::from_iter(on_disk.take(FEW_SCANS + 1)))
                .filter(|all| all.len() <= FEW_SCANS)
                .unwrap_or_default();
        }
        if all.is_empty() {
            return Err(Error::in_file(
                &self.path,
                "nothing in this sample names a scan of the dataset; record the paths of its scans \
                 under the key `scans`, or name the array that holds the present's id with \
                 `sample.present`",
            ));
        }
        Ok(NamedScans { stated_present, only_mentioned, futures, drawn_on, all, read_at })
    }
}

/// The scans that each entry names.
pub fn named_scans(entries: &[Entry], dataset: &Dataset) -> Result<Vec<NamedScans>> {
    let ids: Vec<&str> = entries.iter().flat_map(Entry::ids).unique().collect();
    let frames_of = ids.iter().copied().zip(find_frames(dataset, &ids)).collect();
    entries.iter().map(|entry| entry.named_scans(dataset, &frames_of)).collect()
}

fn own_strings(sample: &Sample) -> Vec<(String, String)> {
    let reserved = [keys::SCANS, keys::SCANS_READ_AT, keys::NOT_STORED, keys::FUTURE_ID];
    let mut strings = Vec::new();
    for named in sample.arrays.iter().filter(|named| !reserved.contains(&named.name.as_str())) {
        let array = named.array().ok().filter(|array| array.kind() == Kind::Text);
        let texts = array.and_then(|array| array.texts().ok()).unwrap_or_default();
        let texts = texts.into_iter().filter(|text| !text.is_empty());
        strings.extend(texts.map(|text| (named.name.clone(), text)));
    }
    strings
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
