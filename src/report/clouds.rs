//! What was made of the samples' arrays, over all samples.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::dataset::timeline::{Horizon, OffsetUnit};
use crate::sample::clouds::{CloudRow, Role, SampleRow};
use crate::support::stats::{self, rounded};
use crate::support::words::{joined, percent};

/// One cloud, over the samples that have it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CloudSummary {
    pub name: String,
    pub role: Role,
    /// Those of all its scans, rising.
    pub offsets: Vec<i32>,
    /// The same, each with its unit.
    pub horizons: Vec<Horizon>,
    /// The largest in any sample.
    pub unexplained_share: f64,
    /// The explained share of its rows in all samples together.
    pub explained_share: Option<f64>,
    /// The mean over samples, without padding.
    pub rows: f64,
    pub pasted_share: Option<f64>,
    pub query_share: Option<f64>,
    /// The furthest that a row may lie from its return, if that is more than rounding.
    pub noise_m: Option<f64>,
    /// These three say where the cloud's labels, origins and mask are.
    pub labels: Option<String>,
    pub origins: Option<String>,
    pub valid: Option<String>,
}

pub fn summary(samples: &[SampleRow]) -> Vec<CloudSummary> {
    let mut by_name = IndexMap::<&str, Vec<&CloudRow>>::new();
    for cloud in samples.iter().flat_map(|sample| &sample.clouds) {
        by_name.entry(&cloud.name).or_default().push(cloud);
    }
    by_name.into_iter().map(|(name, rows)| CloudSummary::of(name, &rows)).collect()
}

pub fn other_arrays(samples: &[SampleRow]) -> IndexMap<String, Vec<String>> {
    let mut by_use = IndexMap::<&String, IndexSet<&String>>::new();
    for (what, names) in samples.iter().flat_map(|sample| &sample.arrays) {
        by_use.entry(what).or_default().extend(names);
    }
    by_use
        .into_iter()
        .map(|(what, names)| (what.clone(), names.into_iter().cloned().collect()))
        .collect()
}

impl CloudSummary {
    fn of(name: &str, all: &[&CloudRow]) -> Self {
        let has = |role| all.iter().any(|cloud| cloud.role == role);
        let horizons =
            all.iter().flat_map(|cloud| &cloud.offsets).copied().unique().sorted().collect_vec();
        let rows: usize = all.iter().map(|cloud| cloud.rows).sum();
        let share = |count: fn(&CloudRow) -> f64| {
            stats::share_of(all.iter().map(|cloud| count(cloud)).sum(), rows).map(rounded)
        };
        let first = |field: fn(&CloudRow) -> &Option<String>| {
            all.iter().find_map(|cloud| field(cloud).clone())
        };
        Self {
            name: name.into(),
            role: [Role::Both, Role::Target]
                .into_iter()
                .find(|&role| has(role))
                .unwrap_or(Role::Input),
            offsets: horizons.iter().map(|horizon| horizon.offset).sorted().dedup().collect(),
            horizons,
            unexplained_share: all.iter().map(|cloud| cloud.unexplained_share).fold(0.0, f64::max),
            explained_share: share(|cloud| (1.0 - cloud.unexplained_share) * cloud.rows as f64),
            rows: rounded(rows as f64 / all.len() as f64),
            pasted_share: share(|cloud| cloud.pasted_rows as f64),
            query_share: share(|cloud| cloud.query_rows as f64),
            noise_m: all.iter().filter_map(|cloud| cloud.noise_m).reduce(f64::max),
            labels: first(|cloud| &cloud.labels),
            origins: first(|cloud| &cloud.origins),
            valid: first(|cloud| &cloud.valid),
        }
    }

    /// One line that says all of it. Many scattered offsets are only counted, unless `in_full`.
    pub(crate) fn in_words(&self, in_full: bool) -> String {
        let role = match self.role {
            Role::Input => "an input",
            Role::Target => "a target",
            Role::Both => "both input and target",
        };
        let of_unit = |unit: OffsetUnit| {
            let offsets = self
                .horizons
                .iter()
                .filter(|horizon| horizon.unit == unit)
                .map(|horizon| horizon.offset)
                .collect_vec();
            let (first, last) = offsets.first().zip(offsets.last())?;
            Some(match in_runs(&offsets) {
                runs if in_full || runs.len() <= 30 => format!("{unit} {runs}"),
                _ => format!("{} {unit} between {first} and {last}", offsets.len()),
            })
        };
        let scans = joined(
            [OffsetUnit::Keyframes, OffsetUnit::Sweeps].into_iter().filter_map(of_unit),
            " and ",
        );
        let some = |share: Option<f64>, what: &str| {
            share.filter(|&share| share > 0.0).map(|share| format!("{} {what}", percent(share)))
        };
        let parts = [
            Some(format!("{role} of {:.0} rows", self.rows)),
            (!scans.is_empty()).then(|| format!("from {scans}")),
            self.labels.as_ref().map(|labels| format!("labels in {labels}")),
            self.origins.as_ref().map(|origins| format!("origins in `{origins}`")),
            self.valid.as_ref().map(|valid| format!("mask in `{valid}`")),
            self.noise_m.map(|noise_m| format!("noise up to {noise_m:.3} m")),
            some(self.query_share, "query points"),
            some(self.pasted_share, "pasted objects"),
            self.explained_share.map(|share| format!("{} explained", percent(share))),
        ];
        joined(parts.into_iter().flatten(), "; ")
    }
}

/// "-9 to 0, 2, 4".
fn in_runs(rising: &[i32]) -> String {
    let run = |run: &[i32]| match run {
        [first, _, .., last] => format!("{first} to {last}"),
        _ => joined(run, ", "),
    };
    joined(rising.chunk_by(|a, b| a + 1 == *b).map(run), ", ")
}
