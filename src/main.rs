//! The `lidar-audit` command.

use std::backtrace::Backtrace;
use std::panic;
use std::process::ExitCode;
use std::sync::Mutex;

/// The system allocator hands each scan's buffers back to the kernel, and faults them in again.
/// With the `python` feature the library sets the same one.
#[cfg(not(feature = "python"))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The library catches a decoder's panic on a damaged file, and names the file. So a panic is shown
/// only if it gets this far.
fn main() -> ExitCode {
    static LAST_PANIC: Mutex<String> = Mutex::new(String::new());
    panic::set_hook(Box::new(|panic| {
        if let Ok(mut last) = LAST_PANIC.lock() {
            *last = format!("lidar-audit {panic}\n{}", Backtrace::capture());
        }
    }));
    match panic::catch_unwind(|| lidar_audit::cli::run(std::env::args_os())) {
        Ok(code) => code.into(),
        Err(panic) => {
            if let Ok(last) = LAST_PANIC.lock() {
                eprintln!("{last}");
            }
            panic::resume_unwind(panic)
        }
    }
}
