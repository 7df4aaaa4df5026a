//! What a pipeline makes of the dataset: samples that it recorded, or that its config is played into.

pub mod attribution;
pub mod clouds;
pub mod file;
pub mod options;
pub mod played;
pub mod recorded;

use std::fmt::Display;
use std::path::PathBuf;
use std::sync::OnceLock;

use crate::dataset::array::{Array, Header};
use crate::support::error::{Error, Result};

/// Keys whose roles are known beforehand.
pub mod keys {
    pub const SCANS: &str = "scans";
    pub const SCANS_READ_AT: &str = "scans_read_at";
    pub const NOT_STORED: &str = "not_stored";
    pub const PRESENT_ID: &str = "present_id";
    pub const PRESENT_POINTS: &str = "present_points";
    pub const PRESENT_ORIGINS: &str = "present_origins";
    pub const FUTURE_ID: &str = "future_id";
    pub const FUTURE_POINTS: &str = "future_points";
    pub const FUTURE_ORIGINS: &str = "future_origins";
    pub const FUTURE_VALID: &str = "future_valid";
    pub const PRESENT_FROM_FUTURE: &str = "present_from_future";

    /// Those that users type.
    pub const OF_A_PAIR: [&str; 8] = [
        PRESENT_ID,
        PRESENT_POINTS,
        PRESENT_ORIGINS,
        FUTURE_ID,
        FUTURE_POINTS,
        FUTURE_ORIGINS,
        FUTURE_VALID,
        PRESENT_FROM_FUTURE,
    ];
}

/// Named arrays, as one `__getitem__` returned them.
pub struct Sample {
    pub path: PathBuf,
    /// In the file's order.
    pub arrays: Vec<NamedArray>,
}

pub struct NamedArray {
    pub name: String,
    /// A whole `.npy` file.
    pub bytes: Vec<u8>,
    header: OnceLock<Result<Header, String>>,
}

impl NamedArray {
    pub fn new(name: String, bytes: Vec<u8>) -> Self {
        Self { name, bytes, header: OnceLock::new() }
    }

    pub fn array(&self) -> Result<Array<'_>, String> {
        self.header.get_or_init(|| Header::of_npy(&self.bytes)).as_ref()?.array(&self.bytes)
    }
}

impl Sample {
    pub fn get(&self, name: &str) -> Option<&NamedArray> {
        self.arrays.iter().find(|array| array.name == name)
    }

    /// An error that names the file and the key.
    pub fn error(&self, key: &str, problem: impl Display) -> Error {
        Error::in_file(&self.path, format!("`{key}`: {problem}"))
    }

    /// The strings or integers under a key; none if the sample does not have it.
    pub fn texts(&self, key: &str) -> Result<Vec<String>> {
        let Some(named) = self.get(key) else { return Ok(Vec::new()) };
        named.array().and_then(|array| array.texts()).map_err(|problem| self.error(key, problem))
    }

    pub fn fingerprint(&self) -> u64 {
        let chain =
            |hash, named: &NamedArray| xxhash_rust::xxh3::xxh3_64_with_seed(&named.bytes, hash);
        self.arrays.iter().fold(0, chain)
    }
}
