//! The `lidar-audit` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    lidar_audit::cli::run(std::env::args_os()).into()
}
