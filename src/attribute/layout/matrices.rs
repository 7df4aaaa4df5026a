//! The sample's 4 x 4 matrices, in the families that could map its scans.

use indexmap::IndexMap;
use itertools::Itertools;
use nalgebra::Matrix4;

use super::Reader;
use super::view::squeezed;
use crate::dataset::array::{Array, Kind};
use crate::geometry::Transform;
use crate::geometry::transform::upper_rows;
use crate::sample::keys;
use crate::sample::options::covers;
use crate::support::error::Result;
use crate::support::limits;

/// ViDAR has dozens of camera matrices, each of which is tried.
const MOST_FAMILIES: usize = 256;

pub struct Matrices {
    /// As `sample.matrices` would list them.
    pub names: Vec<String>,
    pub transforms: Vec<Transform>,
    /// The one cloud that they are for, if their key says so.
    pub only_cloud: Option<usize>,
}

/// One or more 4 x 4 or 3 x 4 matrices, for column vectors or for row vectors.
pub fn read(array: &Array) -> Result<Vec<Transform>, String> {
    let size = match squeezed(&array.shape)[..] {
        [4, 4] | [_, 4, 4] => 16,
        [3, 4] | [_, 3, 4] => 12,
        _ => {
            return Err(format!(
                "expected the shape (4, 4) or (T, 4, 4), found {}",
                array.shown_shape()
            ));
        }
    };
    let numbers = array.numbers()?;
    if !numbers.iter().all(|value| value.abs() <= limits::COORDINATE_M) {
        return Err("it holds NaN, infinite or absurdly large values".into());
    }
    let whole = numbers.chunks(size).map(|own| {
        Matrix4::from_row_iterator(own.iter().copied().chain([0.0, 0.0, 0.0, 1.0]).take(16))
    });
    let each = |is_transposed: bool| -> Result<Vec<Transform>, String> {
        // nalgebra stores columns, so a transposed matrix lists the rows.
        let rows = |own: Matrix4<f64>| if is_transposed { own } else { own.transpose() };
        let transform =
            |own| Ok(Transform::from_rows(&upper_rows(&std::array::from_fn(|at| rows(own)[at]))?));
        whole.clone().map(transform).collect()
    };
    each(false).or_else(|_| {
        each(true).map_err(|_| "neither its last row nor its last column is 0 0 0 1".into())
    })
}

pub fn is_possible(array: &Array) -> bool {
    array.kind() == Kind::Float && array.size() <= 16 * 256
}

/// `all` are the arrays of matrices, by name. A family is one array, the arrays whose names differ in
/// one number, or two such in a row, as for the past and the future.
pub fn families(all: &[(&str, Vec<Transform>)]) -> Vec<Matrices> {
    let mut by_pattern = IndexMap::<String, Vec<(&str, &[Transform])>>::new();
    for (name, transforms) in all {
        for pattern in patterns(name) {
            by_pattern.entry(pattern).or_default().push((name, transforms));
        }
    }
    by_pattern.retain(|pattern, members| !pattern.contains('*') || members.len() > 1);
    let family = |(pattern, mut members): (String, Vec<(&str, &[Transform])>)| {
        members.sort_by(|a, b| natord::compare(a.0, b.0));
        let transforms = members.iter().flat_map(|(_, own)| *own).copied().collect();
        Matrices {
            names: vec![pattern.trim_end_matches(".*").into()],
            transforms,
            only_cloud: None,
        }
    };
    let mut families = by_pattern.into_iter().map(family).collect_vec();
    families.sort_by_key(|family| std::cmp::Reverse(family.transforms.len()));
    families.truncate(MOST_FAMILIES);
    let joined = families.iter().take(8).permutations(2).map(|both| Matrices {
        names: both.iter().flat_map(|own| own.names.clone()).collect(),
        transforms: both.iter().flat_map(|own| own.transforms.clone()).collect(),
        only_cloud: None,
    });
    let joined = joined.collect_vec();
    families.into_iter().chain(joined).collect()
}

/// The name itself, and the name with `*` for each of its numbers in turn.
fn patterns(name: &str) -> Vec<String> {
    let runs = name.char_indices().chunk_by(|(_, character)| character.is_ascii_digit());
    let numbers = runs
        .into_iter()
        .filter(|(is_number, _)| *is_number)
        .filter_map(|(_, run)| run.map(|(at, _)| at).minmax().into_option());
    let starred = numbers.map(|(first, last)| format!("{}*{}", &name[..first], &name[last + 1..]));
    starred.chain([name.to_owned()]).collect()
}

impl Reader<'_> {
    pub(super) fn find_matrices(&mut self) -> Result<(Option<Matrices>, Vec<Matrices>)> {
        let unread = self.unread();
        let of_a_pair = self
            .sample
            .get(keys::PRESENT_FROM_FUTURE)
            .map(|_| keys::PRESENT_FROM_FUTURE.to_owned());
        let names = Some(self.options.matrices.clone()).filter(|names| !names.is_empty());
        let Some(names) = names.or(of_a_pair.map(|key| vec![key])) else {
            let possible = unread.iter().filter(|(.., array)| is_possible(array));
            let all = possible
                .filter_map(|(_, name, array)| Some((*name, read(array).ok()?)))
                .collect_vec();
            return Ok((None, families(&all)));
        };
        let mut transforms = Vec::new();
        for pattern in &names {
            let own = unread.iter().filter(|(_, name, _)| covers(pattern, name));
            for (index, name, array) in own.sorted_by(|a, b| natord::compare(a.1, b.1)) {
                transforms.extend(read(array).map_err(|problem| self.sample.error(name, problem))?);
                self.note(*index, "matrices that map the scans");
            }
        }
        let is_of_a_pair = names == [keys::PRESENT_FROM_FUTURE] && transforms.len() == 1;
        let only_cloud =
            self.clouds.iter().position(|cloud| is_of_a_pair && cloud.name == keys::FUTURE_POINTS);
        Ok((Some(Matrices { names, transforms, only_cloud }), Vec::new()))
    }
}
