//! Finds frames by the names that users give them: a path, a file name, a token or a frame id.

use rustc_hash::FxHashMap;

use super::sequence::{Frame, FrameId};
use super::{Dataset, SCAN_EXTENSIONS};

/// The frames that each of `names` could mean: none if it is unknown, several if it is ambiguous.
pub fn find_frames(dataset: &Dataset, names: &[&str]) -> Vec<Vec<FrameId>> {
    let mut by_stem: FxHashMap<&str, Vec<FrameId>> =
        names.iter().map(|name| (stem(name), Vec::new())).collect();
    for (id, frame) in dataset.frames() {
        for name in std::iter::once(&frame.scan).chain(&frame.tokens) {
            if let Some(found) = by_stem.get_mut(stem(name))
                && found.last() != Some(&id)
            {
                found.push(id);
            }
        }
    }
    let nearest = |name: &&str| {
        let mut found = by_stem[stem(name)].clone();
        let shared = |id: &FrameId| shared_folders(name, &dataset.frame(*id).scan);
        let most = found.iter().map(shared).max();
        found.retain(|id| Some(shared(id)) == most);
        found
    };
    names.iter().map(nearest).collect()
}

/// Whether `name` is the path of `scan`, the end of it, or its frame id.
pub fn names_scan(name: &str, scan: &str) -> bool {
    let folders = parts_from_last(name).count().min(parts_from_last(scan).count()) - 1;
    stem(name) == stem(scan) && shared_folders(name, scan) == folders
}

/// Whether a string that was found to name this frame does so beyond doubt. A bare number must have
/// its leading zeros, or KITTI's sequence `00` would name its scan `000000`.
pub fn is_spelt_out(text: &str, frame: &Frame) -> bool {
    let text = text.trim();
    let is_its_number = |name: &String| {
        parts_from_last(name).next().and_then(|file| file.split('.').next()) == Some(text)
    };
    !text.bytes().all(|byte| byte.is_ascii_digit())
        || std::iter::once(&frame.scan).chain(&frame.tokens).any(is_its_number)
}

/// What two names of one frame share, whichever machine they were written on.
pub fn portable_name(name: &str) -> String {
    let folders: Vec<&str> = parts_from_last(name).skip(1).take(2).collect();
    crate::support::words::joined(folders.into_iter().rev().chain([stem(name)]), "/")
}

fn parts_from_last(path: &str) -> impl Iterator<Item = &str> {
    path.trim().rsplit(['/', '\\'])
}

/// A file's name without its extensions, and without leading zeros, which an integer id loses.
pub fn stem(path: &str) -> &str {
    let mut name = parts_from_last(path).next().unwrap_or(path);
    while let Some((rest, extension)) = name.rsplit_once('.')
        && (SCAN_EXTENSIONS.iter().chain(&["pcd", "feather"]))
            .any(|known| extension.eq_ignore_ascii_case(known))
    {
        name = rest;
    }
    name.trim_start_matches('0')
}

/// How many of the folders above the file the two paths have in common.
fn shared_folders(one: &str, other: &str) -> usize {
    let pairs = parts_from_last(one).zip(parts_from_last(other)).skip(1);
    pairs.take_while(|(a, b)| a == b).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_frame_share_a_stem() {
        for name in ["94", "000094", "000094.bin", "/a/b/000094.pcd.bin", "C:\\b\\000094.BIN"] {
            assert_eq!(stem(name), "94", "{name}");
        }
        assert_eq!(stem("scans/12.5.laz"), "12.5");
    }
}
