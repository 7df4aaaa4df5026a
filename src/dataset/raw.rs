//! `.bin` scans: rows of little-endian floats with no header, so their layout has to be checked.

use super::raw_layout::{is_float64, other_width};
use super::scan::check_point_count;
use crate::geometry::{Point, Vector};
use crate::support::limits;

pub fn read_points(bytes: &[u8], columns: usize) -> Result<Vec<Point>, String> {
    let (floats, _) = bytes.as_chunks::<4>();
    if is_float64(floats, columns) {
        return Err("its values are float64, not float32; if all the scans are, set \
                    `dataset.dtype = \"float64\"`"
            .into());
    }
    check_layout(floats, columns, bytes.len(), 4)?;
    let point = |row: &[[u8; 4]]| [row[0], row[1], row[2]].map(f32::from_le_bytes);
    Ok(floats.chunks_exact(columns).map(point).collect())
}

pub fn read_float64(bytes: &[u8], columns: usize) -> Result<Vec<Vector>, String> {
    let (floats, _) = bytes.as_chunks::<8>();
    let is_far = |x: &&[u8; 8]| f64::from_le_bytes(**x).abs() > limits::COORDINATE_M;
    let xs = floats.iter().step_by(columns);
    if xs.clone().filter(is_far).count() > xs.len() / 100 {
        return Err(
            "its values are not float64; if they are float32, remove `dataset.dtype`".into()
        );
    }
    check_point_count(floats.len() / columns)?;
    let narrowed = floats.iter().map(|float| (f64::from_le_bytes(*float) as f32).to_le_bytes());
    check_layout(&Vec::from_iter(narrowed), columns, bytes.len(), 8)?;
    let point = |row: &[[u8; 8]]| [row[0], row[1], row[2]].map(f64::from_le_bytes).into();
    Ok(floats.chunks_exact(columns).map(point).collect())
}

fn check_layout(
    floats: &[[u8; 4]],
    columns: usize,
    size: usize,
    float_bytes: usize,
) -> Result<(), String> {
    // The width comes first, since a wrong one can leave part of a row over too.
    if let Some(width) = other_width(floats, columns) {
        return Err(format!(
            "its values repeat every {width} floats, not every {columns}; if the scans have \
             {width} floats a point, set `dataset.columns = {width}`"
        ));
    }
    if !size.is_multiple_of(float_bytes * columns) {
        return Err(format!(
            "its {size} bytes are not a whole number of points of {columns} floats, so it is \
             truncated or of another layout"
        ));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::support::random;

    fn scan(points: usize, columns: usize) -> Vec<u8> {
        let mut random = random::keyed(0, &[]);
        let ranges = [-40.0..40.0f32, -40.0..40.0, -2.0..1.0, 0.0..100.0, 0.0..32.0, 0.0..0.1];
        let values =
            (0..points * columns).map(|index| random.random_range(ranges[index % columns].clone()));
        values.flat_map(f32::to_le_bytes).collect()
    }

    #[test]
    fn a_wrong_width_is_named_even_when_the_size_divides() {
        for written in 3..=6 {
            for stated in 4..=5 {
                let read = read_points(&scan(600, written), stated);
                if written == stated {
                    assert_eq!(read.unwrap().len(), 600);
                } else {
                    let message = read.unwrap_err();
                    assert!(message.contains(&format!("columns = {written}")), "{message}");
                }
            }
        }
    }

    #[test]
    fn a_truncated_scan_is_refused_and_a_tiny_one_is_read() {
        assert!(read_points(&scan(600, 4)[..9590], 4).unwrap_err().contains("truncated"));
        assert_eq!(read_points(&scan(5, 5), 5).unwrap().len(), 5);
    }

    /// A VLP-16 fires low and high beams in turn, and the high ones often return nothing.
    fn alternating_beams(features: impl Fn(usize) -> Vec<f32>) -> Vec<f32> {
        let mut random = random::keyed(1, &[]);
        let row = |index: usize| {
            let (azimuth, is_high) = (index as f32 / 1000.0, index % 2 == 1);
            let range = match is_high {
                true if azimuth > 2.0 => 0.0,
                true => random.random_range(20.0..60.0),
                false => random.random_range(6.0..9.0),
            };
            let z = if is_high { 0.1 * range } else { -1.8 };
            let point = [range * azimuth.cos(), range * azimuth.sin(), z, random.random()];
            point.into_iter().chain(features(index))
        };
        (0..6280).flat_map(row).collect()
    }

    fn float32(values: Vec<f32>) -> Vec<u8> {
        values.into_iter().flat_map(f32::to_le_bytes).collect()
    }

    #[test]
    fn rows_of_twice_the_width_are_named_and_alternating_beams_are_not() {
        assert_eq!(read_points(&float32(alternating_beams(|_| vec![])), 4).unwrap().len(), 6280);
        let features: [fn(usize) -> Vec<f32>; 4] = [
            |index| vec![(index % 16) as f32, index as f32 * 1e-5, 7.5, 0.3],
            |index| vec![(index as f32).cos(), (index as f32).sin(), 0.0, 0.01],
            |index| vec![(index % 255) as f32, (index % 77) as f32, (index % 31) as f32, 1.0],
            |_| vec![0.0; 4],
        ];
        for features in features {
            let scan = float32(alternating_beams(features));
            assert!(read_points(&scan, 4).unwrap_err().contains("columns = 8"));
            assert_eq!(read_points(&scan, 8).unwrap().len(), 6280);
        }
    }

    #[test]
    fn float64_is_named_and_read_on_request() {
        let values = alternating_beams(|_| vec![]);
        // Widened from float32, computed in float64, and widened from float16.
        let ways: [fn(f32) -> f64; 3] =
            [f64::from, |value| f64::from(value) * 1.1, |value| half::f16::from_f32(value).into()];
        for widen in ways {
            let widened = values.iter().copied().map(widen);
            let scan: Vec<u8> = widened.flat_map(f64::to_le_bytes).collect();
            for columns in [4, 5] {
                assert!(read_points(&scan, columns).unwrap_err().contains("dataset.dtype"));
            }
            assert_eq!(read_float64(&scan, 4).unwrap()[1].x, widen(values[4]));
        }
        assert!(read_float64(&scan(600, 4), 4).unwrap_err().contains("not float64"));
    }
}
