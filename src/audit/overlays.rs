//! Reads a report's worst samples again, and gathers what their pictures are drawn from.

use rayon::prelude::*;

use super::plan::Plan;
use super::revisit;
use crate::dataset::pairs::Pair;
use crate::dataset::shared_scans::Scans;
use crate::geometry::neighbours::thinned;
use crate::geometry::{Point, Transform, Vector, is_finite, selected};
use crate::report::Report;
use crate::report::pictures::{Dots, Picture, PicturedScan, SampleId, Subject};
use crate::sample::attribution::{Attribution, Part};
use crate::support::error::{Error, Result};
use crate::support::random::spread;
use crate::support::stats::rounded;

/// About two pixels of the closest view.
const VOXEL_M: f32 = 0.2;
/// For all scans of a sample together. A stored dot takes 8 bytes.
const MOST_DOTS: usize = 16_000;
const MOST_ORIGINS: usize = 8;

pub fn gather(plan: &Plan, report: &Report) -> Result<Vec<Picture>> {
    let gathered =
        |subject: Subject| Ok(picture(plan, &attribution(plan, &subject)?, subject.sample));
    report.subjects().into_par_iter().map(gathered).collect()
}

fn attribution(plan: &Plan, subject: &Subject) -> Result<Attribution> {
    let changed = || Error::new("a sample changed during the run; run it again");
    let SampleId::Recorded { file } = &subject.sample else {
        return Ok(revisit(plan, subject.row.ok_or_else(changed)?)?.attribution);
    };
    let job = plan.jobs.iter().find(|job| job.file() == Some(file)).ok_or_else(changed)?;
    plan.attribution(job, &Scans::new(&plan.dataset))?.map_err(|_| changed())
}

fn picture(plan: &Plan, attribution: &Attribution, sample: SampleId) -> Picture {
    let mut scans = Vec::new();
    if let Some(present) = &attribution.present {
        // The present has a quarter of the dots at least, since the others are compared with it.
        let count = attribution.parts.len();
        let of_present = MOST_DOTS / (count + 1).min(4);
        scans.push(scan(plan, present, present, of_present));
        let is_the_present =
            |part: &&Part| part.frame == present.frame && part.cloud == present.cloud;
        let others = attribution.parts.iter().filter(|part| !is_the_present(part));
        scans
            .extend(others.map(|part| scan(plan, present, part, (MOST_DOTS - of_present) / count)));
    }
    Picture { sample, scans, unexplained: Dots::new(attribution.unexplained.iter()) }
}

fn scan(plan: &Plan, present: &Part, part: &Part, most_dots: usize) -> PicturedScan {
    let pair = Pair { present: present.frame, future: part.frame };
    let augmentation = present.placing.map_or(Transform::IDENTITY, |own| own.emitted_from_scan);
    let poses = plan.dataset.pair_poses(pair).ok().filter(|_| pair.is_within_a_sequence());
    let dots = |points: &[Point], most| Dots::new(spread(&thinned(points, VOXEL_M), most));
    let places = |places: &mut dyn Iterator<Item = Vector>| {
        places.filter(is_finite).map(|place| place.map(rounded).into()).collect()
    };
    let rows = |transform: Transform| transform.rows().map(rounded);
    let is_moving = plan.moving_returns(part).unwrap_or_default();
    PicturedScan {
        offset: pair
            .is_within_a_sequence()
            .then(|| plan.dataset.horizon(pair.present, pair.future)),
        returns: dots(&part.scan.structure(), most_dots),
        moving: dots(&selected(part.scan.usable.points(), &is_moving), most_dots / 8),
        lidars: places(&mut part.scan.lidars.iter().copied()),
        emitted_from_scan: part.placing.map(|own| rows(own.emitted_from_scan)),
        right_from_scan: poses.map(|poses| rows(augmentation * poses.present_from_future())),
        origins: places(
            &mut spread(&part.origins, MOST_ORIGINS - 1).map(|origin| origin.place).chain(
                part.worst_origin()
                    .filter(|_| part.origins.len() >= MOST_ORIGINS)
                    .map(|(place, _)| place),
            ),
        ),
    }
}
