//! Turns a rough fit into an exact one, even when most emitted points are from other sweeps.
//!
//! A similarity multiplies all lengths by one scale. So from a true pairing of a probe and a raw
//! return, every other true pairing lies at the same ratio of raw to emitted length, to the precision
//! of an `f32`, while false pairings scatter.

use super::EXACT_M;
use crate::geometry::fitting::fit_similarity;
use crate::geometry::search::ScanTree;
use crate::geometry::{Transform, Vector, narrow, widen};

const ISOLATED_PROBES: usize = 192;
const CANDIDATES: usize = 16;
const REACH_M: f32 = 5.0;
const ANCHORS: usize = 500;
/// A shorter length gives no precise ratio.
const SHORTEST_M: f64 = 5.0;
const RATIO_BIN: f64 = 2e-5;
/// Covers scales within 12% of the rough fit's.
const RATIO_BINS: usize = 12_000;
const LEAST_AGREEING: usize = 6;
pub const ANY_SCALE: std::ops::RangeInclusive<f64> = 0.1..=10.0;

/// An emitted point, and the raw return that it may be.
type Pairing = [Vector; 2];

/// Each transform that enough pairings agree on goes to `confirm`, until that takes one.
pub fn lock<T>(
    raw: &ScanTree,
    probes: &[Vector],
    raw_from_emitted: &Transform,
    confirm: impl Fn(Transform) -> Option<T>,
) -> Option<T> {
    // Where returns are sparse, the true one is among a probe's few nearest despite a rough fit.
    let in_raw = Vec::from_iter(probes.iter().map(|&probe| narrow(&(*raw_from_emitted * probe))));
    let nearest = raw.nearest_few::<CANDIDATES>(&in_raw, REACH_M).into_iter();
    let returns =
        nearest.map(|few| Vec::from_iter(few.iter().flatten().map(|near| widen(&near.point))));
    let mut near: Vec<_> = probes.iter().copied().zip(returns).collect();
    let spacing = |found: &[Vector]| {
        found.first().zip(found.last()).map_or(0.0, |(first, last)| (first - last).norm())
    };
    near.sort_by_cached_key(|(_, found)| std::cmp::Reverse(spacing(found).to_bits()));
    let mut ranked: Vec<(usize, Pairing)> = Vec::new();
    for (place, (probe, found)) in near.iter().take(ISOLATED_PROBES).enumerate() {
        ranked.extend(
            found
                .iter()
                .enumerate()
                .map(|(rank, &candidate)| ((rank + 1) * (place + 8), [*probe, candidate])),
        );
    }
    ranked.sort_by_key(|(unlikelihood, _)| *unlikelihood);
    let pairings: Vec<Pairing> = ranked.into_iter().map(|(_, pairing)| pairing).collect();

    pairings.iter().take(ANCHORS).find_map(|anchor| {
        let (members, ratio) = at_commonest_ratio(anchor, &pairings, raw_from_emitted.scale())?;
        confirm(fit_similarity(
            &agreeing(&members, ratio)?,
            raw_from_emitted.is_mirrored(),
            ANY_SCALE,
        )?)
    })
}

fn lengths(one: &Pairing, other: &Pairing) -> [f64; 2] {
    [(one[0] - other[0]).norm(), (one[1] - other[1]).norm()]
}

fn at_commonest_ratio(
    anchor: &Pairing,
    pairings: &[Pairing],
    scale: f64,
) -> Option<(Vec<Pairing>, f64)> {
    let lowest = scale - RATIO_BIN * RATIO_BINS as f64 / 2.0;
    let bin_of = |pairing: &Pairing| {
        let [emitted, raw] = lengths(anchor, pairing);
        // Bin 0 takes all that do not count.
        Some(((raw / emitted - lowest) / RATIO_BIN) as usize)
            .filter(|&bin| emitted >= SHORTEST_M && bin < RATIO_BINS)
            .unwrap_or(0)
    };
    let bins: Vec<usize> = pairings.iter().map(bin_of).collect();
    let mut counts = vec![0u16; RATIO_BINS + 1];
    bins.iter().for_each(|&bin| counts[bin] += 1);
    // Two bins together, since the true ratio may lie on an edge.
    let fullest =
        *bins.iter().filter(|&&bin| bin > 0).max_by_key(|&&bin| counts[bin] + counts[bin + 1])?;
    let members =
        pairings.iter().zip(&bins).filter(|(_, bin)| (fullest..=fullest + 1).contains(bin));
    let members: Vec<Pairing> =
        members.map(|(pairing, _)| *pairing).take(ISOLATED_PROBES).collect();
    let mut ratios: Vec<f64> = members
        .iter()
        .map(|member| lengths(anchor, member))
        .map(|[emitted, raw]| raw / emitted)
        .collect();
    let ratio = *ratios.select_nth_unstable_by(members.len() / 2, f64::total_cmp).1;
    Some((members, ratio))
}

/// The members whose lengths to most of the others have that ratio too.
fn agreeing(members: &[Pairing], ratio: f64) -> Option<Vec<Pairing>> {
    let support = |member: &Pairing| {
        let all = members.iter().map(|other| lengths(member, other));
        all.filter(|[emitted, raw]| *emitted > 0.0 && (raw - ratio * emitted).abs() <= EXACT_M)
            .count()
    };
    let supports: Vec<usize> = members.iter().map(support).collect();
    let needed = (supports.iter().max()? * 2 / 3).max(LEAST_AGREEING - 1);
    let kept: Vec<_> = members
        .iter()
        .zip(supports)
        .filter(|(_, support)| *support >= needed)
        .map(|(member, _)| *member)
        .collect();
    (kept.len() >= LEAST_AGREEING).then_some(kept)
}
