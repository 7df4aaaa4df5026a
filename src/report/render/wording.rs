//! The sentences that every format has around its tables.

use itertools::Itertools;

use crate::checks::row::{ConventionRow, PosesJudged};
use crate::findings::{Evidence, Finding, Severity, Verdict};
use crate::report::{Report, overview};
use crate::sample::played::conventions::CORRECTED;
use crate::support::stats;
use crate::support::words::{counted, joined};

/// How many arrays of one kind are named, unless the details are asked for.
const ARRAYS_NAMED: usize = 3;

/// What was audited, and which of the rays' settings a training config gave.
pub fn scope(report: &Report) -> String {
    let (coverage, protocol) = (&report.coverage, &report.protocol);
    let noun = if report.evidence == Evidence::Recorded { "recorded sample" } else { "pair" };
    let sequences = report.pairs.iter().map(|row| &row.sequence).unique().count();
    let mut scope = format!(
        "Measured {} of {}, in {sequences} of {} of {} ({}){}.",
        report.samples.len(),
        counted(coverage.eligible_pairs, noun),
        counted(coverage.sequences, "sequence"),
        protocol.config.dataset.path.written,
        report.label(),
        protocol.shard.map_or(String::new(), |shard| format!(", as shard {shard}")),
    );
    let non_finite: usize =
        report.pairs.iter().flat_map(|row| row.non_finite_returns.into_array()).sum();
    if non_finite > 0 {
        scope += &format!(" Dropped {}.", counted(non_finite, "NaN or infinite return"));
    }
    let judged = PosesJudged::of(&report.pairs);
    if judged.pairs > 0 {
        let pairs = counted(judged.pairs, "pair");
        scope += &format!(" Registration judged the poses of {} of {pairs}", judged.wholly);
        scope += &match judged.partly {
            0 => ".".into(),
            partly => format!(", and some directions of {partly} more."),
        };
    }
    scope.extend(moving_objects(report));
    for (key, source) in &protocol.from_training {
        scope += &format!(" `{key}` is from the training config ({source}).");
    }
    scope
}

/// The means over the pairs that have labels.
fn moving_objects(report: &Report) -> Option<String> {
    let share = stats::mean(report.pairs.iter().filter_map(|row| row.moving_share))?;
    let convention = report.gated().unwrap_or(CORRECTED);
    let distances = report
        .pairs
        .iter()
        .filter_map(|row| row.figure(convention, ConventionRow::static_distance_m));
    Some(format!(
        " Moving objects hold {:.1}% of the future's returns, and the mean distance without them is {:.3} m.",
        100.0 * share,
        stats::mean(distances)?
    ))
}

/// What was made of each array of a recording: a line for each cloud, and one for each other use.
pub fn arrays(report: &Report, in_full: bool) -> Vec<String> {
    if report.evidence == Evidence::Declared {
        return Vec::new();
    }
    let quoted = |names: &[String]| {
        let is_cut = !in_full && names.len() > ARRAYS_NAMED;
        let (named, rest) = names.split_at(if is_cut { ARRAYS_NAMED - 1 } else { names.len() });
        let more = if is_cut { format!(" and {} more", rest.len()) } else { String::new() };
        joined(named.iter().map(|name| format!("`{name}`")), ", ") + &more
    };
    let clouds =
        report.clouds.iter().map(|cloud| format!("`{}`: {}.", cloud.name, cloud.in_words(in_full)));
    clouds
        .chain(report.arrays.iter().map(|(what, names)| format!("{}: {what}.", quoted(names))))
        .collect()
}

/// What follows the verdict on its line: the evidence, and how many findings there are.
pub fn grounds(report: &Report) -> String {
    let kinds = [
        (Severity::Error, "error"),
        (Severity::Inconclusive, "open question"),
        (Severity::Warning, "warning"),
    ];
    let findings = kinds.into_iter().filter_map(|(severity, noun)| {
        let count = report.shown_findings().filter(|own| own.severity == severity).count();
        (count > 0).then(|| counted(count, noun))
    });
    let shard =
        report.protocol.shard.map_or(String::new(), |shard| format!(" of shard {shard} alone"));
    let samples =
        (report.evidence == Evidence::Recorded).then(|| counted(report.samples.len(), "sample"));
    let pairs = counted(report.pairs.len(), "pair") + &shard;
    let counts = samples.into_iter().chain([pairs]).chain(findings);
    format!("on {} evidence: {}.", report.evidence, joined(counts, ", "))
}

/// What the verdict does and does not cover.
pub fn coverage(report: &Report) -> String {
    let checked = match &overview::checked(report)[..] {
        [] => "Checked: nothing of the pipeline.".into(),
        checks if report.verdict == Verdict::Inconclusive => {
            format!("Measured, but not settled: {}.", joined(checks, ", "))
        }
        checks => format!("Checked: {}.", joined(checks, ", ")),
    };
    match &report.not_checked[..] {
        [] => checked,
        all => format!("{checked} Not checked: {}.", joined(all, "; ")),
    }
}

/// The labelled lines under a finding's message. Formulas and paths are marked `true`, as code.
pub fn finding_lines(finding: &Finding) -> Vec<(&'static str, String, bool)> {
    let mut lines = Vec::new();
    for fault in finding.faults.iter().flatten().sorted().dedup() {
        let text = fault.description();
        lines.push(("fault", format!("`{fault}`: {}", text.what), false));
        lines.extend([("wrong", text.wrong.into(), true), ("right", text.right.into(), true)]);
    }
    if let Some(worst) = &finding.worst {
        let places = [
            ("present", Some(&worst.present)),
            ("scan", Some(&worst.future)),
            ("read at", worst.read_at.as_ref()),
            ("sample", worst.sample.as_ref()),
        ];
        let known =
            places.into_iter().filter_map(|(label, text)| Some((label, text?.clone(), true)));
        lines.extend(known.filter(|(_, text, _)| !text.is_empty()));
    }
    lines.push(("mend", finding.mend.clone(), false));
    lines
}
