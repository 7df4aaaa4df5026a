//! The native half of the Python package, which `python/lidar_audit` wraps.

use std::ffi::OsString;
use std::fs::File;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use clap::ValueEnum;
use itertools::Either;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::cli::arguments::{Arguments, Command, Output};
use crate::cli::output::Bar;
use crate::config::drawn::Given;
use crate::report::render::{Page, text};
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

/// Shows the progress, and stops the audit at Ctrl-C.
struct Watcher {
    bar: Option<Bar>,
    is_cancelled: AtomicBool,
}

impl Progress for Watcher {
    fn start(&self, steps: usize) {
        self.bar.iter().for_each(|bar| bar.start(steps));
    }

    fn advance(&self) {
        self.bar.iter().for_each(Bar::advance);
    }

    fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Ordering::Relaxed)
    }
}

/// The audit runs on other threads, while this one waits without the GIL and looks for Ctrl-C.
fn interruptible(
    python: Python,
    threads: Option<usize>,
    bar: Option<Bar>,
    audit: impl FnOnce(&Watcher) -> crate::Result<crate::Report> + Send,
) -> PyResult<Report> {
    let watcher = &Watcher { bar, is_cancelled: AtomicBool::new(false) };
    python.detach(|| {
        std::thread::scope(|scope| {
            let (sender, receiver) = mpsc::channel();
            // A pool of its own, because a global one does not survive the forks of a DataLoader.
            scope.spawn(move || sender.send(cli::on_threads(threads, || audit(watcher))).is_ok());
            loop {
                match receiver.recv_timeout(Duration::from_millis(50)) {
                    Ok(report) => return Ok(Report(report?)),
                    Err(RecvTimeoutError::Disconnected) => {
                        return Err(Error::new("the audit stopped").into());
                    }
                    Err(RecvTimeoutError::Timeout) => {
                        Python::attach(|python| python.check_signals())
                            .inspect_err(|_| watcher.is_cancelled.store(true, Ordering::Relaxed))?
                    }
                }
            }
        })
    })
}

#[pyfunction]
fn check(
    python: Python,
    target: PathBuf,
    recording: Option<PathBuf>,
    overrides: Vec<String>,
    threads: Option<usize>,
    overlays: bool,
) -> PyResult<Report> {
    let options = CheckOptions { recording, shard: None, overlays };
    interruptible(python, threads, None, |watcher| {
        let config = Config::load_for(options.recording.as_deref(), &target, &overrides)?;
        crate::check(&config, &options, watcher)
    })
}

/// An audit of samples that Python is about to draw.
#[pyclass(frozen)]
#[derive(Clone)]
struct Audit {
    given: Given,
    threads: Option<usize>,
    overlays: bool,
    /// Where `check` saves the report.
    out: Option<PathBuf>,
}

#[pymethods]
impl Audit {
    #[new]
    fn new(
        config: Option<PathBuf>,
        overrides: Vec<String>,
        out: Option<PathBuf>,
    ) -> PyResult<Self> {
        let given = Given { config, overrides, script_arguments: Vec::new() };
        cli::on_threads(Some(1), || given.validate())?;
        out.as_deref().map_or(Ok(()), crate::support::files::check_writable)?;
        Ok(Self { given, threads: None, overlays: out.is_some(), out })
    }

    /// `scans` are the files that the recorded samples opened.
    fn check(&self, python: Python, recording: PathBuf, scans: Vec<PathBuf>) -> PyResult<Report> {
        let options =
            CheckOptions { recording: Some(recording), shard: None, overlays: self.overlays };
        interruptible(python, self.threads, Some(Bar::new()), |watcher| {
            let report = crate::check(&self.given.config(&scans)?, &options, watcher)?;
            if let Some(folder) = &self.out {
                cli::output::save(&Page::of(&report), folder)?;
            }
            Ok(report)
        })
    }
}

/// A parsed `lidar-audit run`, for Python to carry out.
#[pyclass(frozen)]
struct Run {
    #[pyo3(get)]
    command: Vec<String>,
    #[pyo3(get)]
    is_module: bool,
    #[pyo3(get)]
    samples: u32,
    #[pyo3(get)]
    seed: u64,
    #[pyo3(get)]
    loader: Option<u32>,
    #[pyo3(get)]
    audit: Audit,
    output: Output,
}

#[pymethods]
impl Run {
    #[getter]
    fn out(&self) -> Option<PathBuf> {
        self.output.out.clone()
    }

    /// Prints and saves the report as `check` does, and gives the exit code.
    fn show(&self, report: &Report) -> u8 {
        let judged = || cli::commands::judged(&report.0, &self.output);
        cli::exit_code(cli::on_threads(self.audit.threads, judged))
    }
}

/// Carries out any command but `run`, which is handed back in place of an exit code.
#[pyfunction]
fn start(python: Python, arguments: Vec<OsString>) -> PyResult<Py<PyAny>> {
    let started = python.detach(|| match cli::parse(arguments) {
        Err(code) => Either::Left(code),
        Ok(Arguments { command: Command::Run(run), threads }) => {
            if let Err(error) = cli::on_threads(Some(1), || run.validate()) {
                return Either::Left(cli::exit_code(Err(error)));
            }
            let audit = Audit {
                given: run.given(),
                threads: threads.map(usize::from),
                overlays: run.output.out.is_some() || run.output.format == Format::Html,
                out: None,
            };
            Either::Right(Run {
                command: run.command,
                is_module: run.is_module,
                samples: run.samples,
                seed: run.seed,
                loader: run.loader,
                audit,
                output: run.output,
            })
        }
        Ok(arguments) => Either::Left(cli::execute(arguments)),
    });
    started.either(|code| code.into_py_any(python), |run| run.into_py_any(python))
}

/// Prints an error as the command does, and gives its exit code.
#[pyfunction]
fn refuse(problem: String) -> u8 {
    cli::exit_code(Err(Error::new(problem)))
}

/// A lock on a file for a `with` block. The system releases it if the process is killed.
#[pyclass(frozen)]
struct Lock(File);

#[pymethods]
impl Lock {
    #[new]
    fn new(path: PathBuf) -> PyResult<Self> {
        Ok(Self(File::options().create(true).append(true).open(path)?))
    }

    fn is_free(&self) -> bool {
        self.0.try_lock().is_ok_and(|()| self.0.unlock().is_ok())
    }

    fn __enter__(&self, python: Python) -> PyResult<()> {
        Ok(python.detach(|| self.0.lock())?)
    }

    /// Closing would not do, since a process that was forked meanwhile has the file open too.
    fn __exit__(&self, _kind: Py<PyAny>, _error: Py<PyAny>, _trace: Py<PyAny>) -> PyResult<()> {
        Ok(self.0.unlock()?)
    }
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Audit, InputError, Lock, Report, Run, check, refuse, start};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
