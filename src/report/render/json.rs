//! JSON: the whole report, or for `tables` each target's figures without a verdict.

use serde_json::json;

use super::Page;
use crate::report::Report;
use crate::support::error::{Error, Result};

pub fn render(page: &Page) -> Result<String> {
    let figures = |(label, report): &(String, &Report)| {
        json!({
            "target": label, "evidence": report.evidence, "protocol": report.protocol,
            "summary": report.summary, "floor": report.floor, "slices": report.slices,
        })
    };
    let text = match page.judged {
        Some(report) => serde_json::to_string_pretty(report),
        None => serde_json::to_string_pretty(
            &json!({ "targets": Vec::from_iter(page.targets.iter().map(figures)) }),
        ),
    };
    Ok(text.map_err(Error::new)? + "\n")
}
