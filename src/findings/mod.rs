//! From numbers to findings and the verdict. Each rule keeps its logic and its explanation together.

mod augmentation;
mod evidence;
pub mod explain;
pub mod gates;
mod inputs;
mod origins;
mod pose;
mod rays;
mod reference;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use self::gates::Gates;
use crate::checks::row::{ConventionRow, Coverage, PairRow, Unmeasured};
use crate::pipeline::augmentation::AugmentationOptions;
use crate::pipeline::conventions::Conventions;
use crate::pipeline::faults::Fault;
use crate::pipeline::rays::RayOptions;

/// A finding's name.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
    VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Code {
    FutureRaysStarved,
    FutureMisplaced,
    OriginMisplaced,
    FutureNotAugmented,
    AugmentedBeforeMapping,
    FutureFromOtherSequence,
    ScanUnreadable,
    PipelineUndeclared,
    NoMotion,
    PosesDisagreeWithScans,
    SamplesUnmatched,
    PairsSkipped,
    TimeGap,
    RaysHitEgo,
    TurnsNotExercised,
    OriginsNotExercised,
    CodeNotObserved,
}

/// How much a finding weighs, gravest first.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    Error,
    Inconclusive,
    Warning,
    Note,
}

/// `fail` with any error, else `inconclusive` with any such finding, else `pass`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    Pass,
    Fail,
    Inconclusive,
}

/// What a verdict rests on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Evidence {
    /// The config says what the pipeline does, and that was played on the dataset.
    Declared,
    /// The pipeline ran, and its samples were measured.
    Recorded,
}

/// The part of the audit that a finding belongs to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Check {
    Rays,
    Distance,
    Origins,
    Evidence,
}

/// Something that the audit found, with the measured value, the gate and the mend.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    pub code: Code,
    pub severity: Severity,
    pub message: String,
    /// Every simplest list of faults that fits. Several are a tie.
    pub faults: Vec<Vec<Fault>>,
    pub worst: Option<WorstPair>,
    pub mend: String,
}

/// The pair that shows a finding best.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct WorstPair {
    pub present: String,
    pub future: String,
    /// The recorded file.
    pub sample: Option<String>,
}

impl From<&PairRow> for WorstPair {
    fn from(row: &PairRow) -> Self {
        let sample = row.recorded.as_ref().map(|recorded| recorded.file.clone());
        Self { present: row.present.clone(), future: row.future.clone(), sample }
    }
}

/// All that the rules look at.
pub struct Audited<'a> {
    pub rows: &'a [PairRow],
    pub unmeasured: &'a [Unmeasured],
    pub coverage: &'a Coverage,
    pub evidence: Evidence,
    /// Whether the rows are only a part of those that `coverage` counts.
    pub is_shard: bool,
    /// Those that the config asks for. A recording has its own.
    pub offsets: &'a [i32],
    /// The convention that is judged; `None` if nothing says what the pipeline does.
    pub gated: Option<&'a str>,
    pub conventions: &'a Conventions,
    pub rays: &'a RayOptions,
    pub augmentation: &'a AugmentationOptions,
    pub gates: &'a Gates,
}

impl<'a> Audited<'a> {
    fn gated_rows(&self) -> impl Iterator<Item = (&'a PairRow, &'a ConventionRow)> {
        self.rows.iter().filter_map(|row| Some((row, row.conventions.get(self.gated?)?)))
    }

    /// "3 of 20 pairs", or samples if they were recorded.
    fn out_of(&self, part: usize, whole: usize) -> String {
        let noun = if self.evidence == Evidence::Recorded { "sample" } else { "pair" };
        format!("{part} of {}", crate::support::words::counted(whole, noun))
    }

    /// Whether a rule fires, and fails the audit.
    fn fails_on(&self, code: Code) -> bool {
        finding(code, self).is_some_and(|finding| finding.severity == Severity::Error)
    }
}

pub struct Rule {
    pub check: Check,
    pub severity: Severity,
    pub when: &'static str,
    pub why: &'static str,
    pub mend: &'static str,
    test: fn(&Audited) -> Option<Raised>,
}

/// What a rule says when it fires.
#[derive(Default)]
struct Raised {
    message: String,
    faults: Vec<Vec<Fault>>,
    worst: Option<WorstPair>,
    /// In place of the rule's own.
    mend: Option<String>,
    severity: Option<Severity>,
    /// `gates.allow` cannot lower it.
    is_firm: bool,
}

impl Raised {
    fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), ..Self::default() }
    }

    fn at(row: &PairRow, message: String) -> Self {
        Self { worst: Some(row.into()), ..Self::new(message) }
    }
}

impl Code {
    pub(crate) fn rule(self) -> Rule {
        match self {
            Self::FutureRaysStarved => rays::STARVED,
            Self::FutureMisplaced => pose::MISPLACED,
            Self::OriginMisplaced => origins::MISPLACED,
            Self::FutureNotAugmented => augmentation::MISSING,
            Self::AugmentedBeforeMapping => augmentation::BEFORE_MAPPING,
            Self::FutureFromOtherSequence => pose::OTHER_SEQUENCE,
            Self::ScanUnreadable => inputs::UNREADABLE,
            Self::PipelineUndeclared => evidence::UNDECLARED,
            Self::NoMotion => reference::NO_MOTION,
            Self::PosesDisagreeWithScans => reference::DISAGREE,
            Self::SamplesUnmatched => evidence::UNMATCHED,
            Self::PairsSkipped => inputs::SKIPPED,
            Self::TimeGap => inputs::TIME_GAP,
            Self::RaysHitEgo => rays::HIT_EGO,
            Self::TurnsNotExercised => reference::NO_TURNS,
            Self::OriginsNotExercised => origins::NOT_EXERCISED,
            Self::CodeNotObserved => evidence::NOT_OBSERVED,
        }
    }
}

fn finding(code: Code, audited: &Audited) -> Option<Finding> {
    let rule = code.rule();
    let raised = (rule.test)(audited)?;
    let severity = if audited.gates.deny.contains(&code) {
        Severity::Error
    } else if audited.gates.allow.contains(&code) && !raised.is_firm {
        Severity::Note
    } else {
        raised.severity.unwrap_or(rule.severity)
    };
    let mend = raised.mend.unwrap_or_else(|| rule.mend.into());
    Some(Finding {
        code,
        severity,
        message: raised.message,
        faults: raised.faults,
        worst: raised.worst,
        mend,
    })
}

/// The findings, gravest first, and the verdict.
pub fn judge(audited: &Audited) -> (Vec<Finding>, Verdict) {
    let mut findings: Vec<_> =
        Code::VARIANTS.iter().filter_map(|&code| finding(code, audited)).collect();
    findings.sort_by_key(|finding| finding.severity);
    let verdict = match findings.first().map(|finding| finding.severity) {
        Some(Severity::Error) => Verdict::Fail,
        Some(Severity::Inconclusive) => Verdict::Inconclusive,
        _ => Verdict::Pass,
    };
    (findings, verdict)
}
