//! Pairs or samples that were left out.

use crate::checks::row::Unmeasured;
use crate::dataset::pairs::tally;
use crate::dataset::sequence::Skip;
use crate::findings::{Audited, Check, Evidence, Raised, Rule, Severity};
use crate::support::words::{counted, joined, some_of};

pub const RULE: Rule = Rule {
    check: Check::Evidence,
    severity: Severity::Warning,
    when: "A scan is missing or empty, a pose is missing or unusable, or an offset has no pair. \
        Inconclusive if a recorded sample is left unchecked.",
    why: "The verdict does not cover those pairs. ONCE stores some poses as all zeros, and a loader \
        that takes those for the identity misplaces the future.",
    mend: "Nothing, for a partial download. Otherwise make sure that the pipeline leaves out the same pairs.",
    test: skipped,
};

fn skipped(audited: &Audited) -> Option<Raised> {
    let before =
        audited.coverage.set_aside.iter().map(|aside| (aside.reason, aside.pairs, &*aside.example));
    let after = audited
        .unmeasured
        .iter()
        .filter(|pair| is_skipped(pair))
        .map(|pair| (pair.reason, 1, &*pair.scan));
    let mut sentences: Vec<_> = tally(before.chain(after))
        .iter()
        .map(|aside| {
            format!(
                "{} set aside because {} (first: {}).",
                counted(aside.pairs, audited.noun()),
                aside.reason,
                aside.example
            )
        })
        .collect();
    let absent = &audited.coverage.absent_sequences;
    if !absent.is_empty() {
        sentences.push(format!(
            "{} with no poses on disk: {}.",
            counted(absent.len(), "sequence"),
            some_of(absent)
        ));
    }
    let has_pair = |offset: &&i32| audited.rows.iter().any(|row| row.offset == **offset);
    let (measured, empty): (Vec<i32>, Vec<i32>) =
        audited.pairs.played_offsets().iter().partition(has_pair);
    // With no pair at all, `no-motion` says so.
    if audited.evidence == Evidence::Declared
        && !audited.is_shard
        && !measured.is_empty()
        && !empty.is_empty()
    {
        sentences.push(format!("No pair was measured at offset {}.", joined(empty, ", ")));
    }
    // A pipeline is free to leave pairs out, but these it did emit.
    let emitted = audited.coverage.eligible_pairs;
    let is_unchecked = audited.evidence == Evidence::Recorded
        && (!audited.coverage.set_aside.is_empty() || audited.unmeasured.iter().any(is_skipped));
    if is_unchecked {
        sentences.push(format!(
            "The pipeline emitted {}, and those were not checked.",
            counted(emitted, "sample")
        ));
    }
    let severity = is_unchecked.then_some(Severity::Inconclusive);
    let is_firm = is_unchecked && audited.samples.is_empty() && !audited.is_shard;
    (!sentences.is_empty()).then(|| Raised {
        severity,
        is_firm,
        ..Raised::new(sentences.join(" "))
    })
}

/// An unreadable scan has a finding of its own.
fn is_skipped(pair: &Unmeasured) -> bool {
    pair.reason != Skip::ScanUnreadable
}
