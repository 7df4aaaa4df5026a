//! The command line. It is in the library so that the binary and the Python package share it.

pub(crate) mod arguments;
pub(crate) mod commands;
pub(crate) mod output;
#[cfg_attr(not(feature = "python"), expect(dead_code))]
mod run;

use std::ffi::OsString;
use std::io::Write;

use clap::Parser;

use self::arguments::Arguments;
use crate::findings::Verdict;
use crate::support::error::{Error, Result};
use crate::support::words::printable;

#[derive(Clone, Copy)]
pub(crate) enum Exit {
    Done = 0,
    Fail = 1,
    BadInput = 2,
    Inconclusive = 3,
}

impl From<Verdict> for Exit {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Pass => Self::Done,
            Verdict::Fail => Self::Fail,
            Verdict::Inconclusive => Self::Inconclusive,
        }
    }
}

/// Runs the `lidar-audit` command on `arguments`, the first of which is its name, and gives the exit
/// code: 0 pass or done, 1 fail, 2 bad input or usage, 3 inconclusive.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    parse(arguments).map_or_else(|code| code, execute)
}

/// For help or a mistake, prints it and gives the exit code.
pub(crate) fn parse(arguments: impl IntoIterator<Item = OsString>) -> Result<Arguments, u8> {
    Arguments::try_parse_from(arguments).map_err(|usage| {
        // There is nowhere to report a failure to report.
        let _ = usage.print();
        (if usage.use_stderr() { Exit::BadInput } else { Exit::Done }) as u8
    })
}

pub(crate) fn execute(arguments: Arguments) -> u8 {
    exit_code(on_threads(arguments.threads.map(usize::from), || commands::run(arguments.command)))
}

/// Prints the error, if there is one.
pub(crate) fn exit_code(outcome: Result<Exit>) -> u8 {
    outcome.unwrap_or_else(|error| {
        let red = anstyle::AnsiColor::Red.on_default().bold();
        let _ =
            writeln!(anstream::stderr(), "{red}error{red:#}: {}", printable(&error.to_string()));
        Exit::BadInput
    }) as u8
}

/// Runs `work` on a pool of its own, with a thread for each core unless `threads` says otherwise.
pub(crate) fn on_threads<T: Send>(
    threads: Option<usize>,
    work: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    // Parsers of nested configs recurse, and rayon's default stack is a quarter of a main thread's.
    let builder =
        rayon::ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0)).stack_size(16 << 20);
    builder
        .build()
        .map_err(|error| {
            Error::new(format!("cannot start the threads: {error}; try a lower --threads"))
        })?
        .install(work)
}
