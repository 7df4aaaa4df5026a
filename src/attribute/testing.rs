//! Samples and scans for the unit tests.

use crate::dataset::Dataset;
use crate::dataset::options::DatasetOptions;
use crate::dataset::pairs::Frames;
use crate::geometry::Point;
use crate::sample::{NamedArray, Sample};
use crate::support::values::WrittenPath;

pub fn simulated(name: &str) -> Dataset {
    let path = WrittenPath::new(format!("{}/sample_scans/{name}", env!("CARGO_MANIFEST_DIR")));
    Dataset::open_with_sweeps(&DatasetOptions { path, ..Default::default() }, Frames::Keyframes)
        .unwrap()
}

fn npy(name: &str, element: &str, shape: &[usize], data: Vec<u8>) -> NamedArray {
    let shape: String = shape.iter().map(|length| format!("{length},")).collect();
    let header =
        format!("{{'descr': '{element}', 'fortran_order': False, 'shape': ({shape}), }}\n");
    let length = (header.len() as u16).to_le_bytes();
    NamedArray::new(
        name.into(),
        [b"\x93NUMPY\x01\x00", &length[..], header.as_bytes(), &data].concat(),
    )
}

pub fn floats(name: &str, shape: &[usize], values: impl IntoIterator<Item = f32>) -> NamedArray {
    npy(name, "<f4", shape, values.into_iter().flat_map(f32::to_le_bytes).collect())
}

pub fn flags(name: &str, values: &[bool]) -> NamedArray {
    npy(name, "|b1", &[values.len()], values.iter().map(|&flag| u8::from(flag)).collect())
}

pub fn points(name: &str, rows: &[Point]) -> NamedArray {
    floats(name, &[rows.len(), 3], rows.concat())
}

pub fn sample(arrays: Vec<NamedArray>) -> Sample {
    Sample { path: "0.npz".into(), arrays }
}
