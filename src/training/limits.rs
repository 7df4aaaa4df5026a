//! What a training config may ask of its reader. `docs/training-configs.md` lists them for users.

use std::cell::Cell;

use super::tree::Source;
use crate::support::error::Result;

/// Lists and tables within each other. Real configs reach about 10.
pub const VALUE_NESTING: usize = 64;
/// Brackets, blocks and chained operators in one Python statement.
pub const SYNTAX_NESTING: usize = 200;
/// Files in one chain of bases. Real chains have up to 5.
pub const BASE_DEPTH: usize = 32;
/// Files read for one config. A base counts each time it is named.
pub const FILES: usize = 256;
/// Datasets, or info files, concatenated for training.
pub const DATASETS: usize = 64;
/// Entries of `[bind]`.
pub const BINDINGS: usize = 64;
/// Longer than any path that a file system takes.
pub const PATH_BYTES: usize = 4096;
/// Values read, copied or computed for one config, its bases and YAML aliases included.
pub const VALUES: usize = 1_000_000;
/// Text counts as one value for each this many bytes.
pub const BYTES_IN_VALUE: usize = 16;
/// Characters of an unknown value's source that are shown.
pub const SHOWN_SOURCE: usize = 120;

/// Counts work against [`VALUES`], which so bounds both time and memory.
#[derive(Default)]
pub struct Budget(Cell<usize>);

impl Budget {
    pub fn spend(&self, values: usize, at: &Source) -> Result<()> {
        self.0.set(self.0.get().saturating_add(values));
        if self.0.get() > VALUES {
            return Err(at.error(format!(
                "the config grows past the limit of {VALUES} values here; shrink what it repeats or computes"
            )));
        }
        Ok(())
    }

    pub fn spend_text(&self, bytes: usize, at: &Source) -> Result<()> {
        self.spend(1 + bytes / BYTES_IN_VALUE, at)
    }
}

pub fn check_nesting(depth: usize, at: &Source) -> Result<()> {
    if depth > VALUE_NESTING {
        return Err(at.error(format!(
            "values nest past the limit of {VALUE_NESTING} levels, or one holds itself; flatten them"
        )));
    }
    Ok(())
}
