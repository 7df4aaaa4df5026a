//! Frames and poses from an info pickle, which is what a training pipeline really reads.

mod collect;
mod families;
pub mod links;
mod machine;
mod opcodes;
mod value;

use std::io::{Cursor, Read, Seek};
use std::path::Path;

use rustc_hash::FxHashMap;

use self::collect::Collector;
use self::families::{FRAME_KEYS, Family};
pub use self::machine::Wanted;
pub use self::value::Value;
use super::formats::{Contents, Format, Request};
use super::options::DatasetOptions;
use super::pairs::Frames;
use super::sequence::{Frame, Sequence, folder_and_name};
use crate::support::error::{InFile, Result};
use crate::support::{files, limits, words};

const NO_POSES: &str = "its entries have no ego poses; expected the nuScenes, Lyft, ONCE or Waymo \
    infos of OpenPCDet or mmdetection3d, or those of OpenScene. Unset `dataset.infos` to use the \
    dataset's own poses";

/// All the sequences of an info file, with each scan's path as it is stored there.
pub fn read(path: &Path, request: &Request) -> Result<(Format, Contents)> {
    let (file, _) = files::open(path, limits::PICKLE_BYTES).in_file(path)?;
    let (format, mut contents) = contents(file, request).in_file(path)?;
    contents.sequences.iter_mut().for_each(|sequence| sequence.info_file = Some(path.into()));
    Ok((format, contents))
}

/// The same for a pickle in memory.
pub fn sequences(
    bytes: &[u8],
    root: &Path,
    frames: Frames,
) -> Result<(Format, Vec<Sequence>), String> {
    let request = Request { root, options: &DatasetOptions::default(), frames };
    contents(Cursor::new(bytes), &request).map(|(format, contents)| (format, contents.sequences))
}

/// Gives `visit` each entry of an info file, with only what is `wanted` of it.
pub fn for_each_entry(
    path: &Path,
    wanted: &Wanted,
    visit: impl FnMut(&Value) -> Result<(), String>,
) -> Result<()> {
    let (file, _) = files::open(path, limits::PICKLE_BYTES).in_file(path)?;
    machine::for_each_entry(file, wanted, &mut numbered(visit)).in_file(path)
}

/// Puts the entry's number before what `visit` finds wrong with it.
fn numbered(
    mut visit: impl FnMut(&Value) -> Result<(), String>,
) -> impl FnMut(&Value) -> Result<(), String> {
    let mut count = 0;
    move |entry| {
        count += 1;
        visit(entry).map_err(|problem| match &*problem {
            NO_POSES => problem,
            _ => format!("entry {}: {problem}", count - 1),
        })
    }
}

fn contents(source: impl Read + Seek, request: &Request) -> Result<(Format, Contents), String> {
    let (mut collector, mut columns) = (None, None);
    let add = |entry: &Value| {
        if collector.is_none() {
            let family = Family::of(entry).ok_or(NO_POSES)?;
            (collector, columns) = (Some(Collector::new(family, request)), family.columns(entry));
        }
        collector.iter_mut().try_for_each(|collector| collector.add(entry))
    };
    machine::for_each_entry(source, &FRAME_KEYS, &mut numbered(add))?;
    let collector = collector.ok_or("it lists no frame; write the infos again")?;
    let (format, sequences) = (collector.family.format(), collector.into_sequences());
    Ok((format, Contents { sequences, columns, ..Contents::default() }))
}

/// Names each scan by its path under `root`, whatever came before that on the machine that wrote
/// it. `usual` gives the folders to try if no ending of the stored one is there, likeliest first.
pub fn relocate(
    sequences: &mut [Sequence],
    root: &Path,
    usual: impl Fn(&Frame) -> &'static [&'static str],
) {
    let mut known = FxHashMap::<_, String>::default();
    for frame in sequences.iter_mut().flat_map(|sequence| &mut sequence.frames) {
        let (stored, usual) = (frame.scan.replace('\\', "/"), usual(frame));
        let (folder, name) = folder_and_name(&stored);
        let folder = known.entry((folder.to_owned(), usual)).or_insert_with(|| {
            let parts = folder.rsplit('/').take_while(|part| !matches!(*part, "" | "." | ".."));
            let parts: Vec<&str> = parts.take(8).collect();
            let ending = |count| words::joined(parts[..count].iter().rev(), "/");
            let endings = (1..=parts.len()).rev().map(ending);
            let mut candidates = endings.chain(usual.iter().map(|&folder| folder.into()));
            let found = candidates.find(|candidate| root.join(candidate).is_dir());
            found.unwrap_or_else(|| usual[0].into())
        });
        // In place, since there may be millions.
        frame.scan.clear();
        frame.scan.extend([folder, "/", name]);
    }
}
