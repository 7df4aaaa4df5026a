//! Exact quantiles of a scan's worth of distances, without reordering them all.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u32x16};

use crate::support::{random, stats};

const SAMPLE: usize = 512;
/// The bracket is this many standard errors of the sample's quantile wide, each way.
const STANDARD_ERRORS: f64 = 3.0;

/// As [`stats::quantiles`]. A sample brackets each quantile, and only the distances inside the
/// bracket are put in order.
pub fn quantiles<const N: usize>(distances: &[f32], levels: [f64; N]) -> Option<[f64; N]> {
    // The bits of distances sort as the distances do.
    let keys: &[u32] = bytemuck::cast_slice(distances);
    let last = keys.len().checked_sub(1)?;
    let mut sample: Vec<u32> = random::spread(keys, SAMPLE).copied().collect();
    sample.sort_unstable();
    let mut buffer = vec![0; keys.len() + 16];
    Some(levels.map(|level| {
        let count = sample.len() as f64;
        let margin = STANDARD_ERRORS * (count * level * (1.0 - level)).sqrt() + 1.0;
        let bracket = [-margin, margin]
            .map(|off| sample[((level * count + off) as usize).min(sample.len() - 1)]);
        let within = |bracket| {
            let [below, inside] =
                dispatch!(Level::new(), simd => gather(simd, keys, bracket, &mut buffer));
            let position = level * last as f64 - below as f64;
            let own_level = position / (inside as f64 - 1.0).max(1.0);
            let holds_it = (0.0..=inside as f64 - 1.0).contains(&position).then_some(own_level)?;
            stats::quantiles_by(&mut buffer[..inside], [holds_it], |key| f32::from_bits(key).into())
        };
        // The second bracket holds everything.
        [bracket, [0, u32::MAX]].into_iter().find_map(within).map_or(f64::NAN, |[value]| value)
    }))
}

/// Copies the keys from `low` to `high` into `buffer`. Gives the counts below and inside.
#[inline(always)]
fn gather<S: Simd>(simd: S, keys: &[u32], [low, high]: [u32; 2], buffer: &mut [u32]) -> [usize; 2] {
    let (mut below, mut inside) = (0, 0);
    let (vectors, rest) = keys.as_chunks::<16>();
    for vector in vectors {
        let vector = u32x16::load_array_ref(simd, vector);
        let is_inside = vector.simd_ge(low) & vector.simd_le(high);
        vector.compress(is_inside).store_slice(&mut buffer[inside..inside + 16]);
        below += vector.simd_lt(low).to_bitmask().count_ones() as usize;
        inside += is_inside.to_bitmask().count_ones() as usize;
    }
    for &key in rest {
        buffer[inside] = key;
        below += usize::from(key < low);
        inside += usize::from((low..=high).contains(&key));
    }
    [below, inside]
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    #[test]
    fn they_equal_those_of_all_the_values_however_the_sample_misleads() {
        const LEVELS: [f64; 4] = [0.0, 0.5, 0.95, 1.0];
        assert_eq!(quantiles(&[], LEVELS), None);
        for (seed, count) in (0..).zip([1, 2, 17, 1000, 5120, 5120, 5120, 30_001]) {
            let random = &mut random::keyed(seed, &[]);
            let value = |index: usize| match seed % 3 {
                0 => random.random_range(0.0..9.0f32),
                1 => random.random_range(0..3) as f32,
                // Of 5,120 values every tenth is sampled.
                _ => {
                    random.random_range(0.0..1.0) + if index.is_multiple_of(10) { 5.0 } else { 0.0 }
                }
            };
            let values: Vec<f32> = (0..count).map(value).collect();
            let expected = stats::quantiles(values.iter().map(|&value| value.into()), LEVELS);
            let both = quantiles(&values, LEVELS).unwrap().into_iter().zip(expected.unwrap());
            both.for_each(|(found, expected)| assert!((found - expected).abs() < 1e-9, "{seed}"));
        }
    }
}
