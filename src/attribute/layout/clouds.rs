//! Tells the clouds from the other arrays of points.

use itertools::Itertools;

use super::view::{View, some_rows};
use super::{Cloud, Reader, SmallArrays, extent, is_padding, matrices, names};
use crate::attribute::fit::probes::SMALLEST_SCENE_M;
use crate::dataset::array::Kind;
use crate::geometry::{Point, Transform, mapped, narrow};
use crate::sample::clouds::{Role, VOXELS};
use crate::sample::keys;
use crate::sample::options::lists;
use crate::support::error::{Error, Result};
use crate::support::{limits, words};

/// A shorter array is a cloud only if its name says so.
const FEWEST_ROWS: usize = 64;
/// A lidar has no more beams, so a higher image is a camera's.
const MOST_BEAMS: usize = 128;

/// The width of the middle nine tenths of a scan.
const USUAL_EXTENT_M: f64 = 35.0;

/// What an array that can be seen as rows of points is, judging by itself alone.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Looks {
    LikeAScene,
    /// It spans less than any scene: a normalised cloud, or the normals or colours of another.
    Small,
    /// Voxel coordinates: a cloud if the sample has no other, or if their size is given.
    LikeWholeNumbers,
    /// Its many rows have few different values.
    LikeRayOrigins,
    LikeAFewRows,
    LikeSomethingElse(&'static str),
}

pub fn looks(name: &str, view: &View, small: SmallArrays) -> Looks {
    let shape = &view.row_shape;
    if view.array.kind() == Kind::Flag
        || (names::suggests_something_else(name) && !is_plainly_a_scene(view))
        || are_boxes(view)
    {
        return Looks::LikeSomethingElse("boxes or other values");
    }
    if view.rows() < FEWEST_ROWS {
        let is_tried = small == SmallArrays::MayBeClouds && may_be_a_starved_cloud(name, view);
        let is_a_cloud =
            view.array.kind() == Kind::Float && (names::suggests_points(name) || is_tried);
        return if is_a_cloud { Looks::LikeAScene } else { Looks::LikeAFewRows };
    }
    let mut points = view.some_points();
    points.retain(|point| !is_padding(point));
    let is_image = shape.len() > 1 && shape[shape.len() - 2] >= 16;
    let distinct = points.iter().unique_by(|point| point.map(f32::to_bits)).count();
    if shape.len() > 1 && shape[shape.len() - 1] < FEWEST_ROWS {
        Looks::LikeSomethingElse("voxels")
    } else if is_image && (shape[shape.len() - 2] > MOST_BEAMS || is_a_picture(&points)) {
        Looks::LikeSomethingElse("images")
    } else if 16 * distinct <= points.len().max(1)
        && view.channels <= 4
        && (!names::suggests_points(name) || names::suggests_origins(name))
    {
        Looks::LikeRayOrigins
    } else if !points.is_empty() && points.as_flattened().iter().all(|value| value.fract() == 0.0) {
        Looks::LikeWholeNumbers
    } else if extent(&points) < SMALLEST_SCENE_M && !names::suggests_points(name) {
        Looks::Small
    } else {
        Looks::LikeAScene
    }
}

pub fn may_be_a_starved_cloud(name: &str, view: &View) -> bool {
    let is_a_matrix = matches!(view.array.shape[..], [3 | 4, 3 | 4]) && !names::is_a_place(name);
    !is_a_matrix
        && !names::suggests_parameters(name)
        && view.array.kind() == Kind::Float
        && view.array.shape.len() == 2
        && view.channels <= 6
}

/// No flow, colour or list of boxes is as long and as wide as a scan, whatever its name.
fn is_plainly_a_scene(view: &View) -> bool {
    view.array.shape.len() == 2
        && view.channels <= 6
        && view.rows() >= 512
        && extent(&view.some_points()) > 15.0
        && !is_a_picture(&view.some_points())
}

/// Colours are all positive, or normalised to a few units. Coordinates around a sensor are neither.
fn is_a_picture(points: &[Point]) -> bool {
    points.as_flattened().iter().all(|&value| value >= 0.0)
        || extent(points) < 2.0 * SMALLEST_SCENE_M
}

/// A few hundred rows at most, each with three sizes after its centre.
fn are_boxes(view: &View) -> bool {
    let rows = some_rows(view.rows());
    let are_sizes = || {
        let sizes = [3, 4, 5].map(|channel| view.column(channel, rows.iter().copied()));
        let is_a_box = |row: usize| sizes.iter().all(|own| (0.01..40.0).contains(&own[row]));
        (0..rows.len()).all(|row| is_a_box(row) || sizes.iter().all(|own| own[row] == 0.0))
            && (0..rows.len()).any(is_a_box)
    };
    view.channels >= 7 && view.rows() <= 2000 && are_sizes()
}

impl<'a> Reader<'a> {
    /// Gives the clouds' views, and the arrays that look like an origin for each ray.
    pub(super) fn find_clouds(
        &mut self,
        small: SmallArrays,
    ) -> Result<(Vec<View<'a>>, Vec<usize>)> {
        let mut possible = Vec::new();
        for (index, name, array) in self.unread() {
            let is_input = lists(&self.options.inputs, name)
                || (name == keys::PRESENT_POINTS && !lists(&self.options.targets, name));
            let is_target =
                lists(&self.options.targets, name) || (name == keys::FUTURE_POINTS && !is_input);
            let role = [
                (is_input && is_target, Role::Both),
                (is_input, Role::Input),
                (is_target, Role::Target),
            ]
            .into_iter()
            .find_map(|(is, role)| is.then_some(role));
            // `origin_coord` and the like may hold the original points.
            let may_be_a_copy =
                names::has(name, "point pts coord") && array.size() > 3 * FEWEST_ROWS;
            let is_taken = self.is_stated(name)
                || (names::suggests_origins(name) && !may_be_a_copy)
                || matrices::is_possible(&array) && matrices::read(&array).is_ok();
            // An image or a grid is not worth the walk over its rows.
            let is_a_grid = array.shape.len() > 2 && array.kind() != Kind::Float;
            if role.is_none() && (is_taken || is_a_grid || array.shape.len() < 2) {
                continue;
            }
            match View::of(array) {
                Ok(view) => {
                    let looks =
                        role.map_or_else(|| looks(name, &view, small), |_| Looks::LikeAScene);
                    self.has_small_arrays |=
                        looks == Looks::LikeAFewRows && may_be_a_starved_cloud(name, &view);
                    possible.push((index, role, view, looks));
                }
                Err(problem)
                    if role.is_some()
                        || (names::suggests_points(name) && problem.contains("limit")) =>
                {
                    return Err(self.sample.error(name, problem));
                }
                Err(_) => {}
            }
        }
        let scenes = possible
            .iter()
            .filter(|own| own.3 == Looks::LikeAScene)
            .map(|own| own.2.rows())
            .collect_vec();
        let lengths = possible.iter().map(|own| own.2.rows()).counts();
        let (mut views, mut per_ray) = (Vec::new(), Vec::new());
        for (index, role, view, looks) in possible {
            match looks {
                Looks::LikeAScene => {}
                Looks::Small if !scenes.contains(&view.rows()) => {}
                Looks::LikeWholeNumbers
                    if scenes.is_empty()
                        || (!self.options.metres_per_unit.is_empty()
                            && view.array.kind() == Kind::Float) => {}
                // With no cloud of its length, it is a cloud that was resampled from a few rays.
                Looks::LikeRayOrigins
                    if lengths[&view.rows()] == 1 && view.array.kind() == Kind::Float => {}
                Looks::LikeRayOrigins => {
                    per_ray.push(index);
                    continue;
                }
                Looks::LikeWholeNumbers => {
                    self.note(index, VOXELS);
                    continue;
                }
                Looks::LikeSomethingElse(what)
                    if view.rows() >= 64 && view.array.kind() != Kind::Flag =>
                {
                    self.note(index, &format!("not used ({what})"));
                    continue;
                }
                _ => continue,
            }
            self.add_cloud(index, role, &view);
            views.push(view);
        }
        self.convert_units();
        match self.clouds.len() {
            0 => Err(Error::in_file(
                &self.sample.path,
                format!(
                    "no array looks like a cloud of points; the key `{}` is missing, and `sample.inputs` names none of those there ({})",
                    keys::PRESENT_POINTS,
                    words::some_of(self.sample.arrays.iter().map(|named| &named.name))
                ),
            )),
            count if count > limits::CLOUDS_IN_SAMPLE => Err(Error::in_file(
                &self.sample.path,
                format!("it has {count} clouds, over the limit of {}", limits::CLOUDS_IN_SAMPLE),
            )),
            _ => Ok((views, per_ray)),
        }
    }

    fn add_cloud(&mut self, position: usize, stated_role: Option<Role>, view: &View) {
        let (name, points) = (
            self.sample.arrays[position].name.clone(),
            view.vectors(0..view.rows(), |point| narrow(&point)),
        );
        self.is_read[position] = true;
        self.clouds.push(Cloud {
            hinted_role: names::suggested_role(&name),
            name,
            position,
            row_shape: view.row_shape.clone(),
            stated_role,
            is_padding: points.iter().map(is_padding).collect(),
            points,
            labels: None,
            ray_origins: None,
            valid: None,
            metres_from_units: Transform::IDENTITY,
        });
    }

    /// A sample may hold some clouds in voxels and others in metres. Those that the unit brings
    /// nearer to the size of a scene are converted, or else all.
    fn convert_units(&mut self) {
        let Some(metres_from_units) = self.options.metres_from_units() else { return };
        let oddness = |extent_m: f64| (extent_m / USUAL_EXTENT_M).ln().abs();
        let unit_m = metres_from_units.linear[(0, 0)];
        let gains = |cloud: &Cloud| {
            oddness(extent(&cloud.points) * unit_m) < oddness(extent(&cloud.points))
        };
        let any_gains = self.clouds.iter().any(gains);
        for cloud in self.clouds.iter_mut().filter(|cloud| !any_gains || gains(cloud)) {
            (cloud.points, cloud.metres_from_units) =
                (mapped(&cloud.points, &metres_from_units), metres_from_units);
        }
    }
}
