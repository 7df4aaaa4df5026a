//! Joins the reports of a run's shards into the report of the whole.

use std::path::Path;

use serde_json::json;

use crate::report::shard::Shard;
use crate::report::{Measured, Report};
use crate::support::differences::differences;
use crate::support::error::{Error, Result};
use crate::support::words;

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
        whole.samples.extend(report.samples);
        whole.pairs.extend(report.pairs);
        whole.unmeasured.extend(report.unmeasured);
        whole.shard_pictures.extend(report.shard_pictures);
    }
    let rows: usize = whole.samples.iter().map(|sample| sample.pairs).sum();
    if whole.samples.len() + whole.unmeasured.len() != whole.coverage.sampled_pairs
        || rows != whole.pairs.len()
    {
        return Err(Error::new(
            "the shards' rows do not add up to the sample, so one was edited; run them again",
        ));
    }
    let merged = super::conclude(Measured {
        from_training: whole.protocol.from_training,
        assumed: whole.protocol.assumed,
        samples: whole.samples,
        config: whole.protocol.config,
        evidence: whole.evidence,
        sample_fingerprint: whole.protocol.sample_fingerprint,
        shard: None,
        coverage: whole.coverage,
        pairs: whole.pairs,
        unmeasured: whole.unmeasured,
    });
    Ok(Report { pictures: whole.shard_pictures, ..merged })
}

fn load_shard(path: &Path) -> Result<(Shard, &Path, Report)> {
    let report = Report::load(path)?;
    match report.protocol.shard {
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
        run["the version"] = json!(protocol.version);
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
