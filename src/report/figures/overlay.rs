//! Present and future drawn over each other, as the pipeline would emit them.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::ops::Range;

use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;

use super::{Area, BLUE, Drawn, Figure, GREEN, GREY, VERMILION, WIDTH, font, heading, svg, write};
use crate::checks::row::PairRow;
use crate::geometry::volume::Volume;
use crate::geometry::{Transform, Vector};
use crate::report::table::Unit;
use crate::support::error::Result;
use crate::support::random::spread;

const HEIGHT: u32 = 818;
/// The dots of one overlay, over all its views, which keeps a page of them under 5 MB.
const MOST_DOTS: usize = 90_000;
pub const KEY: &str = "Blue is the present scan and orange the future, with its labelled moving \
    objects in green. The box is the volume. A ring is \
    where a sensor is, and the cross that belongs in it is the emitted ray origin. The views from \
    above leave out the ground.";

#[derive(Debug, Clone)]
pub struct Overlay {
    /// "worst", "typical" and so on.
    pub rank: &'static str,
    pub row: PairRow,
    pub gated: Option<String>,
    pub volume: Volume,
    /// The present and the future, each in its own frame.
    pub scans: [Drawing; 2],
    /// The future's returns that are on moving objects.
    pub moving: Vec<Vector>,
    pub panels: Vec<Panel>,
}

#[derive(Debug, Clone)]
pub struct Drawing {
    pub returns: Vec<Vector>,
    pub structure: Vec<Vector>,
    pub sensor: Vector,
}

#[derive(Debug, Clone)]
pub struct Panel {
    pub convention: String,
    pub emitted_from_scan: [Transform; 2],
    pub origins: [Option<Vector>; 2],
}

struct View {
    title: &'static str,
    /// The axes that run across and up.
    axes: [usize; 2],
    ranges: [Range<f64>; 2],
    height: u32,
}

type Chart<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;

impl Overlay {
    pub fn caption(&self) -> String {
        let PairRow { present, future, motion, .. } = &self.row;
        format!(
            "{present} and {future}: {:.2} m of travel, {:.1} degrees of turn.",
            motion.travel_m, motion.turn_deg
        )
    }

    pub fn sheet(&self) -> Result<Figure> {
        let name = format!("overlay-{}", self.rank.replace(' ', "-"));
        Ok(Figure { name, caption: self.caption(), svg: self.draw(&self.panels)? })
    }

    pub fn draw(&self, panels: &[Panel]) -> Result<String> {
        let mut dots = String::new();
        let frames = svg((WIDTH * panels.len() as u32, HEIGHT), |area| {
            let mut columns = area.split_evenly((1, panels.len())).into_iter().zip(panels);
            columns.try_for_each(|(column, panel)| self.draw_panel(&column, panel, &mut dots))
        })?;
        // plotters spends 90 bytes on a dot, so the clouds go in as paths, just above the background.
        let background_end = frames.find("/>").map_or(0, |start| start + 2);
        Ok(format!("{}\n{dots}{}", &frames[..background_end], &frames[background_end..]))
    }

    fn draw_panel(&self, area: &Area, panel: &Panel, dots: &mut String) -> Drawn {
        let is_gated = self.gated.as_ref() == Some(&panel.convention);
        heading(area, &format!("{}{}", panel.convention, if is_gated { " (gated)" } else { "" }))?;
        if let Some(own) = self.row.conventions.get(&panel.convention) {
            let [error, distance] = [own.target_error_m(), own.structure_distance_m()]
                .map(|value| Unit::Metres.format(value));
            write(
                area,
                &format!("target error {error} m, structure distance {distance} m"),
                (8, 25),
                BLACK,
            )?;
            write(
                area,
                &own.rays.as_ref().map_or(String::new(), |rays| {
                    format!("{} of {} rays valid", rays.valid, rays.sampled)
                }),
                (8, 41),
                BLACK,
            )?;
            let keys = [("present", BLUE), ("future", VERMILION), ("moving", GREEN)];
            let shown = if self.moving.is_empty() { 2 } else { 3 };
            for (place, (name, colour)) in (0..).zip(&keys[..shown]) {
                let left = 360 - 66 * (shown as i32 - place);
                write(area, &format!("\u{25cf} {name}"), (left, 41), *colour)?;
            }
        }
        let mut top = 58;
        for (index, view) in self.views().into_iter().enumerate() {
            let part = area.clone().shrink((0, top), (WIDTH, view.height));
            let mut builder = ChartBuilder::on(&part);
            builder.margin_top(18).margin_right(16).x_label_area_size(22).y_label_area_size(40);
            let mut chart =
                builder.build_cartesian_2d(view.ranges[0].clone(), view.ranges[1].clone())?;
            let whole = |value: &f64| format!("{:.0}", value + 0.0);
            let mut mesh = chart.configure_mesh();
            mesh.disable_mesh()
                .x_labels(6)
                .y_labels(5)
                .x_label_formatter(&whole)
                .y_label_formatter(&whole)
                .label_style(font(GREY))
                .draw()?;
            let [across, up] = view.axes.map(|axis| ["x", "y", "z"][axis]);
            write(&part, &format!("{}: {up} against {across}, in m", view.title), (40, 2), GREY)?;
            let counts = [0, 1, 2].map(|layer| self.add_dots(&chart, &view, panel, layer, dots));
            self.draw_marks(&mut chart, &view, panel, if index == 2 { 7 } else { 3 })?;
            if counts[1] == 0 && index == 0 {
                let away_m = (panel.emitted_from_scan[1] * self.scans[1].sensor).norm();
                part.draw(&Rectangle::new([(60, 36), (330, 60)], WHITE.filled()))?;
                write(
                    &part,
                    &format!("The future is out of view, {away_m:.0} m away"),
                    (70, 42),
                    VERMILION,
                )?;
            }
            if index == 2 {
                let error = |scan: usize| {
                    Some(
                        (panel.origins[scan]?
                            - panel.emitted_from_scan[scan] * self.scans[scan].sensor)
                            .norm(),
                    )
                };
                let [present, future] = [0, 1].map(|scan| Unit::Metres.format(error(scan)));
                let line = format!("origins off by {present} m (present), {future} m (future)");
                write(area, &line, (8, HEIGHT as i32 - 18), BLACK)?;
            }
            top += view.height as i32;
        }
        Ok(())
    }

    fn views(&self) -> [View; 3] {
        let around = |axis: usize, half: f64| {
            let (low, high) = self.volume.bounds(axis);
            low.midpoint(high) - half..low.midpoint(high) + half
        };
        let half = |axis: usize| (self.volume.bounds(axis).1 - self.volume.bounds(axis).0) / 2.0;
        let wide = 1.06 * half(0).max(half(1));
        // The side is seen from where a tilt of the future shows most.
        let tilt = |axis: usize| {
            self.panels
                .iter()
                .map(|panel| panel.emitted_from_scan[1].linear.column(2)[axis].abs())
                .sum::<f64>()
        };
        let side = usize::from(tilt(1) > tilt(0));
        let near = (1.5 * self.row.motion.travel_m).clamp(16.0, 60.0);
        [
            View {
                title: "From above",
                axes: [0, 1],
                ranges: [around(0, wide), around(1, wide)],
                height: 344,
            },
            View {
                title: "From the side",
                axes: [side, 2],
                ranges: [around(side, wide), around(2, 3.0 * half(2))],
                height: 140,
            },
            View {
                title: "Close up",
                axes: [0, 1],
                ranges: [-near * 304.0 / 214.0..near * 304.0 / 214.0, -near..near],
                height: 254,
            },
        ]
    }

    /// Adds a path of the dots of the present, the future or its moving objects, and counts them.
    fn add_dots(
        &self,
        chart: &Chart,
        view: &View,
        panel: &Panel,
        layer: usize,
        dots: &mut String,
    ) -> usize {
        let scan = layer.min(1);
        let points = match layer {
            2 if self.moving.is_empty() => return 0,
            2 => &self.moving,
            _ if view.axes[1] == 2 => &self.scans[scan].returns,
            _ => &self.scans[scan].structure,
        };
        let visible =
            points.iter().filter_map(|&point| view.place(panel.emitted_from_scan[scan] * point));
        let pixels: Vec<_> =
            BTreeSet::from_iter(visible.map(|at| chart.backend_coord(&at))).into_iter().collect();
        let RGBColor(red, green, blue) = [BLUE, VERMILION, GREEN][layer];
        // The future's dots are the smaller, so that the present shows around them where both agree.
        let size = [2.4, 1.6, 2.0][layer];
        *dots += &format!(
            r#"<path stroke="rgb({red},{green},{blue})" stroke-width="{size}" stroke-opacity="0.75" stroke-linecap="round" d="M0 0"#
        );
        spread(&pixels, MOST_DOTS / (6 * self.panels.len())).fold((0, 0), |last, &(x, y)| {
            let _ = write!(dots, "m{} {}h0", x - last.0, y - last.1);
            (x, y)
        });
        *dots += "\"/>\n";
        pixels.len()
    }

    fn draw_marks(&self, chart: &mut Chart, view: &View, panel: &Panel, size: i32) -> Drawn {
        let corner =
            |first: usize| view.place(Vector::from_column_slice(&self.volume.0[first..first + 3]));
        chart.draw_series(
            corner(0).zip(corner(3)).map(|(low, high)| Rectangle::new([low, high], BLACK)),
        )?;
        for (scan, colour) in [BLUE, VERMILION].into_iter().enumerate() {
            let sensor = view.place(panel.emitted_from_scan[scan] * self.scans[scan].sensor);
            chart.draw_series(
                sensor.map(|at| {
                    Circle::new(at, size + 2 * (1 - scan as i32), colour.stroke_width(2))
                }),
            )?;
            let origin = panel.origins[scan].and_then(|origin| view.place(origin));
            chart.draw_series(origin.map(|at| Cross::new(at, size / 2, BLACK.stroke_width(2))))?;
            chart.draw_series(
                sensor
                    .zip(origin)
                    .map(|(sensor, origin)| PathElement::new([sensor, origin], BLACK)),
            )?;
        }
        Ok(())
    }
}

impl View {
    fn place(&self, point: Vector) -> Option<(f64, f64)> {
        let [across, up] = self.axes.map(|axis| point[axis]);
        (self.ranges[0].contains(&across) && self.ranges[1].contains(&up)).then_some((across, up))
    }
}
