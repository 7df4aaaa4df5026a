//! Finds a dataset's root and format from the scan files that its samples opened.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use strum::VariantArray;

use super::formats::Format;
use crate::support::error::{Error, Result};
use crate::support::{files, limits};

/// How many folders above a scan its dataset's root may be.
const LEVELS: usize = 7;
/// How many scans are looked for in each version's tables.
const PROBES: usize = 32;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Location {
    pub root: PathBuf,
    pub format: Format,
    /// The nuScenes tables that list the scans, where the root has several.
    pub version: Option<String>,
}

/// The dataset that holds most of `scans`, which are absolute paths. Others, such as the objects
/// that an augmentation pastes in, are ignored.
pub fn locate(scans: &[PathBuf]) -> Result<Location> {
    // Links are followed only if need be, since `samples/` is often a link out of its dataset.
    let followed = || scans.iter().filter_map(|scan| scan.canonicalize().ok()).collect_vec();
    let (root, format) = commonest_root(scans)
        .or_else(|| commonest_root(&followed()))
        .ok_or_else(|| not_located(scans.first()))?;
    let version = if format == Format::Nuscenes { version(&root, scans) } else { None };
    Ok(Location { root, format, version })
}

fn commonest_root(scans: &[PathBuf]) -> Option<(PathBuf, Format)> {
    let folders = scans.iter().filter_map(|scan| scan.parent()).counts();
    let roots = (folders.into_iter())
        .filter_map(|(folder, count)| Some((root_above(folder)?, count)))
        .into_grouping_map_by(|((root, _), _)| *root)
        .reduce(|(found, sum), _, (_, count)| (found, sum + count));
    let &((root, format), _) =
        roots.values().max_by_key(|((root, _), count)| (*count, Reverse(*root)))?;
    // A KITTI drive's folder, and its day's, are datasets too. The widest holds every drive.
    if format == Format::KittiRaw {
        let widest = root.ancestors().take(3).take_while(|above| format.loader().recognises(above));
        return Some((widest.last().unwrap_or(root).into(), format));
    }
    // One sequence or split is a dataset too, so scans from several mean the folder above them.
    let has_sibling =
        |parent: &&Path| roots.keys().any(|other| *other != root && other.parent() == Some(parent));
    let parent = root.parent().filter(has_sibling);
    Some((
        parent.filter(|parent| format.loader().recognises(parent)).unwrap_or(root).into(),
        format,
    ))
}

/// The plain folder format comes last, because a KITTI sequence is such a folder too.
fn root_above(folder: &Path) -> Option<(&Path, Format)> {
    (folder.ancestors().take(LEVELS))
        .cartesian_product(Format::VARIANTS.iter().copied())
        .sorted_by_key(|(_, format)| *format == Format::Folder)
        .find(|(root, format)| format.loader().recognises(root))
}

/// The smallest version that lists the scans. `v1.0-mini` is a part of `v1.0-trainval`, with the
/// same poses.
fn version(root: &Path, scans: &[PathBuf]) -> Option<String> {
    let table = |folder: &Path| folder.join("sample_data.json");
    let mut versions = files::subfolders(root, |folder| table(folder).is_file());
    versions.sort_by_key(|name| table(&root.join(name)).metadata().map_or(0, |file| file.len()));
    let (largest, smaller) = versions.split_last().filter(|(_, smaller)| !smaller.is_empty())?;
    let is_lidar = |scan: &&PathBuf| scan.parent().is_some_and(|path| path.ends_with("LIDAR_TOP"));
    let names = scans.iter().filter(is_lidar).filter_map(|scan| scan.file_name()).collect_vec();
    let lists_the_scans = |version: &&String| {
        files::read_bytes(&table(&root.join(version)), limits::TABLE_BYTES).is_ok_and(|text| {
            let mut probes = names.iter().step_by(names.len().div_ceil(PROBES).max(1));
            probes.all(|name| memchr::memmem::find(&text, name.as_encoded_bytes()).is_some())
        })
    };
    Some(smaller.iter().find(lists_the_scans).unwrap_or(largest).clone())
}

fn not_located(example: Option<&PathBuf>) -> Error {
    let cause = match example {
        Some(scan) => format!("no folder above {} has a known layout", scan.display()),
        None => "the samples were not seen to open any scan file".into(),
    };
    Error::new(format!(
        "cannot locate the dataset, because {cause}; set `dataset.path` to its root"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Writes `files` under a new folder, and locates the dataset of those that `opened` picks.
    fn located(
        files: &[(&str, &str)],
        opened: &[usize],
    ) -> Result<(String, Format, Option<String>)> {
        let top = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = top.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        let scans = opened.iter().map(|&index| top.path().join(files[index].0)).collect_vec();
        let Location { root, format, version } = locate(&scans)?;
        Ok((root.strip_prefix(top.path()).unwrap().display().to_string(), format, version))
    }

    #[test]
    fn the_version_is_the_smallest_that_lists_the_scans() {
        let files = [
            ("n/samples/LIDAR_TOP/a.pcd.bin", ""),
            ("n/sweeps/LIDAR_TOP/b.pcd.bin", ""),
            ("n/samples/LIDAR_TOP/c.pcd.bin", ""),
            ("objects/car.bin", ""),
            ("n/v1.0-mini/sample_data.json", "a.pcd.bin"),
            ("n/v1.0-test/sample_data.json", "   c.pcd.bin"),
            ("n/v1.0-trainval/sample_data.json", "a.pcd.bin b.pcd.bin"),
        ];
        let cases: [(&[usize], _); 3] =
            [(&[3, 0], "v1.0-mini"), (&[0, 1], "v1.0-trainval"), (&[2], "v1.0-test")];
        for (opened, version) in cases {
            let expected = ("n".into(), Format::Nuscenes, Some(version.into()));
            assert_eq!(located(&files, opened), Ok(expected));
        }
        assert!(located(&files, &[3]).unwrap_err().to_string().contains("set `dataset.path`"));
    }

    #[test]
    fn a_kitti_sequence_is_not_taken_for_a_plain_folder() {
        let files = [
            ("k/sequences/00/velodyne/000000.bin", ""),
            ("k/sequences/00/poses.txt", ""),
            ("k/sequences/00/calib.txt", ""),
        ];
        assert_eq!(located(&files, &[0]), Ok(("k".into(), Format::Kitti, None)));
    }

    #[test]
    fn scans_of_several_sequences_give_the_folder_above_them() {
        let files = [
            ("f/a/scans/0.bin", ""),
            ("f/b/scans/0.bin", ""),
            ("f/a/poses.txt", ""),
            ("f/b/poses.txt", ""),
        ];
        assert_eq!(located(&files, &[0]), Ok(("f/a".into(), Format::Folder, None)));
        assert_eq!(located(&files, &[0, 1]), Ok(("f".into(), Format::Folder, None)));
    }
}
