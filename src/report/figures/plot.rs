//! A plot with a series of marks for each convention, on a linear or a logarithmic scale.

use itertools::Itertools;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::{
    Area, BLUE, Drawn, GREEN, GREY, PALE, PURPLE, VERMILION, WIDTH, font, heading, svg, write,
};
use crate::report::Report;
use crate::report::naming::{FLOOR, GUESS_LEGEND};
use crate::sample::played::conventions::{CORRECTED, NONE};
use crate::support::error::Result;

/// On a logarithmic scale, smaller values are drawn at this one.
const LEAST_M: f64 = 0.001;
/// More would hide each other.
const MOST_OTHER_CONVENTIONS: usize = 2;

/// A convention that is only there for comparison runs off the scale if it is this many times
/// above all the others, since it would flatten them.
const OFF_SCALE: f64 = 30.0;

pub struct Plot<'a> {
    pub title: &'a str,
    pub x_axis: &'a str,
    pub y_axis: &'a str,
    pub scale: Scale,
    pub gate: Option<f64>,
    /// Whether each series is joined into a line, on either side of zero.
    pub has_lines: bool,
    /// Whether only whole numbers are marked along x.
    pub x_is_whole: bool,
    /// Each convention's key, with its marks from left to right.
    pub series: Vec<(&'a str, Vec<(f64, f64)>)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scale {
    Percent,
    Logarithmic,
}

/// Shapes differ as well as colours, and a convention looks the same in every plot.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Style {
    Gated,
    Corrected,
    Uncompensated,
    Other(usize),
    Floor,
}

impl Plot<'_> {
    /// The SVG, and the sentences that its caption needs.
    pub fn draw(&self, report: &Report) -> Result<(String, String)> {
        let shown = self.styled(report);
        let legend = 17 * shown.len() as u32;
        let is_other = |style: Style| matches!(style, Style::Other(_));
        let usual = shown.iter().filter(|(style, ..)| !is_other(*style));
        let highest = usual.flat_map(|(.., marks)| marks.iter().map(|(_, y)| *y)).reduce(f64::max);
        let off_scale_from = |style: Style, marks: &[(f64, f64)]| {
            let least = marks.iter().map(|(_, y)| *y).reduce(f64::min)?;
            let is_far = self.scale == Scale::Logarithmic && least > OFF_SCALE * highest?.max(1.0);
            (is_far && is_other(style)).then_some(least)
        };
        let drawn =
            shown.iter().filter(|(style, _, marks)| off_scale_from(*style, marks).is_none());
        let marks = || drawn.clone().flat_map(|(.., marks)| marks.iter());
        let (left, right) = bounds(marks().map(|(x, _)| *x));
        let margin = if self.x_is_whole { 0.5 } else { 0.05 };
        let margin = (0.04 * (right - left)).max(margin);
        let (left, right) = (left - margin, right + margin);
        let (bottom, top) = match self.scale {
            Scale::Percent => (-4.0, 104.0),
            Scale::Logarithmic => {
                let (low, high) =
                    bounds(marks().map(|(_, y)| *y).chain(self.gate).map(|y| self.level(y)));
                (low - 0.25, high + 0.25)
            }
        };
        let svg = svg((WIDTH, 270 + legend), |area| {
            heading(area, self.title)?;
            let mut chart = ChartBuilder::on(area)
                .margin_top(34 + legend)
                .margin_right(16)
                .margin_left(4)
                .margin_bottom(4)
                .x_label_area_size(40)
                .y_label_area_size(60)
                .build_cartesian_2d(left..right, bottom..top)?;
            let at = |x: f64, y: f64| chart.backend_coord(&(x, self.level(y)));
            let across = |y: f64, colour| PathElement::new([at(left, y), at(right, y)], colour);
            for tick in self.ticks(bottom, top) {
                area.draw(&across(tick, PALE))?;
                let (x, y) = at(left, tick);
                let anchor = Pos::new(HPos::Right, VPos::Center);
                area.draw_text(&tick.to_string(), &font(BLACK).pos(anchor), (x - 5, y))?;
            }
            if let Some(gate) = self.gate {
                area.draw(&across(gate, BLACK))?;
                let (x, y) = at(right, gate);
                write(area, "gate", (x - 28, y + 3), GREY)?;
            }
            for (line, (style, key, marks)) in (0..shown.len() as i32).zip(&shown).rev() {
                let (marks, remark) = match off_scale_from(*style, marks) {
                    Some(least) => (&[][..], format!(": {least:.0} m or more, not drawn")),
                    None if *style == Style::Gated => (*marks, ": what the pipeline does".into()),
                    None => (*marks, String::new()),
                };
                let sides = marks.chunk_by(|a, b| a.0 * b.0 > 0.0);
                for side in sides.filter(|_| self.has_lines) {
                    let path = Vec::from_iter(side.iter().map(|&(x, y)| at(x, y)));
                    area.draw(&PathElement::new(path, style.colour().stroke_width(2)))?;
                }
                marks.iter().try_for_each(|&(x, y)| style.mark(area, at(x, y)))?;
                style.mark(area, (16, 33 + 17 * line))?;
                write(area, &(report.shown_name(key) + &remark), (26, 28 + 17 * line), BLACK)?;
            }
            let x_label = |x: &f64| match self.x_is_whole {
                true if x.fract() != 0.0 => String::new(),
                _ => ((x * 1000.0).round() / 1000.0 + 0.0).to_string(),
            };
            let mut mesh = chart.configure_mesh();
            mesh.disable_mesh().x_labels(8).y_labels(0).x_label_formatter(&x_label);
            mesh.x_desc(self.x_axis).y_desc(self.y_axis).label_style(font(BLACK)).draw()
        })?;
        let is_logarithmic = self.scale == Scale::Logarithmic;
        let remarks = [
            (is_logarithmic, "The scale is logarithmic."),
            (
                is_logarithmic && marks().any(|(_, y)| *y < LEAST_M),
                "Values under 1 mm are drawn at 1 mm.",
            ),
            (shown.len() < self.series.len(), "The tables have further conventions."),
            (shown.iter().any(|(_, key, _)| report.is_guess(key)), GUESS_LEGEND),
        ];
        let remarks = remarks.into_iter().filter(|(holds, _)| *holds);
        Ok((svg, remarks.flat_map(|(_, remark)| [" ", remark]).collect()))
    }

    #[expect(clippy::type_complexity)]
    fn styled(&self, report: &Report) -> Vec<(Style, &str, &[(f64, f64)])> {
        let mut others = 0..MOST_OTHER_CONVENTIONS;
        let mut styled = Vec::from_iter(self.series.iter().filter_map(|(key, marks)| {
            let style = match *key {
                _ if report.gated() == Some(key) => Style::Gated,
                CORRECTED => Style::Corrected,
                NONE => Style::Uncompensated,
                FLOOR => Style::Floor,
                _ => Style::Other(others.next()?),
            };
            Some((style, *key, &marks[..]))
        }));
        styled.sort_by_key(|(style, ..)| *style);
        styled
    }

    fn level(&self, value: f64) -> f64 {
        match self.scale {
            Scale::Percent => value,
            Scale::Logarithmic => value.max(LEAST_M).log10(),
        }
    }

    fn ticks(&self, bottom: f64, top: f64) -> Vec<f64> {
        if self.scale == Scale::Percent {
            return vec![0.0, 25.0, 50.0, 75.0, 100.0];
        }
        let steps: &[f64] = if top - bottom < 3.0 { &[1.0, 2.0, 5.0] } else { &[1.0] };
        let of_decade = |power| steps.iter().map(move |step| step * 10f64.powi(power) / 1000.0);
        (0..12)
            .flat_map(of_decade)
            .filter(|&tick| (bottom..top).contains(&self.level(tick)))
            .collect()
    }
}

fn bounds(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values.minmax().into_option().unwrap_or_default()
}

impl Style {
    fn colour(self) -> RGBColor {
        match self {
            Self::Gated => VERMILION,
            Self::Corrected => BLUE,
            Self::Uncompensated => GREEN,
            Self::Other(0) => PURPLE,
            Self::Other(_) => RGBColor(230, 159, 0),
            Self::Floor => GREY,
        }
    }

    fn mark(self, area: &Area, (x, y): (i32, i32)) -> Drawn {
        let colour = self.colour();
        match self {
            Self::Gated => area.draw(&Circle::new((x, y), 3, colour.filled())),
            // Open and larger, so that it shows around a pipeline that agrees with it.
            Self::Corrected => area.draw(&Rectangle::new([(x - 5, y - 5), (x + 5, y + 5)], colour)),
            Self::Uncompensated => area.draw(&TriangleMarker::new((x, y), 5, colour.filled())),
            Self::Other(0) => area.draw(&Cross::new((x, y), 3, colour.stroke_width(2))),
            Self::Other(_) => area.draw(&Circle::new((x, y), 5, colour.stroke_width(2))),
            Self::Floor => {
                area.draw(&Rectangle::new([(x - 6, y - 1), (x + 6, y + 1)], colour.filled()))
            }
        }
    }
}
