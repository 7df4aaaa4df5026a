//! Reading with a size limit, and writing whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use tempfile::TempPath;

use super::error::{Error, InFile, Result};

/// Opens a regular file of at most `limit` bytes, and gives its size.
pub fn open(path: &Path, limit: u64) -> io::Result<(File, u64)> {
    // Asked before opening, because opening a pipe can block for ever.
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::other("expected a regular file"));
    }
    let size = metadata.len();
    if size > limit {
        let limit_mib = limit >> 20;
        return Err(io::Error::other(format!(
            "the file has {size} bytes, over the limit of {limit_mib} MiB; check that it is the right file"
        )));
    }
    Ok((File::open(path)?, size))
}

pub fn read_bytes(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let (file, size) = open(path, limit)?;
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size as usize).map_err(io::Error::other)?;
    file.take(size).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Reads UTF-8, or UTF-16 that has a byte-order mark.
pub fn read_text(path: &Path, limit: u64) -> Result<String> {
    let bytes = read_bytes(path, limit).in_file(path)?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(Error::in_file(path, "not UTF-8 text; save it as UTF-8")),
    }
}

pub fn read_json<T: DeserializeOwned>(path: &Path, limit: u64) -> Result<T> {
    serde_json::from_str(&read_text(path, limit)?).map_err(|error| {
        let mend = "the file is damaged or of another layout; restore it from the dataset";
        Error::in_file(path, format!("{error}: {mend}"))
    })
}

/// The names in a folder, sorted, without hidden ones such as macOS's `._` companions.
pub fn names_in(folder: &Path) -> io::Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        if !name.starts_with('.') {
            names.push(name);
        }
    }
    names.sort_unstable();
    Ok(names)
}

/// The names of the subfolders that satisfy `wanted`; none if `folder` cannot be listed.
pub fn subfolders(folder: &Path, wanted: impl Fn(&Path) -> bool) -> Vec<String> {
    let mut names = names_in(folder).unwrap_or_default();
    names.retain(|name| wanted(&folder.join(name)));
    names
}

/// The file's extension in lower case, or nothing.
pub fn extension(path: impl AsRef<Path>) -> String {
    let extension = path.as_ref().extension().unwrap_or_default();
    extension.to_string_lossy().to_ascii_lowercase()
}

/// A path as the user wrote it, with `~` expanded, taken from `base` if it is relative.
pub fn resolve(base: &Path, written: &str) -> PathBuf {
    base.join(shellexpand::tilde(written).as_ref())
}

/// Where a text's lines end.
pub struct Lines(Vec<usize>);

impl Lines {
    pub fn of(text: &str) -> Self {
        Self(memchr::memchr_iter(b'\n', text.as_bytes()).collect())
    }

    /// The line, from 1, that holds a byte.
    pub fn at(&self, offset: usize) -> usize {
        1 + self.0.partition_point(|&end| end < offset)
    }
}

/// Files that replace their destinations only once all are written. Dropping it removes them.
#[derive(Default)]
pub struct Staged {
    new: Vec<(TempPath, PathBuf)>,
    outdated: Vec<PathBuf>,
}

impl Staged {
    pub fn add(&mut self, destination: &Path, bytes: &[u8]) -> Result<()> {
        let staged = stage(destination, bytes).map_err(|error| {
            Error::in_file(destination, format!("cannot write it, so nothing was changed: {error}"))
        })?;
        self.new.push((staged, destination.to_owned()));
        Ok(())
    }

    /// Marks a file to be removed once the new ones are in place.
    pub fn remove(&mut self, path: PathBuf) {
        self.outdated.push(path);
    }

    pub fn commit(self) -> Result<()> {
        for (staged, destination) in self.new {
            staged.persist(&destination).in_file(&destination)?;
        }
        self.outdated.iter().try_for_each(|path| fs::remove_file(path).in_file(path))
    }
}

/// Refuses a folder that could not be made or written in, before any time is spent on its contents.
pub fn check_writable(folder: &Path) -> Result<()> {
    let mut above = folder.ancestors().filter(|path| path.symlink_metadata().is_ok());
    let nearest = above.next().unwrap_or(Path::new("."));
    if !nearest.is_dir() {
        return Err(Error::in_file(nearest, "this is a file, and the output needs a folder there"));
    }
    tempfile::tempfile_in(nearest).map(drop).map_err(|error| {
        Error::in_file(nearest, format!("cannot write there, so choose another folder: {error}"))
    })
}

fn stage(destination: &Path, bytes: &[u8]) -> io::Result<TempPath> {
    if destination.is_dir() {
        return Err(io::Error::other("a folder has that name"));
    }
    let folder = Path::new(".").join(destination.parent().unwrap_or(Path::new("")));
    fs::create_dir_all(&folder)?;
    // Opened as any new file is, so that the user's umask decides who may read it.
    let staged = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    let (file, path) = staged.into_parts();
    let mut writer = BufWriter::new(file);
    writer.write_all(bytes)?;
    writer.into_inner()?.sync_data()?;
    Ok(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_batch_keeps_the_earlier_files_and_leaves_nothing_behind() {
        let folder = tempfile::tempdir().unwrap();
        let kept = folder.path().join("kept");
        fs::write(&kept, "old").unwrap();
        let mut staged = Staged::default();
        staged.add(&kept, b"new").unwrap();
        assert!(staged.add(&kept.join("under-a-file"), b"").is_err());
        drop(staged);
        assert_eq!(fs::read_to_string(&kept).unwrap(), "old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
