//! Figures against the offset, with a line for each convention.

use itertools::Itertools;

use super::Figure;
use super::plot::{Plot, Scale};
use crate::dataset::timeline::Horizon;
use crate::report::Report;
use crate::report::naming::{FLOOR, FLOOR_LEGEND};
use crate::report::paper::{Quantity, series};
use crate::support::error::Result;
use crate::support::stats;

struct Chart {
    name: &'static str,
    title: &'static str,
    y_axis: &'static str,
    caption: &'static str,
    quantity: Quantity,
    scale: Scale,
    gate: Option<f64>,
}

/// Those that the report has figures for.
pub fn all(report: &Report) -> Result<Vec<Figure>> {
    let gates = &report.protocol.config.gates;
    let charts = [
        Chart {
            name: "error-against-offset",
            title: "Target error against offset",
            y_axis: "target error (m)",
            caption: "How far a scan is from where the dataset's poses put it, as a mean over pairs.",
            quantity: Quantity::TargetError,
            scale: Scale::Logarithmic,
            gate: Some(gates.max_target_error_m),
        },
        Chart {
            name: "distance",
            title: "Distance to the present scan",
            y_axis: "structure distance (m)",
            caption: "The distance from a return above the ground to the nearest of the present, as a mean over pairs.",
            quantity: Quantity::StructureDistance,
            scale: Scale::Logarithmic,
            gate: None,
        },
        Chart {
            name: "rays",
            title: "Future rays that reach the loss",
            y_axis: "valid share (%)",
            caption: "The share of the sampled rays that pass the mask, as a mean over pairs.",
            quantity: Quantity::ValidShare,
            scale: Scale::Percent,
            gate: Some(100.0 * gates.min_valid_share),
        },
    ];
    charts.iter().filter_map(|chart| draw(report, chart).transpose()).collect()
}

fn draw(report: &Report, chart: &Chart) -> Result<Option<Figure>> {
    let all = series(report, chart.quantity);
    let horizons = all.iter().flat_map(|own| &own.stats).map(|(at, _)| *at).unique().collect_vec();
    let Some(first_unit) = horizons.iter().map(|horizon| horizon.unit).min() else {
        return Ok(None);
    };
    // Keyframes and sweeps can share an axis only as time.
    let times: Option<Vec<f64>> = horizons.iter().map(|&at| seconds(report, at)).collect();
    let times = times.filter(|_| horizons.iter().any(|horizon| horizon.unit != first_unit));
    let x = |horizon: Horizon| match &times {
        Some(times) => Some(times[horizons.iter().position(|&own| own == horizon)?]),
        None => (horizon.unit == first_unit).then_some(f64::from(horizon.offset)),
    };
    let factor = if chart.scale == Scale::Percent { 100.0 } else { 1.0 };
    let lines = all.iter().map(|own| {
        let marks = own.stats.iter().filter_map(|(at, stat)| Some((x(*at)?, factor * stat.mean)));
        (own.key, marks.sorted_by(|a, b| a.0.total_cmp(&b.0)).collect())
    });
    let in_steps = format!("offset ({first_unit})");
    let plot = Plot {
        title: chart.title,
        x_axis: if times.is_some() { "time from the present (s)" } else { &in_steps },
        y_axis: chart.y_axis,
        scale: chart.scale,
        gate: chart.gate,
        has_lines: true,
        x_is_whole: times.is_none(),
        series: lines.collect(),
    };
    let (svg, mut remarks) = plot.draw(report)?;
    if all.iter().any(|own| own.key == FLOOR) {
        remarks += &format!(" {FLOOR_LEGEND}");
    }
    Ok(Some(Figure {
        name: chart.name.into(),
        caption: format!("{}{remarks}", chart.caption),
        svg,
    }))
}

/// The usual time from the present to a scan at this offset.
fn seconds(report: &Report, horizon: Horizon) -> Option<f64> {
    let rows = report.pairs.iter().filter(|row| row.horizon() == horizon);
    Some(stats::mean(rows.filter_map(|row| row.usual_gap_s))? * f64::from(horizon.offset.signum()))
}
