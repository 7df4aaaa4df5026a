//! Findings about the dataset's files.

use std::collections::BTreeMap;

use super::{Audited, Check, Evidence, Raised, Rule, Severity};
use crate::checks::row::PairRow;
use crate::dataset::pairs::tally;
use crate::dataset::sequence::Skip;
use crate::support::stats;
use crate::support::words::{counted, joined, some_of};

const LONGEST_GAP: f64 = 1.5;

pub const UNREADABLE: Rule = Rule {
    check: Check::Evidence,
    severity: Severity::Error,
    when: "A scan is truncated, or is not in the stated layout. The other pairs are still audited.",
    why: "A loader that reshapes such a file either crashes or trains on scrambled points.",
    mend: "Restore the file from the dataset, or correct `dataset.format` or `dataset.columns`.",
    test: unreadable,
};

fn unreadable(audited: &Audited) -> Option<Raised> {
    const DETAILED: usize = 3;
    let lost = || audited.unmeasured.iter().filter(|pair| pair.reason == Skip::ScanUnreadable);
    let scans: BTreeMap<_, _> =
        lost().map(|pair| (&pair.scan, pair.detail.as_deref().unwrap_or(""))).collect();
    let details = scans.iter().take(DETAILED).map(|(scan, detail)| format!("{scan}: {detail}."));
    let message = format!(
        "{} could not be read, which cost {}. {}{}",
        counted(scans.len(), "scan"),
        counted(lost().count(), "pair"),
        joined(details, " "),
        if scans.len() > DETAILED {
            " The JSON report lists the rest under `unmeasured`."
        } else {
            ""
        }
    );
    (!scans.is_empty()).then(|| Raised::new(message))
}

pub const SKIPPED: Rule = Rule {
    check: Check::Evidence,
    severity: Severity::Warning,
    when: "A scan is missing or empty, a pose is missing or unusable, or an offset has no pair. \
        Inconclusive if over half of a recording is left unchecked.",
    why: "The verdict does not cover those pairs. ONCE stores some poses as all zeros, and a loader \
        that takes those for the identity misplaces the future.",
    mend: "Nothing, for a partial download. Otherwise make sure that the pipeline leaves out the same pairs.",
    test: skipped,
};

fn skipped(audited: &Audited) -> Option<Raised> {
    let before =
        audited.coverage.set_aside.iter().map(|aside| (aside.reason, aside.pairs, &*aside.example));
    let after = audited.unmeasured.iter().map(|pair| (pair.reason, 1, &*pair.scan));
    let mut sentences: Vec<_> =
        tally(before.chain(after).filter(|(reason, ..)| *reason != Skip::ScanUnreadable))
            .iter()
            .map(|aside| {
                format!(
                    "{} set aside because {} (first: {}).",
                    counted(aside.pairs, "pair"),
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
    let (measured, empty): (Vec<i32>, Vec<i32>) = audited.offsets.iter().partition(has_pair);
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
    let is_mostly_unchecked = audited.evidence == Evidence::Recorded
        && !audited.is_shard
        && 2 * audited.rows.len() < emitted;
    if is_mostly_unchecked {
        sentences.push(format!(
            "So only {} that the pipeline emitted were checked.",
            audited.out_of(audited.rows.len(), emitted)
        ));
    }
    let severity = is_mostly_unchecked.then_some(Severity::Inconclusive);
    (!sentences.is_empty()).then(|| Raised { severity, ..Raised::new(sentences.join(" ")) })
}

pub const TIME_GAP: Rule = Rule {
    check: Check::Evidence,
    severity: Severity::Warning,
    when: "A pair spans over 1.5 times its sequence's usual time for that offset.",
    why: "Datasets drop frames, so the next frame can be seconds away. The model is then asked for \
        another horizon than it is told.",
    mend: "Choose futures by timestamp, or leave out the pairs that span a gap.",
    test: time_gap,
};

fn time_gap(audited: &Audited) -> Option<Raised> {
    let stretch = |row: &&PairRow| {
        let usual = row.usual_gap_s.filter(|&usual| usual > 0.0)?;
        Some(row.gap_s?.abs() / usual).filter(|&stretch| stretch > LONGEST_GAP)
    };
    let (row, _) = stats::worst(audited.rows, stretch)?;
    let message = format!(
        "In {} the time between the scans is over {LONGEST_GAP} times the usual: {:.2} s against {:.2} s in the worst.",
        audited.out_of(
            audited.rows.iter().filter(|row| stretch(row).is_some()).count(),
            audited.rows.len()
        ),
        row.gap_s?.abs(),
        row.usual_gap_s?,
    );
    Some(Raised::at(row, message))
}
