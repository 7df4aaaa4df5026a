//! Tells the clouds from the other arrays of points.

use itertools::Itertools;

use super::view::{View, some_rows};
use super::{SmallArrays, extent, is_padding, names};
use crate::attribute::fit::probes::SMALLEST_SCENE_M;
use crate::dataset::array::Kind;
use crate::geometry::Point;

/// A shorter array is a cloud only if its name says so.
const FEWEST_ROWS: usize = 64;
/// A lidar has no more beams, so a higher image is a camera's.
const MOST_BEAMS: usize = 128;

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
    if view.array.kind() == Kind::Flag || names::suggests_something_else(name) || are_boxes(view) {
        return Looks::LikeSomethingElse("boxes or other values");
    }
    if view.rows() < FEWEST_ROWS {
        let is_a_matrix =
            matches!(view.array.shape[..], [.., 3 | 4, 3 | 4]) && !names::suggests_points(name);
        let is_tried =
            small == SmallArrays::MayBeClouds && may_be_a_starved_cloud(name, view) && !is_a_matrix;
        let is_a_cloud =
            view.array.kind() == Kind::Float && (names::suggests_points(name) || is_tried);
        return if is_a_cloud { Looks::LikeAScene } else { Looks::LikeAFewRows };
    }
    let mut points = view.some_points();
    points.retain(|point| !is_padding(point));
    let is_image = shape.len() > 1 && shape[shape.len() - 2] >= 16;
    let distinct = points.iter().unique_by(|point| point.map(f32::to_bits)).count();
    if shape.len() > 1 && shape[shape.len() - 1] < FEWEST_ROWS {
        Looks::LikeSomethingElse("voxels or other grouped values")
    } else if is_image && (shape[shape.len() - 2] > MOST_BEAMS || is_a_picture(&points)) {
        Looks::LikeSomethingElse("images")
    } else if 16 * distinct <= points.len().max(1)
        && view.channels <= 4
        && !names::suggests_points(name)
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
    names::is_a_place(name)
        && view.array.kind() == Kind::Float
        && view.array.shape.len() == 2
        && view.channels <= 6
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
