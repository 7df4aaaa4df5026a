//! All that the rules look at, and the questions that several of them ask.

use itertools::Itertools;

use super::gates::Gates;
use super::{Code, Evidence, Raised, Severity};
use crate::checks::row::{ConventionRow, Coverage, PairRow, Unmeasured};
use crate::dataset::pairs::PairOptions;
use crate::sample::clouds::{CloudRow, SampleRow};
use crate::sample::played::augmentation::AugmentationOptions;
use crate::sample::played::conventions::Conventions;
use crate::sample::played::rays::RayOptions;
use crate::support::words::counted;

pub struct Audited<'a> {
    pub samples: &'a [SampleRow],
    pub rows: &'a [PairRow],
    pub unmeasured: &'a [Unmeasured],
    pub coverage: &'a Coverage,
    pub evidence: Evidence,
    /// Whether the rows are only a part of those that `coverage` counts.
    pub is_shard: bool,
    /// The convention that is judged; `None` if nothing says what the pipeline does.
    pub gated: Option<&'a str>,
    /// The convention that the samples were measured under, whether it is judged or not.
    pub own_row: &'a str,
    pub conventions: &'a Conventions,
    pub pairs: &'a PairOptions,
    pub rays: &'a RayOptions,
    /// Whether `rays.volume` is the dataset's default.
    pub volume_is_assumed: bool,
    pub augmentation: &'a AugmentationOptions,
    /// A sentence on each thing that training reads and the audit does not.
    pub unaudited: &'a [String],
    pub gates: &'a Gates,
}

impl<'a> Audited<'a> {
    pub(super) fn gated_rows(&self) -> impl Iterator<Item = (&'a PairRow, &'a ConventionRow)> {
        self.rows.iter().filter_map(|row| Some((row, row.conventions.get(self.gated?)?)))
    }

    /// The rows in which the placing of a scan was measured.
    pub(super) fn placed_rows(&self) -> impl Iterator<Item = &'a PairRow> {
        self.rows
            .iter()
            .filter(|row| row.figure(self.own_row, ConventionRow::structure_distance_m).is_some())
    }

    /// What a run is counted in.
    pub(super) fn noun(&self) -> &'static str {
        if self.evidence == Evidence::Recorded { "sample" } else { "pair" }
    }

    /// "3 of 20 pairs", or the samples that hold those rows if they were recorded.
    pub(super) fn out_of(
        &self,
        part: impl IntoIterator<Item = &'a PairRow>,
        whole: impl IntoIterator<Item = &'a PairRow>,
    ) -> String {
        fn count<'a>(rows: impl IntoIterator<Item = &'a PairRow>) -> usize {
            rows.into_iter().enumerate().unique_by(|(place, row)| row.file().ok_or(*place)).count()
        }
        format!("{} of {}", count(part), counted(count(whole), self.noun()))
    }

    pub(super) fn out_of_samples(&self, part: usize) -> String {
        format!("{part} of {}", counted(self.samples.len(), self.noun()))
    }

    /// How many samples have such a cloud, in words, and the first of them with its cloud.
    pub(super) fn clouds_where(
        &self,
        holds: impl Fn(&CloudRow) -> bool,
    ) -> Option<(String, &'a SampleRow, &'a CloudRow)> {
        let with_cloud = |sample: &'a SampleRow| {
            Some((sample, sample.clouds.iter().find(|cloud| holds(cloud))?))
        };
        let mut found = self.samples.iter().filter_map(with_cloud);
        let (sample, cloud) = found.next()?;
        Some((self.out_of_samples(1 + found.count()), sample, cloud))
    }

    pub(super) fn raised(&self, code: Code) -> Option<Raised> {
        (code.rule().test)(self)
    }

    /// The severity of a rule's finding; a note's if the rule does not fire.
    pub(super) fn weighs(&self, code: Code) -> Severity {
        self.raised(code).map_or(Severity::Note, |raised| self.severity(code, &raised))
    }

    pub(super) fn severity(&self, code: Code, raised: &Raised) -> Severity {
        if self.gates.deny.contains(&code) {
            Severity::Error
        } else if self.gates.allow.contains(&code) && !raised.is_firm {
            Severity::Note
        } else {
            raised.severity.unwrap_or(code.rule().severity)
        }
    }
}
