//! Runs the command on small training configs.

mod follow;
mod init;
mod limits;
mod mmdet3d;
mod openpcdet;
mod python;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

/// The least that an OpenPCDet dataset section states.
const ONCE: &str = "DATASET: ONCEDataset
DATA_PATH: ../data/once
POINT_CLOUD_RANGE: [-8, -8, -2, 8, 8, 2]
";

/// A temporary folder, from which the command is run.
struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    fn run(&self, arguments: &[&str]) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_lidar-audit"));
        command.args(arguments).current_dir(self.0.path()).env("HOME", self.0.path());
        command.output().unwrap()
    }

    /// What `init` prints.
    fn page(&self, arguments: &[&str]) -> String {
        let output = self.run(&[&["init"], arguments].concat());
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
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
        let output = self.run(&[&["init"], arguments].concat());
        let message = String::from_utf8_lossy(&output.stderr);
        let message = message.split_whitespace().collect::<Vec<_>>().join(" ");
        assert_eq!(output.status.code(), Some(2), "{message}");
        parts.iter().for_each(|part| assert!(message.contains(part), "no `{part}` in: {message}"));
    }
}

fn example(name: &str) -> String {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("configs").join(name).display().to_string()
}
