//! The offsets and conventions that `tables` is asked to show, and the names to show them by.

use std::fmt;
use std::str::FromStr;

use itertools::Itertools;

use super::Report;
use super::naming::FLOOR;
use crate::dataset::timeline::{Horizon, OffsetUnit};
use crate::support::error::{Error, Result};
use crate::support::words::{joined, suggestion};

/// Stands for the convention that each report's verdict is about.
const GATED: &str = "gated";

/// An empty list chooses all.
#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "Rows and columns")]
pub struct Selection {
    /// The offsets to show, such as 1,2,4 or -9sweeps. A config is measured at these
    #[arg(long, value_name = "LIST", value_delimiter = ',', allow_hyphen_values = true)]
    pub offsets: Vec<Offset>,
    /// The rows to show, in this order. `gated` is what each pipeline does, and `floor` is the
    /// distance while the car stands
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub conventions: Vec<String>,
    /// Show a convention under another name, as in recorded=Released
    #[arg(long, value_name = "CONVENTION=NAME", value_parser = renaming)]
    pub rename: Vec<(String, String)>,
}

/// An offset as the user types it. A bare number is in keyframes if the report has any.
#[derive(Debug, Clone, Copy)]
pub struct Offset {
    steps: i32,
    unit: Option<OffsetUnit>,
}

impl FromStr for Offset {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim().to_lowercase();
        let (steps, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let expected = || Error::new("expected a whole number, or one with a unit, as in -9sweeps");
        let unit = match unit {
            "" => None,
            "keyframe" | "keyframes" => Some(OffsetUnit::Keyframes),
            "sweep" | "sweeps" => Some(OffsetUnit::Sweeps),
            _ => return Err(expected()),
        };
        Ok(Self { steps: steps.trim().parse().map_err(|_| expected())?, unit })
    }
}

impl fmt::Display for Offset {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        Horizon { unit: self.unit.unwrap_or_default(), offset: self.steps }.fmt(formatter)
    }
}

impl Offset {
    fn in_report(self, report: &Report) -> Option<Horizon> {
        let units = || report.summary.iter().map(|row| row.offset_unit);
        let horizon = Horizon { unit: self.unit.or_else(|| units().min())?, offset: self.steps };
        report.summary.iter().any(|row| row.horizon() == horizon).then_some(horizon)
    }
}

fn renaming(text: &str) -> Result<(String, String)> {
    match text.split_once('=').map(|(old, new)| (old.trim(), new.trim())) {
        Some((old, new)) if !new.is_empty() => Ok((old.into(), new.into())),
        _ => Err(Error::new("expected CONVENTION=NAME, such as recorded=Released")),
    }
}

/// The key of the row that `name` means in this report.
fn row_key(report: &Report, name: &str) -> Option<String> {
    let name = name.trim();
    if name == FLOOR || report.summary.iter().any(|row| row.convention == name) {
        return Some(name.into());
    }
    report.gated().filter(|_| name == GATED).map(Into::into)
}

impl Selection {
    /// The override that makes a config measure the chosen offsets.
    pub fn as_override(&self) -> Option<String> {
        let played = self.offsets.iter().filter(|offset| offset.unit != Some(OffsetUnit::Sweeps));
        let steps = joined(played.map(|offset| offset.steps).unique(), ",");
        (!steps.is_empty()).then(|| format!("pairs.offsets=[{steps}]"))
    }

    /// Takes out of each report what was not chosen. Refuses a choice that no report has.
    pub fn narrow(&self, reports: &mut [Report]) -> Result<()> {
        let rows = || reports.iter().flat_map(|report| &report.summary);
        let is_absent =
            |offset: &&Offset| reports.iter().all(|report| offset.in_report(report).is_none());
        if let Some(offset) = self.offsets.iter().find(is_absent) {
            let known = joined(rows().map(|row| row.horizon()).unique().sorted(), ", ");
            return Err(Error::new(format!(
                "--offsets {offset}: no target has that offset; they have {known}"
            )));
        }
        let chosen = self.conventions.iter().map(|name| ("--conventions", name));
        let mut named = chosen.chain(self.rename.iter().map(|(name, _)| ("--rename", name)));
        if let Some((option, name)) =
            named.find(|(_, name)| reports.iter().all(|report| row_key(report, name).is_none()))
        {
            let known = rows().map(|row| row.convention.as_str()).unique().chain([FLOOR]);
            let help = suggestion(name, known);
            return Err(Error::new(format!("{option} {name}: no target has that row; {help}")));
        }
        reports.iter_mut().for_each(|report| self.narrow_one(report));
        Ok(())
    }

    fn narrow_one(&self, report: &mut Report) {
        let renamed = |(old, new): &(String, String)| Some((row_key(report, old)?, new.clone()));
        report.row_names = self.rename.iter().filter_map(renamed).collect();
        let horizons = self.offsets.iter().filter_map(|own| own.in_report(report)).collect_vec();
        let keys = self.conventions.iter().filter_map(|name| row_key(report, name)).collect_vec();
        if !self.offsets.is_empty() {
            report.summary.retain(|row| horizons.contains(&row.horizon()));
            report.floor.retain(|row| horizons.contains(&row.horizon()));
            report.slices.retain(|row| horizons.contains(&row.horizon()));
            report.pairs.retain(|row| horizons.contains(&row.horizon()));
        }
        if !self.conventions.is_empty() {
            let place = |convention: &str| keys.iter().position(|key| key == convention);
            report.summary.retain(|row| place(&row.convention).is_some());
            report.summary.sort_by_key(|row| (row.horizon(), place(&row.convention)));
            report.floor.retain(|_| place(FLOOR).is_some());
            for slice in &mut report.slices {
                slice.conventions.retain(|name, _| place(name).is_some());
            }
            for pair in &mut report.pairs {
                pair.conventions.retain(|name, _| place(name).is_some());
            }
        }
    }
}
