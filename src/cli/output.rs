//! Standard output, the output folder and the progress bar.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use indicatif::{ProgressBar, ProgressStyle};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;
use strum::VariantArray;

use super::arguments::Output;
use crate::report::render::{Format, Page};
use crate::support::error::{Error, Result};
use crate::support::files::{self, Staged};
use crate::support::progress::Progress;

/// Every figure that `--out` writes or once wrote. `tables` puts `target1-` or the like in front.
const FIGURES: [&str; 10] = [
    "rays",
    "distance",
    "error-against-offset",
    "error-against-travel",
    "error-against-turn",
    "poses-along-sequences",
    "overlay-worst",
    "overlay-unexplained",
    "overlay-second-worst",
    "overlay-typical",
];

/// Colour is kept only on a terminal, and never under `NO_COLOR`. A closed pipe is no error.
pub fn print(text: &str) -> Result<()> {
    written(anstream::stdout().lock(), text)
}

fn written(mut stream: impl Write, text: &str) -> Result<()> {
    match stream.write_all(text.as_bytes()).and_then(|()| stream.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::new(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Refuses an `--out` that cannot be written, before the audit is run.
pub fn check_folder(output: &Output) -> Result<()> {
    output.out.as_deref().map_or(Ok(()), files::check_writable)
}

/// The same for an `--out` that names a file.
pub fn check_file(path: &Path) -> Result<()> {
    if path.is_dir() {
        return Err(Error::in_file(path, "this is a folder, and --out takes a file's name"));
    }
    path.parent().map_or(Ok(()), files::check_writable)
}

pub fn show(page: Page, output: &Output) -> Result<()> {
    let page = Page { details: output.details, chosen: &output.pair, ..page };
    let shown = page.render(output.format)?;
    if let Some(folder) = &output.out {
        save(&page, folder)?;
    }
    // Only text has colour to strip, and looking for it in a large report takes time.
    if output.format == Format::Text {
        print(&shown)
    } else {
        written(std::io::stdout().lock(), &shown)
    }
}

/// Writes every format, and the figures.
pub fn save(page: &Page, folder: &Path) -> Result<()> {
    let formats =
        Format::VARIANTS.iter().filter(|&&format| page.judged.is_some() || format != Format::Junit);
    // `tables` must not replace a saved report with figures alone.
    let stem = if page.judged.is_some() { "report" } else { "tables" };
    write_files(|staged| {
        for format in formats {
            staged.add(
                &folder.join(stem).with_extension(format.extension()),
                page.render_plain(*format)?.as_bytes(),
            )?;
        }
        let mut earlier = earlier_figures(folder, stem);
        for figure in page.figures()? {
            let path = folder.join(&figure.name).with_extension("svg");
            staged.add(&path, figure.svg.as_bytes())?;
            earlier.retain(|other| *other != path);
        }
        earlier.into_iter().for_each(|path| staged.remove(path));
        Ok(())
    })
}

/// The figures that were written with the `report` or `tables` that is now being replaced.
fn earlier_figures(folder: &Path, stem: &str) -> Vec<PathBuf> {
    let is_figure = |name: &str| {
        let mut name = name.strip_suffix(".svg")?;
        if stem == "tables" {
            let (number, figure) = name.strip_prefix("target")?.split_once('-')?;
            name = number.parse::<usize>().map(|_| figure).ok()?;
        }
        Some(FIGURES.contains(&name))
    };
    let has_earlier = (Format::VARIANTS.iter())
        .any(|format| folder.join(stem).with_extension(format.extension()).is_file());
    let names = files::names_in(folder).unwrap_or_default().into_iter();
    let figures = names.filter(|name| has_earlier && is_figure(name) == Some(true));
    figures.map(|name| folder.join(name)).filter(|path| path.is_file()).collect()
}

/// Writes what `stage` adds, whole or not at all. Ctrl-C meanwhile takes effect once the staged
/// files are removed, or all are in place.
pub fn write_files(stage: impl FnOnce(&mut Staged) -> Result<()>) -> Result<()> {
    static SIGNALS: LazyLock<[Arc<AtomicBool>; 2]> = LazyLock::new(|| {
        let [ends_at_once, arrived] = [true, false].map(|value| Arc::new(AtomicBool::new(value)));
        for signal in [SIGINT, SIGTERM] {
            // If this fails, a signal ends the run at once, which can only leave a hidden file.
            let _ = flag::register_conditional_default(signal, Arc::clone(&ends_at_once));
            let _ = flag::register(signal, Arc::clone(&arrived));
        }
        [ends_at_once, arrived]
    });
    let [ends_at_once, arrived] = &*SIGNALS;
    ends_at_once.store(false, Ordering::SeqCst);
    let mut staged = Staged::default();
    let outcome = stage(&mut staged)
        .and_then(move |()| if arrived.load(Ordering::SeqCst) { Ok(()) } else { staged.commit() });
    ends_at_once.store(true, Ordering::SeqCst);
    if arrived.load(Ordering::SeqCst) {
        signal_hook::low_level::raise(SIGINT).map_err(Error::new)?;
    }
    outcome
}

/// A bar on standard error, which indicatif hides unless that is a terminal.
pub struct Bar(ProgressBar);

impl Bar {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{bar:40} {pos}/{len} pairs, {eta} left");
        Self(
            ProgressBar::no_length()
                .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar())),
        )
    }
}

impl Progress for Bar {
    fn start(&self, steps: usize) {
        self.0.reset();
        self.0.set_length(steps as u64);
    }

    fn advance(&self) {
        self.0.inc(1);
    }
}
