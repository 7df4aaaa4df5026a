//! Scans that stay in their own frames, and the matrices that the model maps them by.

use itertools::Itertools;

use super::layout::Layout;
use super::layout::matrices::Matrices;
use super::present::Seen;
use crate::geometry::Transform;
use crate::support::stats;

/// A disagreement below this needs no matrix to explain it.
const AGREEING_M: f64 = 0.005;

/// A cloud and the rank of a label in it. One matrix maps all its rows.
type Slot = (usize, Option<usize>);

/// The scans as the model sees them, and the names of the matrices that took them there, if the
/// config does not name those.
pub fn mapped(layout: &Layout, stored: &[Seen], gate_m: f64) -> (Vec<Seen>, Vec<String>) {
    let clouds = layout.clouds.iter().enumerate();
    let slots = clouds
        .flat_map(|(cloud, own)| own.label_ranks().map(move |label| (cloud, label)))
        .collect_vec();
    if let Some(stated) = &layout.stated_matrices {
        return (apply(stated, &slots, stored), Vec::new());
    }
    match find(&layout.other_matrices, &slots, stored, gate_m) {
        Some((family, seen)) => (seen, family.names.clone()),
        None => (stored.to_vec(), Vec::new()),
    }
}

/// Maps each scan by its matrix. Where there are more or fewer matrices than slots, they go with
/// the run of slots that they map best.
fn apply(matrices: &Matrices, slots: &[Slot], seen: &[Seen]) -> Vec<Seen> {
    let mapped = |of_slots: Vec<Option<Transform>>| {
        let map = |own: &Seen| {
            let slot = slots.iter().position(|&slot| slot == (own.cloud, own.label));
            let matrix = slot.and_then(|slot| of_slots[slot]).unwrap_or(Transform::IDENTITY);
            Seen { emitted_from_scan: matrix * own.stored_from_scan, ..*own }
        };
        Vec::from_iter(seen.iter().map(map))
    };
    let all = pairings(matrices, slots).into_iter().map(mapped);
    stats::largest(all, |seen| Some(-disagreement_m(seen)))
        .map_or_else(|| seen.to_vec(), |(seen, _)| seen)
}

/// Each way to give the slots their matrices, in order.
fn pairings(matrices: &Matrices, slots: &[Slot]) -> Vec<Vec<Option<Transform>>> {
    let (all, count) = (&matrices.transforms, slots.len());
    if let Some(cloud) = matrices.only_cloud {
        return vec![
            slots.iter().map(|slot| all.first().copied().filter(|_| slot.0 == cloud)).collect(),
        ];
    }
    let shifted = |shift: isize| {
        Vec::from_iter((0..count).map(|slot| all.get(slot.checked_add_signed(shift)?).copied()))
    };
    let spare = all.len() as isize - count as isize;
    let mut pairings = Vec::from_iter((spare.min(0)..=spare.max(0)).map(shifted));
    // The present needs no matrix, and may stand anywhere among the slots.
    let without = |present: usize| {
        let mut own = Vec::from_iter(all.iter().copied().map(Some));
        own.insert(present, None);
        own
    };
    pairings.extend((1..count - 1.min(count)).filter(|_| spare == -1).map(without));
    pairings
}

/// The largest distance between a scan and where its neighbour in the list puts it.
fn disagreement_m(seen: &[Seen]) -> f64 {
    let gap_m = |(one, other): (&Seen, &Seen)| {
        one.gap_m(other) - 2.0 * (one.precision_m + other.precision_m)
    };
    seen.iter().tuple_windows().map(gap_m).fold(0.0, f64::max)
}

/// If the scans disagree as they are stored: the matrices that bring them together, and the result.
fn find<'a>(
    families: &'a [Matrices],
    slots: &[Slot],
    seen: &[Seen],
    gate_m: f64,
) -> Option<(&'a Matrices, Vec<Seen>)> {
    let unmapped_m = Some(disagreement_m(seen)).filter(|&gap_m| gap_m > AGREEING_M)?;
    let mapped = families.iter().map(|family| (family, apply(family, slots, seen)));
    mapped.into_iter().find(|(_, seen)| disagreement_m(seen) <= gate_m.min(unmapped_m / 4.0))
}
