//! What the values of a `.bin` scan show of its layout, since it has no header to state one.

use crate::support::{random, stats};

const USUAL_WIDTHS: [usize; 10] = [3, 4, 5, 6, 7, 8, 9, 10, 11, 12];
/// Each usual width divides one of these, and so explains no more of the variance than that one does.
const MULTIPLES: [usize; 3] = [7 * 8, 9 * 10, 11 * 12];

/// Little-endian `f32`s.
type Floats = [[u8; 4]];

/// The floats in a row, if they are clearly not `stated`.
pub fn other_width(floats: &Floats, stated: usize) -> Option<usize> {
    let is_beams = |width: usize| {
        width.is_multiple_of(stated) && next_rows(floats, stated, width / stated) == Rows::Returns
    };
    let repeating = repeating_width(floats, stated);
    let repeating = repeating.filter(|&width| width != stated && !is_beams(width));
    let base = repeating.unwrap_or(stated);
    let is_wider = |times: &usize| next_rows(floats, base, *times) == Rows::Features;
    [2, 3].into_iter().find(is_wider).map(|times| base * times).or(repeating)
}

/// Read as `f32`, the low half of an `f64` is often zero, tiny or huge, and the high half is small.
pub fn is_float64(floats: &Floats, columns: usize) -> bool {
    // Only the places of x are tried, since a colour packed into a float is tiny too.
    let xs = floats.chunks_exact(2 * columns);
    let step = (xs.len() / 1000).max(1);
    let halves =
        xs.step_by(step).map(|row| [row[0], row[1]].map(|half| f32::from_le_bytes(half).abs()));
    let halves: Vec<_> = halves.filter(|&[_, high]| high > 0.0).collect();
    let odd_lows = halves.iter().filter(|[low, _]| !(1e-15..1e15).contains(low)).count();
    odd_lows > 10.max(halves.len() / 3) && halves.iter().all(|&[_, high]| high < 32.0)
}

#[derive(PartialEq)]
enum Rows {
    Returns,
    Features,
    Unclear,
}

/// What follows one row in every `times`: another return, or more features of the same one.
/// Neighbouring returns share their directions, even from high and low beams, and features do not.
fn next_rows(floats: &Floats, columns: usize, times: usize) -> Rows {
    const SAMPLED: usize = 600;
    const FEWEST: usize = 200;
    let count = (floats.len() / (columns * times)).saturating_sub(1);
    let xy = |row: usize| [0, 1].map(|axis| f32::from_le_bytes(floats[row * columns + axis]));
    let is_return = |xy: &[f32; 2]| *xy != [0.0; 2] && xy.iter().all(|value| value.is_finite());
    let groups = (0..count).step_by((count / SAMPLED).max(1) | 1).map(|group| group * times);
    let mut pairs: Vec<_> = groups.map(|row| [xy(row), xy(row + 1)]).collect();
    pairs.retain(|[first, _]| is_return(first));
    if pairs.len() >= FEWEST && pairs.iter().all(|[_, second]| *second == [0.0; 2]) {
        return Rows::Features;
    }
    pairs.retain(|[_, second]| is_return(second));
    // How much more often the second rows have a trait than the first.
    let excess = |has: &dyn Fn([f32; 2]) -> bool| {
        let step =
            |&[first, second]: &[[f32; 2]; 2]| f64::from(has(second)) - f64::from(has(first));
        pairs.iter().map(step).sum::<f64>() / pairs.len() as f64
    };
    let octant = |[x, y]: [f32; 2]| {
        usize::from(x < 0.0) * 4 + usize::from(y < 0.0) * 2 + usize::from(x.abs() < y.abs())
    };
    let (mut gained, mut alike) = ([0.0; 8], 0);
    for [first, second] in pairs.iter().map(|pair| pair.map(octant)) {
        gained[first] -= 1.0;
        gained[second] += 1.0;
        alike += usize::from(first == second);
    }
    let in_other_octants = gained.iter().map(|gained| f64::max(*gained, 0.0) / pairs.len() as f64);
    let is_direction_or_colour = |[x, y]: [f32; 2]| x.abs() <= 1.0 && y.abs() <= 1.0;
    let is_index = |[x, y]: [f32; 2]| x.fract() == 0.0 || y.fract() == 0.0;
    let are_features = pairs.len() >= FEWEST
        && (in_other_octants.sum::<f64>() > 0.4
            || excess(&is_direction_or_colour) > 0.7
            || excess(&is_index) > 0.7);
    if are_features {
        Rows::Features
    } else if alike * 4 > pairs.len() * 3 {
        Rows::Returns
    } else {
        Rows::Unclear
    }
}

/// The columns of a scan differ in size and sign, so only the true width, or a multiple of it, sorts
/// the values into unlike groups. This holds for shuffled scans too. The margin is wide.
fn repeating_width(floats: &Floats, stated: usize) -> Option<usize> {
    // A whole number of rows of any usual width, and enough that chance explains little.
    const BLOCK: usize = 840;
    const BLOCKS: usize = 4;
    let blocks: Vec<usize> = (0..floats.len() / BLOCK).collect();
    let traits: Vec<(usize, [f64; 2])> = random::spread(&blocks, BLOCKS)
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
    let is_beaten = |score: f64| score > 2.0 * as_stated + 0.1;
    if !MULTIPLES.iter().any(|&width| is_beaten(explained_variance(&traits, width))) {
        return None;
    }
    let scores = USUAL_WIDTHS.map(|width| (width, explained_variance(&traits, width)));
    let (_, best) = stats::largest(scores, |(_, score)| Some(*score))?;
    let narrowest = scores.iter().find(|(_, score)| *score > 0.9 * best)?;
    is_beaten(best).then_some(narrowest.0)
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
