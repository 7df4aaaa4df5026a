//! Where a config value was written.

use std::path::PathBuf;

#[derive(Debug, Clone, Default)]
pub struct Place {
    /// `file:line`, or the `--set`; empty if there is nothing to point at.
    pub label: String,
    /// What a training config calls the value.
    pub note: String,
    /// What a path written there is relative to.
    pub base: PathBuf,
}
