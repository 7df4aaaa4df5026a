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

const CONFIGS: [(&str, &str); 5] = [
    ("nuscenes_sweeps", include_str!("../../configs/nuscenes_sweeps.toml")),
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
    /// Keyframes in the first nuScenes scene. The other drives grow and shrink with it.
    pub length: i32,
    /// How many of the nine sweeps before each nuScenes keyframe are written.
    pub sweeps: u32,
}

impl Simulation {
    pub const USUAL_LENGTH: i32 = 8;

    /// The half-second steps by which every drive starts earlier than usual. Each ends as it always does.
    fn lead_in(self) -> i32 {
        self.length - Self::USUAL_LENGTH
    }

    /// Stages `sample_scans/` and `configs/` under `folder`. A file that is there must be the same.
    pub fn stage(self, folder: &Path, staged: &mut Staged) -> Result<()> {
        let street =
            street::Street::new(self.seed, drive::SPEED_M_PER_S * f64::from(self.lead_in()) / 2.0);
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
