//! Targets that are other scans than they should be.

use crate::dataset::pairs::Frames;
use crate::dataset::timeline::{Horizon, OffsetUnit};
use crate::findings::{Audited, Check, Evidence, Raised, Rule, Severity};
use crate::sample::clouds::{CloudRow, SampleRow};
use crate::support::stats;
use crate::support::words::some_of;
use itertools::Itertools;

/// Up to this share of the samples may be a sequence's last frames, which have no future to load.
const ENDS_SHARE: f64 = 0.05;

pub const RULE: Rule = Rule {
    check: Check::Distance,
    severity: Severity::Error,
    when: "`pairs.offsets` or `future_id` is stated, and the targets are other scans. Or neither is, \
        and in over 5% of the samples the targets hold no later scan, or run backward in time; fewer is a warning.",
    why: "The model is trained on another horizon than the paper says, or on no future at all.",
    mend: "Check the index arithmetic that picks the targets. If they are as intended, state them \
        with `pairs.offsets`.",
    test: |audited| {
        let by_offsets = || match audited.pairs.offsets.as_deref() {
            _ if audited.evidence == Evidence::Declared => None,
            Some(stated) => other_offsets(audited, stated),
            None => no_later_scan(audited).or_else(|| runs_backward(audited)),
        };
        let found = by_offsets();
        found.clone().filter(|own| own.severity.is_none()).or_else(|| other_id(audited)).or(found)
    },
};

/// The offsets in each sample's targets, where those are known. A cloud that is a target in one
/// sample is one in all, even where it holds only the past.
fn targets<'a>(audited: &Audited<'a>) -> Vec<(&'a SampleRow, Vec<Horizon>)> {
    let clouds = audited.samples.iter().flat_map(|sample| &sample.clouds);
    let names =
        clouds.filter(|cloud| cloud.is_target()).map(|cloud| &cloud.name).unique().collect_vec();
    let is_unsure = |cloud: &&CloudRow| {
        cloud.has_twins
            || cloud.offsets.is_empty()
            || cloud.unexplained_share > audited.gates.max_unexplained_share
    };
    let of_sample = |sample: &'a SampleRow| {
        let own = || sample.clouds.iter().filter(|cloud| names.contains(&&cloud.name));
        let offsets = own().flat_map(|cloud| &cloud.offsets).copied().unique().collect_vec();
        (!offsets.is_empty() && !own().any(|cloud| is_unsure(&cloud))).then_some((sample, offsets))
    };
    audited.samples.iter().filter(|sample| sample.is_matched).filter_map(of_sample).collect()
}

fn no_later_scan(audited: &Audited) -> Option<Raised> {
    let mut lacking = targets(audited);
    lacking.retain(|(_, offsets)| offsets.iter().all(|horizon| horizon.offset <= 0));
    let (sample, offsets) = lacking.first()?;
    let message = format!(
        "In {} the targets hold no scan that is later than the present. In the first they are at offset {}.",
        audited.out_of_samples(lacking.len()),
        some_of(offsets)
    );
    Some(by_share(audited, lacking.len(), Raised::in_sample(sample, message)))
}

/// A loader that steps backward, as ViDAR's may, labels its future scans as history and its past
/// ones as targets. That shows as labels that rise with time in some samples and fall in others.
fn runs_backward(audited: &Audited) -> Option<Raised> {
    let clouds = audited.samples.iter().flat_map(|sample| &sample.clouds);
    let rising = clouds.filter(|cloud| cloud.is_target() && cloud.labels_rise == Some(true));
    let rising = rising.map(|cloud| &cloud.name).unique().collect_vec();
    let falls =
        |cloud: &&CloudRow| cloud.labels_rise == Some(false) && rising.contains(&&cloud.name);
    let backward = audited
        .samples
        .iter()
        .filter_map(|sample| Some((sample, sample.clouds.iter().find(falls)?)))
        .collect_vec();
    let (sample, cloud) = backward.first()?;
    let message = format!(
        "In {} the labels of `{}` fall with time, and in others they rise. So the scans that are labelled as the future are the past.",
        audited.out_of_samples(backward.len()),
        cloud.name
    );
    Some(by_share(audited, backward.len(), Raised::in_sample(sample, message)))
}

fn by_share(audited: &Audited, samples: usize, raised: Raised) -> Raised {
    let is_rare =
        stats::share(samples, audited.samples.len()).is_some_and(|share| share <= ENDS_SHARE);
    Raised { severity: is_rare.then_some(Severity::Warning), ..raised }
}

fn other_offsets(audited: &Audited, stated: &[i32]) -> Option<Raised> {
    let is_counted = |horizon: &&Horizon| {
        horizon.unit == OffsetUnit::Keyframes || audited.pairs.frames == Frames::All
    };
    let is_stated = |horizon: &Horizon| is_counted(&horizon) && stated.contains(&horizon.offset);
    // Beside its futures, a target may hold the present, the history, and each future's own sweeps.
    let is_wrong = |offsets: &[Horizon]| {
        offsets.iter().filter(is_counted).any(|horizon| horizon.offset > 0 && !is_stated(horizon))
            || !(stated.is_empty() || offsets.iter().any(is_stated))
    };
    let all = targets(audited);
    let expected = format!("`pairs.offsets` is {stated:?}");
    let wrong = all.iter().filter(|(_, offsets)| is_wrong(offsets)).collect_vec();
    if let Some((sample, offsets)) = wrong.first() {
        let samples = audited.out_of_samples(wrong.len());
        let message = format!(
            "{expected}, but in {samples} the targets are other scans. In the first they are at offset {}.",
            some_of(offsets)
        );
        return Some(Raised::in_sample(sample, message));
    }
    let is_seen = |offset: i32| {
        all.iter()
            .flat_map(|(_, offsets)| offsets)
            .any(|horizon| is_stated(horizon) && horizon.offset == offset)
    };
    let unseen = stated.iter().filter(|&&offset| !is_seen(offset)).collect_vec();
    let is_traced = |sample: &SampleRow| {
        sample.is_matched
            && sample.clouds.iter().all(|cloud| {
                !cloud.has_twins
                    && cloud.unexplained_share <= audited.gates.max_unexplained_share
                    && !cloud.offsets.is_empty()
            })
    };
    let is_known =
        !audited.is_shard && !audited.samples.is_empty() && audited.samples.iter().all(is_traced);
    (is_known && !unseen.is_empty()).then(|| {
        Raised::new(format!(
            "{expected}, but no sample has a target at offset {}.",
            some_of(unseen)
        ))
    })
}

fn other_id(audited: &Audited) -> Option<Raised> {
    let is_traced = |sample: &SampleRow| {
        sample
            .clouds
            .iter()
            .all(|cloud| cloud.unexplained_share <= audited.gates.max_unexplained_share)
    };
    let wrong = audited
        .samples
        .iter()
        .filter(|sample| sample.absent_future.is_some() && is_traced(sample))
        .collect_vec();
    let sample = *wrong.first()?;
    let offsets =
        sample.clouds.iter().filter(|cloud| cloud.is_target()).flat_map(|cloud| &cloud.offsets);
    let message = format!(
        "In {} the target is not the scan that `future_id` names. In the first that is {}, and the rows are from offset {}.",
        audited.out_of_samples(wrong.len()),
        sample.absent_future.as_ref()?,
        some_of(offsets)
    );
    Some(Raised::in_sample(sample, message))
}
