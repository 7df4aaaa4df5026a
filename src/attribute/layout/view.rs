//! An array seen as rows of points: N x C, C x N, T x N x C, or an image with x, y and z channels.

use crate::dataset::array::Array;
use crate::dataset::scan::check_point_count;
use crate::geometry::{Point, Vector};
use crate::support::{random, stats};

const MOST_COLUMNS: usize = 64;
/// Before the last axis, a longer one is a range image's height or a list of scans.
const MOST_CHANNELS: usize = 16;

pub struct View<'a> {
    pub array: Array<'a>,
    /// The lengths of the axes that are not the channels', without those of length 1.
    pub row_shape: Vec<usize>,
    pub channels: usize,
    /// The channel that holds x.
    pub first: usize,
    channel_stride: usize,
    /// Where each row starts in storage.
    starts: Vec<usize>,
}

impl<'a> View<'a> {
    pub fn of(array: Array<'a>) -> Result<Self, String> {
        let _ = array.number_reader()?;
        let shape = &array.shape;
        let is_channels = |&axis: &usize| {
            let most = if axis + 1 == shape.len() { MOST_COLUMNS } else { MOST_CHANNELS };
            (3..=most).contains(&shape[axis])
        };
        let Some(axis) = (0..shape.len()).rev().find(is_channels).filter(|_| shape.len() > 1)
        else {
            return match shape[..] {
                [0] => Ok(Self {
                    array,
                    row_shape: vec![0],
                    channels: 3,
                    first: 0,
                    channel_stride: 1,
                    starts: Vec::new(),
                }),
                _ => Err(format!(
                    "expected N x 3 or a little wider, a row for each point, found the shape {}",
                    array.shown_shape()
                )),
            };
        };
        let row_axes = || (0..shape.len()).filter(move |&other| other != axis);
        let rows = array.size() / shape[axis];
        check_point_count(rows)?;
        let mut view = Self {
            row_shape: squeezed(&Vec::from_iter(row_axes().map(|axis| shape[axis]))),
            channels: shape[axis],
            first: 0,
            channel_stride: array.strides()[axis],
            starts: if rows == 0 { Vec::new() } else { array.positions(row_axes()) },
            array,
        };
        view.first = usize::from(view.starts_with_another_channel());
        Ok(view)
    }

    pub fn rows(&self) -> usize {
        self.starts.len()
    }

    /// One channel of some rows.
    pub fn column(&self, channel: usize, rows: impl Iterator<Item = usize>) -> Vec<f64> {
        let Ok(number) = self.array.number_reader() else { return Vec::new() };
        rows.map(|row| number(self.starts[row] + channel * self.channel_stride)).collect()
    }

    pub fn vectors<T>(
        &self,
        rows: impl Iterator<Item = usize>,
        convert: impl Fn(Vector) -> T,
    ) -> Vec<T> {
        let Ok(number) = self.array.number_reader() else { return Vec::new() };
        let at = |row: usize, axis: usize| {
            number(self.starts[row] + (self.first + axis) * self.channel_stride)
        };
        rows.map(|row| convert(Vector::new(at(row, 0), at(row, 1), at(row, 2)))).collect()
    }

    /// A few thousand of its points, which is enough to tell what kind of array it is.
    pub fn some_points(&self) -> Vec<Point> {
        self.vectors(some_rows(self.rows()).into_iter(), |point| crate::geometry::narrow(&point))
    }

    /// A batch or time index, or a range image's range, may come before x.
    fn starts_with_another_channel(&self) -> bool {
        if self.channels < 4 || self.rows() < 16 {
            return false;
        }
        let rows = some_rows(self.rows());
        let [lead, x, y, z] =
            [0, 1, 2, 3].map(|channel| self.column(channel, rows.iter().copied()));
        let real = || {
            (0..rows.len())
                .filter(|&row| lead[row].is_finite() && (x[row] != y[row] || y[row] != z[row]))
        };
        let is_index = real().all(|row| lead[row].fract() == 0.0 && lead[row].abs() < 256.0)
            && (real().any(|row| x[row].fract() != 0.0) || real().all(|row| lead[row] == 0.0));
        // A range is never negative, and the two channels after it are wider than a height is.
        let width = |values: &[f64]| {
            let mean = stats::mean(real().map(|row| values[row])).unwrap_or(0.0);
            stats::mean(real().map(|row| (values[row] - mean).abs())).unwrap_or(0.0)
        };
        let is_range =
            real().all(|row| lead[row] >= 0.0) && width(&y) > 2.5 && width(&y) > 2.0 * width(&z);
        real().count() > 0 && (is_index || is_range)
    }
}

/// At random, since even steps can fall on one ring of a scan.
pub fn some_rows(rows: usize) -> Vec<usize> {
    use rand::RngExt;
    const SOME: usize = 4096;
    let mut random = random::keyed(0, &["rows"]);
    match rows {
        ..=SOME => (0..rows).collect(),
        _ => (0..SOME).map(|_| random.random_range(0..rows as u64) as usize).collect(),
    }
}

pub fn squeezed(shape: &[usize]) -> Vec<usize> {
    let kept = Vec::from_iter(shape.iter().copied().filter(|&length| length != 1));
    if kept.is_empty() { vec![1] } else { kept }
}
