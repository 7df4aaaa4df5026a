//! The `lidar-audit` command.

use std::process::ExitCode;

/// The system allocator hands each scan's buffers back to the kernel, and faults them in again.
/// With the `python` feature the library sets the same one.
#[cfg(not(feature = "python"))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    lidar_audit::cli::run(std::env::args_os()).into()
}
