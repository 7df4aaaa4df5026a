//! Finds a recorded sample's attribution: the scan that each row came from, and what moved it.
//!
//! `layout` tells what each array is, and splits the clouds into groups by label. `solve` finds the
//! scans in each group among the `candidates`: `predict` and `search` propose a `fit`, `accept`
//! judges it, and `assign` gives the scan its rows.
//! `assemble` then places each scan against the present.

mod accept;
mod assemble;
mod assign;
mod candidates;
mod diagnosis;
pub mod fit;
pub mod layout;
mod leftovers;
mod matrices;
mod origins;
mod parts;
mod pasted;
mod pieces;
mod predict;
mod present;
mod queries;
mod roles;
mod search;
mod solve;
mod tally;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;
mod time_labels;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use self::assign::Group;
use self::candidates::Candidates;
pub use self::candidates::SCANS_AROUND;
use self::layout::{Cloud, Layout, SmallArrays};
use self::solve::Solver;
use crate::dataset::shared_scans::Scans;
use crate::geometry::volume::Volume;
use crate::reference::faults::Fault;
use crate::sample::Sample;
use crate::sample::attribution::Attribution;
use crate::sample::options::SampleOptions;
use crate::sample::played::rays::RayOptions;
use crate::sample::recorded::NamedScans;
use crate::support::error::Result;

/// Origins that differ more often than this vary from ray to ray, and do not mark out scans.
const MOST_ORIGINS: usize = 512;

/// What all samples of a recording are read with.
pub struct Attributor<'a> {
    pub options: &'a SampleOptions,
    /// The lists of faults that a part is tried against.
    pub combinations: &'a [Vec<Fault>],
    pub max_target_error_m: f64,
    /// For the draw that the other conventions are played with.
    pub rays: &'a RayOptions,
    pub volume: Volume,
    pub seed: u64,
}

impl Attributor<'_> {
    pub fn attribute(
        &self,
        sample: &Sample,
        name: &str,
        named: &NamedScans,
        scans: &Scans,
    ) -> Result<Attribution> {
        let read = |small| {
            let layout = Layout::of(sample, self.options, small)?;
            Ok((self.trace(&layout, name, named, scans), layout.has_small_arrays))
        };
        let (mut attribution, has_small_arrays) = read(SmallArrays::AreNoClouds)?;
        // A future that was starved to a few rays looks like any small array, until it is tried.
        if has_small_arrays && !attribution.sample.clouds.iter().any(|cloud| cloud.is_target()) {
            let (again, _) = read(SmallArrays::MayBeClouds)?;
            if again
                .sample
                .clouds
                .iter()
                .any(|cloud| cloud.is_target() && cloud.unexplained_share < 0.5)
            {
                attribution = again;
            }
        }
        attribution.fingerprint = Some(sample.fingerprint());
        Ok(attribution)
    }

    fn trace(&self, layout: &Layout, name: &str, named: &NamedScans, scans: &Scans) -> Attribution {
        let groups = Vec::from_iter(layout.clouds.iter().enumerate().flat_map(groups));
        let mut solver = Solver {
            clouds: &layout.clouds,
            named,
            combinations: self.combinations,
            candidates: Candidates::new(scans, &named.all),
            last_group: 0,
            warped: vec![None; groups.len()],
            closeness: vec![None; groups.len()],
            tried_for_faults: Default::default(),
            searched: Default::default(),
            groups,
        };
        solver.solve();
        assemble::assemble(self, layout, name, &solver)
    }
}

/// Splits a cloud's rows, without its padding, by label and by origin.
fn groups((index, cloud): (usize, &Cloud)) -> Vec<Group> {
    let mut by_label = vec![Vec::new(); cloud.label_ranks().count() + 1];
    for row in cloud.is_padding.iter().positions(|is_padding| !is_padding) {
        let rank = cloud.labels.as_ref().and_then(|labels| labels.rank_of(row));
        let place = rank.unwrap_or(by_label.len() - 1);
        by_label[place].push(row as u32);
    }
    let unlabelled = by_label.len() - 1;
    let groups = by_label.into_iter().enumerate().filter(|(_, rows)| !rows.is_empty()).flat_map(
        |(rank, rows)| {
            let label = Some(rank).filter(|&rank| rank < unlabelled);
            by_origin(cloud, rows)
                .into_iter()
                .map(move |rows| Group::new(index, label, &rows, &cloud.points))
        },
    );
    groups.collect()
}

fn by_origin(cloud: &Cloud, rows: Vec<u32>) -> Vec<Vec<u32>> {
    let Some((_, origins)) = &cloud.ray_origins else { return vec![rows] };
    let mut split = IndexMap::<_, Vec<u32>, FxBuildHasher>::default();
    for &row in &rows {
        split.entry(origins[row as usize].map(f64::to_bits)).or_default().push(row);
        if split.len() > MOST_ORIGINS {
            return vec![rows];
        }
    }
    split.into_values().collect()
}
