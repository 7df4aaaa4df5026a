//! Shards: splitting a run's sample, and joining their reports into the report of the whole.

use std::fmt;
use std::ops::Range;
use std::path::Path;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Measured, Report};
use crate::support::differences::differences;
use crate::support::error::{Error, Result};
use crate::support::words;

/// Part `index` of `count`, from 0. Parses from `I/N`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Shard {
    index: u32,
    count: u32,
}

impl Shard {
    /// A run of neighbours, so that pairs which share a scan stay together.
    pub(crate) fn range(&self, total: usize) -> Range<usize> {
        let start = |index: u32| (total as u64 * u64::from(index) / u64::from(self.count)) as usize;
        start(self.index)..start(self.index + 1)
    }
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let numbers = text
            .split_once('/')
            .and_then(|(index, count)| index.trim().parse().ok().zip(count.trim().parse().ok()));
        match numbers {
            Some((index, count)) if index < count => Ok(Self { index, count }),
            _ => Err(Error::new("expected I/N with I from 0 to N - 1, such as 0/8")),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}", self.index, self.count)
    }
}

/// Joins the saved reports of every shard of a run. Refuses missing, repeated or mismatched ones.
pub fn merge(paths: &[impl AsRef<Path> + Sync]) -> Result<Report> {
    use rayon::prelude::*;
    let loaded: Vec<_> = paths.par_iter().map(|path| load_shard(path.as_ref())).collect();
    let mut shards = loaded.into_iter().collect::<Result<Vec<_>>>()?;
    shards.sort_by_key(|(shard, ..)| shard.index);
    check_complete(&shards)?;
    let mut reports = shards.into_iter().map(|(.., report)| report);
    let mut whole =
        reports.next().ok_or_else(|| Error::new("expected the reports of the shards"))?;
    for report in reports {
        whole.pairs.extend(report.pairs);
        whole.unmeasured.extend(report.unmeasured);
    }
    if whole.pairs.len() + whole.unmeasured.len() != whole.coverage.sampled_pairs {
        return Err(Error::new(
            "the shards' rows do not add up to the sample, so one was edited; run them again",
        ));
    }
    Ok(Report::new(Measured {
        config: whole.protocol.config,
        evidence: whole.evidence,
        sample_fingerprint: whole.protocol.sample_fingerprint,
        shard: None,
        coverage: whole.coverage,
        pairs: whole.pairs,
        unmeasured: whole.unmeasured,
    }))
}

fn load_shard(path: &Path) -> Result<(Shard, &Path, Report)> {
    let report = Report::load(path)?;
    let (version, ours) = (&report.protocol.version, env!("CARGO_PKG_VERSION"));
    match report.protocol.shard {
        _ if version != ours => Err(Error::in_file(
            path,
            format!("written by version {version}; merge with that, not {ours}"),
        )),
        Some(shard) if shard.index < shard.count => Ok((shard, path, report)),
        _ => Err(Error::in_file(
            path,
            "this is a whole run, not a shard; shards come from `check --shard I/N`",
        )),
    }
}

/// `shards` are in order.
fn check_complete(shards: &[(Shard, &Path, Report)]) -> Result<()> {
    let run = |(shard, _, report): &(Shard, &Path, Report)| {
        let protocol = &report.protocol;
        let mut run = json!(protocol.config);
        run["the number of shards"] = json!(shard.count);
        run["the evidence"] = json!(report.evidence);
        run["the sampled pairs or their poses"] = json!(protocol.sample_fingerprint);
        run["coverage"] = json!(report.coverage);
        run
    };
    for (one, other) in shards.iter().zip(shards.iter().skip(1)) {
        let (first, path) = (one.1.display(), other.1);
        if let Some(difference) = differences(&run(one), &run(other)).first() {
            return Err(Error::in_file(
                path,
                format!("not of the same run as {first}: {difference}; run all shards alike"),
            ));
        }
        if one.0 == other.0 {
            return Err(Error::in_file(
                path,
                format!("shard {} is repeated from {first}; give each once", one.0),
            ));
        }
    }
    let count = shards.first().map_or(0, |(shard, ..)| shard.count);
    let is_missing =
        |index: &u32| shards.binary_search_by_key(index, |(shard, ..)| shard.index).is_err();
    match count as usize - shards.len() {
        0 => Ok(()),
        missing => {
            let first = words::joined((0..count).filter(is_missing).take(20), ", ");
            Err(Error::new(format!(
                "missing {missing} of the {count} shards, starting with {first}; run them and merge again"
            )))
        }
    }
}
