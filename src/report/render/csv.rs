//! Tidy CSV: a row for each pair and convention. No data is an empty cell.

use serde_json::Value;

use super::Page;
use crate::report::tidy::TidyRow;
use crate::support::error::{Error, Result};
use crate::support::words::printable;

pub fn render(page: &Page) -> Result<String> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(TidyRow::names()).map_err(Error::new)?;
    for row in page.targets.iter().flat_map(|(label, report)| TidyRow::all(label, report)) {
        writer.write_record(row.values().map(cell)).map_err(Error::new)?;
    }
    String::from_utf8(writer.into_inner().map_err(Error::new)?).map_err(Error::new)
}

fn cell(value: Value) -> String {
    match value {
        Value::Null => String::new(),
        // A spreadsheet would run it as a formula.
        Value::String(text) if text.trim_start().starts_with(['=', '+', '-', '@']) => {
            format!("'{}", printable(&text))
        }
        Value::String(text) => printable(&text),
        figure => figure.to_string(),
    }
}
