//! The arrays that go with a cloud: its mask, its origins and its labels.

use itertools::Itertools;

use super::labels::{Labels, MOST_LABELS_BESIDE_XYZ, Trial};
use super::view::{View, squeezed};
use super::{Cloud, OriginTable, Reader, names};
use crate::dataset::array::{Array, Kind};
use crate::geometry::{Vector, is_real, narrow};
use crate::sample::keys;
use crate::sample::options::lists;
use crate::support::error::Result;
use crate::support::words::{joined, some_of};

/// No loader has more scans in a cloud, so a longer list of origins is one for each ray.
const MOST_ORIGINS: usize = 256;

impl Cloud {
    /// Whether an array of this shape has a value for each row, or for each slice of rows.
    fn has_rows(&self, shape: &[usize]) -> bool {
        let shape = squeezed(shape);
        shape == self.row_shape
            || shape == [self.points.len()]
            || (self.row_shape.len() > 1 && shape == self.row_shape[..1])
    }

    /// A value for each slice is repeated for each of its rows.
    fn for_each_row<T: Copy>(&self, values: Vec<T>) -> Vec<T> {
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
    fn nearest_clouds(&self, name: &str, fits: impl Fn(&Cloud) -> bool) -> Vec<usize> {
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
    fn cloud_of(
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

    fn no_cloud(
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

    /// `per_ray` are the arrays whose many rows have few values.
    pub fn find_origins(&mut self, per_ray: &[usize]) -> Result<()> {
        for (index, name, array) in self.unread() {
            let is_stated = lists(&self.options.origins, name)
                || [keys::PRESENT_ORIGINS, keys::FUTURE_ORIGINS].contains(&name);
            let is_named =
                is_stated || (self.options.origins.is_empty() && names::suggests_origins(name));
            let is_possible = self.options.origins.is_empty()
                && array.kind() == Kind::Float
                && !names::suggests_parameters(name)
                && !names::suggests_something_else(name);
            if !is_named && !is_possible {
                continue;
            }
            let refusal = self.no_cloud(
                name,
                &array,
                "one origin, one for each label, or one for each ray",
                " 3",
            );
            let Some((shape, rows)) = rows_of_three(array, is_named) else {
                if is_stated {
                    return Err(refusal);
                }
                continue;
            };
            let fits = |cloud: &Cloud| {
                cloud.ray_origins.is_none()
                    && rows.len() == cloud.points.len()
                    && rows.len() != 1
                    && cloud.has_rows(&shape)
            };
            let cloud = if is_named || per_ray.contains(&index) {
                self.cloud_of(index, "origins", fits)?
            } else {
                None
            };
            let counted = |row: usize| {
                cloud.is_none_or(|cloud| {
                    !self.clouds[cloud].is_padding[row] && self.clouds[cloud].is_valid(row as u32)
                })
            };
            let is_broken = |&row: &usize| !is_real(&narrow(&rows[row])) && counted(row);
            let mut clouds = self.nearest_clouds(name, |_| true);
            // A key of a pair promises one origin or one for each ray, unless its cloud has labels.
            clouds.retain(|&cloud| {
                rows.len() == 1
                    || !name.ends_with("_origins")
                    || !is_stated
                    || rows.len() <= 64
                        && (self.clouds[cloud].labels.is_some()
                            || self.sample.texts(keys::FUTURE_ID).is_ok_and(|ids| ids.len() != 1))
            });
            match ((0..rows.len()).find(is_broken), cloud) {
                (Some(row), _)
                    if is_stated
                        || (is_named
                            && (cloud.is_some()
                                || rows.iter().all(|row| !is_real(&narrow(row))))) =>
                {
                    return Err(self.sample.error(name, format!("row {row} is NaN, infinite or absurdly large; an origin is a position in metres")));
                }
                (None, Some(cloud)) => {
                    let cloud = &mut self.clouds[cloud];
                    cloud.ray_origins = Some((
                        name.into(),
                        rows.into_iter().map(|row| cloud.in_metres(row)).collect(),
                    ));
                }
                (_, None)
                    if (1..=MOST_ORIGINS).contains(&rows.len())
                        && !clouds.is_empty()
                        && (is_named
                            || rows.len() > 1
                            || !name.contains(|own: char| !own.is_ascii_digit())) =>
                {
                    self.origin_tables.push(OriginTable {
                        name: name.into(),
                        rows,
                        is_named,
                        clouds,
                    });
                }
                _ if is_stated => return Err(refusal),
                _ => continue,
            }
            self.is_read[index] = true;
        }
        Ok(())
    }

    /// Gives each cloud the likeliest of its possible labels. `views` are the clouds' own arrays.
    pub fn find_labels(&mut self, views: &[View]) -> Result<()> {
        let mut separate = vec![Vec::new(); self.clouds.len()];
        for (index, name, array) in self.unread() {
            let is_stated = lists(&self.options.labels, name);
            let is_other = names::has(
                name,
                "intensity ring class semantic category instance occ occupancy depth range weight mask valid",
            );
            let is_one_hot = |cloud: &Cloud| matches!(array.shape[..], [rows, 2..=256] if rows == cloud.points.len());
            let fits = |cloud: &Cloud| {
                array.size() > 1 && (cloud.has_rows(&array.shape) || is_one_hot(cloud))
            };
            match self.cloud_of(index, "labels", fits)? {
                Some(cloud) if is_stated || !is_other => {
                    let own = &self.clouds[cloud];
                    let is_of_slices = array.size() < own.points.len();
                    let values = array
                        .numbers()
                        .ok()
                        .filter(|_| is_stated || !is_of_slices || names::suggests_time(name));
                    let values = values.and_then(|values| {
                        if own.has_rows(&array.shape) {
                            Some(own.for_each_row(values))
                        } else {
                            hot_columns(&values, array.shape[1])
                        }
                    });
                    separate[cloud].extend(values.map(|values| (index, name, is_stated, values)));
                }
                None if is_stated => {
                    return Err(self.no_cloud(name, &array, "a label for each row", ""));
                }
                _ => {}
            }
        }
        for ((cloud, view), separate) in self.clouds.iter_mut().zip(views).zip(separate) {
            let trial = Trial::new(&cloud.points, &cloud.is_padding);
            let tried = |values: &[f64]| {
                trial.likeness(&Vec::from_iter(trial.rows.iter().map(|&row| values[row])))
            };
            let mut possible = Vec::new();
            for (index, name, is_stated, values) in separate {
                let rank = if is_stated { 3 } else { 2 * u8::from(names::suggests_time(name)) };
                let likeness = tried(&values);
                possible.extend(
                    (is_stated || likeness.is_some())
                        .then(|| ((rank, likeness), format!("`{name}`"), values, Some(index))),
                );
            }
            possible.extend(
                own_labels(cloud, view, &trial)
                    .map(|(merit, name, values)| (merit, name, values, None)),
            );
            let Some((_, name, values, index)) =
                possible.into_iter().max_by_key(|(merit, ..)| *merit)
            else {
                continue;
            };
            cloud.labels = Labels::new(name, &values, &cloud.is_padding);
            index
                .into_iter()
                .filter(|_| cloud.labels.is_some())
                .for_each(|index| self.is_read[index] = true);
        }
        Ok(())
    }
}

type Merit = (u8, Option<super::labels::Likeness>);

/// The likeliest label within a cloud's own array: its first axis, a column, or one-hot columns.
fn own_labels(cloud: &Cloud, view: &View, trial: &Trial) -> Option<(Merit, String, Vec<f64>)> {
    let (some, all) = (|| trial.rows.iter().copied(), || 0..view.rows());
    if let [slices, _, ..] = view.row_shape[..] {
        let slice_of = |row: usize| (row / (view.rows() / slices.max(1)).max(1)) as f64;
        let likeness = trial.likeness(&some().map(slice_of).collect_vec());
        // The rows of a range image are rings, and no list of scans is as long.
        if likeness.is_some() || slices < 16 {
            return Some(((1, likeness), "the first axis".into(), all().map(slice_of).collect()));
        }
    }
    let others = (0..view.channels)
        .filter(|channel| !(view.first..view.first + 3).contains(channel))
        .collect_vec();
    let tried = others.iter().map(|&channel| view.column(channel, some())).collect_vec();
    let is_flags = |values: &&Vec<f64>| values.iter().all(|&value| value == 0.0 || value == 1.0);
    let hot = &others[others.len() - tried.iter().rev().take_while(is_flags).count()..];
    if hot.len() > 2 {
        let columns = hot.iter().map(|&channel| view.column(channel, all())).collect_vec();
        let flat =
            all().flat_map(|row| columns.iter().map(move |column| column[row])).collect_vec();
        if let Some(values) = hot_columns(&flat, hot.len()) {
            let likeness = trial.likeness(&some().map(|row| values[row]).collect_vec());
            return Some((
                (0, likeness),
                format!("columns {} to {}", hot[0], hot[hot.len() - 1]),
                values,
            ));
        }
    }
    let possible = others.iter().zip(&tried).filter_map(|(&channel, values)| {
        let likeness = trial.likeness(values)?;
        let in_runs =
            || view.column(channel, 0..cloud.points.len().min(4096)).iter().dedup().count() <= 64;
        (channel != view.first + 3 || likeness.count <= MOST_LABELS_BESIDE_XYZ || in_runs())
            .then_some((likeness, channel))
    });
    let (likeness, channel) = possible.max()?;
    Some(((0, Some(likeness)), format!("column {channel}"), view.column(channel, all())))
}

/// The column of each row's 1, if no row has more than one and the rest are 0.
fn hot_columns(values: &[f64], columns: usize) -> Option<Vec<f64>> {
    let hot = |row: &[f64]| match row.iter().positions(|&value| value != 0.0).at_most_one().ok()? {
        Some(column) => (row[column] == 1.0).then_some(column as f64),
        None => Some(f64::NAN),
    };
    values.chunks(columns).map(hot).collect()
}

fn flags(array: &Array) -> Result<Vec<bool>, String> {
    let numbers = array.numbers()?;
    match numbers.iter().find(|&&flag| flag != 0.0 && flag != 1.0) {
        Some(other) => Err(format!("expected true or false, found {other}")),
        None => Ok(numbers.iter().map(|&flag| flag == 1.0).collect()),
    }
}

/// The positions in an array of origins, and their shape. Only a name lets it have more columns.
fn rows_of_three(array: Array, is_named: bool) -> Option<(Vec<usize>, Vec<Vector>)> {
    if array.size() == 3 {
        return Some((vec![1], vec![Vector::from_vec(array.numbers().ok()?)]));
    }
    let is_last_axis = array.shape.last() == Some(&3);
    let view =
        View::of(array).ok().filter(|view| is_named || (view.channels == 3 && is_last_axis))?;
    let rows = view.vectors(0..view.rows(), |row| row);
    // A rotation or a camera's intrinsics would pass for the origins of three scans.
    let is_a_matrix = matches!(rows[..], [x, y, z] if z == Vector::z() || (x.dot(&y).abs() + x.dot(&z).abs() + y.dot(&z).abs() < 1e-3 && x.norm() > 0.5 && z.norm() > 0.5));
    (is_named || !is_a_matrix).then_some((view.row_shape, rows))
}
