//! From numbers to findings and the verdict.

mod audited;
pub mod explain;
pub mod gates;
mod odometry;
mod placing;
mod rules;
mod unchecked;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

pub use self::audited::Audited;
pub use self::rules::Code;
use crate::checks::row::PairRow;
use crate::reference::faults::Fault;
use crate::sample::clouds::SampleRow;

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
    /// The finding that has the same cause, and whose message tells of this one too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub part_of: Option<Code>,
}

/// The pair or the sample that shows a finding best.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct WorstPair {
    /// Empty if the sample's present is not known.
    pub present: String,
    /// Empty if the finding is about the whole sample.
    pub future: String,
    /// The recorded file.
    pub sample: Option<String>,
    /// The file and line that read the scan.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub read_at: Option<String>,
}

/// The findings, gravest first, and what follows from them.
pub struct Judgement {
    pub findings: Vec<Finding>,
    pub verdict: Verdict,
    /// What a pass does not cover.
    pub not_checked: Vec<String>,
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
#[derive(Clone, Default)]
struct Raised {
    message: String,
    faults: Vec<Vec<Fault>>,
    worst: Option<WorstPair>,
    /// In place of the rule's own.
    mend: Option<String>,
    severity: Option<Severity>,
    /// `gates.allow` cannot lower it.
    is_firm: bool,
    /// The finding with the same cause, and the sentence that it gains.
    part_of: Option<(Code, String)>,
}

impl Raised {
    fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), ..Self::default() }
    }

    fn at(row: &PairRow, message: String) -> Self {
        let worst = WorstPair {
            present: row.present.clone(),
            future: row.future.clone(),
            sample: row.file().map(Into::into),
            read_at: row.recorded.as_ref().and_then(|recorded| recorded.read_at.clone()),
        };
        Self { worst: Some(worst), ..Self::new(message) }
    }

    fn in_sample(sample: &SampleRow, message: String) -> Self {
        let present = sample.present.clone().unwrap_or_default();
        let worst = WorstPair {
            present,
            future: String::new(),
            sample: sample.file.clone(),
            read_at: None,
        };
        Self { worst: Some(worst), ..Self::new(message) }
    }
}

pub fn judge(audited: &Audited) -> Judgement {
    let raised = Vec::from_iter(
        Code::VARIANTS.iter().filter_map(|&code| Some((code, audited.raised(code)?))),
    );
    // A cause that was allowed must not hide its effect.
    let part_of = |own: &Raised| {
        own.part_of.clone().filter(|(cause, _)| audited.weighs(*cause) == Severity::Error)
    };
    let finding = |(code, own): &(Code, Raised)| {
        let effects = raised
            .iter()
            .filter_map(|(_, other)| part_of(other))
            .filter(|(cause, _)| cause == code);
        Finding {
            code: *code,
            severity: audited.severity(*code, own),
            message: effects
                .fold(own.message.clone(), |message, (_, more)| format!("{message} {more}")),
            faults: own.faults.clone(),
            worst: own.worst.clone(),
            mend: own.mend.clone().unwrap_or_else(|| code.rule().mend.into()),
            part_of: part_of(own).map(|(cause, _)| cause),
        }
    };
    let mut findings = Vec::from_iter(raised.iter().map(finding));
    findings.sort_by_key(|finding| finding.severity);
    let verdict = match findings.first().map(|finding| finding.severity) {
        Some(Severity::Error) => Verdict::Fail,
        Some(Severity::Inconclusive) => Verdict::Inconclusive,
        _ => Verdict::Pass,
    };
    Judgement { not_checked: unchecked::list(audited, &findings), findings, verdict }
}
