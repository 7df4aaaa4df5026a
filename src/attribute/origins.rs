//! Gives each row its origin.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::layout::{Cloud, OriginTable};
use super::present::Seen;
use crate::dataset::scan::Scan;
use crate::geometry::{Point, Transform, Vector, narrow, widen};
use crate::sample::attribution::{Origin, RayOrigins, nearest_m};
use crate::support::{random, stats};

/// The origins of one cloud, as they are stored.
pub enum CloudOrigins<'a> {
    EachRay(&'a str, &'a [Vector]),
    /// By the rank of the label.
    EachLabel(&'a str, Vec<Vector>),
    /// Nothing ties these to rows, so each scan takes the nearest.
    Nearest(&'a str, Vec<Vector>),
}

impl CloudOrigins<'_> {
    pub fn name(&self) -> &str {
        match self {
            Self::EachRay(name, _) | Self::EachLabel(name, _) | Self::Nearest(name, _) => name,
        }
    }

    pub fn of_rows(&self, seen: &Seen, rows: &[u32]) -> RayOrigins {
        match (self, seen.label) {
            (Self::EachRay(_, all), _) => {
                RayOrigins::EachRay(rows.iter().map(|&row| all[row as usize]).collect())
            }
            (Self::EachLabel(_, all), Some(rank)) => RayOrigins::Shared(all[rank]),
            (Self::EachLabel(_, all) | Self::Nearest(_, all), _) => {
                let sensor = seen.stored_from_scan.translation;
                let nearest = stats::largest(all, |origin| Some(-(*origin - sensor).norm()));
                RayOrigins::Shared(nearest.map_or(sensor, |(origin, _)| *origin))
            }
        }
    }

    /// The mean distance from the scans' origins to their sensors.
    fn error_m(&self, seen: &[&Seen]) -> f64 {
        let error_m = |own: &&Seen| {
            nearest_m(self.of_rows(own, &[]).of_ray(0), &[own.stored_from_scan.translation])
        };
        stats::mean(seen.iter().filter_map(error_m)).unwrap_or(0.0)
    }
}

/// Each cloud's origins. A table that fits several clouds goes to one with later scans.
pub fn resolve<'a>(
    clouds: &'a [Cloud],
    tables: &'a [OriginTable],
    seen: &[Seen],
    has_later_scans: impl Fn(usize) -> bool,
    is_one_scan: impl Fn(usize) -> bool,
) -> Vec<Option<CloudOrigins<'a>>> {
    let own = |cloud: &'a Cloud| {
        cloud.ray_origins.as_ref().map(|(name, all)| CloudOrigins::EachRay(name, all))
    };
    let mut resolved = Vec::from_iter(clouds.iter().map(own));
    // From the last, so that two tables that both fit two clouds stay in their order.
    for table in tables.iter().rev() {
        let has_untraced_cloud = table.clouds.iter().any(|&cloud| {
            !clouds[cloud].points.is_empty() && seen.iter().all(|own| own.cloud != cloud)
        });
        let fitting =
            table.clouds.iter().filter(|&&cloud| resolved[cloud].is_none()).filter_map(|&cloud| {
                let seen = seen.iter().filter(|own| own.cloud == cloud).collect_vec();
                let (is_tied, origins) = tie(table, &clouds[cloud], &seen)?;
                // Origins that do not suit a history are more likely those of an untraced cloud.
                if has_untraced_cloud && !has_later_scans(cloud) && origins.error_m(&seen) > 0.1 {
                    return None;
                }
                let closeness =
                    std::cmp::Reverse(stats::sort_key((origins.error_m(&seen) * 10.0).round()));
                Some(((is_tied, has_later_scans(cloud), closeness, cloud), origins))
            });
        let fitting = fitting.collect_vec();
        let open =
            table.clouds.iter().filter(|&&cloud| resolved[cloud].is_none()).copied().collect_vec();
        // One table may hold the origin of each of several clouds, one to a scan.
        if table.rows.len() > 1
            && open.len() == table.rows.len()
            && open.iter().all(|&cloud| is_one_scan(cloud))
            && !fitting.iter().any(|((is_tied, ..), _)| *is_tied)
        {
            for (cloud, origin) in open.into_iter().zip(&table.rows) {
                resolved[cloud] = Some(CloudOrigins::Nearest(
                    &table.name,
                    vec![clouds[cloud].in_metres(*origin)],
                ));
            }
        } else if let Some(((.., cloud), origins)) =
            fitting.into_iter().max_by_key(|(merit, _)| *merit)
        {
            resolved[cloud] = Some(origins);
        }
    }
    resolved
}

/// A table as one cloud's origins, and whether it has a row for each label or scan of that cloud.
fn tie<'a>(
    table: &'a OriginTable,
    cloud: &Cloud,
    seen: &[&Seen],
) -> Option<(bool, CloudOrigins<'a>)> {
    let (name, rows) =
        (table.name.as_str(), table.rows.iter().map(|&row| cloud.in_metres(row)).collect_vec());
    let scans = seen.iter().map(|own| own.frame).unique().count();
    let labels = cloud.labels.as_ref().filter(|_| rows.len() > 1);
    if let Some(labels) = labels.filter(|labels| labels.values.len() == rows.len()) {
        // An index says which row is meant. Lags may be listed in either order.
        let reversed = (!labels.are_indices()).then(|| rows.iter().rev().copied().collect());
        // Three origins may be the columns of their array.
        let column = |at: usize| Vector::from_fn(|axis, _| rows[axis][at]);
        let transposed = (rows.len() == 3).then(|| (0..3).map(column).collect());
        let orders = [rows]
            .into_iter()
            .chain(reversed)
            .chain(transposed)
            .map(|rows| CloudOrigins::EachLabel(name, rows));
        return stats::largest(orders, |own| Some(-own.error_m(seen))).map(|(own, _)| (true, own));
    }
    // A filter may have left no row of some labels.
    let indexed = labels.and_then(|labels| {
        let row = |&value: &f64| {
            rows.get(value as usize).copied().filter(|_| value >= 0.0 && value.fract() == 0.0)
        };
        labels
            .values
            .iter()
            .map(row)
            .collect::<Option<Vec<_>>>()
            .filter(|_| labels.values[0] == 0.0)
    });
    match indexed {
        Some(rows) if table.is_named => Some((false, CloudOrigins::EachLabel(name, rows))),
        _ => (table.is_named || rows.len() == 1 || rows.len() == scans)
            .then_some((rows.len() == scans, CloudOrigins::Nearest(name, rows))),
    }
}

/// The distinct origins of some rays, each with its rays' count and lidars.
pub fn tally(
    scan: &Scan,
    scan_from_stored: &Transform,
    emitted_from_stored: &Transform,
    rays: impl Iterator<Item = (Vector, Point)>,
) -> Vec<Origin> {
    let mut by_origin = IndexMap::<_, (Vector, Vec<Point>), FxBuildHasher>::default();
    for (origin, endpoint) in rays {
        by_origin.entry(origin.map(f64::to_bits)).or_insert((origin, Vec::new())).1.push(endpoint);
    }
    let bits = |point: &Point| point.map(f32::to_bits);
    let lidar_of: FxHashMap<_, u8> =
        scan.returns.iter().map(bits).zip(scan.lidar_of_return.iter().copied()).collect();
    let lidar_shares = |endpoints: &[Point]| {
        let some = random::spread(endpoints, if lidar_of.is_empty() { 0 } else { 4096 });
        let in_scan = some.map(|point| narrow(&(*scan_from_stored * widen(point)))).collect_vec();
        let returns =
            scan.usable.nearest_few::<1>(&in_scan, 0.25).into_iter().filter_map(|[near]| near);
        let counts = returns.filter_map(|near| lidar_of.get(&bits(&near.point))).counts();
        let share = |lidar| {
            stats::share(counts.get(&(lidar as u8)).copied().unwrap_or(0), counts.values().sum())
        };
        (0..scan.lidars.len()).filter_map(share).collect()
    };
    let origin = |(place, endpoints): (Vector, Vec<Point>)| Origin {
        place: *emitted_from_stored * place,
        rays: endpoints.len(),
        lidar_shares: lidar_shares(&endpoints),
    };
    by_origin.into_values().map(origin).collect()
}
