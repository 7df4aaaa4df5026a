//! One `.npz` file of a recording.

use std::io::{BufReader, Read, Seek};
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::Xxh3;
use zip::ZipArchive;
use zip::result::ZipError;

use crate::dataset::array::Array;
use crate::geometry::transform::upper_rows;
use crate::geometry::{Point, Transform, Vector, is_real, narrow};
use crate::pipeline::sample::Origins;
use crate::support::error::{Error, InFile, Result};
use crate::support::{files, limits, words};

const FUTURE_KEYS: [&str; 4] = ["future_id", "future_points", "future_origins", "future_valid"];

/// One scan as the pipeline emitted it.
pub struct Emitted {
    pub points: Vec<Point>,
    pub origins: Option<Origins>,
    /// The pipeline's own mask.
    pub valid: Option<Vec<bool>>,
}

pub struct RecordedSample {
    pub present: Emitted,
    pub future: Emitted,
    /// The identity, unless the future is kept in its own frame.
    pub present_from_future: Transform,
    pub fingerprint: u64,
}

pub struct SampleFile<R = BufReader<std::fs::File>> {
    path: PathBuf,
    archive: ZipArchive<R>,
    hash: Xxh3,
}

impl SampleFile {
    pub fn open(path: &Path) -> Result<Self> {
        let (file, _) = files::open(path, limits::SAMPLE_BYTES).in_file(path)?;
        Self::new(path, BufReader::new(file))
    }
}

impl<R: Read + Seek> SampleFile<R> {
    pub fn new(path: &Path, reader: R) -> Result<Self> {
        let archive = ZipArchive::new(reader).map_err(|error| {
            Error::in_file(
                path,
                format!("not a whole .npz file ({error}); remove it, or record again"),
            )
        })?;
        Ok(Self { path: path.into(), archive, hash: Xxh3::new() })
    }

    /// The present's id, and the future's unless the sample has no future at all.
    pub fn ids(&mut self) -> Result<(String, Option<String>)> {
        let has_future = FUTURE_KEYS
            .iter()
            .any(|key| self.archive.index_for_name(&format!("{key}.npy")).is_some());
        let future =
            has_future.then(|| self.required("future_id", |array| array.text())).transpose()?;
        Ok((self.required("present_id", |array| array.text())?, future))
    }

    pub fn present(&mut self) -> Result<Emitted> {
        let points = self.required("present_points", |array| array.points(&Transform::IDENTITY))?;
        let origins = self.optional("present_origins", |array| origins(array, &points, None))?;
        Ok(Emitted { points, origins, valid: None })
    }

    pub fn sample(mut self) -> Result<RecordedSample> {
        let present = self.present()?;
        let points = self.required("future_points", |array| array.points(&Transform::IDENTITY))?;
        let valid = self.optional("future_valid", |array| validity(array, &points))?;
        let origins = Some(
            self.required("future_origins", |array| origins(array, &points, valid.as_deref()))?,
        );
        Ok(RecordedSample {
            present,
            future: Emitted { points, origins, valid },
            present_from_future: self
                .optional("present_from_future", matrix)?
                .unwrap_or(Transform::IDENTITY),
            fingerprint: self.hash.digest(),
        })
    }

    fn required<T>(
        &mut self,
        key: &str,
        read: impl FnOnce(&Array) -> Result<T, String>,
    ) -> Result<T> {
        self.optional(key, read)?.ok_or_else(|| {
            let names = (0..self.archive.len())
                .filter_map(|index| self.archive.name_for_index(index)?.ok());
            let keys = words::some_of(names.map(|name| name.trim_end_matches(".npy").to_owned()));
            Error::in_file(
                &self.path,
                format!("the key `{key}` is missing; record it beside the keys there ({keys})"),
            )
        })
    }

    fn optional<T>(
        &mut self,
        key: &str,
        read: impl FnOnce(&Array) -> Result<T, String>,
    ) -> Result<Option<T>> {
        let at_key = |problem: String| Error::in_file(&self.path, format!("`{key}`: {problem}"));
        let damaged = |error: &dyn std::fmt::Display| {
            at_key(format!("cannot be unpacked ({error}); record it again"))
        };
        let entry = match self.archive.by_name(&format!("{key}.npy")) {
            Err(ZipError::FileNotFound) => return Ok(None),
            entry => entry.map_err(|error| damaged(&error))?,
        };
        let size = entry.size();
        if size > limits::SCAN_BYTES {
            return Err(at_key(format!(
                "it unpacks to {size} bytes, over the limit of {} MiB",
                limits::SCAN_BYTES >> 20
            )));
        }
        let mut bytes = Vec::with_capacity(size as usize + 1);
        // One byte more than is promised, so that the end is reached and the checksum is checked.
        entry.take(size + 1).read_to_end(&mut bytes).map_err(|error| damaged(&error))?;
        self.hash.update(&bytes);
        Array::from_npy(&bytes).and_then(|array| read(&array)).map(Some).map_err(at_key)
    }
}

/// The origin of a row that is masked out, or is no number, may be anything.
fn origins(array: &Array, points: &[Point], valid: Option<&[bool]>) -> Result<Origins, String> {
    let is_ray = |row: usize| {
        points.get(row).is_none_or(is_real)
            && valid.is_none_or(|valid| valid.get(row) != Some(&false))
    };
    let points = points.len();
    let all: Vec<Vector> = match array.shape[..] {
        [3] => vec![Vector::from_vec(array.numbers()?)],
        [rows, _] if rows == points || rows == 1 => array.rows()?.collect(),
        [0] if points == 0 => Vec::new(),
        _ => {
            return Err(format!(
                "expected the shape (3,) or ({points}, 3), found {}",
                array.shown_shape()
            ));
        }
    };
    match (
        (0..all.len())
            .find(|&row| !is_real(&narrow(&all[row])) && (all.len() < points || is_ray(row))),
        all.first(),
    ) {
        (Some(row), _) => Err(format!(
            "row {row} is NaN, infinite or absurdly large; an origin is a position in metres"
        )),
        (None, Some(first))
            if is_real(&narrow(first)) && all.iter().all(|origin| origin == first) =>
        {
            Ok(Origins::Shared(*first))
        }
        _ => Ok(Origins::EachRay(all)),
    }
}

/// A row that is no number is no ray, whatever the mask says.
fn validity(array: &Array, points: &[Point]) -> Result<Vec<bool>, String> {
    let rows = points.len();
    if array.shape != [rows] && array.shape != [rows, 1] {
        return Err(format!(
            "expected the shape ({rows},), a flag for each future point, found {}",
            array.shown_shape()
        ));
    }
    let flags = array.numbers()?;
    if let Some(other) = flags.iter().find(|&&flag| flag != 0.0 && flag != 1.0) {
        return Err(format!("expected true or false, found {other}"));
    }
    Ok(flags.iter().zip(points).map(|(&flag, point)| flag == 1.0 && is_real(point)).collect())
}

fn matrix(array: &Array) -> Result<Transform, String> {
    let numbers = (array.shape == [4, 4]).then(|| array.numbers()).transpose()?;
    match numbers.and_then(|numbers| <[f64; 16]>::try_from(numbers).ok()) {
        Some(matrix) if matrix.iter().all(|value| value.abs() <= limits::COORDINATE_M) => {
            Ok(Transform::from_rows(&upper_rows(&matrix)?))
        }
        Some(_) => Err("it holds NaN, infinite or absurdly large values".into()),
        None => Err(format!("expected the shape (4, 4), found {}", array.shown_shape())),
    }
}
