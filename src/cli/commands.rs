//! What each command does.

use std::path::{Path, PathBuf};

use clap::CommandFactory;
use itertools::Itertools;

use super::Exit;
use super::arguments::{Arguments, Command, Output, SchemaOf, TextOrJson};
use super::output::{Bar, check_file, check_folder, print, show, write_files};
use crate::audit::export::export;
use crate::audit::merge::merge;
use crate::audit::{self, CheckOptions};
use crate::compare::compare;
use crate::config::{self, Config, init};
use crate::findings::explain::{self, Explanation};
use crate::identify;
use crate::report::Report;
use crate::report::paper::Layout;
use crate::report::render::text::{BOLD, labelled, paragraph};
use crate::report::render::{Format, Page};
use crate::report::selection::Selection;
use crate::simulate::Simulation;
use crate::support::error::{Error, Result};
use crate::support::files;
use crate::support::words::counted;
use crate::training;

pub fn run(command: Command) -> Result<Exit> {
    match &command {
        Command::Check { output, .. }
        | Command::Merge { output, .. }
        | Command::Tables { output, .. } => check_folder(output)?,
        Command::Export { out, .. } => check_file(out)?,
        Command::Simulate { folder, .. } => files::check_writable(folder)?,
        _ => {}
    }
    match command {
        Command::Run(_) => return Err(super::run::needs_python()),
        Command::Check { target, recording, shard, output } => {
            let report = audit::check(
                &target.config(recording.as_deref())?,
                &CheckOptions {
                    recording,
                    shard,
                    overlays: output.out.is_some() || output.format == Format::Html,
                },
                &Bar::new(),
            )?;
            return judged(&report, &output);
        }
        Command::Merge { reports, output } => return judged(&merge(&reports)?, &output),
        Command::Tables { targets, overrides, label, selection, figures, intervals, output } => {
            let layout = Layout {
                quantities: figures,
                with_intervals: intervals,
                has_chosen_offsets: !selection.offsets.is_empty(),
            };
            let labels = labels(&targets, label)?;
            let mut reports = reports(&targets, &overrides.set, &selection)?;
            selection.narrow(&mut reports)?;
            layout.check(&reports)?;
            show(Page::of_several(labels.into_iter().zip(&reports).collect(), layout), &output)?
        }
        Command::Identify { target, pairs, format } => {
            let found = identify::identify(&target.config(None)?, pairs as usize, &Bar::new())?;
            print(&match format {
                TextOrJson::Text => identify::render::text(&found),
                TextOrJson::Json => format!("{:#}\n", serde_json::json!(found)),
            })?;
            return Ok(if found.fits { Exit::Done } else { Exit::Inconclusive });
        }
        Command::Compare { a, b, expect } => {
            let comparison = compare(&a, &b, &expect)?;
            print(&comparison.render())?;
            return Ok(if comparison.is_as_expected() { Exit::Done } else { Exit::Fail });
        }
        Command::Export { target, recording, pair, out } => {
            let mut config = target.config(recording.as_deref())?;
            config.pairs.only = pair.map(|scan| vec![scan]).or(config.pairs.only);
            let exported = export(&config, recording.as_deref(), &out, &Bar::new())?;
            write_files(|staged| staged.add(&out, &exported.bytes))?;
            print(&exported.legend.iter().map(|line| paragraph("", line)).collect::<String>())?;
        }
        Command::Init { target, resolved: true } => {
            print(&format!("{:#}\n", training::resolved(&target.path)?))?;
        }
        Command::Init { target, .. } => print(&init::render(&target.config(None)?)?)?,
        Command::Explain { name: Some(name), .. } => print(&explained(Explanation::named(&name)?))?,
        Command::Explain { markdown: true, .. } => print(&explain::manual())?,
        Command::Explain { .. } => print(
            &Explanation::all()
                .map(|one| format!("{:<28}{}\n", one.name, one.kind))
                .collect::<String>(),
        )?,
        Command::Simulate { folder, seed, density, length, sweeps } => {
            write_files(|staged| {
                Simulation { seed, density, length, sweeps }.stage(&folder, staged)
            })?;
            let next = folder.join("configs").join("once.toml");
            print(&paragraph(
                "",
                &format!(
                    "Wrote simulated scans and their configs. Try: lidar-audit check {}",
                    next.display()
                ),
            ))?;
        }
        Command::Schema { of: SchemaOf::Config } => {
            print(&format!("{:#}\n", config::schema().as_value()))?
        }
        Command::Schema { of: SchemaOf::Report } => {
            print(&format!("{:#}\n", schemars::schema_for!(Report).as_value()))?
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "lidar-audit", &mut script);
            print(&String::from_utf8_lossy(&script))?;
        }
    }
    Ok(Exit::Done)
}

pub fn judged(report: &Report, output: &Output) -> Result<Exit> {
    show(Page::of(report), output)?;
    Ok(report.verdict.into())
}

/// The names that were given with `--label`, or else those of the files.
fn labels(targets: &[PathBuf], given: Vec<String>) -> Result<Vec<String>> {
    if given.is_empty() {
        Ok(labels_of(targets))
    } else if given.len() != targets.len() {
        let (targets, labels) = (counted(targets.len(), "target"), counted(given.len(), "label"));
        Err(Error::new(format!(
            "there are {targets} and {labels}; give --label once for each target, or not at all"
        )))
    } else if !given.iter().all_unique() {
        Err(Error::new("a --label is given twice; give each target its own"))
    } else {
        Ok(given)
    }
}

/// Opens the saved reports among the targets, and audits the others.
fn reports(
    targets: &[PathBuf],
    overrides: &[String],
    selection: &Selection,
) -> Result<Vec<Report>> {
    let settings = Vec::from_iter(selection.as_override().into_iter().chain(overrides.to_vec()));
    let report = |target: &PathBuf| match files::extension(target).as_str() {
        "json" if overrides.is_empty() => Report::load(target),
        "json" => Err(Error::in_file(
            target,
            "--set cannot change a saved report; give its config instead",
        )),
        _ => audit::check(&Config::load(target, &settings)?, &CheckOptions::default(), &Bar::new())
            .map_err(|error| match Report::path_in(target) {
                saved if saved.is_file() => {
                    Error::new(format!("{error}; for the saved report, give {}", saved.display()))
                }
                _ => error,
            }),
    };
    targets.iter().map(report).collect()
}

/// Each file's name, or its folder's for a `report.json`. If two would be the same, the whole paths.
fn labels_of(targets: &[PathBuf]) -> Vec<String> {
    let short = |target: &PathBuf| {
        let folder =
            target.parent().and_then(Path::file_name).filter(|_| target.ends_with("report.json"));
        let name = if target.is_dir() { target.file_name() } else { target.file_stem() };
        folder.or(name).unwrap_or(target.as_os_str()).to_string_lossy().into_owned()
    };
    let labels: Vec<String> = targets.iter().map(short).collect();
    if labels.iter().all_unique() {
        labels
    } else {
        targets.iter().map(|target| target.display().to_string()).collect()
    }
}

fn explained(Explanation { name, kind, parts }: Explanation) -> String {
    let parts: String = parts.iter().map(|(label, text)| labelled(label, text)).collect();
    format!("{BOLD}{name}{BOLD:#} ({kind})\n{parts}")
}
