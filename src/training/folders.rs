//! Finds the folder that training is run from, which a training config's paths start at.

use std::path::{Component, Path, PathBuf};

use super::limits::PATH_BYTES;
use crate::support::files;

/// The folders above a file, nearest first: those above its name, then those above a link's target.
pub fn above(file: &Path) -> Vec<PathBuf> {
    let named = Path::new(".").join(file).parent().and_then(|folder| folder.canonicalize().ok());
    let real = file.canonicalize().ok().and_then(|file| Some(file.parent()?.to_owned()));
    named.iter().chain(&real).flat_map(|folder| folder.ancestors()).map(from_here).collect()
}

/// The first of `candidates` from which `written` exists, or else the first.
pub fn holding(candidates: &[PathBuf], written: &str) -> PathBuf {
    let found = candidates
        .iter()
        .find(|folder| files::resolve(&Path::new(".").join(folder), written).exists());
    found.or(candidates.first()).cloned().unwrap_or_default()
}

/// `written` from `folder`, without the steps up that can safely be taken at once.
pub fn joined(folder: &Path, written: &str) -> PathBuf {
    let whole = files::resolve(folder, written);
    if written.len() > PATH_BYTES {
        return whole;
    }
    let mut path = PathBuf::new();
    for part in whole.components() {
        // Up from a link is up from its target, so that step has to stay.
        let is_folder = || path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir());
        match part {
            Component::CurDir => {}
            Component::ParentDir if path.file_name().is_some() && is_folder() => drop(path.pop()),
            _ => path.push(part),
        }
    }
    path
}

/// An absolute path as seen from the current folder, if the two are near each other.
fn from_here(path: &Path) -> PathBuf {
    let here = std::env::current_dir().and_then(|here| here.canonicalize()).unwrap_or_default();
    let is_near = here.components().take(2).eq(path.components().take(2));
    pathdiff::diff_paths(path, here).filter(|_| is_near).unwrap_or_else(|| path.into())
}
