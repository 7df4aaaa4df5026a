//! Target error against travel and against turn, with a mark for each pair and convention.

use itertools::Itertools;

use super::Figure;
use super::plot::{Plot, Scale};
use crate::checks::row::{ConventionRow, PairRow};
use crate::report::Report;
use crate::sample::played::conventions::CORRECTED;
use crate::support::error::Result;
use crate::support::random::spread;

const MOST_PAIRS: usize = 400;

pub fn against_travel(report: &Report) -> Result<Figure> {
    draw(report, "travel", "travel (m)", |row| row.motion.travel_m)
}

pub fn against_turn(report: &Report) -> Result<Figure> {
    draw(report, "turn", "turn (degrees)", |row| row.motion.turn_deg)
}

fn draw(report: &Report, name: &str, x_axis: &str, x: fn(&PairRow) -> f64) -> Result<Figure> {
    let ranked = report.ranked_pairs();
    let shown = spread(&ranked, MOST_PAIRS).collect_vec();
    let marks = |convention: &str| {
        let error = |row: &PairRow| row.figure(convention, ConventionRow::target_error_m);
        shown.iter().filter_map(|row| Some((x(row), error(row)?))).collect()
    };
    // The corrected error is zero by definition.
    let conventions = report.summary.iter().map(|row| row.convention.as_str()).unique();
    let conventions = conventions.filter(|&key| key != CORRECTED || report.gated() == Some(key));
    let plot = Plot {
        title: &format!("Target error against {name}"),
        x_axis,
        y_axis: "target error (m)",
        scale: Scale::Logarithmic,
        gate: Some(report.protocol.config.gates.max_target_error_m),
        has_lines: false,
        x_is_whole: false,
        series: conventions.map(|key| (key, marks(key))).collect(),
    };
    let (svg, remarks) = plot.draw(report)?;
    let caption = match ranked.len() {
        all if all == shown.len() => format!("Each mark is one pair.{remarks}"),
        all => format!("Each mark is one pair, and {} of {all} are shown.{remarks}", shown.len()),
    };
    Ok(Figure { name: format!("error-against-{name}"), caption, svg })
}
