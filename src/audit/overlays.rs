//! Chooses the pairs of the contact sheet, and gathers what their overlays draw.

use rayon::prelude::*;

use super::plan::Plan;
use super::{Revisited, revisit};
use crate::checks::Handling;
use crate::checks::row::PairRow;
use crate::dataset::scan::Scan;
use crate::geometry::neighbours::thinned;
use crate::geometry::{Point, Vector, selected, widen};
use crate::report::Report;
use crate::report::figures::overlay::{Drawing, Overlay, Panel};
use crate::sample::attribution::Part;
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
    let Revisited { present, part, handlings, .. } = revisit(plan, row)?;
    let origin = |part: &Part| Some(part.worst_origin()?.0);
    let panel = |handling: &Handling| {
        let (augmentation, own) = (present.placing?.emitted_from_scan, part.placing?);
        // Another convention keeps whatever the pipeline's augmentation does to this scan.
        let emitted_from_present = own.emitted_from_scan * own.present_from_scan.inverse();
        let emitted_from_scan = emitted_from_present * handling.present_from_scan?;
        let is_own = handling.convention == plan.checks().own_row;
        let sensor = Some(emitted_from_scan * part.scan.sensor);
        Some(Panel {
            convention: handling.convention.into(),
            emitted_from_scan: [augmentation, emitted_from_scan],
            origins: [origin(&present), if is_own { origin(&part) } else { sensor }],
        })
    };
    let is_moving = plan.moving_returns(&part).unwrap_or_default();
    Ok(Overlay {
        rank,
        row: row.clone(),
        gated: report.gated().map(Into::into),
        volume: plan.volume,
        scans: [&*present.scan, &*part.scan].map(drawing),
        moving: thin(&selected(part.scan.usable.points(), &is_moving)),
        panels: handlings.iter().filter_map(panel).collect(),
    })
}

fn thin(points: &[Point]) -> Vec<Vector> {
    thinned(points, VOXEL_M).iter().map(widen).collect()
}

fn drawing(scan: &Scan) -> Drawing {
    Drawing {
        returns: thin(scan.usable.points()),
        structure: thin(&scan.structure()),
        sensor: scan.sensor,
    }
}
