//! Which recorded scans are off the dataset's poses because the loader has better ones.

use rustc_hash::FxHashSet;

use super::{Audited, placing};
use crate::checks::row::PairRow;
use crate::sample::attribution::FutureAugmentation;

/// Rows that are over the gate from the dataset's poses, and in their place all the same.
#[derive(Default)]
pub struct OwnOdometry<'a> {
    /// Registration fixes the whole motion and bears them out, and no known fault explains them.
    pub confirmed: Vec<&'a PairRow>,
    /// Registration has nothing against them, but they prove nothing alone: the scene leaves a
    /// direction free, or the car stands, so that no compensation fits too.
    pub likely: Vec<&'a PairRow>,
    addresses: FxHashSet<*const PairRow>,
}

impl<'a> OwnOdometry<'a> {
    pub fn of(audited: &Audited<'a>) -> Self {
        let mut found = Self::default();
        for row in audited.rows.iter().filter(|row| placing::is_off_the_poses(audited, row)) {
            let Some((check, recorded)) = row.registration.as_ref().zip(row.recorded.as_ref())
            else {
                continue;
            };
            let is_near = row.future_augmentation == FutureAugmentation::AfterMapping
                && check
                    .pipeline_error_m
                    .is_some_and(|own| own <= audited.gates.max_target_error_m);
            let fits_a_fault =
                recorded.fitting_faults.as_ref().is_some_and(|lists| !lists.is_empty());
            match (check.free_directions == 0, fits_a_fault) {
                _ if !is_near => {}
                (true, false) => found.confirmed.push(row),
                (false, false) => found.likely.push(row),
                (true, true) if check.registered.is_standing() => found.likely.push(row),
                (_, true) => {}
            }
        }
        if found.likely.len() > found.confirmed.len() {
            found.likely.clear();
        }
        let rows = found.confirmed.iter().chain(&found.likely);
        found.addresses = rows.map(|&row| std::ptr::from_ref(row)).collect();
        found
    }

    /// `row` is one of the audited rows, and not a copy.
    pub fn placed(&self, row: &PairRow) -> bool {
        self.addresses.contains(&std::ptr::from_ref(row))
    }
}
