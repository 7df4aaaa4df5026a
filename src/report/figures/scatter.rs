//! Target error against travel and against turn, a mark for each pair and convention.

use plotters::prelude::*;

use super::{
    Area, BLUE, Drawn, Figure, GREEN, GREY, PALE, PURPLE, VERMILION, WIDTH, font, heading, svg,
    write,
};
use crate::checks::row::{ConventionRow, PairRow};
use crate::report::Report;
use crate::sample::played::conventions::CORRECTED;
use crate::support::error::Result;
use crate::support::random::spread;

/// More would hide each other.
const MOST_CONVENTIONS: usize = 4;
const MOST_PAIRS: usize = 400;
/// The axis is logarithmic, and smaller errors sit on its floor.
const LEAST_POWER: f64 = -3.0;

pub fn against_travel(report: &Report) -> Result<Figure> {
    draw(report, "travel", "travel (m)", |row| row.motion.travel_m)
}

pub fn against_turn(report: &Report) -> Result<Figure> {
    draw(report, "turn", "turn (degrees)", |row| row.motion.turn_deg)
}

fn draw(report: &Report, name: &str, axis: &str, x: fn(&PairRow) -> f64) -> Result<Figure> {
    let ranked = report.ranked_pairs();
    let shown: Vec<&PairRow> = spread(&ranked, MOST_PAIRS).copied().collect();
    let others = shown.iter().take(1).flat_map(|row| row.conventions.keys()).map(String::as_str);
    let others = others.filter(|&other| other != CORRECTED && Some(other) != report.gated());
    let conventions: Vec<&str> =
        report.gated().into_iter().chain(others).take(MOST_CONVENTIONS).collect();
    let power = |error: f64| error.log10().max(LEAST_POWER);
    let marks = |convention: &&str| {
        let mark = |row: &&PairRow| {
            Some((x(row), power(row.figure(convention, ConventionRow::target_error_m)?)))
        };
        shown.iter().filter_map(mark).collect()
    };
    let series: Vec<Vec<(f64, f64)>> = conventions.iter().map(marks).collect();
    let gate = power(report.protocol.config.gates.max_target_error_m);
    let (right, top) = series
        .iter()
        .flatten()
        .fold((0.1, gate), |(right, top), (x, y)| (x.max(right), y.max(top)));
    let legend = 17 * conventions.len() as u32;

    let svg = svg((WIDTH, 260 + legend), |area| {
        heading(area, &format!("Target error against {name}"))?;
        let mut builder = ChartBuilder::on(area);
        builder
            .margin_top(32 + legend)
            .margin_right(16)
            .margin_left(4)
            .margin_bottom(4)
            .x_label_area_size(40)
            .y_label_area_size(60);
        let mut chart = builder
            .build_cartesian_2d(-0.03 * right..1.05 * right, LEAST_POWER - 0.3..top + 0.4)?;
        let metres = |power: &f64| {
            if power.fract() == 0.0 {
                format!("{:.*}", (-power).max(0.0) as usize, 10f64.powf(*power))
            } else {
                String::new()
            }
        };
        let mut mesh = chart.configure_mesh();
        mesh.max_light_lines(0)
            .bold_line_style(PALE)
            .x_labels(6)
            .y_labels((top - LEAST_POWER) as usize + 3)
            .y_label_formatter(&metres);
        mesh.x_desc(axis).y_desc("target error (m)").label_style(font(BLACK)).draw()?;
        chart.draw_series([PathElement::new(
            [(-0.03 * right, gate), (1.05 * right, gate)],
            BLACK,
        )])?;
        let (end, level) = chart.backend_coord(&(1.05 * right, gate));
        write(area, "gate", (end - 30, level + 3), GREY)?;
        for (style, (convention, marks)) in conventions.iter().zip(&series).enumerate().rev() {
            marks.iter().try_for_each(|at| mark(area, style, chart.backend_coord(at)))?;
            let line = 28 + 17 * style as i32;
            mark(area, style, (16, line + 5))?;
            write(
                area,
                &format!(
                    "{convention}{}",
                    if report.gated() == Some(convention) { " (gated)" } else { "" }
                ),
                (26, line),
                BLACK,
            )?;
        }
        Ok(())
    })?;
    let caption = format!(
        "A mark for each of {} pairs, of {}. Errors under 1 mm sit at 1 mm.",
        shown.len(),
        ranked.len()
    );
    Ok(Figure { name: format!("error-against-{name}"), caption, svg })
}

/// Shapes differ as well as colours.
fn mark(area: &Area, style: usize, at: (i32, i32)) -> Drawn {
    match style {
        0 => area.draw(&Circle::new(at, 3, VERMILION.mix(0.8).filled())),
        1 => area.draw(&Rectangle::new([(at.0 - 4, at.1 - 4), (at.0 + 4, at.1 + 4)], BLUE)),
        2 => area.draw(&TriangleMarker::new(at, 5, GREEN.mix(0.8).filled())),
        _ => area.draw(&Cross::new(at, 3, PURPLE.stroke_width(2))),
    }
}
