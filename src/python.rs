//! The native half of the Python package, which `python/lidar_audit` wraps.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use clap::ValueEnum;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::report::render::text;
use crate::report::tidy::TidyRow;
use crate::{CheckOptions, Config, Error, Format, Progress, cli};

pyo3::create_exception!(
    lidar_audit,
    InputError,
    PyValueError,
    "Bad input. The message names the file, the place and the mend."
);

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        InputError::new_err(error.to_string())
    }
}

/// As in the command, and for the same reason.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pyclass(frozen)]
struct Report(crate::Report);

#[pymethods]
impl Report {
    #[staticmethod]
    fn load(python: Python, path: PathBuf) -> PyResult<Self> {
        Ok(Self(python.detach(|| crate::Report::load(path))?))
    }

    /// The verdict, the evidence and the findings, as JSON.
    fn outcome(&self) -> String {
        serde_json::json!([self.0.verdict, self.0.evidence, self.0.findings]).to_string()
    }

    /// The column names and then the tidy rows, as JSON.
    fn rows(&self) -> String {
        let label = self.0.label();
        let rows = TidyRow::all(&label, &self.0).map(|row| Vec::from_iter(row.values()));
        serde_json::json!([Vec::from_iter(TidyRow::names()), Vec::from_iter(rows)]).to_string()
    }

    fn diagnosis(&self) -> String {
        anstream::adapter::strip_str(&text::diagnosis(&self.0)).to_string()
    }

    fn render(&self, python: Python, format: &str) -> PyResult<String> {
        let names = || {
            Format::value_variants()
                .iter()
                .filter_map(|format| Some(format.to_possible_value()?.get_name().to_owned()))
        };
        let unknown = |_| {
            Error::new(format!(
                "no format `{format}`; {}",
                crate::support::words::suggestion(format, names())
            ))
        };
        let format = Format::from_str(format, true).map_err(unknown)?;
        Ok(python.detach(|| self.0.render(format))?)
    }
}

struct Cancellation(AtomicBool);

impl Progress for Cancellation {
    fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// The audit runs on other threads, while this one waits without the GIL and looks for Ctrl-C.
#[pyfunction]
fn check(
    python: Python,
    target: PathBuf,
    recording: Option<PathBuf>,
    overrides: Vec<String>,
    threads: Option<usize>,
    overlays: bool,
) -> PyResult<Report> {
    let cancellation = Cancellation(AtomicBool::new(false));
    let options = CheckOptions { recording, shard: None, overlays };
    let audit = || crate::check(&Config::load(&target, &overrides)?, &options, &cancellation);
    python.detach(|| {
        std::thread::scope(|scope| {
            let (sender, receiver) = mpsc::channel();
            // A pool of its own, because a global one does not survive the forks of a DataLoader.
            scope.spawn(move || sender.send(cli::on_threads(threads, audit)).is_ok());
            loop {
                match receiver.recv_timeout(Duration::from_millis(50)) {
                    Ok(report) => return Ok(Report(report?)),
                    Err(RecvTimeoutError::Disconnected) => {
                        return Err(Error::new("the audit stopped").into());
                    }
                    Err(RecvTimeoutError::Timeout) => {
                        Python::attach(|python| python.check_signals())
                            .inspect_err(|_| cancellation.0.store(true, Ordering::Relaxed))?
                    }
                }
            }
        })
    })
}

#[pyfunction]
fn run(python: Python, arguments: Vec<OsString>) -> u8 {
    python.detach(|| cli::run(arguments))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{InputError, Report, check, run};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
