//! One renderer for each format, all from the same page of tables.

mod csv;
mod html;
mod json;
mod junit;
mod latex;
mod markdown;
pub mod text;

use strum::VariantArray;

use super::figures::{self, Figure};
use super::slices::SliceBy;
use super::table::Table;
use super::{Report, tables};
use crate::checks::row::PairRow;
use crate::dataset::lookup::names_scan;
use crate::findings::{Evidence, Finding, Severity};
use crate::support::error::{Error, Result};
use crate::support::words::{counted, joined, some_of};

/// A way to write a report.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum, VariantArray)]
pub enum Format {
    /// Aligned tables, findings and the verdict
    #[default]
    Text,
    /// Everything, for programs and for `tables`, `merge` and `compare`
    Json,
    /// For a GitHub job summary
    Markdown,
    /// booktabs tables
    Latex,
    /// A row for each pair and convention
    Csv,
    /// One page with figures, which needs no network
    Html,
    /// A test case for each check
    Junit,
}

impl Format {
    pub(crate) fn extension(self) -> &'static str {
        match self {
            Self::Text => "txt",
            Self::Json => "json",
            Self::Markdown => "md",
            Self::Latex => "tex",
            Self::Csv => "csv",
            Self::Html => "html",
            Self::Junit => "xml",
        }
    }
}

/// What is to be shown.
pub struct Page<'a> {
    /// Reports with their labels.
    pub targets: Vec<(String, &'a Report)>,
    /// The report whose findings and verdict are given, if any.
    pub judged: Option<&'a Report>,
    /// Asks for the supervision tables and the slices where a format would leave them out.
    pub details: bool,
    /// Present frames for the one-pair columns. Each target takes those that it has.
    pub chosen: &'a [String],
}

impl Report {
    /// The whole report in one format. Text comes without colour.
    pub fn render(&self, format: Format) -> Result<String> {
        Page::of(self).render_plain(format)
    }
}

impl<'a> Page<'a> {
    pub fn of(report: &'a Report) -> Self {
        Self {
            targets: vec![(report.label(), report)],
            judged: Some(report),
            details: false,
            chosen: &[],
        }
    }

    /// Text comes with colour codes, for a stream that knows whether to keep them.
    pub fn render(&self, format: Format) -> Result<String> {
        if let Some(name) = self.chosen.iter().find(|name| {
            self.targets.iter().all(|(_, report)| pairs_named(report, name).next().is_none())
        }) {
            return Err(Error::new(format!(
                "--pair {name}: no measured pair has that present scan; give its path or file name"
            )));
        }
        match format {
            Format::Text => Ok(text::render(self)),
            Format::Json => json::render(self),
            Format::Markdown => Ok(markdown::render(self)),
            Format::Latex => Ok(latex::render(self)),
            Format::Csv => csv::render(self),
            Format::Html => html::render(self),
            Format::Junit => junit::render(self),
        }
    }

    pub fn render_plain(&self, format: Format) -> Result<String> {
        let rendered = self.render(format)?;
        Ok(if format == Format::Text {
            anstream::adapter::strip_str(&rendered).to_string()
        } else {
            rendered
        })
    }

    /// The charts of each target and then the overlays, with names that are safe as file names.
    pub fn figures(&self) -> Result<Vec<Figure>> {
        let mut all = Vec::new();
        for (number, (_, report)) in (1..).zip(&self.targets) {
            let prefix =
                if self.judged.is_some() { String::new() } else { format!("target{number}-") };
            let own = figures::charts(report)?.into_iter().chain(figures::sheets(report)?);
            all.extend(
                own.map(|figure| Figure { name: format!("{prefix}{}", figure.name), ..figure }),
            );
        }
        Ok(all)
    }

    fn leading_tables(&self) -> Vec<Table> {
        let distance = |report: &Report| {
            let chosen: Vec<_> =
                self.chosen.iter().flat_map(|name| pairs_named(report, name)).collect();
            tables::distance(report, Some(&chosen[..]).filter(|chosen| !chosen.is_empty()))
        };
        let all: [&dyn Fn(&Report) -> Table; 5] =
            [&tables::rays, &distance, &tables::moving, &tables::pose_error, &tables::origins];
        let shown = if self.judged.is_some() || self.details { 5 } else { 3 };
        all[..shown].iter().filter_map(|build| self.table(build)).collect()
    }

    fn detail_tables(&self) -> Vec<Table> {
        if !self.details && self.judged.is_none() {
            return Vec::new();
        }
        let slices = [SliceBy::Speed, SliceBy::TurnRate, SliceBy::TargetRange, SliceBy::Sequence];
        let supervision = [self.table(tables::surface_error), self.table(tables::range_error)];
        supervision
            .into_iter()
            .chain(slices.map(|by| self.table(|report| tables::sliced(report, by))))
            .flatten()
            .collect()
    }

    fn table(&self, build: impl Fn(&Report) -> Table) -> Option<Table> {
        let table = match self.targets.as_slice() {
            [(_, only)] => build(only),
            several => Table::side_by_side(
                several.iter().map(|(label, report)| (label.as_str(), build(report))).collect(),
            )?,
        };
        (!table.rows.is_empty()).then(|| table.without_shared_offset())
    }
}

fn pairs_named<'a>(report: &'a Report, name: &str) -> impl Iterator<Item = &'a PairRow> {
    report.pairs.iter().filter(move |row| names_scan(name, &row.present))
}

/// What was audited.
fn scope(report: &Report) -> String {
    let coverage = &report.coverage;
    let shard = report.protocol.shard.map_or(String::new(), |shard| format!(", shard {shard}"));
    let non_finite: usize =
        report.pairs.iter().flat_map(|row| row.non_finite_returns.into_array()).sum();
    let mut scope = format!(
        "{} ({}): measured {} of {} in {}{shard}.",
        report.protocol.config.dataset.path.written,
        report.label(),
        report.samples.len(),
        counted(
            coverage.eligible_pairs,
            if report.evidence == Evidence::Recorded { "recorded sample" } else { "pair" }
        ),
        counted(coverage.sequences, "sequence"),
    );
    let judged = crate::checks::row::PosesJudged::of(&report.pairs);
    if judged.pairs > 0 {
        scope += &format!(
            " Registration judged the poses of {} of {}",
            judged.wholly,
            counted(judged.pairs, "pair")
        );
        scope += &match judged.partly {
            0 => ".".into(),
            partly => format!(", and some directions of {partly} more."),
        };
    }
    if non_finite > 0 {
        scope += &format!(
            " Dropped {} over those pairs.",
            counted(non_finite, "NaN or infinite return")
        );
    }
    scope
}

/// What was made of each array of a recording, a line for each cloud and for each kind of the rest.
fn arrays(report: &Report) -> Vec<String> {
    let quoted = |names: &[String]| some_of(names.iter().map(|name| format!("`{name}`")));
    let clouds =
        report.clouds.iter().map(|cloud| format!("`{}`: {}.", cloud.name, cloud.in_words()));
    let others = report.arrays.iter().map(|(what, names)| format!("{}: {what}.", quoted(names)));
    clouds.chain(others).filter(|_| report.evidence == Evidence::Recorded).collect()
}

/// What follows the verdict on its line.
fn grounds(report: &Report) -> String {
    let count =
        |severity| report.shown_findings().filter(|finding| finding.severity == severity).count();
    let kinds = [
        (Severity::Error, "error"),
        (Severity::Inconclusive, "open question"),
        (Severity::Warning, "warning"),
    ];
    let counts = kinds
        .into_iter()
        .filter(|(severity, _)| count(*severity) > 0)
        .map(|(severity, noun)| format!(", {}", counted(count(severity), noun)));
    let shard =
        report.protocol.shard.map_or(String::new(), |shard| format!(" of shard {shard} alone"));
    let samples = match report.evidence {
        Evidence::Recorded => format!("{}, ", counted(report.samples.len(), "sample")),
        Evidence::Declared => String::new(),
    };
    let not_checked = match &report.not_checked[..] {
        [] => String::new(),
        all => format!(". Not checked: {}.", joined(all, "; ")),
    };
    let pairs = counted(report.pairs.len(), "pair");
    format!(
        "on {} evidence: {samples}{pairs}{shard}{}{not_checked}",
        report.evidence,
        joined(counts, "")
    )
}

/// The labelled lines under a finding's message. Formulas and paths are marked `true`, as code.
fn finding_lines(finding: &Finding) -> Vec<(&'static str, String, bool)> {
    let mut faults = finding.faults.concat();
    faults.sort_unstable();
    faults.dedup();
    let mut lines = Vec::new();
    for fault in faults {
        let text = fault.description();
        lines.push(("fault", format!("`{fault}`: {}", text.what), false));
        lines.extend([("wrong", text.wrong.into(), true), ("right", text.right.into(), true)]);
    }
    if let Some(worst) = &finding.worst {
        let places = [
            ("present", Some(&worst.present)),
            ("scan", Some(&worst.future)),
            ("read at", worst.read_at.as_ref()),
            ("sample", worst.sample.as_ref()),
        ];
        let known =
            places.into_iter().filter_map(|(label, text)| Some((label, text?.clone(), true)));
        lines.extend(known.filter(|(_, text, _)| !text.is_empty()));
    }
    lines.push(("mend", finding.mend.clone(), false));
    lines
}
