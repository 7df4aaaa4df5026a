//! What each array of a sample is: a cloud, its labels, origins or mask, matrices, or nothing of use.

mod clouds;
mod companions;
mod keys;
mod label_sources;
pub mod labels;
pub mod matrices;
pub mod names;
mod origins;
#[cfg(test)]
mod tests;
mod view;

use indexmap::IndexMap;
use itertools::Itertools;

use self::labels::Labels;
use self::matrices::Matrices;
use crate::dataset::array::Array;
use crate::geometry::{Point, Transform, Vector, is_real, selected};
use crate::sample::Sample;
use crate::sample::clouds::{NOT_USED, Role};
use crate::sample::options::{SampleOptions, lists};
use crate::support::error::Result;
use crate::support::random;

pub struct Layout {
    pub clouds: Vec<Cloud>,
    /// Arrays of a few origins. Which cloud each goes with may depend on the scans that are found.
    pub origin_tables: Vec<OriginTable>,
    pub stated_matrices: Option<Matrices>,
    pub other_matrices: Vec<Matrices>,
    /// The arrays that are no cloud and go with none, by what was made of them.
    pub arrays: IndexMap<String, Vec<String>>,
    /// Whether reading it with [`SmallArrays::MayBeClouds`] would give more clouds.
    pub has_small_arrays: bool,
}

/// An array of points, with what goes with it.
pub struct Cloud {
    pub name: String,
    /// Its array's place in the sample.
    position: usize,
    row_shape: Vec<usize>,
    /// By `[sample]`, or by a key of a pair.
    pub stated_role: Option<Role>,
    /// By its name.
    pub hinted_role: Option<Role>,
    /// In metres.
    pub points: Vec<Point>,
    pub is_padding: Vec<bool>,
    pub labels: Option<Labels>,
    /// These two come with the name of their array.
    pub ray_origins: Option<(String, Vec<Vector>)>,
    pub valid: Option<(String, Vec<bool>)>,
    metres_from_units: Transform,
}

pub struct OriginTable {
    pub name: String,
    pub rows: Vec<Vector>,
    /// Whether its name or `[sample]` says what it is, and not its shape alone.
    pub is_named: bool,
    /// Those that it may go with.
    pub clouds: Vec<usize>,
}

/// What is made of an array of a few rows in a tuple.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SmallArrays {
    AreNoClouds,
    MayBeClouds,
}

impl Cloud {
    /// As far as is known before its scans are.
    pub fn likely_role(&self) -> Option<Role> {
        self.stated_role.or(self.hinted_role)
    }

    /// The rank of each label, or `None` once if it has no labels.
    pub fn label_ranks(&self) -> impl Iterator<Item = Option<usize>> + use<> {
        let count = self.labels.as_ref().map(|labels| labels.values.len());
        (0..count.unwrap_or(1)).map(move |rank| count.map(|_| rank))
    }

    /// Without its padding.
    pub fn real_points(&self) -> Vec<Point> {
        selected(&self.points, &self.is_padding.iter().map(|is| !is).collect_vec())
    }

    pub fn label_of(&self, row: usize) -> Option<f64> {
        let labels = self.labels.as_ref()?;
        Some(labels.values[labels.rank_of(row)?])
    }

    pub fn is_valid(&self, row: u32) -> bool {
        self.valid.as_ref().is_none_or(|(_, valid)| valid[row as usize])
    }

    /// An origin is in the units of its cloud.
    pub fn in_metres(&self, stored: Vector) -> Vector {
        self.metres_from_units * stored
    }
}

/// NaN, or one value throughout, as zeros and -1 are.
pub fn is_padding(point: &Point) -> bool {
    !is_real(point) || (point[0] == point[1] && point[1] == point[2])
}

/// The width of the middle nine tenths of the points, along x or y.
pub fn extent(points: &[Point]) -> f64 {
    let along = |axis: usize| {
        let values = random::spread(points, 4096)
            .filter(|point| !is_padding(point))
            .map(|point| point[axis]);
        let values = values.sorted_by(f32::total_cmp).collect_vec();
        values
            .get(values.len() / 20)
            .map_or(0.0, |low| f64::from(values[values.len() - 1 - values.len() / 20] - low))
    };
    along(0).max(along(1))
}

struct Reader<'a> {
    sample: &'a Sample,
    options: &'a SampleOptions,
    /// For each of the sample's arrays, whether it has been given a use.
    is_read: Vec<bool>,
    clouds: Vec<Cloud>,
    origin_tables: Vec<OriginTable>,
    arrays: IndexMap<String, Vec<String>>,
    has_small_arrays: bool,
}

impl Layout {
    pub fn of(sample: &Sample, options: &SampleOptions, small: SmallArrays) -> Result<Self> {
        let mut reader = Reader {
            sample,
            options,
            is_read: vec![false; sample.arrays.len()],
            clouds: Vec::new(),
            origin_tables: Vec::new(),
            arrays: IndexMap::new(),
            has_small_arrays: false,
        };
        reader.check_names()?;
        reader.set_aside_texts()?;
        let (views, per_ray) = reader.find_clouds(small)?;
        reader.find_masks()?;
        reader.find_labels(&views)?;
        reader.find_origins(&per_ray)?;
        let (stated_matrices, other_matrices) = reader.find_matrices()?;
        reader.unread().into_iter().for_each(|(index, ..)| reader.note(index, NOT_USED));
        let Reader { clouds, origin_tables, mut arrays, has_small_arrays, .. } = reader;
        arrays.values_mut().for_each(|names| *names = names::shortened(names));
        Ok(Self {
            clouds,
            origin_tables,
            stated_matrices,
            other_matrices,
            arrays,
            has_small_arrays,
        })
    }
}

impl<'a> Reader<'a> {
    /// The arrays that have no use yet, each with its place and its name.
    fn unread(&self) -> Vec<(usize, &'a str, Array<'a>)> {
        let unread =
            self.sample.arrays.iter().enumerate().filter(|(index, _)| !self.is_read[*index]);
        unread
            .filter_map(|(index, named)| Some((index, named.name.as_str(), named.array().ok()?)))
            .collect()
    }

    fn note(&mut self, index: usize, what: &str) {
        self.is_read[index] = true;
        self.arrays.entry(what.into()).or_default().push(self.sample.arrays[index].name.clone());
    }

    fn is_stated(&self, name: &str) -> bool {
        crate::sample::keys::OF_A_PAIR.contains(&name)
            || self.options.roles().iter().any(|(_, patterns)| lists(patterns, name))
    }
}
