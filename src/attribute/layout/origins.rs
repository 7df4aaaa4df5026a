//! Finds the arrays that hold ray origins.

use super::view::View;
use super::{Cloud, OriginTable, Reader, names};
use crate::dataset::array::{Array, Kind};
use crate::geometry::{Vector, is_real, narrow};
use crate::sample::keys;
use crate::sample::options::lists;
use crate::support::error::Result;
use crate::support::limits;

/// No loader has more scans in a cloud, so a longer list of origins is one for each ray.
const MOST_ORIGINS: usize = 256;

impl Reader<'_> {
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
                    // NaN may pad the table. If rays use such a row, it is as far off as can be.
                    let far = Vector::x() * limits::COORDINATE_M;
                    let rows = rows
                        .iter()
                        .map(|row| if is_real(&narrow(row)) { *row } else { far })
                        .collect();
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
}

/// The positions in an array of origins, and their shape. Only a name lets it have more columns.
fn rows_of_three(array: Array, is_named: bool) -> Option<(Vec<usize>, Vec<Vector>)> {
    if array.size() == 3 {
        return Some((vec![1], vec![Vector::from_vec(array.numbers().ok()?)]));
    }
    if let [3, count @ (5..)] = array.shape[..]
        && is_named
    {
        let numbers = array.numbers().ok()?;
        let column = |at: usize| Vector::from_fn(|axis, _| numbers[axis * count + at]);
        return Some((vec![count], (0..count).map(column).collect()));
    }
    let is_last_axis = array.shape.last() == Some(&3);
    let view =
        View::of(array).ok().filter(|view| is_named || (view.channels == 3 && is_last_axis))?;
    let rows = view.vectors(0..view.rows(), |row| row);
    // A rotation or a camera's intrinsics would pass for the origins of three scans.
    let is_a_matrix = matches!(rows[..], [x, y, z] if z == Vector::z() || (x.dot(&y).abs() + x.dot(&z).abs() + y.dot(&z).abs() < 1e-3 && x.norm() > 0.5 && z.norm() > 0.5));
    (is_named || !is_a_matrix).then_some((view.row_shape, rows))
}
