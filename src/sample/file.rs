//! Reads the arrays of one `.npz` file.

use std::io::{BufReader, Read, Seek};
use std::path::Path;

use zip::ZipArchive;

use super::{NamedArray, Sample};
use crate::support::error::{Error, InFile, Result};
use crate::support::{files, limits};

/// `wanted` is asked about each array's name and unpacked size.
pub fn open(path: &Path, wanted: impl Fn(&str, u64) -> bool) -> Result<Sample> {
    let (file, _) = files::open(path, limits::SAMPLE_BYTES).in_file(path)?;
    read(path, BufReader::new(file), wanted)
}

pub fn read(
    path: &Path,
    reader: impl Read + Seek,
    wanted: impl Fn(&str, u64) -> bool,
) -> Result<Sample> {
    let not_whole = |error| format!("not a whole .npz file ({error}); remove it, or record again");
    let mut archive = ZipArchive::new(reader).map_err(not_whole).in_file(path)?;
    if archive.len() > limits::ARRAYS_IN_SAMPLE {
        let limit = limits::ARRAYS_IN_SAMPLE;
        let problem = format!("it has {} arrays, over the limit of {limit}", archive.len());
        return Err(Error::in_file(path, problem));
    }
    let mut sample = Sample { path: path.into(), arrays: Vec::new() };
    let mut room = limits::SAMPLE_BYTES;
    for index in 0..archive.len() {
        let entry = archive.by_index(index).map_err(not_whole).in_file(path)?;
        let name = entry.name().map_err(not_whole).in_file(path)?;
        let (name, size) = (name.strip_suffix(".npy").unwrap_or(&name).to_owned(), entry.size());
        if !wanted(&name, size) {
            continue;
        }
        if size > limits::SCAN_BYTES.min(room) {
            let problem = format!(
                "it unpacks to {size} bytes, over the limit of {} MiB for an array or {} MiB for a \
                 sample; if it is no cloud, add it to `sample.ignore`",
                limits::SCAN_BYTES >> 20,
                limits::SAMPLE_BYTES >> 20
            );
            return Err(sample.error(&name, problem));
        }
        room -= size;
        let mut bytes = Vec::with_capacity(size as usize + 1);
        // One byte more than is promised, so that the end is reached and the checksum is checked.
        entry.take(size + 1).read_to_end(&mut bytes).map_err(|error| {
            sample.error(&name, format!("it cannot be unpacked ({error}); record it again"))
        })?;
        sample.arrays.push(NamedArray::new(name, bytes));
    }
    Ok(sample)
}
