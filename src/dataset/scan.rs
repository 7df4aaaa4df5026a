//! A scan in memory, indexed and ready to measure.

use std::sync::OnceLock;

use super::sequence::Skip;
use crate::geometry::registration::{PatchCache, Source};
use crate::geometry::search::ScanTree;
use crate::geometry::strata::Strata;
use crate::geometry::{Point, Transform, Vector, map_points, selected};
use crate::support::limits;

/// Why a scan cannot be measured.
#[derive(Debug, Clone, PartialEq)]
pub struct ScanProblem {
    pub reason: Skip,
    pub scan: String,
    pub detail: Option<String>,
}

pub struct Scan {
    /// Every finite return, in the file's order.
    pub returns: Vec<Point>,
    /// The returns that are not the car's own.
    pub usable: ScanTree,
    pub non_finite: usize,
    /// The main lidar, from which ranges are measured.
    pub sensor: Vector,
    /// Every lidar of the vehicle, the main one first.
    pub lidars: Vec<Vector>,
    /// Which of `lidars` saw each of `returns`. Empty if there is one, or the file does not say.
    pub lidar_of_return: Vec<u8>,
    pub fingerprint: u64,
    /// Whether each row of the file is among `returns`. Empty if all are.
    is_finite: Vec<bool>,
    min_range_m: f64,
    strata: OnceLock<Strata>,
    patches: PatchCache,
}

impl Scan {
    pub fn new(
        mut returns: Vec<Point>,
        sensor: Vector,
        min_range_m: f64,
        fingerprint: u64,
    ) -> Result<Self, String> {
        let stored = returns.len();
        check_point_count(stored)?;
        let is_near = |value: &f32| value.abs() <= limits::RETURN_RANGE_M;
        let mut is_finite = Vec::new();
        // Without a short circuit this pass is vectorised, and it is nearly always the only one.
        if !returns.as_flattened().iter().fold(true, |all, value| all & is_near(value)) {
            is_finite
                .extend(returns.iter().map(|point| point.iter().all(|value| value.is_finite())));
            returns = selected(&returns, &is_finite);
            if let Some(far) = returns.as_flattened().iter().find(|value| !is_near(value)) {
                return Err(format!(
                    "a return is {:.1e} m from the sensor; raw scans must hold float32 metres, and \
                     georeferenced ones need `dataset.points_frame = \"world\"`",
                    far.abs()
                ));
            }
        }
        let is_usable = beyond(min_range_m, &sensor, &returns, &Transform::IDENTITY);
        Ok(Self {
            usable: ScanTree::new(selected(&returns, &is_usable)),
            non_finite: stored - returns.len(),
            returns,
            sensor,
            lidars: vec![sensor],
            lidar_of_return: Vec::new(),
            fingerprint,
            is_finite,
            min_range_m,
            strata: OnceLock::new(),
            patches: PatchCache::default(),
        })
    }

    /// Keeps, of a value for each row of the file, those of `returns`. `None` if the counts differ.
    pub fn of_returns<T: Copy>(&self, of_rows: Vec<T>) -> Option<Vec<T>> {
        (of_rows.len() == self.returns.len() + self.non_finite).then(|| match self.non_finite {
            0 => of_rows,
            _ => selected(&of_rows, &self.is_finite),
        })
    }

    /// `lidar_of_row` is used only if every lidar that it names has a position.
    pub fn add_lidars(&mut self, others: &[Vector], lidar_of_row: Vec<u8>) {
        self.lidars.extend(others);
        let has_position = |&lidar: &u8| usize::from(lidar) < self.lidars.len();
        if !others.is_empty() && lidar_of_row.iter().all(has_position) {
            self.lidar_of_return = self.of_returns(lidar_of_row).unwrap_or_default();
        }
    }

    /// Whether each point is far enough from the sensor not to be the car.
    pub fn are_usable(&self, points: &[Point], scan_from_points: &Transform) -> Vec<bool> {
        beyond(self.min_range_m, &self.sensor, points, scan_from_points)
    }

    pub fn structure(&self) -> Vec<Point> {
        self.strata()
            .structure_indices()
            .iter()
            .map(|&index| self.usable.points()[index as usize])
            .collect()
    }

    /// The scan as the one that registration moves.
    pub fn as_source(&self) -> Source<'_> {
        Source {
            tree: &self.usable,
            strata: self.strata(),
            sensor: self.sensor,
            cache: &self.patches,
        }
    }

    /// The usable returns by structure and range. Only futures need them, so they are made on demand.
    pub fn strata(&self) -> &Strata {
        self.strata.get_or_init(|| Strata::new(self.usable.points(), &self.sensor))
    }
}

/// Whether each point is at least `range_m` from `sensor` in xy.
pub fn beyond(
    range_m: f64,
    sensor: &Vector,
    points: &[Point],
    scan_from_points: &Transform,
) -> Vec<bool> {
    let sensor_from_points = Transform::from_translation(-sensor) * *scan_from_points;
    map_points(points, &sensor_from_points, move |[x, y, _]| x * x + y * y >= range_m * range_m)
}

pub fn shorter_than_promised(points: u64) -> String {
    format!(
        "its header promises {points} points, and the file is shorter than that, so it is \
         truncated or damaged"
    )
}

pub fn check_point_count(count: usize) -> Result<(), String> {
    match limits::POINTS_IN_SCAN {
        limit if count > limit => Err(format!("it has {count} points, over the limit of {limit}")),
        _ => Ok(()),
    }
}
