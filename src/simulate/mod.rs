//! Writes simulated datasets in both native layouts, with their configs.

mod drive;
mod lidar;
mod nuscenes;
mod once;
mod street;

use std::path::Path;

use crate::support::error::{Error, Result};
use crate::support::files::Staged;

/// A path under the output folder, and the file's contents.
type File = (String, Vec<u8>);

const CONFIGS: [(&str, &str); 4] = [
    ("nuscenes", include_str!("../../configs/nuscenes.toml")),
    ("nuscenes_as_inspected", include_str!("../../configs/nuscenes_as_inspected.toml")),
    ("once", include_str!("../../configs/once.toml")),
    ("once_as_inspected", include_str!("../../configs/once_as_inspected.toml")),
];

#[derive(Debug, Clone, Copy)]
pub struct Simulation {
    pub seed: u64,
    /// Multiplies the returns along each ring.
    pub density: u32,
}

impl Simulation {
    /// Stages `sample_scans/` and `configs/` under `folder`. A file that is there must be the same.
    pub fn stage(self, folder: &Path, staged: &mut Staged) -> Result<()> {
        let street = street::Street::new(self.seed);
        let under = |dataset: &'static str| {
            move |(name, bytes): File| (format!("sample_scans/{dataset}/{name}"), bytes)
        };
        let files = (nuscenes::files(self, &street).into_iter().map(under("nuscenes")))
            .chain(once::files(self, &street).into_iter().map(under("once")))
            .chain(CONFIGS.map(|(name, text)| (format!("configs/{name}.toml"), text.into())));
        let files: Vec<_> = files.map(|(name, bytes)| (folder.join(name), bytes)).collect();
        let differs = |path: &Path, bytes: &[u8]| {
            path.exists() && !std::fs::read(path).is_ok_and(|old| old == bytes)
        };
        if let Some((path, _)) = files.iter().find(|(path, bytes)| differs(path, bytes)) {
            return Err(Error::in_file(
                path,
                "it exists with other contents, so nothing was written; choose an empty folder",
            ));
        }
        files.iter().try_for_each(|(path, bytes)| staged.add(path, bytes))
    }
}

fn json_file(name: String, value: &serde_json::Value) -> File {
    (name, format!("{value:#}\n").into_bytes())
}

/// Nine decimals hide the last-digit differences between platforms' sines.
fn printed<const N: usize>(values: [f64; N]) -> [f64; N] {
    values.map(|value| (value * 1e9).round() / 1e9 + 0.0)
}
