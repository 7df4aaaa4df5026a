//! A sample's scans drawn over each other: as the pipeline emitted them, and as they should be.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::ops::Range;

use itertools::Itertools;
use plotters::prelude::*;

use super::views::{Chart, View, views};
use super::{Area, BLUE, Drawn, Figure, GREEN, GREY, VERMILION, WIDTH, font, heading, svg, write};
use crate::checks::row::ConventionRow;
use crate::findings::Evidence;
use crate::geometry::{Transform, Vector};
use crate::report::Report;
use crate::report::pictures::{Picture, PicturedScan, SampleId, Subject};
use crate::report::table::Unit;
use crate::support::error::Result;
use crate::support::stats;

const MAGENTA: RGBColor = RGBColor(225, 0, 200);
const GOLD: RGBColor = RGBColor(215, 175, 0);
/// With more scans than this, the legend names evenly spaced ones.
const MOST_NAMED: usize = 11;
/// Dots are placed this much more finely than plotters' whole pixels.
const SUBPIXELS: f64 = 3.0;

pub const KEY: &str = "Each scan has its own colour, and the ground is left out. The dots are the \
    scan's own returns, moved as the pipeline moved its rows. A ring is where a scan's sensor lands, \
    and a cross is a ray origin, which belongs in its ring. The box is the volume.";

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Emitted,
    Right,
}

pub const SIDES: [Side; 2] = [Side::Emitted, Side::Right];

pub struct Overlay<'a> {
    pub report: &'a Report,
    pub subject: Subject<'a>,
    pub picture: &'a Picture,
}

impl Side {
    pub fn transform(self, scan: &PicturedScan) -> Option<Transform> {
        let rows =
            if self == Self::Emitted { &scan.emitted_from_scan } else { &scan.right_from_scan };
        rows.as_ref().map(Transform::from_rows)
    }
}

impl<'a> Overlay<'a> {
    pub fn all(report: &'a Report) -> Vec<Self> {
        report.pictured().map(|(subject, picture)| Self { report, subject, picture }).collect()
    }

    pub fn caption(&self) -> String {
        let file = match &self.subject.sample {
            SampleId::Recorded { file } => Some(format!("The sample is `{file}`.")),
            SampleId::Played { .. } => None,
        };
        let pair = self.subject.row.map(|row| {
            format!(
                "The present is `{}`, and the worst scan `{}`, after {:.2} m of travel and {:.1} degrees of turn.",
                row.present, row.future, row.motion.travel_m, row.motion.turn_deg
            )
        });
        file.into_iter().chain(pair).join(" ")
    }

    /// Both sides in one figure.
    pub fn sheet(&self) -> Result<Figure> {
        Ok(Figure {
            name: self.subject.name.into(),
            caption: self.caption(),
            svg: self.draw(&SIDES)?,
        })
    }

    pub fn title(&self, side: Side) -> String {
        let (report, is_traced) = (self.report, self.is_traced());
        match side {
            Side::Right if is_traced => "As it should be".into(),
            Side::Right => "The scans that the sample names".into(),
            Side::Emitted if report.evidence == Evidence::Recorded => "As emitted".into(),
            Side::Emitted => format!("As emitted under {}", report.shown_name(report.own_row())),
        }
    }

    fn is_traced(&self) -> bool {
        self.picture.scans.iter().any(|scan| scan.emitted_from_scan.is_some())
    }

    fn subtitle(&self, side: Side) -> String {
        let Some(row) = self.subject.row.filter(|_| self.is_traced()) else {
            let is_empty = side == Side::Right && self.picture.scans.is_empty();
            let text = if side == Side::Emitted { "No row was traced to the present." } else { "" };
            return if is_empty { "It names none." } else { text }.into();
        };
        if side == Side::Right {
            return "By the dataset's poses, with the same augmentation.".into();
        }
        if row.other_sequence().is_some() {
            return "A scan of another sequence has no right place.".into();
        }
        let error = row.figure(self.report.own_row(), ConventionRow::target_error_m);
        let origin = row.origins.origin_error_m.into_array().into_iter().flatten().reduce(f64::max);
        let off = |what: String, error: Option<f64>| {
            error.map(|error| format!("{what} is {} m off.", Unit::Metres.format(Some(error))))
        };
        let sentences =
            [off(format!("Offset {}", row.horizon()), error), off("An origin".into(), origin)];
        sentences.into_iter().flatten().join(" ")
    }

    pub fn draw(&self, sides: &[Side]) -> Result<String> {
        let volume = self.report.protocol.config.rays.volume;
        let (legend, top) = self.legend();
        let views = [Side::Emitted, Side::Right].map(|side| views(self.picture, volume, side));
        let height = top + views[0].iter().map(|view| view.height).sum::<u32>();
        let mut dots = String::new();
        let frames = svg((WIDTH * sides.len() as u32, height), |area| {
            for (area, &side) in area.split_evenly((1, sides.len())).iter().zip(sides) {
                heading(area, &self.title(side))?;
                write(area, &self.subtitle(side), (8, 25), BLACK)?;
                for (name, colour, (x, y)) in &legend {
                    area.draw(&Circle::new((x + 4, y + 5), 4, colour.filled()))?;
                    write(area, name, (x + 12, *y), GREY)?;
                }
                let mut top = top;
                for view in &views[side as usize] {
                    let part = area.clone().shrink((0, top), (WIDTH, view.height));
                    self.draw_view(&part, view, side, &mut dots)?;
                    top += view.height;
                }
            }
            Ok(())
        })?;
        // plotters spends 90 bytes on a dot, so the clouds go in as paths, just above the background.
        let background_end = frames.find("/>").map_or(0, |start| start + 2);
        Ok(format!("{}\n{dots}{}", &frames[..background_end], &frames[background_end..]))
    }

    /// The present is blue, and the others run from vermilion through gold to green.
    fn colour(&self, scan: usize) -> RGBColor {
        let Some(other) = scan.checked_sub(1) else { return BLUE };
        let along = 2.0 * other as f64 / self.picture.scans.len().saturating_sub(2).max(1) as f64;
        let (from, to, share) =
            if along <= 1.0 { (VERMILION, GOLD, along) } else { (GOLD, GREEN, along - 1.0) };
        let mix =
            |from: u8, to: u8| (f64::from(from) * (1.0 - share) + f64::from(to) * share) as u8;
        RGBColor(mix(from.0, to.0), mix(from.1, to.1), mix(from.2, to.2))
    }

    /// Each entry with its place, and the height at which the views start.
    #[expect(clippy::type_complexity)]
    fn legend(&self) -> (Vec<(String, RGBColor, (i32, i32))>, u32) {
        let scans = &self.picture.scans;
        let (step, last) = (scans.len().div_ceil(MOST_NAMED), scans.len().saturating_sub(1));
        let named = scans.iter().enumerate();
        let named =
            named.filter(|&(index, _)| index == 0 || index == last || (index - 1) % step == 0);
        let named = named.map(|(index, scan)| {
            let name = match scan.offset {
                _ if index == 0 => "present".into(),
                Some(offset) if offset.offset > 0 => format!("+{offset}"),
                Some(offset) => offset.to_string(),
                None => "other sequence".into(),
            };
            (name, self.colour(index))
        });
        let has_moving = scans.iter().any(|scan| !scan.moving.points().is_empty());
        let has_unexplained = !self.picture.unexplained.points().is_empty();
        let others =
            [("moving objects", BLACK, has_moving), ("unexplained rows", MAGENTA, has_unexplained)];
        let others = others.into_iter().filter(|(.., is_there)| *is_there);
        let (mut x, mut y) = (8, 43);
        let placed = named.chain(others.map(|(name, colour, _)| (name.into(), colour))).map(
            |(name, colour)| {
                let width = 25 + 7 * name.len() as i32;
                if x + width > WIDTH as i32 {
                    (x, y) = (8, y + 15);
                }
                x += width;
                (name, colour, (x - width, y))
            },
        );
        (placed.collect(), y as u32 + 19)
    }

    fn draw_view(&self, area: &Area, view: &View, side: Side, dots: &mut String) -> Drawn {
        let mut chart = view.chart(area)?;
        let tick = |value: &f64| ((value * 100.0).round() / 100.0 + 0.0).to_string();
        let mut mesh = chart.configure_mesh();
        mesh.disable_mesh()
            .x_labels(6)
            .y_labels(5)
            .x_label_formatter(&tick)
            .y_label_formatter(&tick);
        mesh.label_style(font(GREY)).draw()?;
        let [across, up] = view.axes.map(|axis| ["x", "y", "z"][axis]);
        write(area, &format!("{}: {up} against {across}, in m", view.title), (40, 2), GREY)?;
        let mut furthest_hidden_m = None;
        for (index, scan) in self.picture.scans.iter().enumerate() {
            let Some(transform) = side.transform(scan) else { continue };
            let placed =
                |points: Vec<Vector>| points.into_iter().map(move |point| transform * point);
            // The present's dots are the largest, so that it shows around the scans that agree with it.
            let size = if index == 0 { 2.4 } else { 1.4 };
            let returns = scan.returns.points();
            let is_empty = returns.is_empty();
            if add_dots(&chart, view, placed(returns), self.colour(index), size, dots) == 0
                && !is_empty
            {
                furthest_hidden_m =
                    Some(transform.translation.norm().max(furthest_hidden_m.unwrap_or(0.0)));
            }
            add_dots(&chart, view, placed(scan.moving.points()), BLACK, 1.4, dots);
            self.draw_origins(&mut chart, view, side, index, transform)?;
        }
        if side == Side::Emitted {
            add_dots(
                &chart,
                view,
                self.picture.unexplained.points().into_iter(),
                MAGENTA,
                1.6,
                dots,
            );
        }
        if let Some(away_m) = furthest_hidden_m.filter(|_| view.shows_all) {
            area.draw(&Rectangle::new([(60, 30), (330, 52)], WHITE.filled()))?;
            write(
                area,
                &format!("A scan is out of view, {away_m:.0} m away."),
                (70, 35),
                VERMILION,
            )?;
        }
        let volume = self.report.protocol.config.rays.volume.filter(|_| self.is_traced());
        let corner =
            |first: usize| view.place(Vector::from_column_slice(&volume?.0[first..first + 3]));
        let edges = corner(0).zip(corner(3)).map(|(low, high)| Rectangle::new([low, high], GREY));
        chart.draw_series(edges).map(drop)
    }

    fn draw_origins(
        &self,
        chart: &mut Chart,
        view: &View,
        side: Side,
        index: usize,
        transform: Transform,
    ) -> Drawn {
        let (scan, size) = (&self.picture.scans[index], view.mark_size);
        let lidars = scan.lidars.iter().map(|&lidar| transform * Vector::from(lidar)).collect_vec();
        let rings = lidars.iter().filter_map(|&lidar| view.place(lidar));
        chart.draw_series(
            rings.map(|at| Circle::new(at, size, self.colour(index).stroke_width(2))),
        )?;
        for origin in scan.origins.iter().map(|&origin| Vector::from(origin)) {
            let gap = |lidar: &&Vector| stats::sort_key((*lidar - origin).norm());
            let Some(&lidar) = lidars.iter().min_by_key(gap) else { continue };
            let Some(at) = view.place(if side == Side::Emitted { origin } else { lidar }) else {
                continue;
            };
            chart.draw_series([Cross::new(at, size / 2, BLACK.stroke_width(2))])?;
            chart.draw_series(view.place(lidar).map(|ring| PathElement::new([ring, at], BLACK)))?;
        }
        Ok(())
    }
}

/// Adds a path of the points that are in view, and counts its dots.
fn add_dots(
    chart: &Chart,
    view: &View,
    points: impl Iterator<Item = Vector>,
    RGBColor(red, green, blue): RGBColor,
    size: f64,
    dots: &mut String,
) -> usize {
    let (across, down) = chart.plotting_area().get_pixel_range();
    let scaled = |value: f64, range: &Range<f64>, [first, last]: [i32; 2]| {
        let share = (value - range.start) / (range.end - range.start);
        (SUBPIXELS * (f64::from(first) + share * f64::from(last - first))).round() as i32
    };
    let pixels = BTreeSet::from_iter(points.filter_map(|point| view.place(point)).map(|(x, y)| {
        (
            scaled(x, &view.ranges[0], [across.start, across.end - 1]),
            scaled(y, &view.ranges[1], [down.end - 1, down.start]),
        )
    }));
    if pixels.is_empty() {
        return 0;
    }
    let _ = write!(
        dots,
        r##"<path transform="scale({:.5})" stroke="#{red:02X}{green:02X}{blue:02X}" stroke-width="{:.1}" stroke-opacity="0.8" stroke-linecap="round" d="M0 0"##,
        1.0 / SUBPIXELS,
        size * SUBPIXELS
    );
    pixels.iter().fold((0, 0), |last, &(x, y)| {
        let _ = write!(dots, "m{} {}h0", x - last.0, y - last.1);
        (x, y)
    });
    *dots += "\"/>\n";
    pixels.len()
}
