//! Chooses the pairs of the contact sheet, and gathers what their overlays draw.

use rayon::prelude::*;

use super::measure::revisit;
use super::plan::Plan;
use crate::checks::row::PairRow;
use crate::dataset::scan::Scan;
use crate::geometry::neighbours::thinned;
use crate::geometry::{Point, widen};
use crate::pipeline::sample::Sample;
use crate::report::Report;
use crate::report::figures::overlay::{Drawing, Overlay, Panel};
use crate::support::error::Result;

/// About a pixel of the closest view.
const VOXEL_M: f32 = 0.15;

pub fn draw(plan: &Plan, report: &Report) -> Result<Vec<Overlay>> {
    let ranked = report.ranked_pairs();
    let typical = Some(ranked.len() / 2)
        .filter(|&middle| middle > 0)
        .map(|middle| ("typical", middle.max(2)));
    let chosen: Vec<_> = [("worst", 0), ("second worst", 1)].into_iter().chain(typical).collect();
    let rows = chosen.into_par_iter().filter_map(|(rank, place)| Some((rank, *ranked.get(place)?)));
    rows.map(|(rank, row)| overlay(plan, report, rank, row)).collect()
}

fn overlay(plan: &Plan, report: &Report, rank: &'static str, row: &PairRow) -> Result<Overlay> {
    revisit(plan, row, |raw, samples| {
        let panel = |(convention, sample): &(&str, Sample)| {
            let geometry = sample.geometry.as_ref()?;
            let scans = [(&geometry.present, raw.present), (&geometry.future, raw.future)];
            Some(Panel {
                convention: convention.to_string(),
                emitted_from_scan: scans.map(|(carried, _)| carried.emitted_from_scan),
                origins: scans.map(|(carried, scan)| Some(carried.worst_origin(scan.sensor)?.0)),
            })
        };
        Ok(Overlay {
            rank,
            row: row.clone(),
            gated: report.gated().map(Into::into),
            volume: plan.volume,
            scans: [raw.present, raw.future].map(drawing),
            panels: samples.by_convention.iter().filter_map(panel).collect(),
        })
    })
}

fn drawing(scan: &Scan) -> Drawing {
    let thin = |points: &[Point]| thinned(points, VOXEL_M).iter().map(widen).collect();
    Drawing {
        returns: thin(scan.usable.points()),
        structure: thin(&scan.structure()),
        sensor: scan.sensor,
    }
}
