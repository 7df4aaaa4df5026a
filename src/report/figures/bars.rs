//! The bars of surviving rays and of distance. Each bar carries its own name and figure.

use plotters::prelude::*;

use super::{BLUE, Figure, GREY, PALE, VERMILION, WIDTH, font, heading, row_name, svg, write};
use crate::report::Report;
use crate::report::table::Unit;
use crate::report::tables::{FLOOR, distance_rows};
use crate::support::error::Result;

/// A distance this many times the least would flatten the others, so it runs off the scale.
const OFF_SCALE: f64 = 40.0;

struct Bar {
    label: String,
    value: f64,
    /// The pale bar behind it.
    out_of: f64,
    colour: RGBColor,
    /// A tick across the bar.
    mark: Option<f64>,
}

fn colour(report: &Report, convention: &str) -> RGBColor {
    if report.gated() == Some(convention) {
        VERMILION
    } else if convention == FLOOR {
        GREY
    } else {
        BLUE
    }
}

pub fn rays(report: &Report) -> Result<Figure> {
    let bars = report.summary.iter().filter_map(|row| {
        let (value, out_of) = (row.rays.valid.as_ref()?.mean, row.rays.sampled.as_ref()?.mean);
        let [valid, sampled] = [value, out_of].map(|rays| Unit::Rays.format(Some(rays)));
        let label =
            format!("{}: {valid} of {sampled}", row_name(report, row.horizon(), &row.convention));
        Some(Bar { label, value, out_of, colour: colour(report, &row.convention), mark: None })
    });
    let bars: Vec<Bar> = bars.collect();
    let end = bars.iter().map(|bar| bar.out_of).fold(1.0, f64::max);
    Ok(Figure {
        name: "rays".into(),
        caption: "The rays that pass the mask, out of those sampled, at true scale.".into(),
        svg: draw("Future rays that reach the loss", "rays for each pair, mean", &bars, end, 0)?,
    })
}

pub fn distance(report: &Report) -> Result<Figure> {
    let rows = distance_rows(report);
    let means = || rows.iter().filter_map(|row| Some(row.structure.as_ref()?.mean));
    let least = means().fold(f64::INFINITY, f64::min).max(0.1);
    let end = 1.1 * means().filter(|&mean| mean <= OFF_SCALE * least).fold(0.1, f64::max);
    let bars = rows.iter().map(|row| {
        let mean = row.structure.as_ref().map(|stat| stat.mean);
        let floor = report.floor.iter().find(|floor| floor.horizon() == row.offset);
        let unit = match mean {
            None => "",
            Some(mean) if mean > end => " m, off the scale",
            Some(_) => " m",
        };
        Bar {
            label: format!(
                "{}: {}{unit}",
                row_name(report, row.offset, row.name),
                Unit::Metres.format(mean)
            ),
            value: mean.unwrap_or(0.0).min(end),
            out_of: 0.0,
            colour: colour(report, row.name),
            mark: floor.and_then(|floor| Some(floor.structure_distance_m.as_ref()?.mean)),
        }
    });
    Ok(Figure {
        name: "distance".into(),
        caption: "Lower is better. A black tick is the static-scene floor, where the car stood in some pairs.".into(),
        svg: draw("Distance to the present scan", "structure distance (m), mean", &Vec::from_iter(bars), end, 2)?,
    })
}

fn draw(title: &str, axis: &str, bars: &[Bar], end: f64, decimals: usize) -> Result<String> {
    let rows = bars.len() as f64;
    svg((WIDTH, 76 + 42 * bars.len() as u32), |area| {
        heading(area, title)?;
        let mut builder = ChartBuilder::on(area);
        builder
            .margin_top(30)
            .margin_left(14)
            .margin_right(20)
            .margin_bottom(4)
            .x_label_area_size(40);
        let mut chart = builder.build_cartesian_2d(0.0..end, 0.0..rows)?;
        let tick = |value: &f64| format!("{value:.decimals$}");
        chart
            .configure_mesh()
            .disable_mesh()
            .x_labels(6)
            .x_label_formatter(&tick)
            .x_desc(axis)
            .label_style(font(BLACK))
            .draw()?;
        for (index, bar) in bars.iter().enumerate() {
            let (top, bottom) = (rows - index as f64 - 0.42, rows - index as f64 - 0.82);
            let lengths = [(bar.out_of, PALE), (bar.value, bar.colour)]
                .into_iter()
                .filter(|(length, _)| *length > 0.0);
            chart.draw_series(lengths.map(|(length, colour)| {
                Rectangle::new([(0.0, top), (length, bottom)], colour.filled())
            }))?;
            chart.draw_series(bar.mark.map(|at| {
                PathElement::new([(at, top + 0.06), (at, bottom - 0.06)], BLACK.stroke_width(2))
            }))?;
            write(area, &bar.label, chart.backend_coord(&(0.0, rows - index as f64)), BLACK)?;
        }
        Ok(())
    })
}
