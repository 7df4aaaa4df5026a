//! What a verdict does not cover, for its last line.

use itertools::Itertools;

use super::{Audited, Evidence, Finding};
use crate::checks::row::PosesJudged;
use crate::sample::clouds::{CloudRow, NOT_READ, Role, VOXELS, WIDE_NOISE_M};
use crate::support::stats;
use crate::support::words::{counted, percent, some_of};

/// Each item completes the sentence "Not checked: ...".
pub fn list(audited: &Audited, findings: &[Finding]) -> Vec<String> {
    let clouds = || audited.samples.iter().flat_map(|sample| &sample.clouds);
    let names = |holds: &dyn Fn(&CloudRow) -> bool| {
        let names = some_of(
            clouds().filter(|cloud| holds(cloud)).map(|cloud| format!("`{}`", cloud.name)).unique(),
        );
        Some(names).filter(|names| !names.is_empty())
    };
    let most = |share: &dyn Fn(&CloudRow) -> Option<f64>| {
        clouds().filter_map(share).reduce(f64::max).filter(|&share| share >= 0.0005)
    };
    let is_matched = audited.samples.iter().any(|sample| sample.is_matched);
    let has_future = clouds().any(CloudRow::is_target);
    let uses_default_volume = audited.volume_is_assumed
        && audited
            .gated_rows()
            .any(|(_, own)| own.rays.as_ref().is_some_and(|rays| rays.distinct_unmasked.is_some()));
    let arrays = |headings: &[&str]| {
        let listed = audited.samples.iter().flat_map(|sample| &sample.arrays);
        let names = listed
            .filter(|(what, _)| headings.contains(&what.as_str()))
            .flat_map(|(_, names)| names);
        some_of(names.unique().map(|name| format!("`{name}`")))
    };
    let (unread, voxels) = (arrays(&[NOT_READ]), arrays(&[VOXELS]));
    let allowed = findings.iter().filter(|finding| {
        audited.gates.allow.contains(&finding.code) && finding.severity == super::Severity::Note
    });
    let allowed = some_of(allowed.map(|finding| format!("`{}`", finding.code)));
    let PosesJudged { pairs, wholly, .. } = PosesJudged::of(audited.rows);
    let tables_problem =
        audited.coverage.infos.as_ref().and_then(|infos| infos.tables_problem.as_ref());
    let is_measured = |offset: &&i32| audited.rows.iter().any(|row| row.offset == **offset);
    let is_played = audited.evidence == Evidence::Declared && !audited.is_shard;
    let unmeasured = some_of(
        audited.pairs.played_offsets().iter().filter(|offset| is_played && !is_measured(offset)),
    );
    [
        (!unmeasured.is_empty()).then(|| format!("offset {unmeasured} (no pair)")),
        (audited.evidence == Evidence::Declared).then(|| "the pipeline's code".into()),
        (wholly < pairs).then(|| {
            format!("the dataset's poses in {} of {}", pairs - wholly, counted(pairs, "pair"))
        }),
        tables_problem.map(|problem| format!("the info file against the tables ({problem})")),
        (is_matched && !has_future).then(|| "future rays (the samples have no future)".into()),
        match names(&|cloud| cloud.is_target() && !cloud.has_origins) {
            _ if is_matched && !clouds().any(|cloud| cloud.has_origins) => {
                Some("ray origins (the samples have none)".into())
            }
            names => {
                names.filter(|_| is_matched).map(|names| format!("the ray origins of {names}"))
            }
        },
        names(&|cloud| cloud.role == Role::Both)
            .map(|names| format!("which rows of {names} the model sees")),
        uses_default_volume
            .then(|| "the pipeline's own mask (`rays.volume` is the default)".into()),
        audited
            .samples
            .iter()
            .any(|sample| sample.present_is_a_guess)
            .then(|| "which scan is the present (no id says)".into()),
        names(&|cloud| cloud.has_twins).map(|names| {
            format!("the offsets in {names} where the car barely moves (its scans look alike)")
        }),
        names(&|cloud| {
            let is_wide = cloud.noise_m.is_some_and(|noise_m| noise_m > WIDE_NOISE_M);
            is_wide && cloud.labels.is_none() && cloud.offsets.len() > 1
        })
        .map(|names| {
            format!("small shifts of single scans in {names} (noisy, and without labels)")
        }),
        most(&|cloud| Some(cloud.unexplained_share))
            .map(|share| format!("unexplained rows (up to {} of a cloud)", percent(share))),
        most(&|cloud| stats::share(cloud.pasted_rows, cloud.rows))
            .map(|share| format!("pasted objects (up to {} of a cloud)", percent(share))),
        (!voxels.is_empty()).then(|| format!("{voxels} (taken for voxels)")),
        (!unread.is_empty()).then(|| format!("{unread} (not plain arrays)")),
        (!allowed.is_empty()).then(|| format!("{allowed} (allowed)")),
    ]
    .into_iter()
    .flatten()
    .collect()
}
