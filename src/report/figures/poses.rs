//! How far the dataset's poses are from registration, along each sequence.

use plotters::prelude::*;

use super::{Area, BLUE, Drawn, Figure, GREY, PALE, VERMILION, WIDTH, font, heading, svg, write};
use crate::checks::row::PairRow;
use crate::dataset::sequence::folder_and_name;
use crate::reference::poses::PoseCheck;
use crate::report::Report;
use crate::support::error::Result;
use crate::support::words::counted;

/// With more pairs than this, neighbours share a mark.
const MOST_MARKS: usize = 280;
/// With more sequences than this, the lines between them would fill the plot.
const MOST_SEQUENCES: usize = 40;
const PANEL_HEIGHT: u32 = 120;
/// About the width of a letter.
const LETTER: i32 = 7;

/// `None` if no pair could be judged.
pub fn along_sequences(report: &Report) -> Result<Option<Figure>> {
    let name = |row: &&'_ PairRow| folder_and_name(&row.present).1.to_owned();
    let mut rows = Vec::from_iter(report.pairs.iter().filter(|row| row.registration.is_some()));
    rows.sort_by(|a, b| {
        natord::compare(&a.sequence, &b.sequence).then_with(|| natord::compare(&name(a), &name(b)))
    });
    if rows.is_empty() {
        return Ok(None);
    }
    let svg = svg((WIDTH, 60 + 2 * PANEL_HEIGHT), |area| {
        heading(area, "Poses against registration")?;
        area.draw(&Circle::new((16, 33), 2, BLUE.filled()))?;
        write(area, "good pair", (26, 28), BLACK)?;
        area.draw(&Cross::new((116, 33), 3, VERMILION.stroke_width(2)))?;
        write(area, "bad pair", (126, 28), BLACK)?;
        _ = panel(area, 0, &rows, "off by (m)", |check| check.translation_error_m)?;
        let x_of = panel(area, 1, &rows, "off by (deg)", |check| check.rotation_error_deg)?;
        for (name, [start, end]) in sequences(&rows) {
            let [left, right] = [start, end].map(&x_of);
            if LETTER * name.chars().count() as i32 <= right - left {
                write(area, name, (left + 2, 44 + 2 * PANEL_HEIGHT as i32), GREY)?;
            }
        }
        Ok(())
    })?;
    let shared =
        if rows.len() > MOST_MARKS { " A mark is the worst of its neighbours." } else { "" };
    let caption = format!(
        "How far the dataset's poses are from the scans in {}, in order along each sequence.{shared}",
        counted(rows.len(), "judged pair")
    );
    Ok(Some(Figure { name: "poses-along-sequences".into(), caption, svg }))
}

/// Each sequence's name, with where its rows start and end.
fn sequences<'a>(rows: &[&'a PairRow]) -> Vec<(&'a str, [usize; 2])> {
    let mut end = 0;
    let span = |own: &[&'a PairRow]| {
        end += own.len();
        (own[0].sequence.as_str(), [end - own.len(), end])
    };
    rows.chunk_by(|a, b| a.sequence == b.sequence).map(span).collect()
}

/// Gives the pixel at which each row starts.
fn panel(
    area: &Area,
    position: u32,
    rows: &[&PairRow],
    axis: &str,
    value: fn(&PoseCheck) -> f64,
) -> Drawn<impl Fn(usize) -> i32 + use<>> {
    let checks: Vec<_> =
        rows.iter().filter_map(|row| row.registration.as_deref()).zip(0..).collect();
    let (count, top) =
        (rows.len() as f64, 1.1 * checks.iter().map(|(check, _)| value(check)).fold(0.1, f64::max));
    let mut chart = ChartBuilder::on(area)
        .margin_top(50 + position * PANEL_HEIGHT)
        .margin_bottom(22 + (1 - position) * PANEL_HEIGHT)
        .margin_right(16)
        .margin_left(4)
        .y_label_area_size(60)
        .build_cartesian_2d(0.0..count, 0.0..top)?;
    let mut mesh = chart.configure_mesh();
    mesh.disable_x_mesh().max_light_lines(0).bold_line_style(PALE).y_labels(4);
    mesh.y_desc(axis).label_style(font(BLACK)).draw()?;
    let borders = Some(sequences(rows)).filter(|all| all.len() <= MOST_SEQUENCES);
    chart.draw_series(
        borders
            .iter()
            .flatten()
            .map(|&(_, [_, end])| PathElement::new([(end as f64, 0.0), (end as f64, top)], GREY)),
    )?;
    for neighbours in checks.chunks(rows.len().div_ceil(MOST_MARKS)) {
        let worse = |a: &&(&PoseCheck, i32), b: &&(&PoseCheck, i32)| {
            a.0.is_bad.cmp(&b.0.is_bad).then(value(a.0).total_cmp(&value(b.0)))
        };
        let Some(&(check, index)) = neighbours.iter().max_by(worse) else { continue };
        let at = chart.backend_coord(&(f64::from(index) + 0.5, value(check)));
        if check.is_bad {
            area.draw(&Cross::new(at, 3, VERMILION.stroke_width(2)))?;
        } else {
            area.draw(&Circle::new(at, 2, BLUE.filled()))?;
        }
    }
    let [left, right] = [0.0, count].map(|x| chart.backend_coord(&(x, 0.0)).0);
    Ok(move |row: usize| left + (f64::from(right - left) * row as f64 / count) as i32)
}
