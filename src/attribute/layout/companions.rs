//! Which cloud an array goes with, and the clouds' masks.

use itertools::Itertools;

use super::view::squeezed;
use super::{Cloud, Reader, names};
use crate::dataset::array::{Array, Kind};
use crate::sample::keys;
use crate::sample::options::lists;
use crate::support::error::Result;
use crate::support::words::{joined, some_of};

impl Cloud {
    /// Whether an array of this shape has a value for each row, or for each slice of rows.
    pub(super) fn has_rows(&self, shape: &[usize]) -> bool {
        let shape = squeezed(shape);
        shape == self.row_shape
            || shape == [self.points.len()]
            || (self.row_shape.len() > 1 && shape == self.row_shape[..1])
    }

    /// A value for each slice is repeated for each of its rows.
    pub(super) fn for_each_row<T: Copy>(&self, values: Vec<T>) -> Vec<T> {
        match self.points.len().checked_div(values.len()) {
            Some(times @ 2..) => {
                values.into_iter().flat_map(|value| std::iter::repeat_n(value, times)).collect()
            }
            _ => values,
        }
    }
}

impl Reader<'_> {
    /// The clouds that an array may go with: those that `fit`, and whose names are most like its own.
    pub(super) fn nearest_clouds(&self, name: &str, fits: impl Fn(&Cloud) -> bool) -> Vec<usize> {
        let own_cloud = match name {
            keys::PRESENT_ORIGINS => Some(keys::PRESENT_POINTS),
            keys::FUTURE_ORIGINS | keys::FUTURE_VALID => Some(keys::FUTURE_POINTS),
            _ => None,
        };
        let own_cloud = own_cloud.filter(|own| self.clouds.iter().any(|cloud| cloud.name == *own));
        let fitting = self
            .clouds
            .iter()
            .positions(|cloud| fits(cloud) && own_cloud.is_none_or(|own| cloud.name == own));
        fitting.max_set_by_key(|&cloud| {
            if names::is_a_place(name) && !name.contains('.') {
                0
            } else {
                names::affinity(name, &self.clouds[cloud].name)
            }
        })
    }

    /// The one cloud that has the array's rows. Of several, a tuple's arrays follow their cloud.
    pub(super) fn cloud_of(
        &self,
        index: usize,
        key: &str,
        fits: impl Fn(&Cloud) -> bool,
    ) -> Result<Option<usize>> {
        let name = &self.sample.arrays[index].name;
        let all = self.nearest_clouds(name, fits);
        if all.len() < 2 {
            return Ok(all.first().copied());
        }
        let targets = all.iter().copied().filter(|&cloud| {
            self.clouds[cloud].stated_role.or(self.clouds[cloud].hinted_role)
                == Some(crate::sample::clouds::Role::Target)
        });
        let before = all
            .iter()
            .copied()
            .rfind(|&cloud| self.clouds[cloud].position < index)
            .filter(|_| names::is_a_place(name) || key == "labels");
        match before.or(targets.exactly_one().ok()) {
            None if key != "labels" => {
                let clouds =
                    all.iter().map(|&cloud| format!("`{}`", self.clouds[cloud].name)).collect_vec();
                let last = &self.clouds[all[all.len() - 1]].name;
                Err(self.sample.error(name, format!(
                    "it has as many rows as {}, so it is not clear which it goes with; under `[sample]`, say which is the target with `targets = [\"{last}\"]`, or leave it out with `ignore = [\"{name}\"]`",
                    joined(clouds, " and ")
                )))
            }
            cloud => Ok(cloud),
        }
    }

    pub(super) fn no_cloud(
        &self,
        name: &str,
        array: &Array,
        each: &str,
        row: &str,
    ) -> crate::support::error::Error {
        let clouds =
            self.nearest_clouds(name, |_| true).into_iter().map(|cloud| &self.clouds[cloud]);
        let shapes =
            clouds.map(|cloud| format!("({},{row}) for `{}`", cloud.points.len(), cloud.name));
        self.sample.error(
            name,
            format!(
                "expected {each}: the shape {}, found {}",
                some_of(shapes),
                array.shown_shape()
            ),
        )
    }

    pub fn find_masks(&mut self) -> Result<()> {
        for (index, name, array) in self.unread() {
            let is_stated = lists(&self.options.valid, name) || name == keys::FUTURE_VALID;
            let is_likely = self.options.valid.is_empty()
                && (names::suggests_a_mask(name)
                    || (names::is_a_place(name) && array.kind() == Kind::Flag));
            if !is_stated && !is_likely {
                continue;
            }
            let fits = |cloud: &Cloud| cloud.valid.is_none() && cloud.has_rows(&array.shape);
            let flags = || flags(&array).map_err(|problem| self.sample.error(name, problem));
            let (cloud, flags) = match self.cloud_of(index, "valid", fits)? {
                None if is_stated => {
                    return Err(self.no_cloud(name, &array, "a flag for each row", ""));
                }
                Some(cloud) if is_stated => (cloud, flags()?),
                Some(cloud) if let Ok(flags) = flags() => (cloud, flags),
                _ => continue,
            };
            let (cloud, flags) = (&self.clouds[cloud], self.clouds[cloud].for_each_row(flags));
            // A mask that is true for the padding alone is the other way round.
            if is_stated || flags != cloud.is_padding || !flags.contains(&true) {
                let cloud = self
                    .clouds
                    .iter()
                    .position(|own| own.position == cloud.position)
                    .unwrap_or_default();
                (self.clouds[cloud].valid, self.is_read[index]) =
                    (Some((name.into(), flags)), true);
            }
        }
        Ok(())
    }
}

fn flags(array: &Array) -> Result<Vec<bool>, String> {
    let numbers = array.numbers()?;
    match numbers.iter().find(|&&flag| flag != 0.0 && flag != 1.0) {
        Some(other) => Err(format!("expected true or false, found {other}")),
        None => Ok(numbers.iter().map(|&flag| flag == 1.0).collect()),
    }
}
