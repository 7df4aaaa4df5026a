//! Runs the command on small training configs.

mod datasets;
mod follow;
mod init;
mod limits;
mod loading;
mod mmdet3d;
mod openpcdet;
mod python;

use serde_json::Value;

use crate::harness::{Folder, example};

/// The least that an OpenPCDet dataset section states.
const ONCE: &str = "DATASET: ONCEDataset
DATA_PATH: ../data/once
POINT_CLOUD_RANGE: [-8, -8, -2, 8, 8, 2]
";

impl Folder {
    /// What `init` prints.
    fn page(&self, arguments: &[&str]) -> String {
        self.run(&[&["init"], arguments].concat()).exits(0)
    }

    /// The keys that `init` states.
    fn init(&self, arguments: &[&str]) -> Value {
        toml::from_str(&self.page(arguments)).unwrap()
    }

    fn resolved(&self, name: &str) -> Value {
        serde_json::from_str(&self.page(&["--resolved", name])).unwrap()
    }

    /// `init` exits 2 with a message that has each of `parts`.
    #[track_caller]
    fn assert_refused(&self, arguments: &[&str], parts: &[&str]) {
        self.run(&[&["init"], arguments].concat()).assert_refused(parts);
    }
}
