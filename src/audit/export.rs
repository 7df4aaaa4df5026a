//! One pair as a LAS or LAZ file: the present, and the future under every convention.

use std::io::Cursor;
use std::path::Path;

use las::{Builder, Vlr, Writer, point};

use super::plan::Plan;
use super::{Revisited, revisit};
use crate::config::Config;
use crate::dataset::scan::Scan;
use crate::geometry::{Transform, Vector, widen};
use crate::sample::attribution::{RayOrigins, Rays};
use crate::support::error::{Error, InFile, Result};
use crate::support::progress::Progress;
use crate::support::{files, words};

/// Each attribute's name, LAS type code (1 is `u8` and 9 is `f32`) and description. The last is
/// written only if the future has labels.
const ATTRIBUTES: [(&str, u8, &str); 5] = [
    ("future", 1, "0 present, 1 future"),
    ("convention", 1, "0 present, then in table order"),
    ("valid", 1, "1 passes the mask"),
    ("distance_m", 9, "to the nearest present return"),
    ("moving", 1, "1 is on a moving object"),
];

pub struct Exported {
    pub bytes: Vec<u8>,
    /// What the file holds, a sentence to a line.
    pub legend: Vec<String>,
}

struct Return {
    position: Vector,
    /// From 1; 0 for the present.
    convention: u8,
    is_valid: bool,
    distance_m: f32,
    is_moving: bool,
}

/// The worst of the config's pairs, in the present scan's frame and without augmentation.
pub fn export(
    config: &Config,
    recording: Option<&Path>,
    out: &Path,
    progress: &dyn Progress,
) -> Result<Exported> {
    let is_compressed = match files::extension(out).as_str() {
        "las" => false,
        "laz" => true,
        _ => return Err(Error::in_file(out, "expected a name that ends in .las or .laz")),
    };
    let plan = Plan::new(config, recording)?;
    let report = super::run(&plan, None, progress)?;
    let row = report.ranked_pairs().first().copied().or(report.pairs.first());
    let row = row.ok_or_else(|| {
        Error::new(
            "there is no pair to export; choose a present frame that has a later one at \
             `pairs.offsets`, both with a scan and a pose",
        )
    })?;
    let revisited = revisit(&plan, row)?;
    let names = (1..)
        .zip(&revisited.handlings)
        .map(|(number, own)| format!("{number} {}", report.shown_name(own.convention)));
    let conventions = format!("convention: 0 present, {}", words::joined(names, ", "));
    let moving = [&revisited.present, &revisited.part].map(|part| plan.moving_returns(part));
    let has_labels = moving[1].is_some();
    let returns = returns(&plan, &revisited, moving.map(Option::unwrap_or_default));
    let bytes = encode(&returns, has_labels, &conventions, is_compressed).in_file(out)?;
    let attributes = words::joined(attributes(has_labels).iter().map(|(name, ..)| name), ", ");
    let legend = vec![
        format!("Wrote {} with the attributes {attributes}.", out.display()),
        format!("present: {}", row.present),
        format!("future: {}", row.future),
        conventions,
    ];
    Ok(Exported { bytes, legend })
}

fn attributes(has_labels: bool) -> &'static [(&'static str, u8, &'static str)] {
    &ATTRIBUTES[..ATTRIBUTES.len() - usize::from(!has_labels)]
}

/// `moving` has the flags of the present and of the future, which are empty without labels.
fn returns(plan: &Plan, revisited: &Revisited, moving: [Vec<bool>; 2]) -> Vec<Return> {
    let (present, future) = (&*revisited.present.scan, &*revisited.part.scan);
    let is_set = |flags: &[bool], index: usize| flags.get(index) == Some(&true);
    let of_present = |(index, point)| Return {
        position: widen(point),
        convention: 0,
        is_valid: false,
        distance_m: 0.0,
        is_moving: is_set(&moving[0], index),
    };
    let mut returns: Vec<_> = present.usable.points().iter().enumerate().map(of_present).collect();
    for (convention, handling) in (1..=u8::MAX).zip(&revisited.handlings) {
        let Some(mapping) = handling.present_from_scan else {
            continue;
        };
        let distances = present.usable.distances(&future.usable, &mapping);
        let valid = handling.rays.as_ref().map(|rays| validity(plan, future, rays));
        let valid = valid.unwrap_or_default();
        returns.extend(future.usable.points().iter().enumerate().map(|(index, point)| Return {
            position: mapping * widen(point),
            convention,
            is_valid: is_set(&valid, index),
            distance_m: distances[index],
            is_moving: is_set(&moving[1], index),
        }));
    }
    returns
}

/// Whether each usable future return would pass the mask, had it been drawn as a ray.
fn validity(plan: &Plan, future: &Scan, rays: &Rays) -> Vec<bool> {
    let volume_from_scan = rays.volume_from_endpoints
        * rays.scan_from_endpoints.unwrap_or(Transform::IDENTITY).inverse();
    let origin = match rays.origins {
        RayOrigins::Shared(origin) => origin,
        RayOrigins::EachRay(_) => volume_from_scan * future.sensor,
    };
    let endpoints = future.usable.points().to_vec().into();
    let all = Rays {
        endpoints,
        volume_from_endpoints: volume_from_scan,
        origins: RayOrigins::Shared(origin),
        valid: None,
        repeats: None,
        ..*rays
    };
    all.masked(&plan.volume, plan.config.rays.mask).0
}

fn encode(
    returns: &[Return],
    has_labels: bool,
    conventions: &str,
    is_compressed: bool,
) -> las::Result<Vec<u8>> {
    let mut header = Builder::from((1, 4));
    let extra_bytes = 7 + u16::from(has_labels);
    header.point_format = point::Format { extra_bytes, is_compressed, ..point::Format::new(0)? };
    header.generating_software = "lidar-audit".into();
    // Millimetres, unless a future that was left in UTM coordinates would not fit in 32 bits.
    let furthest = returns.iter().map(|one| one.position.amax()).fold(0.0, f64::max);
    let step = las::Transform {
        scale: 10f64.powf((furthest / 2e9).log10().ceil().max(-3.0)),
        offset: 0.0,
    };
    header.transforms = las::Vector { x: step, y: step, z: step };
    let record = |record_id, description: &str, data| Vlr {
        user_id: "LASF_Spec".into(),
        record_id,
        description: description.into(),
        data,
    };
    header.vlrs = vec![
        record(
            4,
            "Extra bytes",
            attributes(has_labels).iter().copied().flat_map(descriptor).collect(),
        ),
        // The specification ends the text with a null.
        record(3, "Conventions", (words::printable(conventions) + "\0").into()),
    ];

    let mut writer = Writer::new(Cursor::new(Vec::new()), header.into_header()?)?;
    for &Return { position, convention, is_valid, distance_m, is_moving } in returns {
        let flags = [u8::from(convention > 0), convention, u8::from(is_valid)];
        let extra_bytes = flags
            .into_iter()
            .chain(distance_m.to_le_bytes())
            .chain(has_labels.then_some(u8::from(is_moving)))
            .collect();
        let [x, y, z] = position.into();
        let point_source_id = convention.into();
        writer.write_point(las::Point {
            x,
            y,
            z,
            return_number: 1,
            number_of_returns: 1,
            point_source_id,
            extra_bytes,
            ..Default::default()
        })?;
    }
    Ok(writer.into_inner()?.into_inner())
}

/// An entry of the Extra Bytes record of LAS 1.4.
fn descriptor((name, type_code, description): (&str, u8, &str)) -> [u8; 192] {
    let mut entry = [0; 192];
    entry[2] = type_code;
    entry[4..][..name.len()].copy_from_slice(name.as_bytes());
    entry[160..][..description.len()].copy_from_slice(description.as_bytes());
    entry
}
