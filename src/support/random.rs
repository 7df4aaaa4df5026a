//! Random draws keyed by what they are for, so that threads and shards change nothing.

use rand::{RngExt, SeedableRng};
use xxhash_rust::xxh3::xxh3_64_with_seed;

pub type Random = rand_pcg::Pcg64Mcg;

pub fn keyed(seed: u64, key: &[&str]) -> Random {
    let hash = key.iter().fold(seed, |hash, part| xxh3_64_with_seed(part.as_bytes(), hash));
    Random::seed_from_u64(hash)
}

/// The first `count` of a random order of `items`. A larger count extends the same order.
pub fn first_of_shuffle<T>(mut items: Vec<T>, count: usize, random: &mut Random) -> Vec<T> {
    let count = count.min(items.len());
    for position in 0..count {
        // Drawn as u64, since a usize draw would differ between platforms.
        let other = random.random_range(position as u64..items.len() as u64);
        items.swap(position, other as usize);
    }
    items.truncate(count);
    items
}

/// At most `count` of `items`, evenly spaced.
pub fn spread<T>(items: &[T], count: usize) -> impl ExactSizeIterator<Item = &T> {
    let count = count.min(items.len());
    (0..count).map(move |index| &items[index * items.len() / count])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_longer_draw_extends_a_shorter_one() {
        let draw = |count| first_of_shuffle((0..100).collect(), count, &mut keyed(1, &["a"]));
        assert_eq!(draw(10), draw(1000)[..10]);
    }

    #[test]
    fn every_item_is_equally_likely() {
        let mut seen = [0; 10];
        for seed in 0..5000 {
            for item in first_of_shuffle((0..10).collect(), 2, &mut keyed(seed, &[])) {
                seen[item as usize] += 1;
            }
        }
        assert!(seen.iter().all(|count| (880..1120).contains(count)), "{seen:?}");
    }
}
