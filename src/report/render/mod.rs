//! One renderer for each format, all from the same page of tables.

mod csv;
mod html;
mod json;
mod junit;
mod latex;
mod markdown;
pub mod text;
mod wording;

use itertools::Itertools;
use strum::VariantArray;

use super::figures::{self, Figure};
use super::paper::{self, Layout};
use super::table::Table;
use super::{Report, tables};
use crate::checks::row::PairRow;
use crate::dataset::lookup::names_scan;
use crate::support::error::{Error, Result};

/// A way to write a report.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum, VariantArray)]
pub enum Format {
    /// The findings, the checks and the verdict
    #[default]
    Text,
    /// Everything, for programs and for `tables`, `merge` and `compare`
    Json,
    /// For a GitHub job summary
    Markdown,
    /// Tables for a paper, which need the booktabs package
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
    /// Asks for every table, where a format would leave some out.
    pub details: bool,
    /// The present scans whose pairs are shown one by one. Each target shows those that it has.
    pub chosen: &'a [String],
    pub layout: Layout,
}

impl Report {
    /// The whole report in one format. Text comes without colour.
    pub fn render(&self, format: Format) -> Result<String> {
        Page::of(self).render_plain(format)
    }
}

impl<'a> Page<'a> {
    pub fn of(report: &'a Report) -> Self {
        let targets = vec![(report.label(), report)];
        Self { judged: Some(report), ..Self::of_several(targets, Layout::default()) }
    }

    /// Tables with no verdict.
    pub fn of_several(targets: Vec<(String, &'a Report)>, layout: Layout) -> Self {
        Self { targets, judged: None, details: false, chosen: &[], layout }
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

    fn paper_tables(&self) -> Vec<Table> {
        paper::tables(&self.targets, &self.layout)
    }

    /// The pairs of each chosen present scan, or with the details the worst pair.
    fn pair_tables(&self) -> Vec<Table> {
        let mut all = self.of_each_target(|report| {
            if self.chosen.is_empty() {
                let worst = self.details.then(|| report.ranked_pairs().first().copied()).flatten();
                let table = |row: &PairRow| {
                    tables::of_present(report, "The worst pair", &row.present, &[row])
                };
                return Vec::from_iter(worst.map(table));
            }
            let chosen = self.chosen.iter().flat_map(|name| pairs_named(report, name));
            let table = |present: &str| {
                let rows = report.pairs.iter().filter(|row| row.present == present);
                tables::of_present(report, "The chosen pair", present, &rows.collect_vec())
            };
            chosen.map(|row| row.present.as_str()).unique().map(table).collect()
        });
        (1..).zip(&mut all).skip(1).for_each(|(number, table)| table.id += &format!("-{number}"));
        all
    }

    fn detail_tables(&self) -> Vec<Table> {
        if self.details || self.judged.is_some() {
            self.of_each_target(tables::all)
        } else {
            Vec::new()
        }
    }

    /// With several targets, each table is titled with its target's label.
    fn of_each_target(&self, build: impl Fn(&Report) -> Vec<Table>) -> Vec<Table> {
        if let [(_, only)] = self.targets[..] {
            return build(only);
        }
        let labelled = (1..).zip(&self.targets).flat_map(|(number, (label, report))| {
            build(report).into_iter().map(move |table| Table {
                id: format!("target{number}-{}", table.id),
                title: format!("{label}: {}", table.title),
                ..table
            })
        });
        labelled.collect()
    }
}

fn pairs_named<'a>(report: &'a Report, name: &str) -> impl Iterator<Item = &'a PairRow> {
    report.pairs.iter().filter(move |row| names_scan(name, &row.present))
}
