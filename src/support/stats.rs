//! Means and quantiles. No data is `None`, never zero.

pub fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.into_iter().fold((0.0, 0), |(sum, n), value| (sum + value, n + 1));
    share_of(sum, count)
}

pub fn share(part: usize, whole: usize) -> Option<f64> {
    share_of(part as f64, whole)
}

pub fn share_of(sum: f64, count: usize) -> Option<f64> {
    (count > 0).then(|| sum / count as f64)
}

/// The item with the largest value, the first of equals, among those that have one.
pub fn largest<T>(
    items: impl IntoIterator<Item = T>,
    value: impl Fn(&T) -> Option<f64>,
) -> Option<(T, f64)> {
    let valued = items.into_iter().filter_map(|item| value(&item).map(|value| (item, value)));
    valued.reduce(|worst, next| if next.1 > worst.1 { next } else { worst })
}

/// Linearly interpolated quantiles at rising `levels`. Reorders `keys`, which sort as their values.
pub fn quantiles_by<K: Ord + Copy, const N: usize>(
    keys: &mut [K],
    levels: [f64; N],
    value: impl Fn(K) -> f64,
) -> Option<[f64; N]> {
    let last = keys.len().checked_sub(1)?;
    let mut settled = 0;
    Some(levels.map(|level| {
        let position = level * last as f64;
        let rank = position as usize;
        let (_, &mut low, above) = keys[settled..].select_nth_unstable(rank - settled);
        let high = above.iter().copied().min().unwrap_or(low);
        settled = rank;
        value(low) + (value(high) - value(low)) * position.fract()
    }))
}

/// The bits of a value that is not negative, which sort as it does.
pub fn sort_key(value: f64) -> u64 {
    value.abs().to_bits()
}

/// Quantiles of values that are not negative.
pub fn quantiles<const N: usize>(
    values: impl IntoIterator<Item = f64>,
    levels: [f64; N],
) -> Option<[f64; N]> {
    let mut keys: Vec<u64> = values.into_iter().map(sort_key).collect();
    quantiles_by(&mut keys, levels, f64::from_bits)
}

/// Reports keep six decimals: micrometres, which is below what an `f32` return holds.
pub fn rounded(value: f64) -> f64 {
    // Adding zero turns -0 into 0.
    (value * 1e6).round() / 1e6 + 0.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_interpolate_as_numpy_does() {
        let found = quantiles([40.0, 10.0, 30.0, 20.0], [0.0, 0.5, 0.95, 1.0]).unwrap();
        assert_eq!(found.map(rounded), [10.0, 25.0, 38.5, 40.0]);
        assert_eq!(quantiles([7.0], [0.5, 0.95]), Some([7.0, 7.0]));
    }

    #[test]
    fn no_data_is_not_zero() {
        assert_eq!(quantiles([], [0.5]), None);
        assert_eq!(mean([]), None);
        assert_eq!(share(0, 0), None);
    }
}
