//! How a long run tells its caller where it is, and learns that it should stop.

use super::error::{Error, Result};

/// Watches a run. Its methods are called from worker threads. `()` watches nothing.
pub trait Progress: Sync {
    /// The run has `steps` steps to do.
    fn start(&self, _steps: usize) {}

    /// One step is done.
    fn advance(&self) {}

    /// When this turns true, the run ends with an error after the steps under way.
    fn is_cancelled(&self) -> bool {
        false
    }
}

impl Progress for () {}

/// Does one step, unless the run was cancelled.
pub fn step<T>(progress: &dyn Progress, work: impl FnOnce() -> Result<T>) -> Result<T> {
    if progress.is_cancelled() {
        return Err(Error::new("the run was cancelled"));
    }
    let result = work();
    progress.advance();
    result
}
