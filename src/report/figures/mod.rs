//! The report's figures, as SVG. They are drawn at a phone's width, and tile on a wider page.

mod lines;
pub mod overlay;
mod plot;
mod poses;
mod scatter;
mod views;

use plotters::coord::Shift;
use plotters::prelude::*;

use super::Report;
use crate::support::error::{Error, Result};
use crate::support::words::printable;

const WIDTH: u32 = 360;
/// Okabe and Ito's colours, which stay distinct under each kind of colour blindness.
const BLUE: RGBColor = RGBColor(0, 114, 178);
const VERMILION: RGBColor = RGBColor(213, 94, 0);
const GREEN: RGBColor = RGBColor(0, 158, 115);
const PURPLE: RGBColor = RGBColor(204, 121, 167);
const GREY: RGBColor = RGBColor(110, 110, 110);
const PALE: RGBColor = RGBColor(226, 226, 226);

pub struct Figure {
    pub name: String,
    pub caption: String,
    pub svg: String,
}

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn<T = ()> = std::result::Result<T, DrawingAreaErrorKind<std::io::Error>>;

pub fn charts(report: &Report) -> Result<Vec<Figure>> {
    if report.pairs.is_empty() {
        return Ok(Vec::new());
    }
    let mut charts = lines::all(report)?;
    if !report.ranked_pairs().is_empty() {
        charts.extend([scatter::against_travel(report)?, scatter::against_turn(report)?]);
    }
    charts.extend(poses::along_sequences(report)?);
    Ok(charts)
}

/// Each overlay with its two sides in a row.
pub fn sheets(report: &Report) -> Result<Vec<Figure>> {
    overlay::Overlay::all(report).iter().map(overlay::Overlay::sheet).collect()
}

fn svg(size: (u32, u32), draw: impl FnOnce(&Area) -> Drawn) -> Result<String> {
    let mut text = String::new();
    let area = SVGBackend::with_string(&mut text, size).into_drawing_area();
    let drawn = area.fill(&WHITE).and_then(|()| draw(&area)).and_then(|()| area.present());
    drop(area);
    drawn.map(|()| text).map_err(|error| Error::new(format!("cannot draw a figure: {error}")))
}

/// plotters' sizes come out about a fifth smaller than they say.
fn font(colour: RGBColor) -> TextStyle<'static> {
    ("sans-serif", 15).into_font().color(&colour)
}

fn write(area: &Area, text: &str, at: (i32, i32), colour: RGBColor) -> Drawn {
    area.draw_text(&printable(text), &font(colour), at)
}

fn heading(area: &Area, text: &str) -> Drawn {
    area.draw_text(
        &printable(text),
        &("sans-serif", 16, FontStyle::Bold).into_text_style(area),
        (8, 6),
    )
}
