//! `.bin` scans: rows of little-endian `f32` with no header, so the row's width has to be checked.

use crate::geometry::Point;
use crate::support::stats;

const USUAL_WIDTHS: [usize; 6] = [3, 4, 5, 6, 7, 8];

pub fn read_points(bytes: &[u8], columns: usize) -> Result<Vec<Point>, String> {
    let (floats, _) = bytes.as_chunks::<4>();
    let width = evident_width(floats, columns);
    // A file that was cut short still shows the width that it should have had.
    if let Some(width) = width.filter(|&width| width != columns) {
        return Err(format!(
            "its values repeat every {width} floats, not every {columns}; if the scans have \
             {width} floats a point, set `dataset.columns = {width}`"
        ));
    }
    if !bytes.len().is_multiple_of(4 * columns) {
        return Err(format!(
            "its {} bytes are not a whole number of points of {columns} floats, so it is \
             truncated or of another layout",
            bytes.len()
        ));
    }
    let point = |row: &[[u8; 4]]| [row[0], row[1], row[2]].map(f32::from_le_bytes);
    Ok(floats.chunks_exact(columns).map(point).collect())
}

/// The columns of a scan differ in size and sign, so only the true width, or a multiple of it, sorts
/// the values into unlike groups. This holds for shuffled scans too. The margin is wide, since some
/// sensors alternate high and low beams, so rows of twice the stated width may go unnoticed.
fn evident_width(floats: &[[u8; 4]], stated: usize) -> Option<usize> {
    // A whole number of rows of any usual width, and enough that chance explains little.
    const BLOCK: usize = 840;
    const BLOCKS: usize = 4;
    let blocks: Vec<usize> = (0..floats.len() / BLOCK).collect();
    let traits: Vec<(usize, [f64; 2])> = crate::support::random::spread(&blocks, BLOCKS)
        .flat_map(|block| block * BLOCK..(block + 1) * BLOCK)
        .map(|position| (position, f32::from_le_bytes(floats[position])))
        .filter(|(_, value)| value.is_finite())
        .map(|(position, value)| {
            let exponent = (value.abs().to_bits() >> 23).clamp(122, 137);
            (position, [f64::from(exponent) - 127.0, f64::from(value < 0.0)])
        })
        .collect();
    let as_stated = explained_variance(&traits, stated);
    // The usual case, and one that no other width could beat by the margin below.
    if traits.len() < BLOCK / 2 || as_stated > 1.0 {
        return None;
    }
    let scores = USUAL_WIDTHS.map(|width| (width, explained_variance(&traits, width)));
    let (_, best) = stats::worst(scores, |(_, score)| Some(*score))?;
    let narrowest = scores.iter().find(|(_, score)| *score > 0.9 * best)?;
    (best > 2.0 * as_stated + 0.1).then_some(narrowest.0)
}

/// The share of each trait's variance that lies between the columns, summed over both traits.
fn explained_variance(traits: &[(usize, [f64; 2])], width: usize) -> f64 {
    let mut columns = vec![(0.0, [0.0; 2]); width];
    let mut squares = [0.0; 2];
    for &(position, values) in traits {
        let (count, sums) = &mut columns[(position as u32 % width as u32) as usize];
        *count += 1.0;
        for index in 0..2 {
            sums[index] += values[index];
            squares[index] += values[index] * values[index];
        }
    }
    let share = |index: usize| {
        let sum: f64 = columns.iter().map(|(_, sums)| sums[index]).sum();
        let baseline = sum * sum / traits.len().max(1) as f64;
        let by_column =
            columns.iter().map(|(count, sums)| sums[index].powi(2) / f64::max(*count, 1.0));
        (by_column.sum::<f64>() - baseline) / (squares[index] - baseline).max(1e-6)
    };
    share(0) + share(1)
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
}
