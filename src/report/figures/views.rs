//! The parts of the scene that an overlay shows.

use std::ops::Range;

use itertools::Itertools;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;

use super::overlay::Side;
use super::{Area, Drawn, WIDTH};
use crate::geometry::Vector;
use crate::geometry::volume::Volume;
use crate::report::pictures::Picture;

/// The pixels around a view's plotting area.
const LEFT: u32 = 40;
const RIGHT: u32 = 16;
const ABOVE: u32 = 18;
const BELOW: u32 = 24;

pub struct View {
    pub title: &'static str,
    /// The axes that run across and up.
    pub axes: [usize; 2],
    pub ranges: [Range<f64>; 2],
    pub height: u32,
    /// The radius of a sensor's ring, in pixels.
    pub mark_size: i32,
    /// Whether a scan that is not in it is far from its place.
    pub shows_all: bool,
}

/// The two sides get the same views, unless no row was traced and they share no frame.
pub fn views(picture: &Picture, volume: Option<Volume>, side: Side) -> Vec<View> {
    let is_traced = picture.scans.iter().any(|scan| scan.emitted_from_scan.is_some());
    let (centre, half) = match volume {
        Some(volume) if is_traced || side == Side::Right => {
            let [low, high] =
                [0, 3].map(|first| Vector::from_column_slice(&volume.0[first..first + 3]));
            ((low + high) / 2.0, (high - low) / 2.0)
        }
        _ => extent(&picture.unexplained.points()),
    };
    let wide = 1.06 * half.x.max(half.y);
    let view = |title, axes: [usize; 2], centre: Vector, halves: [f64; 2], pixels: u32| View {
        title,
        axes,
        ranges: [0, 1].map(|at| centre[axes[at]] - halves[at]..centre[axes[at]] + halves[at]),
        height: pixels + ABOVE + BELOW,
        mark_size: 3,
        shows_all: false,
    };
    let pixels = WIDTH - LEFT - RIGHT;
    // The side is seen from where a wrong tilt shows most.
    let tilt = |axis: usize| {
        let placed = picture.scans.iter().filter_map(|scan| Side::Emitted.transform(scan));
        placed.map(|transform| transform.linear.column(2)[axis].abs()).sum::<f64>()
    };
    let mut views = vec![
        View { shows_all: true, ..view("From above", [0, 1], centre, [wide; 2], pixels) },
        view(
            "From the side",
            [usize::from(tilt(1) > tilt(0)), 2],
            centre,
            [wide, 3.0 * half.z],
            90,
        ),
    ];
    if is_traced {
        let sensors = Vec::from_iter(picture.scans.iter().filter_map(|scan| {
            Some(Side::Right.transform(scan)? * Vector::from(*scan.lidars.first()?))
        }));
        let middle = sensors.iter().sum::<Vector>() / sensors.len().max(1) as f64;
        let reach = sensors.iter().map(|sensor| (sensor - middle).amax()).fold(0.0, f64::max);
        let near = (1.3 * reach).clamp(12.0, 60.0);
        let halves = [near * f64::from(pixels) / 220.0, near];
        views.push(View { mark_size: 6, ..view("Close up", [0, 1], middle, halves, 220) });
    }
    views
}

/// The centre and the half sizes of the box that holds nearly all of the points, in any unit.
fn extent(points: &[Vector]) -> (Vector, Vector) {
    let [x, y, z] = [0, 1, 2].map(|axis| {
        let values = points.iter().map(|point| point[axis]).filter(|value| value.is_finite());
        let rising = values.sorted_by(f64::total_cmp).collect_vec();
        let at = |percent: usize| rising.get(rising.len() * percent / 100).copied();
        [at(1).unwrap_or(-1.0), at(99).unwrap_or(1.0)]
    });
    let [low, high] = [0, 1].map(|end| Vector::new(x[end], y[end], z[end]));
    ((low + high) / 2.0, (high - low).map(|size| (size / 2.0).max(0.05)))
}

impl View {
    pub fn place(&self, point: Vector) -> Option<(f64, f64)> {
        let [across, up] = self.axes.map(|axis| point[axis]);
        (self.ranges[0].contains(&across) && self.ranges[1].contains(&up)).then_some((across, up))
    }

    pub fn chart<'a, 'b>(&self, area: &'a Area<'b>) -> Drawn<Chart<'a, 'b>> {
        ChartBuilder::on(area)
            .margin_top(ABOVE)
            .margin_right(RIGHT)
            .x_label_area_size(BELOW)
            .y_label_area_size(LEFT)
            .build_cartesian_2d(self.ranges[0].clone(), self.ranges[1].clone())
    }
}

pub type Chart<'a, 'b> =
    ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;
