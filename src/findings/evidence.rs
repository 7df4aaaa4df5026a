//! Findings about what is known of the pipeline.

use std::collections::BTreeMap;

use super::{Audited, Check, Code, Evidence, Raised, Rule, Severity};
use crate::checks::row::PairRow;
use crate::pipeline::conventions::RECORDED;
use crate::support::words::{joined, some_of};

/// With fewer samples, an offset may be a stray, such as one future across a dropped frame.
const FEWEST_AT_AN_OFFSET: usize = 5;

pub const UNDECLARED: Rule = Rule {
    check: Check::Evidence,
    severity: Severity::Inconclusive,
    when: "There is no recording, and `pose.convention` is unstated, or there are augmentation \
        steps and `skips` is unstated, or a training config has a transform that is not understood.",
    why: "Nothing passes on an assumption. The tables show what each convention would do, but not \
        which one is the pipeline's. Without a convention no row is gated, and `gates.allow` does \
        not lower this finding.",
    mend: "Record the pipeline and pass `--recording DIR`, or state what is missing in the config or with `--set`.",
    test: undeclared,
};

fn undeclared(audited: &Audited) -> Option<Raised> {
    let augmentation = audited.augmentation;
    let unknown = format!(
        "These transforms may move points and are not understood: {}. Describe them in \
         `augmentation.steps`, then set `augmentation.unknown = []`.",
        some_of(&augmentation.unknown)
    );
    let gaps = [
        (audited.gated.is_none(), "`pose.convention` does not say how the pipeline handles poses."),
        (
            !augmentation.states_skips(),
            "`augmentation.skips` does not say whether origins move with the points.",
        ),
        (!augmentation.unknown.is_empty(), &unknown),
    ];
    let message = joined(gaps.into_iter().filter_map(|(is_open, gap)| is_open.then_some(gap)), " ");
    (audited.evidence == Evidence::Declared && !message.is_empty())
        .then(|| Raised { is_firm: audited.gated.is_none(), ..Raised::new(message) })
}

pub const UNMATCHED: Rule = Rule {
    check: Check::Evidence,
    severity: Severity::Warning,
    when: "A recorded sample could not be matched to its scans. Inconclusive if over half could not, \
        of all samples or of an offset that has five or more.",
    why: "The pose and the origins of such a sample go unchecked. Its rays are still counted.",
    mend: "Check that the ids name the scans that were loaded, and record float32 metres before \
        any normalisation, with per-point jitter off.",
    test: unmatched,
};

fn unmatched(audited: &Audited) -> Option<Raised> {
    // Too few rays to match are one symptom of starving, and no second problem.
    let fewest =
        if audited.fails_on(Code::FutureRaysStarved) { audited.gates.min_valid_rays } else { 0 };
    let failed_scan = |row: &PairRow| {
        let matched = row.recorded.as_ref()?.matched;
        let has_rays = row.conventions.get(RECORDED)?.rays.distinct() >= fewest;
        if matched.present {
            (!matched.future && has_rays).then_some("future")
        } else {
            Some("present")
        }
    };
    let failed: Vec<_> =
        audited.rows.iter().filter_map(|row| Some((row, failed_scan(row)?))).collect();
    let presents = failed.iter().filter(|(_, scan)| *scan == "present").count();
    let mut message = format!(
        "In {} the emitted points are no moved copy of the named scan ({presents} at the present, {} \
         at the future), so their pose and origins went unchecked. Likely causes: a wrong id, \
         normalised units, per-point jitter, or float16.",
        audited.out_of(failed.len(), audited.rows.len()),
        failed.len() - presents,
    );
    let severity = if 2 * failed.len() > audited.rows.len() {
        Some(Severity::Inconclusive)
    } else if let Some((offset, failed, all)) = mostly_failed_offset(audited.rows, &failed) {
        message += &format!(" At offset {offset} that is {}.", audited.out_of(failed, all));
        Some(Severity::Inconclusive)
    } else {
        None
    };
    Some(Raised { severity, ..Raised::at(failed.first()?.0, message) })
}

/// The first such offset, with its counts of failed and of all samples. Each future of a sample may
/// take its own path through the code, so sound offsets vouch for no other.
fn mostly_failed_offset(
    rows: &[PairRow],
    failed: &[(&PairRow, &str)],
) -> Option<(i32, usize, usize)> {
    let mut by_offset = BTreeMap::<i32, (usize, usize)>::new();
    failed.iter().for_each(|(row, _)| by_offset.entry(row.offset).or_default().0 += 1);
    rows.iter().for_each(|row| by_offset.entry(row.offset).or_default().1 += 1);
    let mut counts = by_offset.into_iter().map(|(offset, (failed, all))| (offset, failed, all));
    counts.find(|&(_, failed, all)| all >= FEWEST_AT_AN_OFFSET && 2 * failed > all)
}

pub const NOT_OBSERVED: Rule = Rule {
    check: Check::Evidence,
    severity: Severity::Note,
    when: "The evidence is declared.",
    why: "A config can be right while the code is wrong. Deny this finding to make CI demand a recording.",
    mend: "To audit the code itself, record its samples and pass `--recording DIR`.",
    test: not_observed,
};

fn not_observed(audited: &Audited) -> Option<Raised> {
    let mut message =
        String::from("This audits what the config says. The pipeline's code was not run.");
    if !audited.augmentation.not_modelled.is_empty() {
        message += &format!(" Not modelled: {}.", some_of(&audited.augmentation.not_modelled));
    }
    (audited.evidence == Evidence::Declared).then(|| Raised::new(message))
}
